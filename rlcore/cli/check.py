"""`rlcore check`: grade a student's exercises, and explain the first failure."""

from __future__ import annotations

import json
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from time import sleep
from typing import NoReturn

import click

from rlcore.display.output import Output
from rlcore.display.text import Page, as_bad, as_good, bold, count, muted, printable
from rlcore.errors import InputError
from rlcore.grading import feedback
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.judge import grade
from rlcore.grading.observations import agree, plain
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result, gradescope, next_to_work_on
from rlcore.grading.work import Task, find_tasks
from rlcore.support.user_code import import_file

POLL_SECONDS = 0.25


@click.command()
@click.argument("path", default=".")
@click.option("--watch", is_flag=True, help="Check again whenever a file is saved.")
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
        tasks, out = find_tasks(path, course), Output()
        if not Path(path).is_dir() and tasks[0].read() is None:
            raise InputError(f"There is no file {tasks[0].path}. `rlcore start DIR` writes it.")
        exercises = {task: task.exercise() for task in tasks}
        if case:
            _check_case(case, list(exercises.values()))

        def graded(task: Task, source: bytes | None) -> Result:
            return grade(exercises[task], source, runner, str(task.path), case=case, page=out.page)

        if watch:
            _watch(tasks, graded, out, case)
        if debug and case:
            sys.exit(_debug(tasks[0], case, out))
        results = [graded(task, task.read()) for task in tasks]
    failure = next_to_work_on(results)
    if form == "json":
        click.echo(json.dumps(gradescope(results), indent=2))
    elif debug and failure:
        _debug(tasks[results.index(failure)], failure.case, out)
    else:
        out.write(_report(results, out.page, case))
    passed = failure is None or (case and failure.status == "failed" and not failure.case)
    sys.exit(0 if passed else 1)


def _check_case(case: str, exercises: Sequence[Exercise]) -> None:
    if len(exercises) > 1:
        raise InputError("--case needs one exercise: rlcore check FILE --case CHECK:N.")
    labels = exercises[0].samples(hidden=False)
    if case not in labels:
        lasts = {label.rpartition(":")[0]: label for label in labels}
        choices = ", ".join(f"{name}:1 to {last}" for name, last in lasts.items())
        raise InputError(f"{exercises[0].stem} has no case {case!r}. Choose from {choices}.")


def _watch(
    tasks: Sequence[Task],
    graded: Callable[[Task, bytes | None], Result],
    out: Output,
    case: str | None,
) -> NoReturn:
    """Compare the files' contents, since file events and times are unreliable on WSL."""
    sources: dict[Task, bytes | None] = {}
    results: dict[Task, Result] = {}
    try:
        while True:
            now = {task: task.read() for task in tasks}
            changed = [task for task in tasks if task not in sources or sources[task] != now[task]]
            if changed:
                results |= {task: graded(task, now[task]) for task in changed}
                saved = results[changed[0]] if sources else None
                sources = now
                click.clear()
                out.write(_report(list(results.values()), out.page, case, saved, brief=True))
                out.write(["", muted("Watching for changes. Press Ctrl-C to stop.")])
            sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        sys.exit(0)


def _debug(task: Task, case: str | None, out: Output) -> int:
    """Run one case in this process, or with none just load the file. Returns the exit status."""
    exercise = task.exercise()
    out.write([f"Running {printable(str(task.path))} in this process, with no limits.", ""])
    if case is None:
        import_file(task.path)
        out.write(["The file loads, and no listed case fails. `rlcore check` says what does."])
        return 1
    check, sample = exercise.samples(hidden=False)[case]
    definition = exercise.definition(check)
    out.write([feedback.section(f"Input ({case}):", definition.describe(sample.case)), ""])
    actual = plain(definition.observe(import_file(task.path), **sample.case))
    if agree(actual, sample.expected):
        out.write([as_good("This case passes.")])
        return 0
    out.write([feedback.tidy(feedback.outcome(actual, sample.expected, b""))])
    return 1


def _report(
    results: Sequence[Result],
    page: Page,
    case: str | None,
    saved: Result | None = None,
    brief: bool = False,
) -> Iterator[str]:
    """Progress over the course, and one exercise in full: the one just saved, or the next."""
    shown = saved if saved and (saved.status != "passed" or saved.printed) else None
    shown = results[0] if len(results) == 1 else shown or next_to_work_on(results)
    if len(results) > 1:
        yield from _progress(results, brief)
    if shown:
        yield from [""] * (len(results) > 1)
        yield from _details(shown, page, case)
    if to_come := sum(result.points_to_come for result in results):
        yield from ["", f"Hidden checks worth {to_come:g} more points are still to come."]


def _mark(result: Result) -> str:
    if result.status in ("not-started", "missing"):
        return muted("·")
    return as_good("✓") if result.status == "passed" else as_bad("✗")


def _progress(results: Sequence[Result], brief: bool) -> Iterator[str]:
    done = sum(result.status == "passed" for result in results)
    score, points = sum(r.score for r in results), sum(r.points for r in results)
    summary = bold(
        f"{done} of {count(len(results), 'exercise')} done, {score:g} of {points:g} points"
    )
    if brief:
        yield f"{''.join(map(_mark, results))}  {summary}"
        return
    yield from [summary, ""]
    width = max(len(result.stem) for result in results)
    for result in results:
        note = result.status.replace("-", " ")
        if result.status in ("passed", "failed"):
            note = ", ".join(finding.id for finding in result.mistakes)
        marks = f"{result.score:g}/{result.points:g}"
        line = f"  {_mark(result)} {result.stem:{width}}  {marks:>7}"
        yield f"{line}  {muted(note)}" if note else line


def _details(result: Result, page: Page, case: str | None) -> Iterator[str]:
    yield page.rule(f"{result.stem}.py: {result.score:g} of {result.points:g} points")
    yield muted(printable(result.title))
    if result.status in ("passed", "failed") and not case:
        yield ""
        for check in result.checks:
            mark = as_good("✓") if check.passed else as_bad("✗")
            yield f"  {mark} {f'{check.score:g}/{check.points:g}':>5}  {check.title}"
    if result.printed:
        yield from ["", bold("Your code printed:"), textwrap.indent(result.printed, "  ")]
    if result.feedback:
        yield ""
    for line in result.feedback.splitlines():
        if line[:1].isalpha() and (line.endswith(":") or line.startswith("Fails: ")):
            yield bold(line)
        else:
            yield as_bad(line) if set(line) == {" ", "^"} else line
