import csv
import shutil
import zipfile
from pathlib import Path

from click.testing import CliRunner

from rlcore.cli.main import cli


def grade(submissions):
    arguments = ["grade", submissions, "--course=course", "--out=marks", "--unsafe"]
    result = CliRunner().invoke(cli, arguments)
    assert result.exit_code == 0, result.output
    return rows()


def rows():
    with open("marks/grades.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_released_marks_take_a_late_student_and_a_regrade_and_lose_nothing(released):
    before, seed = rows(), Path("marks/seed.txt").read_bytes()
    page = Path("marks/feedback/student_b.html")
    page.write_bytes(edited := page.read_bytes() + b"<p>Come and see me.</p>")
    shutil.copytree("class/student_a", "late/student_d")
    after = grade("late")
    assert after[:3] == before and after[3]["total"] == "15"
    assert grade("class") == after and Path("marks/seed.txt").read_bytes() == seed
    assert len(zipfile.ZipFile("marks/feedback.zip").namelist()) == 4
    assert Path("marks/before-upgrade/feedback/student_b.html").read_bytes() == edited


def test_a_mark_typed_into_the_released_grades_is_not_dropped(released):
    grades = Path("marks/grades.csv")
    grades.write_bytes(grades.read_bytes().replace(b"student_b,,10,0,", b"student_b,,10,2,"))
    shutil.copytree("class/student_a", "late/student_d")
    assert grade("late")[1]["status"] == "review: ex2_softmax: 2 was typed into grades.csv"
