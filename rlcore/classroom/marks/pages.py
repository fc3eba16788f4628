"""A student's feedback page and the class report, as HTML in which all text stays text."""

from __future__ import annotations

import html
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rlcore.classroom.intake.answers import Problem
from rlcore.classroom.marks.records import Marks, number
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.results import Result

# Canvas gives a returned file the name of the student's own upload, hence the comment.
_HEAD = """\
<!doctype html>
<!-- This is a web page. If you see it as text, rename the file to end in .html and open it. -->
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #8884; text-align: left }
td { vertical-align: top }
td:not(:first-child):not(:last-child) { white-space: nowrap }
pre { background: #8882; padding: .8rem; white-space: pre-wrap; overflow-wrap: anywhere }
</style>
"""


class _Html(str):
    """Markup that `_tag` has built. Any other string is escaped on its way into a page."""


def _tag(name: str, *children: object) -> _Html:
    inside = "".join(
        c if isinstance(c, _Html) else html.escape(str(c), quote=False) for c in children
    )
    return _Html(f"<{name}>{inside}</{name}>" + ("" if name in ("td", "th") else "\n"))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> _Html:
    head = _tag("tr", *(_tag("th", title) for title in header))
    return _tag("table", head, *(_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows))


def _page(title: str, body: Iterable[_Html]) -> bytes:
    page = _HEAD + _tag("title", title) + _tag("h1", title) + "".join(body)
    return page.encode("utf-8", "replace")


def _out_of(score: float | None, points: float) -> str:
    return f"{number(score) or '?'} / {number(points)}"


def feedback_page(
    marks: Marks,
    exercises: Sequence[Exercise],
    outcomes: Mapping[str, Result | Problem],
    paths: Mapping[str, str],
) -> bytes:
    """What one student gets back. `paths` names the file that was graded for each exercise."""
    points = sum(exercise.points for exercise in exercises)
    summary = f"Total: {_out_of(marks.total, points)}"
    if marks.total is None:
        summary = "No total yet: your instructor has to look at part of this submission."
    rows, sections = [], []
    for exercise in exercises:
        mark, outcome = marks.by_exercise[exercise.stem], outcomes[exercise.stem]
        score = _out_of(mark.score, exercise.points)
        named = [name for name, _ in mark.mistakes if name not in exercise.undisclosed]
        note = mark.cause or ", ".join(named)
        rows.append((exercise.stem, score, paths.get(exercise.stem, ""), note))
        if isinstance(outcome, Result) and outcome.status != "passed":
            sections += [_tag("h2", f"{exercise.stem}: {score}"), *_explanation(outcome)]
    table = _table(("Exercise", "Mark", "File graded", "Note"), rows)
    return _page(f"Feedback for {marks.student}", [_tag("p", summary), table, *sections])


def _explanation(result: Result) -> list[_Html]:
    rows = [
        (check.title, _out_of(check.points if check.passed else 0, check.points))
        for check in result.checks
        if not check.hidden
    ]
    if hidden := [check for check in result.checks if check.hidden]:
        earned = sum(check.points for check in hidden if check.passed)
        rows.append(("Hidden checks", _out_of(earned, sum(check.points for check in hidden))))
    parts = [_tag("p", result.title), _table(("Check", "Mark"), rows)]
    if result.feedback:
        parts.append(_tag("pre", result.feedback))
    if result.printed:
        parts += [_tag("p", "Your code printed:"), _tag("pre", result.printed)]
    return parts


def common_mistakes(everyone: Sequence[Marks]) -> list[tuple[str, int, list[str], str]]:
    """Each mistake's id, how many students made it, where, and why it is wrong: commonest first."""
    students: Counter[str] = Counter()
    places: dict[str, set[str]] = defaultdict(set)
    reasons: dict[str, str] = {}
    for marks in everyone:
        students.update({name for mark in marks.by_exercise.values() for name, _ in mark.mistakes})
        for stem, mark in marks.by_exercise.items():
            for name, why in mark.mistakes:
                places[name].add(stem)
                reasons.setdefault(name, why)
    ranked = sorted(students, key=lambda name: (-students[name], name))
    return [(name, students[name], sorted(places[name]), reasons[name]) for name in ranked]


def overview(everyone: Sequence[Marks], points: float) -> str:
    """The class in a sentence or two."""
    totals = [marks.total for marks in everyone if marks.total is not None]
    text = f"Submissions: {len(everyone)}, of which {len(everyone) - len(totals)} to review."
    if totals:
        mean, median = number(statistics.mean(totals)), number(statistics.median(totals))
        text += f" Mean {mean} and median {median}, out of {number(points)}."
    return text


def class_report(everyone: Sequence[Marks], exercises: Sequence[Exercise]) -> bytes:
    """What to teach again, the marks by exercise, and the students who need attention."""
    body = [_tag("p", overview(everyone, sum(exercise.points for exercise in exercises)))]
    body.append(_tag("h2", "What to teach again"))
    mistakes = [
        (name, count, _Html("".join(_tag("div", stem) for stem in stems)), why)
        for name, count, stems, why in common_mistakes(everyone)
    ]
    header = ("Mistake", "Students", "Seen in", "Why it is wrong")
    body.append(_table(header, mistakes) if mistakes else _tag("p", "No known mistake was found."))
    body += [
        _tag("h2", "Marks by exercise"),
        _table(
            ("Exercise", "Mean", "Full marks", "Some", "None", "To review", "Commonest mistake"),
            (_exercise_row(everyone, exercise) for exercise in exercises),
        ),
    ]
    for title, review in (("To review", True), ("Marked, with a note", False)):
        rows = [
            (marks.student, marks.status)
            for marks in everyone
            if marks.status != "ok" and (marks.total is None) == review
        ]
        if rows:
            body += [_tag("h2", title), _table(("Student", "Status"), rows)]
    return _page("Class report", body)


def _exercise_row(everyone: Sequence[Marks], exercise: Exercise) -> Sequence[object]:
    marks = [marks.by_exercise[exercise.stem] for marks in everyone]
    scores = [mark.score for mark in marks if mark.score is not None]
    full = sum(number(score) == number(exercise.points) for score in scores)
    none = scores.count(0)
    mistakes = Counter(name for mark in marks for name, _ in mark.mistakes)
    return (
        exercise.stem,
        _out_of(statistics.mean(scores) if scores else None, exercise.points),
        *(full, len(scores) - full - none, none, len(marks) - len(scores)),
        "".join(f"{name} ({count})" for name, count in mistakes.most_common(1)),
    )
