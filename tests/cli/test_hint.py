import shutil

import pytest
from click.testing import CliRunner

from rlcore.cli.main import cli
from rlcore.grading.course.folders import OUR_SOURCE


def rlcore(*arguments):
    return CliRunner().invoke(cli, arguments)


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rlcore("start", ".", "--only", "1,3")


def test_hints_come_one_at_a_time_whatever_the_exercise_is_called():
    names = ["3", "ex03", "ex03_n_step_td.py", "ex03_n_step_td"]
    outputs = [rlcore("hint", name).output for name in names]
    assert [output.count("Hint ") for output in outputs] == [1, 2, 3, 3]
    assert "Ask again" in outputs[1] and "no more hints" in outputs[2]
    assert rlcore("hint", "1").output.count("Hint ") == 1


def test_by_default_it_is_for_the_next_exercise_to_work_on():
    assert rlcore("hint").output.startswith("ex01")
    shutil.copy(OUR_SOURCE / "ex01_n_step_return.py", ".")
    assert rlcore("hint").output.startswith("ex03")
    shutil.copy(OUR_SOURCE / "ex03_n_step_td.py", ".")
    assert "Every exercise passes" in rlcore("hint").output


def test_a_damaged_count_starts_the_hints_again(tmp_path):
    (tmp_path / ".rlcore-hints.json").write_bytes(b"[1")
    assert rlcore("hint", "3").output.count("Hint ") == 1


def test_an_unknown_exercise_is_refused():
    result = rlcore("hint", "16")
    assert result.exit_code == 2 and "ex01_n_step_return" in result.output
