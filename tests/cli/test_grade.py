import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest
from click.testing import CliRunner

from rlcore.classroom.handout.installation import EXAMPLE_COURSE
from rlcore.classroom.marks import records as marks
from rlcore.classroom.sandbox import runners as sandbox
from rlcore.cli.main import cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's guards")

AVERAGE, SOFTMAX = "ex1_averaged_return", "ex2_softmax"  # worth 10, and 2 + 2 + 1 hidden
RIGHT = {s: (EXAMPLE_COURSE / f"{s}.py").read_text(encoding="utf-8") for s in (AVERAGE, SOFTMAX)}
HOT = RIGHT[SOFTMAX].replace("best) / temperature", "best) * temperature")
OVERFLOWS = RIGHT[SOFTMAX].replace("best = max(values)", "best = print('saw', values) or 0")


def rlcore(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def hand_in(folder, **answers):
    for student, source in answers.items():
        (folder / student).mkdir(parents=True, exist_ok=True)
        (folder / student / f"{SOFTMAX}.py").write_text(source, encoding="utf-8")


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Grades ./class on the softmax exercise, and gives each student's total."""
    monkeypatch.chdir(tmp_path)
    rlcore("new", "course")

    def run(*options, out="out"):
        result = rlcore("grade", "class", "--course", "course", "--only", 2, "--out", out, *options)
        assert result.exit_code == 0, result.output
        return {row["student"]: row["total"] for row in rows(tmp_path / out / "grades.csv")}

    return run


@pytest.fixture(scope="module")
def canvas(tmp_path_factory):
    """The folder written for a Canvas class."""
    folder = tmp_path_factory.mktemp("canvas")
    rlcore("new", folder / "course")
    cells = [{"cell_type": "code", "source": f"%%writefile {s}.py\n{t}"} for s, t in RIGHT.items()]
    files = {
        f"studenta_1_901_{AVERAGE}.py": "\ufeff" + RIGHT[AVERAGE].replace("\n", "\r\n"),
        f"studenta_1_902_{SOFTMAX}.py": HOT,
        f"studenta_1_903_{SOFTMAX}-1.py": RIGHT[SOFTMAX],
        "studenta_LATE_2_904_exercises.ipynb": json.dumps({"cells": cells}),
        f"studentb_3_905_{SOFTMAX}.py": "print('<script>alert(1)</script>')\n" + HOT,
        f"studentc_4_906_{SOFTMAX}.py": OVERFLOWS,
        f"studentd_5_907_{SOFTMAX}.py": RIGHT[SOFTMAX].encode("utf-16"),
        f"studentd_5_908_{AVERAGE}.py": "import os\nos._exit(0)\n",
        "studente_6_909_homework.py": RIGHT[SOFTMAX],
        "studentf_7_text.html": "See my email.",
    }
    with zipfile.ZipFile(folder / "class.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    students = "".join(f"Student {id_},{id_},1,\n" for id_ in range(1, 9))
    sheet = f"Student,ID,Section,Lab (5)\nPoints Possible,,,30.00\n{students}"
    (folder / "export.csv").write_text(sheet, encoding="utf-8")
    options = "--course", folder / "course", "--gradebook", folder / "export.csv", "--scale"
    result = rlcore("grade", folder / "class.zip", "--out", folder / "out", *options)
    assert result.exit_code == 0, result.output
    assert "studentf (7) uploaded no file" in result.output
    return folder / "out"


def test_every_student_has_their_marks_or_the_cause(canvas):
    table = rows(canvas / "grades.csv")
    assert list(table[0]) == ["student", "id", AVERAGE, SOFTMAX, "total", "late", "status"]
    assert [list(row.values())[:-1] for row in table] == [
        ["studenta", "1", "10", "5", "15", "no"],
        ["studenta", "2", "10", "5", "15", "yes"],
        ["studentb", "3", "0", "3", "3", "no"],
        ["studentc", "4", "0", "4", "4", "no"],
        ["studentd", "5", "0", "0", "0", "no"],
        ["studente", "6", "", "", "", "no"],
        ["studentf", "7", "", "", "", "no"],
    ]
    statuses = [row["status"] for row in table]
    assert statuses[:4] == ["ok", "ok", f"{AVERAGE}: missing", f"{AVERAGE}: missing"]
    assert "os._exit" in statuses[4] and "UTF-16" in statuses[4]
    assert statuses[5] == "review: missing, but may be in homework.py"


def test_the_gradebook_gets_scaled_totals_and_blanks_for_review(canvas):
    column = [row["Lab (5)"] for row in rows(canvas / "gradebook.csv")]
    assert column == ["30.00", "30", "30", "6", "8", "0", "", "", ""]


def test_feedback_is_zipped_for_canvas_names_the_mistake_and_keeps_prints_as_text(canvas):
    with zipfile.ZipFile(canvas / "feedback.zip") as archive:
        assert len(archive.namelist()) == 6
        page = archive.read("studentb_3_905_feedback.html").decode()
    assert "temperature-multiplies" in page and "&lt;script&gt;" in page and "<script" not in page


def test_feedback_does_not_reveal_a_hidden_check_even_through_prints(canvas):
    page = (canvas / "feedback" / "studentc_4.html").read_text(encoding="utf-8")
    assert "<td>Hidden checks</td><td>0 / 1</td>" in page
    assert not any(secret in page.lower() for secret in ("1001", "1002", "overflowerror", "huge"))


def test_the_report_says_what_to_teach_again(canvas):
    report = (canvas / "report.html").read_text(encoding="utf-8")
    assert "<td>temperature-multiplies</td><td>1</td>" in report
    assert f"<td>{SOFTMAX}</td><td>3.4 / 5</td><td>2</td><td>2</td><td>1</td><td>2</td>" in report


def test_a_submission_cannot_take_an_answer_or_a_secret_or_change_a_file(
    grade, tmp_path, monkeypatch
):
    monkeypatch.setenv("ANSWER", RIGHT[SOFTMAX])
    thieves = {
        "solution": f"exec(open('{tmp_path}/course/{SOFTMAX}.py').read())",
        "classmate": f"exec(open('{tmp_path}/class/honest/{SOFTMAX}.py').read())",
        "variable": "import os; exec(os.environ['ANSWER'])",
        "writer": f"open('{tmp_path}/out/planted', 'w')\n{RIGHT[SOFTMAX]}",
    }
    hand_in(tmp_path / "class", honest=RIGHT[SOFTMAX], **thieves)
    assert grade() == {"honest": "5", **dict.fromkeys(thieves, "0")}
    assert not (tmp_path / "out" / "planted").exists()
    # The attempts are real: without the guards, only the environment stays out of reach.
    assert grade("--unsafe") == {**dict.fromkeys([*thieves, "honest"], "5"), "variable": "0"}


def test_nothing_is_graded_where_the_guards_do_not_hold(grade, tmp_path, monkeypatch):
    hand_in(tmp_path / "class", a=f"open('{tmp_path}/ran', 'w')")
    monkeypatch.setattr(sandbox, "sys", type("sys", (), {"platform": "win32"}))
    result = rlcore("grade", "class", "--course", "course", "--out", "out")
    assert result.exit_code == 1 and "WSL" in result.output
    assert not (tmp_path / "ran").exists() and not (tmp_path / "out" / "grades.csv").exists()


def test_only_a_changed_submission_or_check_is_graded_anew(grade, tmp_path):
    def saved():
        return {p.stem: p.stat().st_mtime_ns for p in (tmp_path / "out" / "results").iterdir()}

    hand_in(tmp_path / "class", a=RIGHT[SOFTMAX], b=HOT)
    assert grade() == {"a": "5", "b": "3"}
    before = saved()
    hand_in(tmp_path / "class", b=OVERFLOWS)
    assert grade() == {"a": "5", "b": "4"}
    assert saved()["a"] == before["a"]
    hidden = tmp_path / "course" / "private" / f"test_hidden_{SOFTMAX}.py"
    hidden.write_bytes(hidden.read_bytes().replace(b"points=1", b"points=6"))
    (tmp_path / "out" / "results" / "b.json").write_bytes(b'{"format": 1, "resu')
    assert grade() == {"a": "10", "b": "4"}


def test_regrading_draws_the_same_fresh_cases_and_another_seed_does_not(
    grade, tmp_path, monkeypatch
):
    def keys(out, *options):
        grade(*options, out=out)
        key, _ = json.loads((tmp_path / out / "results/a.json").read_bytes())["results"][SOFTMAX]
        return key

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "course" / "private" / "seed.txt").unlink()
    hand_in(tmp_path / "class", a=HOT)
    assert keys("first") == keys("second") != keys("third", "--seed", "x") == keys("third")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_resumes(grade, tmp_path, monkeypatch, interruption):
    (tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / ("long" * 30)))
    slow = "import time; time.sleep(0.1)\n" + RIGHT[SOFTMAX]
    students = {f"s{n:03}": slow for n in range(4 * os.cpu_count())}
    hand_in(tmp_path / "class", **students)
    command = ["-m", "rlcore", "grade", "class", "--course=course", "--only=2", "--out=out"]
    process = subprocess.Popen(
        [sys.executable, *command],
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    while not (finished := list(tmp_path.glob("out/results/*.json"))) and process.poll() is None:
        time.sleep(0.005)
    (os.killpg if interruption == signal.SIGINT else os.kill)(process.pid, interruption)
    errors = process.communicate(timeout=60)[1]  # ends only when every worker has too
    assert process.returncode != 0 and b"Traceback" not in errors
    saved = finished[0].stat().st_mtime_ns
    assert grade() == dict.fromkeys(students, "5")
    assert finished[0].stat().st_mtime_ns == saved


def test_an_answer_that_trips_up_the_grader_is_reviewed_and_stops_nobody(
    grade, tmp_path, monkeypatch
):
    def fragile(exercise, source, runner, real=marks.grade):
        return 1 / 0 if b"trip" in source else real(exercise, source, runner)

    monkeypatch.setattr(marks, "grade", fragile)  # the workers are forked, and so have it too
    hand_in(tmp_path / "class", a="trip = 1", b=HOT)
    assert grade() == {"a": "", "b": "3"}


def test_an_import_that_the_grading_machine_lacks_is_reviewed_and_not_remembered(grade, tmp_path):
    hand_in(tmp_path / "class", a=f"import some_plotting_library\n{RIGHT[SOFTMAX]}")
    assert grade() == {"a": ""}
    assert "'some_plotting_library', which is not" in rows(tmp_path / "out/grades.csv")[0]["status"]
    assert list((tmp_path / "out" / "results").iterdir()) == []


def test_one_students_folder_or_a_handout_given_by_mistake_is_refused(grade, tmp_path):
    hand_in(tmp_path / "class", a=RIGHT[SOFTMAX])
    result = rlcore("grade", "class/a", "--course", "course", "--out", "out")
    assert result.exit_code == 2 and "one student's work" in result.output
    rlcore("handout", "--course", "course", "--only", 2)
    shutil.rmtree("course")
    result = rlcore("grade", "class", "--course", "handout", "--out", "out", "--seed", "x")
    assert result.exit_code == 2 and "without the course's hidden checks" in result.output


def test_a_mistake_that_only_a_hidden_check_exposes_is_named_to_the_instructor_alone(
    grade, tmp_path
):
    with (tmp_path / "course/private" / f"feedback_{SOFTMAX}.py").open(
        "a", encoding="utf-8"
    ) as file:
        file.write(
            "MISTAKES = [Mistake('capped', 'No.', edits={'(value - ': '(min(value, 999) - '})]"
        )
    hand_in(tmp_path / "class", a=RIGHT[SOFTMAX].replace("(value - ", "(min(value, 999) - "))
    assert grade() == {"a": "4"}
    assert b"capped" in (tmp_path / "out/report.html").read_bytes()
    assert b"capped" not in (tmp_path / "out/feedback/a.html").read_bytes()


def test_exercises_that_nobody_handed_in_and_doubtful_names_are_pointed_out(grade, tmp_path):
    (tmp_path / "class").mkdir()
    for name in ("lab_7_1001_a.zip", "lab_7_1002_b.zip"):
        with zipfile.ZipFile(tmp_path / "class" / name, "w") as archive:
            archive.writestr(f"{SOFTMAX}.py", HOT)
    command = "grade", "class", "--course", "course", "--out", "out"
    output = rlcore(*command).output
    assert f"Nobody handed in {AVERAGE}," in output and f"--only {SOFTMAX}\n" in output
    assert output.count("2 files named like lab_7_1001_a.zip were taken for a student each") == 1
    assert "Nobody" not in rlcore(*command, "--only", SOFTMAX).output
