"""What an instructor should know about a run, besides its marks."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from rlcore.classroom.intake.answers import some
from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks import hand_ins
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.records import Marks, shown
from rlcore.display.text import as_cell, count
from rlcore.grading.course.folders import Course

_MOST_NAMED = 10


def since_last_run(
    everyone: Sequence[Marks],
    kept: Collection[Student],
    changed: Collection[Student],
    outputs: Outputs,
) -> Iterator[str]:
    """`kept` are not among these submissions. `changed` have new work, and marks by hand."""
    for student in sorted(changed, key=str):
        yield f"{student} has changed their work. Check the marks that you gave in by-hand.csv."
    if kept:
        names = some(sorted(map(str, kept)))
        yield (
            f"Kept from earlier runs: {count(len(kept), 'student')} ({names}). "
            f"To leave one out, delete their folder in {outputs / hand_ins.FOLDER}."
        )
    before = {(row["student"], row["id"]): row["total"] for row in outputs.earlier_grades()}
    moved = [
        f"{marks.student} from {old} to {shown(marks.total) or 'blank'}"
        for marks in everyone
        if (old := before.get((as_cell(marks.student.name), marks.student.id)))
        and old != shown(marks.total)
    ]
    if moved:
        yield f"Totals that have changed: {some(moved, _MOST_NAMED)}."


def not_set(everyone: Sequence[Marks], course: Course) -> list[str]:
    """A notice if some exercises seem not to have been part of the assignment."""
    absent = [
        stem
        for stem in course.stems
        if all(marks.by_exercise[stem].cause.startswith("missing") for marks in everyone)
    ]
    others = [stem for stem in everyone[0].by_exercise if stem not in absent]
    notice = (
        f"Nobody handed in {', '.join(absent)}, which the marks still count. To leave out what "
        f"you did not set, run again with\n  --only {','.join(others)}"
    )
    return [notice] if 0 < len(absent) < len(course.stems) else []
