"""The page that a student gets back."""

from __future__ import annotations

from collections.abc import Sequence

from rlcore.classroom.intake.recognition import is_called
from rlcore.classroom.marks.markup import Html, out_of, page, table, tag
from rlcore.classroom.marks.records import Graded, Marks, shown
from rlcore.grading.course.questions import Question
from rlcore.grading.results import Result, total
from rlcore.grading.supplied import differs


def feedback_page(marks: Marks, graded: Sequence[Graded]) -> bytes:
    summary = f"Total: {out_of(marks.total, total(item.points for item in graded))}"
    if marks.total is None:
        summary = "No total yet: your instructor has to look at part of this submission."
    rows, sections = [], []
    for item in graded:
        mark = marks.by_exercise[item.stem]
        score, result = out_of(mark.score, item.points), mark.result
        if isinstance(item, Question):
            path = ", ".join(path for path in marks.files if is_called(path, item.file))
            note = mark.cause
        else:
            path = ", ".join([mark.answer.path, *mark.answer.helpers]) if mark.answer else ""
            named = [name for name, _ in mark.mistakes if name not in item.undisclosed]
            note = mark.cause or ", ".join(named)
        rows.append((item.stem, score, path, note))
        parts = [tag("blockquote", f"Your instructor: {mark.comment}")] if mark.comment else []
        if result and mark.score not in (None, result.score):
            parts.append(tag("p", f"Marked by hand. The checks gave {shown(result.score)}."))
        if result and result.status != "passed":
            parts += _explanation(result)
        if parts:
            sections += [tag("h2", f"{item.stem}: {score}"), tag("p", item.title), *parts]
    notes = [tag("p", differs(name)) for name in marks.altered]
    overview = table(("Exercise", "Mark", "File graded", "Note"), rows)
    return page(f"Feedback for {marks.student}", [tag("p", summary), overview, *notes, *sections])


def _explanation(result: Result) -> list[Html]:
    rows = [
        (check.title, out_of(check.points if check.passed else 0, check.points))
        for check in result.checks
        if not check.hidden
    ]
    if hidden := [check for check in result.checks if check.hidden]:
        earned = total(check.points for check in hidden if check.passed)
        rows.append(("Hidden checks", out_of(earned, total(check.points for check in hidden))))
    parts = [table(("Check", "Mark"), rows)]
    if result.feedback:
        parts.append(tag("pre", result.feedback))
    if result.printed:
        parts += [tag("p", "Your code printed:"), tag("pre", result.printed)]
    return parts
