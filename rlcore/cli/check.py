"""`rlcore check`: grade a student's exercises, and explain the first failure."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from rlcore.cli.check_report import report
from rlcore.cli.watch import keep_watch
from rlcore.display.console import Output
from rlcore.display.theme import as_good
from rlcore.errors import InputError
from rlcore.grading import feedback, supplied
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.source import observe
from rlcore.grading.judge import MOST_SOURCE_BYTES, grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result, gradescope, next_to_work_on
from rlcore.grading.work import AnswerFile, find_answer_files
from rlcore.loading import AUDIT
from rlcore.support.user_code import import_file


@click.command()
@click.argument("path", default=".")
@click.option("--watch", is_flag=True, help="Check again at each save. Press h for a hint.")
@click.option("--case", metavar="CHECK:N", help="Show this case, as a failure names it.")
@click.option("--debug", is_flag=True, help="Run the failing case here, so that breakpoints work.")
@click.option("--course", metavar="DIR", help="Take the checks from this course or handout.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json is Gradescope's results.json.",
)
def command(
    path: str, watch: bool, case: str | None, debug: bool, course: str | None, form: str
) -> None:
    """Check your answers, and have mistakes explained.

    PATH is a folder, an exercise's file or its number. It is this folder by default.
    """
    if watch + debug + (form == "json") > 1:
        raise InputError("Choose only one of --watch, --debug and --format json.")
    with Runner() as runner:
        files, out = _find(path, course), Output()
        exercises = {file: file.exercise() for file in files}
        if case:
            _check_case(case, list(exercises.values()))

        def graded(some: Sequence[AnswerFile]) -> list[Result]:
            results: list[Result] = []
            for file in some:
                # Lines take time to find, and text shows only the first answer that is wrong.
                unshown = any(r.status not in ("passed", "not-started", "missing") for r in results)
                result = grade(
                    *(exercises[file], file.read(), runner, str(file.path)),
                    beside=file.beside(),
                    locate=form == "json" or not unshown,
                    case=case,
                    page=out.page,
                )
                results.append(result)
            return results

        if watch:
            keep_watch(files, graded, out)
            return
        if debug and case:
            sys.exit(_debug(files[0], case, out))
        results = graded(files)
    failure, source = next_to_work_on(results), files[0].course
    for sentence in supplied.changed(source.given, files[0].beside()):
        click.echo(feedback.tidy(sentence), err=True)
    if form == "json":
        click.echo(json.dumps(gradescope(results), indent=2))
    elif debug and failure:
        _debug(files[results.index(failure)], failure.case, out)
    else:
        shown = results[0] if len(results) == 1 else failure
        questions = source.questions if Path(path).is_dir() else []
        out.write(report(results, shown, questions, out.page, one_case=bool(case)))
    passed = failure is None or (case and failure.status == "failed" and not failure.case)
    sys.exit(0 if passed else 1)


def _find(path: str, course: str | None) -> list[AnswerFile]:
    try:
        files = find_answer_files(path, course)
    except InputError:
        if course is None and _is_a_script(Path(path)):
            raise InputError(f"{path} is not named as an exercise. {AUDIT}") from None
        raise
    if not Path(path).is_dir() and files[0].read() is None:
        raise InputError(f"There is no file {files[0].path}. `rlcore start DIR` writes it.")
    return files


def _is_a_script(path: Path) -> bool:
    """Whether the file steps an environment, as a learner's own loop does."""
    try:
        with path.open("rb") as file:
            return bool(re.search(rb"(?<!def )\bstep\(", file.read(MOST_SOURCE_BYTES)))
    except OSError:
        return False


def _check_case(case: str, exercises: Sequence[Exercise]) -> None:
    if len(exercises) > 1:
        raise InputError("--case needs one exercise: rlcore check FILE --case CHECK:N.")
    labels = exercises[0].samples(hidden=False)
    if case not in labels:
        lasts = {label.rpartition(":")[0]: label for label in labels}
        choices = ", ".join(f"{name}:1 to {last}" for name, last in lasts.items())
        raise InputError(f"{exercises[0].stem} has no case {case!r}. Choose from {choices}.")


def _debug(file: AnswerFile, case: str | None, out: Output) -> int:
    """Run one case in this process, or with none just load the file. Returns the exit status."""
    exercise = file.exercise()
    out.write([f"Running {file.path} in this process, with no limits.", ""])
    path = file.path.resolve()  # the given files are opened from a folder of their own
    with supplied.importable(file.course.given):
        if case is None:
            import_file(path)
            out.write(["The file loads, and no listed case fails. `rlcore check` says what does."])
            return 1
        check, sample = exercise.samples(hidden=False)[case]
        definition = exercise.definition(check)
        described = feedback.section(f"Input ({case}):", definition.describe(sample.case))
        out.write([*described.splitlines(), ""])
        actual = observe(definition, import_file(path), sample.case)
    if check.accepts(actual, sample.expected, sample.case):
        out.write([as_good("This case passes.")])
        return 0
    out.write(feedback.outcome(check, actual, sample.expected, b"").splitlines())
    return 1
