"""The notebook's cells lose no work, and run rlcore with the kernel's Python."""

from pathlib import Path

import pytest

from rlcore.classroom.handout.magics import run_rlcore, write_answer
from rlcore.grading.course.exercise import digest


@pytest.fixture
def run_cell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(cell):
        write_answer({"a.py": digest(b"starter\n")}, pytest.fail, "a.py", cell)
        return {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}

    return run


def test_an_untouched_cell_leaves_a_solved_file_alone(run_cell, capsys):
    Path("a.py").write_bytes(b"solved in an editor")
    assert run_cell("starter\n") == {"a.py": "solved in an editor"}
    assert "Kept a.py" in capsys.readouterr().out


def test_a_cell_replaces_the_starter_and_its_own_versions_and_keeps_other_work(run_cell):
    Path("a.py").write_bytes(b"starter\r\n")
    assert run_cell("one") == {"a.py": "one"}
    assert run_cell("two") == {"a.py": "two"}
    Path("a.py").write_bytes(b"typed elsewhere")
    assert run_cell("three") == {"a.py": "three", "a.py.1.bak": "typed elsewhere"}


def test_rlcore_runs_though_it_is_not_on_the_path(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    run_rlcore("--help")
    assert "Usage:" in capsys.readouterr().out
