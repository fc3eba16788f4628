"""What goes back to Canvas or Moodle: the filled sheet, and the zip of feedback pages."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import attrs

from rlcore.classroom.intake.platforms import Student, feedback_name
from rlcore.classroom.marks.gradebook import Gradebook
from rlcore.classroom.marks.outputs import Outputs, file_stem, page_of
from rlcore.classroom.marks.records import Marks, shown
from rlcore.errors import InputError
from rlcore.support.saving import zipped

_MOODLES_ORDER = (
    "On Moodle, upload gradebook.csv first, and allow it to update records that were modified more "
    "recently. Then upload feedback.zip. In the other order, Moodle skips the marks."
)
_MAY_BE_TEAMS = (
    "If these are teams, run again with --gradebook before you upload feedback.zip: only Moodle's "
    "worksheet says who is in each."
)


def check_gradebook(
    gradebook: Gradebook, students: Collection[Student], outputs: Outputs, scale: bool
) -> None:
    if gradebook.path.resolve() == (outputs / "gradebook.csv").resolve():
        raise InputError(f"The filled copy would replace {gradebook.path}. Move it elsewhere.")
    if scale and not gradebook.maximum:
        raise InputError(f"{gradebook.path} gives no maximum for {gradebook.title!r} to scale to.")
    gradebook.find(students)


def for_the_platform(
    files: dict[str, bytes],
    everyone: Sequence[Marks],
    file_ids: Mapping[Student, int],
    outputs: Outputs,
    gradebook: Gradebook | None,
    points: float,
    scale: bool,
) -> list[str]:
    """Add both to `files`, which has the pages. Returns what the instructor needs to be told."""
    notices: list[str] = []
    members = outputs.manifest.members
    on_moodle = [student for student in file_ids if student.platform == "Moodle"]
    if gradebook:
        files["gradebook.csv"], notices = _filled(gradebook, everyone, points, scale)
        rows = gradebook.find(file_ids)
        members |= {file_stem(s): [gradebook.ids[i] for i in rows.get(s, [])] for s in on_moodle}
        notices += [_MOODLES_ORDER] * (gradebook.platform == "Moodle")
    elif (outputs / "gradebook.csv").exists():
        notices.append("gradebook.csv is from an earlier run. Give --gradebook to renew it.")
    if any(file_stem(student) not in members for student in on_moodle):
        notices.append(_MAY_BE_TEAMS)
    pages = {}
    for student in (marks.student for marks in everyone):
        page = files[page_of(student)]
        for id_ in members.get(file_stem(student), [student.id]):
            if not student.platform:
                pages[f"{file_stem(student)}.html"] = page
            elif name := feedback_name(attrs.evolve(student, id=id_), file_ids[student]):
                pages[name] = page
            else:
                notices.append(f"{student} uploaded no file, so Canvas takes no feedback for them.")
    files["feedback.zip"] = zipped(pages)
    return notices


def _filled(
    gradebook: Gradebook, everyone: Sequence[Marks], points: float, scale: bool
) -> tuple[bytes, list[str]]:
    maximum = gradebook.maximum or points
    factor = maximum / points if scale else 1
    totals = {m.student: None if m.total is None else m.total * factor for m in everyone}
    copy, notices = gradebook.filled(totals)
    if not gradebook.maximum:
        notices.append(f"The marks are out of {shown(points)}. Check that the platform agrees.")
    elif not scale and shown(maximum) != shown(points):
        notices.append(
            f"The marks are out of {shown(points)}, but {gradebook.title!r} is out of "
            f"{shown(maximum)}. Change it on {gradebook.platform}, or run again with --scale."
        )
    return copy, notices
