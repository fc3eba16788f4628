"""Given files, a student's own modules, and questions that a person marks."""

import sys

import pytest

from rlcore.classroom.handout.writing import write_handout
from rlcore.errors import InputError
from rlcore.grading.course import given
from rlcore.grading.course.folders import load_course
from rlcore.grading.course.proof import Proof
from rlcore.grading.judge import grade
from rlcore.grading.supplied import changed
from rlcore.grading.work import find_answer_files

SOLUTION = """import world
def f(x):
    # BEGIN SOLUTION
    return x * world.SCALE + int(open("data/offset.txt").read())
    # END SOLUTION
"""
CHECKS = """
    import world
    @check(points=2, draw=lambda rng, size: {"x": world.SCALE * rng.randint(1, 999)})
    def test_f(answer, x):
        return answer.f(x)
"""
GIVEN = {"given/world.py": "SCALE = 3", "given/data/offset.txt": "10"}
QUESTION = "# Why?\n\nPoints: 2.5\nHand in: `my report.pdf`\n\nSay why."


def test_the_checks_use_the_courses_copy_whatever_the_student_does(course, runner, tmp_path):
    source, out = course(SOLUTION, CHECKS, GIVEN), tmp_path / "out"
    Proof(source, runner)
    assert source.exercise("a").checks[0].samples[0].expected % 9 == 1
    assert "world" not in sys.modules
    write_handout(out, source.handout())
    assert (out / "data/offset.txt").read_bytes() == b"10"
    (out / "a.py").write_bytes(SOLUTION.encode())
    (out / "world.py").write_bytes(b"SCALE = 4")
    (out / "data/offset.txt").write_bytes(b"\xef\xbb\xbf10\r\n")
    (file,) = find_answer_files(str(out))
    assert grade(file.exercise(), file.read(), runner, beside=file.beside()).score == 2
    (note,) = changed(file.course.given, file.beside())
    assert note.startswith("Your world.py differs")


def test_an_answer_imports_the_students_own_modules_but_none_in_a_given_ones_place(course, runner):
    exercise = course(SOLUTION, CHECKS, GIVEN).exercise("a")
    beside = {
        "mine.py": b"from tools.sums import f",
        "tools/sums.py": b"import world\nf = lambda x: x * world.SCALE + 10",
        "world/__init__.py": b"SCALE = 4",
    }
    assert grade(exercise, b"from mine import f", runner, beside=beside).score == 2
    assert "No module named 'mine'" in " ".join(
        grade(exercise, b"from mine import f", runner).feedback.split()
    )


def test_a_solution_may_import_another_exercise_which_the_student_then_supplies(course, runner):
    other = "def g(x):\n    # BEGIN SOLUTION\n    return 5 * x\n    # END SOLUTION"
    first = "from b import g\n" + SOLUTION.replace("x * world.SCALE", "g(x)")
    exercise = course(first, CHECKS, {**GIVEN, "b.py": other}).exercise("a")
    for helper, score in [(other, 2), ("g = abs", 0)]:
        assert (
            grade(exercise, first.encode(), runner, beside={"b.py": helper.encode()}).score == score
        )


def test_an_error_in_a_helper_is_placed_there_and_the_answer_counts_as_started(course, runner):
    exercise = course(SOLUTION, CHECKS, GIVEN).exercise("a")
    beside = {"b.py": b"def g(x):\n    raise NotImplementedError"}
    result = grade(exercise, b"import b\nf = lambda x: b.g(x)", runner, beside=beside)
    assert result.status == "failed" and "In b.py, line 2: NotImplementedError" in result.feedback


def test_whatever_plays_no_part_is_named(course):
    strays = ["ASSIGNMENT.md", "checks/data.csv", "notes/a.txt", "private/key.md", "_util.py"]
    files = dict.fromkeys([*strays, "__pycache__/a.pyc", "given/.DS_Store"], "")
    left_out = course(SOLUTION, CHECKS, files | GIVEN).left_out()
    assert sorted(left_out) == sorted(name.replace("a.txt", "") for name in strays)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("given/a.py", "", "take the place"),
        ("given/Readme.md", "", "take the place"),
        ("given/random.py", "", "hide the module random"),
        ("given/b.py", SOLUTION, "students get it as it is"),
        ("given/test_hidden_a.py", "", "belongs to no exercise"),
        ("given/big.csv", "0" * 2000, "the limit is"),
        ("world.py", "SCALE = 3", "move it into the course's given/"),
        ("questions/a.md", QUESTION, "both an exercise and a question"),
        ("questions/q.md", QUESTION.replace("2.5", "0"), "Points: 3"),
        ("questions/q.md", QUESTION.replace("my report", "../x"), "Hand in: report.pdf"),
        ("questions/q.md", QUESTION + "\n# BEGIN SOLUTION", "model answer in private/"),
    ],
    ids=lambda value: value[:20],
)
def test_what_would_leak_or_clash_is_refused(course, monkeypatch, name, text, message):
    monkeypatch.setattr(given, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match=message):
        course(SOLUTION, CHECKS, {name: text})


def test_a_question_reaches_the_handout_and_can_be_chosen_alone(course, tmp_path):
    source = course(SOLUTION, CHECKS, {**GIVEN, "questions/q2_why.md": QUESTION})
    write_handout(tmp_path / "out", source.handout())
    chosen = load_course(tmp_path / "out", only=["2"])
    (question,) = chosen.questions
    assert (question.title, question.points, question.file) == ("Why?", 2.5, "my report.pdf")
    assert chosen.stems == []


def test_a_syntax_error_in_a_helper_names_its_line_and_no_scratch_folder(course, runner):
    exercise = course(SOLUTION, CHECKS, GIVEN).exercise("a")
    result = grade(exercise, b"import b", runner, beside={"b.py": b"\ndef (:"})
    assert "In b.py, line 2: SyntaxError: invalid syntax" in " ".join(result.feedback.split())
