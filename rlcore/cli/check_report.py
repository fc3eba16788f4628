"""What `rlcore check` shows: the progress over a course, and one exercise's result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding

from rlcore.display.lines import Line, Page, grid, joined
from rlcore.display.text import count
from rlcore.display.theme import as_bad, as_good, bold, muted, rule
from rlcore.grading.course.questions import Question
from rlcore.grading.results import CheckResult, Result, total


def report(
    results: Sequence[Result],
    shown: Result | None,
    questions: Sequence[Question],
    page: Page,
    one_case: bool,
) -> Iterator[RenderableType]:
    """A line for each exercise, if there are several, and then the one that is `shown` in full."""
    if len(results) > 1 or questions:
        yield from [summary(results), Line()]
        yield _indented(_progress(results, questions))
        yield from [""] * bool(shown)
    if shown:
        yield from heading(shown, page)
        if shown.status in ("passed", "failed") and not one_case:
            rows = [[mark(check), Line(_score(check)), Line(check.title)] for check in shown.checks]
            yield Line()
            yield _indented(grid(rows, "<><"))
        for block in blocks(shown):
            yield from [Line(), *block]
    if to_come := total(result.points_to_come for result in results):
        yield from ["", f"Hidden checks worth {to_come:g} more points are still to come."]


def _indented(table: RenderableType) -> RenderableType:
    return Padding(table, (0, 0, 0, 2), expand=False)


def mark(result: Result | CheckResult) -> Line:
    if isinstance(result, Result) and result.status in ("not-started", "missing"):
        return muted("·")
    passed = result.status == "passed" if isinstance(result, Result) else result.passed
    return as_good("✓") if passed else as_bad("✗")


def marks(results: Sequence[Result | CheckResult]) -> Line:
    return joined("", map(mark, results))


def _score(result: Result | CheckResult) -> str:
    return f"{result.score:g}/{result.points:g}"


def summary(results: Sequence[Result]) -> Line:
    done = sum(result.status == "passed" for result in results)
    score, points = total(r.score for r in results), total(r.points for r in results)
    return bold(f"{done} of {count(len(results), 'exercise')} done, {score:g} of {points:g} points")


def _progress(results: Sequence[Result], questions: Sequence[Question]) -> RenderableType:
    rows: list[list[str | Line]] = []
    for result in results:
        note = result.status.replace("-", " ")
        if result.status in ("passed", "failed"):
            note = ", ".join(finding.id for finding in result.mistakes)
        rows.append([mark(result) + f" {result.stem}", _score(result), muted(note)])
    for question in questions:
        note = f"{question.file}, marked by a person"
        rows.append([muted("·") + f" {question.stem}", f"?/{question.points:g}", muted(note)])
    return grid(rows, "<><")


def heading(result: Result, page: Page) -> list[Line]:
    title = f"{result.stem}.py: {result.score:g} of {result.points:g} points"
    return [rule(title, page), muted(result.title)]


def blocks(result: Result) -> list[list[Line]]:
    """The paragraphs of a result's feedback, after what the answer printed."""
    printed = [bold("Your code printed:"), *(Line("  ", x) for x in _split(result.printed))]
    paragraphs = [list(map(_styled, _split(text))) for text in result.feedback.split("\n\n")]
    return [printed] * bool(result.printed) + paragraphs * bool(result.feedback)


def _split(text: str) -> list[str]:
    return text.expandtabs().split("\n")


def _styled(line: str) -> Line:
    if line[:1].isalnum() and (line.endswith(":") or line.startswith("Fails: ")):
        return bold(line)
    return as_bad(line) if set(line) == {" ", "^"} else Line(line)
