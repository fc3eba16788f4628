import textwrap

import pytest

from rlcore.grading.course.folders import load_course
from rlcore.grading.process.runner import Runner


@pytest.fixture(scope="package")
def runner():
    with Runner() as running:
        yield running


@pytest.fixture
def course(tmp_path):
    """course(solution, checks, {other path: text}) writes a course of one exercise, a.py."""

    def write(solution, checks=None, others=None):
        files = {"a.py": solution, **(others or {})}
        if checks:
            files["checks/test_a.py"] = "from rlcore.grading import check\n" + textwrap.dedent(
                checks
            )
        for name, text in files.items():
            path = tmp_path / "course" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text), encoding="utf-8")
        return load_course(tmp_path / "course")

    return write
