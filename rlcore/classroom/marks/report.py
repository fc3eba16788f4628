"""The class report: what to teach again, and what a person has to look at."""

from __future__ import annotations

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from rlcore.classroom.intake.recognition import is_called
from rlcore.classroom.marks.markup import Html, out_of, page, stacked, table, tag
from rlcore.classroom.marks.outputs import page_of
from rlcore.classroom.marks.records import Graded, Marks, shown
from rlcore.grading.course.questions import Question
from rlcore.grading.results import total

_LONGEST_SHOWN = 20_000  # characters of one answer
_TYPED = re.compile(r"\.(md|txt)$", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|webp)$", re.IGNORECASE)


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
        mean, median = shown(statistics.mean(totals)), shown(statistics.median(totals))
        text += f" Mean {mean} and median {median}, out of {shown(points)}."
    return text


def class_report(everyone: Sequence[Marks], graded: Sequence[Graded], folder: Path) -> bytes:
    """It links to the pages and the copies of students' files in the marks `folder`."""
    body = [tag("p", overview(everyone, total(item.points for item in graded)))]
    body.append(tag("h2", "What to teach again"))
    mistakes = [(name, n, stacked(stems), why) for name, n, stems, why in common_mistakes(everyone)]
    header = ("Mistake", "Students", "Seen in", "Why it is wrong")
    body.append(table(header, mistakes) if mistakes else tag("p", "No known mistake was found."))
    body += _alike(everyone)
    body += [
        tag("h2", "Marks by exercise"),
        table(
            ("Exercise", "Mean", "Full marks", "Some", "None", "To review", "Commonest mistake"),
            (_exercise_row(everyone, item) for item in graded),
        ),
    ]
    questions = [item for item in graded if isinstance(item, Question)]
    others = [
        (
            marks,
            [path for path in marks.files if not any(is_called(path, q.file) for q in questions)],
        )
        for marks in everyone
    ]
    for title, about, rows in (
        ("To review", "Status", [(m, m.in_doubt) for m in everyone if m.in_doubt]),
        ("Marked, with a note", "Status", [(m, m.notes) for m in everyone if m.notes]),
        ("Other files", "Handed in", [(m, stacked(_links(m, x))) for m, x in others if x]),
    ):
        if rows:
            body += [tag("h2", title), table(("Student", about), ((_who(m), x) for m, x in rows))]
    for question in questions:
        body += _answers_to(question, everyone, folder)
    return page("Class report", body)


def _alike(everyone: Sequence[Marks]) -> Iterator[Html]:
    """Each group of wrong answers that have no known mistake but give the same results."""
    groups: dict[tuple[str, str], list[Marks]] = defaultdict(list)
    for marks in everyone:
        for stem, mark in marks.by_exercise.items():
            result = mark.result
            if result and result.behavior and not (mark.mistakes or mark.cause):
                groups[stem, result.behavior].append(marks)
    for (stem, _), group in sorted(groups.items(), key=lambda item: -len(item[1])):
        example = group[0].by_exercise[stem]
        if len(group) > 1 and example.answer and example.result:
            yield tag("h3", f"{stem}: {len(group)} students give the same wrong results")
            yield tag("p", ", ".join(str(marks.student) for marks in group))
            yield tag(
                "details",
                tag("summary", f"One example, from {group[0].student}"),
                tag("pre", _as_text(example.answer.source)),
                tag("pre", example.result.feedback),
            )


def _answers_to(question: Question, everyone: Sequence[Marks], folder: Path) -> Iterator[Html]:
    yield tag("h2", f"{question.stem}: {question.title}", id=question.stem)
    yield tag("details", tag("summary", "The question"), tag("pre", question.text))
    for marks in everyone:
        mark = marks.by_exercise[question.stem]
        yield tag("h4", _who(marks), f": {out_of(mark.score, question.points)}")
        paths = [path for path in marks.files if is_called(path, question.file)]
        if not paths:
            yield tag("p", f"No {question.file} was handed in.")
            yield stacked(_links(marks, list(marks.files)))
        for path, link in zip(paths, _links(marks, paths), strict=True):
            yield tag("div", link)
            copy = marks.files[path]
            if copy and _PICTURE.search(path):
                yield tag("img", src=quote(copy), alt="", loading="lazy")
            elif copy and _TYPED.search(path) and (folder / copy).is_file():
                yield tag("blockquote", _as_text((folder / copy).read_bytes()))
        if mark.comment:
            yield tag("p", f"Your comment: {mark.comment}")


def _as_text(data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace").strip()
    return text[:_LONGEST_SHOWN] + "\n... (cut short)" * (len(text) > _LONGEST_SHOWN)


def _who(marks: Marks) -> Html:
    return tag("a", marks.student, href=quote(page_of(marks.student)))


def _links(marks: Marks, paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        copy = marks.files[path]
        yield tag("a", path, href=quote(copy)) if copy else f"{path} (not copied: see the download)"


def _exercise_row(everyone: Sequence[Marks], exercise: Graded) -> Sequence[object]:
    marks = [marks.by_exercise[exercise.stem] for marks in everyone]
    scores = [mark.score for mark in marks if mark.score is not None]
    full = sum(shown(score) == shown(exercise.points) for score in scores)
    none = scores.count(0)
    mistakes = Counter(name for mark in marks for name, _ in mark.mistakes)
    return (
        exercise.stem,
        out_of(statistics.mean(scores) if scores else None, exercise.points),
        *(full, len(scores) - full - none, none, len(marks) - len(scores)),
        "".join(f"{name} ({count})" for name, count in mistakes.most_common(1)),
    )
