import json
import shutil
import subprocess
import sys

from click.testing import CliRunner

from rlcore.classroom.handout.scaffold import new_course
from rlcore.cli.main import cli
from rlcore.grading.course.folders import load_course


def rlcore(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def test_each_new_course_has_its_own_secret_seed(tmp_path):
    for name in "ab":
        assert rlcore("new", tmp_path / name).exit_code == 0
    first, second = (path.read_bytes() for path in tmp_path.glob("*/private/seed.txt"))
    assert first != second and len(first) > 30


def test_a_folder_with_work_in_it_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_bytes(b"mine")
    result = rlcore("new", tmp_path)
    assert result.exit_code == 2 and "not empty" in result.output
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]


def test_the_homework_goes_out_and_its_wrong_loop_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rlcore.grading.course.luck.FEWEST_TRIES", 1)
    monkeypatch.setattr("rlcore.grading.course.luck.MOST_TRIES", 1)
    rlcore("new", "course")
    said = rlcore("handout", "--course", "course", "--notebook").output
    assert "1 question" in said and "of Gradescope's 10 minutes" in said and ": README.md" in said
    assert b"%%writefile why_n.md" in (tmp_path / "handout/exercises.ipynb").read_bytes()
    shutil.copy("course/ex2_training.py", "handout")
    loop = (tmp_path / "course/ex1_q_learning.py").read_bytes()
    (tmp_path / "handout/ex1_q_learning.py").write_bytes(loop.replace(b"if terminated", b"if over"))
    tests = json.loads(rlcore("check", "handout", "--format", "json").stdout)["tests"]
    assert [test["score"] for test in tests] == [2, 4, 0, 6]
    assert tests[2]["extra_data"]["mistakes"] == ["time-limit-as-terminal"]
    borrowing = loop.replace(b"later + gamma * G", b"discounted_return([later], gamma, G)")
    imports = b"from rlcore.estimators.returns import discounted_return"
    (tmp_path / "handout/ex1_q_learning.py").write_bytes(borrowing + imports)
    assert "built-in discounted_return" in rlcore("check", "handout/ex1_q_learning.py").output


def test_pytest_runs_the_checks_in_a_new_course_with_its_given_files(tmp_path):
    new_course(tmp_path)
    command = [sys.executable, "-m", "pytest", "-q", "checks/test_ex2_training.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "6 of 6 points" in done.stdout, done.stdout
    assert load_course(tmp_path).left_out() == ["README.md"]
