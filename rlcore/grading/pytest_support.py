"""Checks as pytest tests. Each reports its part of the result that `rlcore check` would give.

PYTEST_DONT_REWRITE: a handout imports this before it is registered as a plugin.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path

import pytest

from rlcore.errors import RLCoreError
from rlcore.grading.course import given
from rlcore.grading.course.folders import load_course, recorded_in
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result
from rlcore.grading.supplied import importable
from rlcore.grading.work import AnswerFile

_RUNNER = pytest.StashKey[Runner]()
_SUMMED = pytest.StashKey[bool]()


@functools.cache
def _graded(folder: Path, stem: str, runner: Runner) -> tuple[list[tuple[str, bool]], Result]:
    """The result, and for each of its checks the name and whether it is hidden."""
    course = load_course(folder, only=[stem])
    exercise = course.exercise(stem, seed="pytest" if course.has_solutions else None)
    task = AnswerFile(course, folder / f"{stem}.py")
    here = Path.cwd()
    path = task.path.relative_to(here) if task.path.is_relative_to(here) else task.path
    result = grade(exercise, task.read(), runner, str(path), beside=task.beside(), locate=True)
    return [(check.name, check.hidden) for check in exercise.checks], result


def run(request: pytest.FixtureRequest) -> None:
    """Be the test that `request` is for: COURSE/checks/test_STEM.py::NAME."""
    __tracebackhide__ = True
    if _RUNNER not in request.config.stash:
        request.config.stash[_RUNNER] = Runner()
        request.config.add_cleanup(request.config.stash[_RUNNER].__exit__)
    hidden = request.path.parent.name == "private"
    stem = request.path.stem.removeprefix("test_hidden_" if hidden else "test_")
    try:
        names, result = _graded(request.path.parents[1], stem, request.config.stash[_RUNNER])
    except RLCoreError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    check = result.checks[names.index((request.node.name, hidden))]
    request.node.user_properties += [("score", check.score), ("points", check.points)]
    if check is result.checks[0]:
        request.node.user_properties.append(("points_to_come", result.points_to_come))
    if result.printed:
        print(result.printed)
    if not check.passed:
        pytest.fail(check.feedback, pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Iterator[None]:
    """In a course's source, a file of checks can use given/ as it is imported."""
    folder = collector.path.parent.parent / given.FOLDER
    is_checks = isinstance(collector, pytest.Module) and folder.is_dir()
    try:
        files = given.read_folder(folder, ()) if is_checks else {}
    except RLCoreError as error:
        pytest.exit(str(error))
    with importable(files):
        yield


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Never let pytest import an answer itself, as it would for --doctest-modules."""
    return True if collection_path.stem in recorded_in(collection_path.parent) else None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = [*terminalreporter.stats.get("passed", []), *terminalreporter.stats.get("failed", [])]
    score, points, to_come = (
        sum(dict(report.user_properties).get(name, 0) for report in reports)
        for name in ("score", "points", "points_to_come")
    )
    if points and _SUMMED not in terminalreporter.config.stash:  # conftest.py has this hook too
        terminalreporter.config.stash[_SUMMED] = True
        more = f", and hidden checks worth {to_come:g} are still to come" if to_come else ""
        terminalreporter.write_sep("-", f"{score:g} of {points:g} points{more}")
