import csv

import pytest

from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.pages import common_mistakes
from rlcore.classroom.marks.records import Mark, Marks
from rlcore.errors import InputError
from rlcore.grading.results import Finding, Result


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((f"{sign}1+1", f"'{sign}1+1") for sign in "=+-@"),
        (" =1", "' =1"),
        ("a;=1", "a;'=1"),
        ("\t=1\x1b[2J\udcff", "\\t=1\\x1b[2J\\udcff"),
        ("Student-A, 学生", "Student-A, 学生"),
    ],
)
def test_names_and_causes_stay_text_in_the_csv(tmp_path, text, cell):
    marks = Marks(Student(text), False, {"a": Mark(0, text), "b": Mark(0, text)})
    Outputs(tmp_path).write_grades([marks], ["a", "b"])
    with (tmp_path / "grades.csv").open(encoding="utf-8", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["student"], row["status"]) == (cell, cell)


def test_no_two_students_share_a_page_on_any_file_system(tmp_path):
    names = ["a", "A", "a b", "a_b", "a/b", "../a", "a" * 300, "a" * 301]
    pages = [Outputs(tmp_path).page(Student(name)) for name in names]
    assert len({page.name.casefold() for page in pages}) == len(names)
    assert all(page.parent == tmp_path / "feedback" and len(page.name) < 100 for page in pages)


def test_the_instructors_own_files_are_not_replaced(tmp_path):
    (tmp_path / "grades.csv").touch()
    with pytest.raises(InputError, match="not from an earlier run"):
        Outputs(tmp_path).prepare("seed")


def test_a_tie_between_mistakes_is_not_reported_as_one_of_them():
    tie = {"mistakes": (Finding("a", "A."),), "alternatives": ((Finding("b", "B."),),)}
    result = Result(stem="ex", title="", status="failed", checks=(), **tie)
    assert Mark.of(result).mistakes == (("a or b", "A. Or: B."),)


def test_a_mistake_counts_once_for_each_student():
    lag, tail = Mark(0, mistakes=(("lag", "why"),)), Mark(0, mistakes=(("tail", "because"),))
    sheets = [{"a": lag, "b": lag}, {"a": tail, "b": Mark(1)}, {"a": tail, "b": Mark(1)}]
    assert common_mistakes([Marks(Student("s"), False, sheet) for sheet in sheets]) == [
        ("tail", 2, ["a"], "because"),
        ("lag", 1, ["a", "b"], "why"),
    ]
