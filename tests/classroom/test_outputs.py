import csv

import pytest

from rlcore.classroom.intake.answers import Answer
from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.outputs import Outputs, grades_csv, page_of
from rlcore.classroom.marks.pages import feedback_page
from rlcore.classroom.marks.records import Mark, Marks
from rlcore.classroom.marks.report import class_report, common_mistakes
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
    Outputs(tmp_path).write({"grades.csv": grades_csv([marks], ["a", "b"])})
    with (tmp_path / "grades.csv").open(encoding="utf-8", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["student"], row["status"]) == (cell, cell)


def test_no_two_students_share_a_page_on_any_file_system(tmp_path):
    names = ["a", "A", "a b", "a_b", "a/b", "../a", "a" * 300, "a" * 301]
    pages = [tmp_path / page_of(Student(name)) for name in names]
    assert len({page.name.casefold() for page in pages}) == len(names)
    assert all(page.parent == tmp_path / "feedback" and len(page.name) < 100 for page in pages)


def test_a_name_stays_text_in_every_page(tmp_path):
    name = '\x1b[2J"><i>\udcff'
    marks = Marks(Student(name), False, {}, {name: "handed-in/a"}, (name,))
    for page in (feedback_page(marks, []), class_report([marks], [], tmp_path)):
        assert b'\\x1b[2J"&gt;&lt;i&gt;\\udcff' in page and b"\x1b" not in page


def test_a_total_is_what_it_is_on_paper():
    assert Marks(Student("a"), False, {"a": Mark(0.1), "b": Mark(0.2)}).total == 0.3


def test_a_run_that_is_cut_short_disowns_neither_the_old_files_nor_the_new(tmp_path, monkeypatch):
    def keep(self, name, data, real=Outputs.keep):
        return 1 / 0 if data == b"fails" else real(self, name, data)

    monkeypatch.setattr(Outputs, "keep", keep)
    Outputs.at(tmp_path).write({"a": b"old", "b": b"old"})
    with pytest.raises(ZeroDivisionError):
        Outputs.at(tmp_path).write({"a": b"new", "b": b"fails"})
    Outputs.at(tmp_path).write({"a": b"last", "b": b"last"})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == b"last"


@pytest.mark.parametrize(
    ("how", "status", "score"),
    [
        ({}, "stopped", 0),
        ({"loose": True}, "failed", 0),
        ({"loose": True}, "stopped", None),
        ({"doubtful": True}, "failed", None),
        ({"doubtful": True, "loose": True}, "passed", 0),
    ],
)
def test_a_failure_that_may_come_from_reading_a_notebook_goes_to_review(how, status, score):
    result = Result(stem="ex", title="", status=status, checks=())
    assert Mark.of(result, Answer("a.ipynb", b"", **how)).score == score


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
