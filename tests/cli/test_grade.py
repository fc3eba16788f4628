import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from rlcore.classroom.marks import records as marks
from rlcore.classroom.sandbox import runners as sandbox
from rlcore.cli.main import cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's guards")

AVERAGE, SOFTMAX = "ex1_averaged_return", "ex2_softmax"  # worth 10, and 2 + 2 + 1 hidden
with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "0.1.0.zip") as archive:
    COURSE = {n: archive.read(n) for n in archive.namelist() if n.startswith("course/")}
RIGHT = {stem: COURSE[f"course/{stem}.py"].decode() for stem in (AVERAGE, SOFTMAX)}
HOT = RIGHT[SOFTMAX].replace("best) / temperature", "best) * temperature")
OVERFLOWS = RIGHT[SOFTMAX].replace("best = max(values)", "best = print('saw', values) or 0")


def rlcore(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def hand_in(folder, **answers):
    for student, source in answers.items():
        (folder / student).mkdir(parents=True, exist_ok=True)
        (folder / student / f"{SOFTMAX}.py").write_text(source, encoding="utf-8")


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Grades ./class on the softmax exercise, and gives each student's total."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path, COURSE)

    def run(*options, out="out"):
        result = rlcore("grade", "class", "--course", "course", "--only", 2, "--out", out, *options)
        assert result.exit_code == 0, result.output
        return {row["student"]: row["total"] for row in rows(tmp_path / out / "grades.csv")}

    return run


@pytest.fixture(scope="module")
def canvas(tmp_path_factory):
    """The folder written for a Canvas class."""
    folder = tmp_path_factory.mktemp("canvas")
    write(folder, COURSE)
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
    def fragile(exercise, source, runner, real=marks.grade, **options):
        return 1 / 0 if b"trip" in source else real(exercise, source, runner, **options)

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
    output = " ".join(rlcore(*command).output.split())
    assert f"Nobody handed in {AVERAGE}," in output and f"--only {SOFTMAX}" in output
    assert output.count("2 files named like lab_7_1001_a.zip were taken for a student each") == 1
    assert "Nobody" not in rlcore(*command, "--only", SOFTMAX).output


QUESTION = "# Why softmax?\n\nPoints: 2.5\nHand in: why.md\n"
SHEET = "student,exercise,points,comment\n"


def quick(path="class", *options):
    """Grade the softmax exercise and the question, without proving the guards each time."""
    common = "--course=course", "--only=2,why", "--out=out", "--unsafe"
    result = rlcore("grade", path, *common, *options)
    return result.exit_code, " ".join(result.output.split())


def totals():
    return {row["student"]: row["total"] for row in rows(Path("out/grades.csv"))}


def read(name):
    return Path("out", name).read_text(encoding="utf-8")


@pytest.fixture
def homework(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, COURSE | {"course/questions/why.md": QUESTION, "course/given/env.py": "N = 1"})
    return tmp_path


def test_a_homework_goes_through_hand_marks_a_late_student_and_a_regrade(homework):
    hand_in(homework / "class", a=RIGHT[SOFTMAX], b=HOT)
    write(homework / "class", {"a/why.md": "It is <b>smooth</b>.", "b/notes.html": "<script>"})
    write(homework, {"out/feedback/mine.html": "mine", "out/answers/mine.py": "mine"})
    assert "why: 2 students" in quick()[1] and totals() == {"a": "", "b": ""}
    assert read("by-hand.csv") == SHEET + "a,why,,\nb,why,,\n"
    report = read("report.html")
    assert "It is &lt;b&gt;smooth" in report and "No why.md was handed in" in report
    [link] = set(re.findall(r'href="([^"]*notes[^"]*)"', report))
    assert link.endswith(".txt") and read(link) == "<script>"

    typed = f"{SHEET}a,why,2.5,Good, <i>clear</i>\nb,why,0.1,\nb,{SOFTMAX},0.2,"
    write(homework, {"out/by-hand.csv": typed})
    hand_in(homework / "late", c=RIGHT[SOFTMAX], b=OVERFLOWS)
    output = quick("late")[1]
    assert "Kept from earlier runs: 1 student (a)" in output and "b has changed their" in output
    assert totals() == {"a": "7.5", "b": "0.3", "c": ""}
    assert read("by-hand.csv") == typed and output.endswith("points: c,why,,")
    assert "c,why,," in quick("late")[1]  # for as long as it waits
    with zipfile.ZipFile("out/feedback.zip") as pages:
        assert pages.namelist() == ["a.html", "b.html", "c.html"]
        assert b"Good, &lt;i&gt;clear" in pages.read("a.html")

    # The class's own folder again, which must not undo b's resubmission, or lose c.
    write(homework, {"out/by-hand.csv": f"{SHEET}a,why,2,\nb,why,1,\nc,why,0,\n"})
    assert "a from 7.5 to 7, b from 0.3 to 5" in quick()[1]
    assert totals() == {"a": "7", "b": "5", "c": "5"}
    assert read(f"answers/b/{SOFTMAX}.py") == OVERFLOWS

    shutil.rmtree("out/handed-in/c")
    assert "line 4: there is no student 'c'" in quick()[1]
    write(homework, {"out/by-hand.csv": SHEET})
    quick()
    assert sorted(os.listdir("out/feedback")) == ["a.html", "b.html", "mine.html"]
    assert sorted(os.listdir("out/answers")) == ["a", "b", "mine.py"]


def test_no_edited_or_foreign_file_is_replaced(homework):
    hand_in(homework / "class", a=HOT)
    for name in ("grades.csv", "feedback.zip", "feedback/a.html", "results/a.json", "seed.txt"):
        write(homework / "out", {"seed.txt": "tomato", name: "mine"})
        code, output = quick("class", "--seed=tomato")
        assert (code, read(name)) == (2, "mine") and "not from an earlier run" in output
        shutil.rmtree("out")
    assert quick()[0] == 0
    for name in ("grades.csv", "report.html", "feedback/a.html", f"answers/a/{SOFTMAX}.py"):
        edited = read(name) + "edited"
        write(homework / "out", {name: edited})
        code, output = quick()
        assert (code, read(name)) == (2, edited) and "has been changed" in output
        Path("out", name).unlink()
    other = rlcore("grade", "class", "--only=1", "--out=out")
    assert other.exit_code == 2 and "marks of another course" in other.output


def test_helpers_are_imported_given_files_are_the_courses_and_alike_answers_are_grouped(homework):
    uses = "import env\nfrom mine import softmax\nassert env.N == 1\n"
    write(homework / "class/a", {"mine.py": RIGHT[SOFTMAX], "env.py": "N = 2"})
    odd = "def softmax(values, temperature):\n    return [{} for v in values]\n"
    hand_in(
        homework / "class", a=uses, b=odd.format("0.25"), c=odd.format("1 / 4"), d=odd.format(3)
    )
    quick()
    first = rows(Path("out/grades.csv"))[0]
    assert first[SOFTMAX] == "5" and "env.py differs" in first["status"]
    assert "Your env.py differs" in read("feedback/a.html")
    groups = re.findall(r"(\d) students give the same.*\n<p>(.*)</p>", read("report.html"))
    assert groups == [("2", "b, c")]
    write(homework / "class/a", {"mine.py": HOT})
    quick()
    assert rows(Path("out/grades.csv"))[0][SOFTMAX] == "3"


def test_a_moodle_teams_mark_and_feedback_go_to_its_members(homework):
    hand_in(homework / "class", **{"Team Red_7_assignsubmission_file": HOT})
    people = [(7, "Team Blue"), (8, "Team Red"), (9, "Team Red")]
    sheet = "Identifier,Full name,Status,Group,Grade,Maximum Grade\n"
    sheet += "".join(f"Participant {id_},Student,-,{team},,7.50\n" for id_, team in people)
    write(homework, {"sheet.csv": sheet, "out/by-hand.csv": f"{SHEET}Team Red,why,1,\n"})
    assert "upload gradebook.csv first" in quick("class", "--gradebook=sheet.csv")[1]
    assert [row["Grade"] for row in rows(Path("out/gradebook.csv"))] == ["", "4", "4"]
    quick()  # the members are remembered
    with zipfile.ZipFile("out/feedback.zip") as pages:
        assert [name.split("_")[1] for name in pages.namelist()] == ["8", "9"]
