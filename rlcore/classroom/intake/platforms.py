"""The file names that Canvas and Moodle give to submissions, and want back for feedback."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Literal

import attrs

Platform = Literal["Canvas", "Moodle"]

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z0-9]+(?:_(?P<rest>.*))?")
# What follows the student's id on Canvas: a file's id and name, or a typed-in text or link.
_CANVAS_TAIL = r"_(?:(?P<file>[1-9]\d*)_(?P<rest>.+)|(?P<typed>(?:text|link)\.html))"
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?:LATE_)?(?P<id>[^\W_]+)" + _CANVAS_TAIL)
_CANVAS_FROM_ID = re.compile(r"_(?P<late>LATE_)?(?P<id>[1-9]\d*)" + _CANVAS_TAIL)


@attrs.frozen
class Student:
    """Whose work this is. Namesakes differ in `id`, which is empty without a platform."""

    name: str
    id: str = ""
    platform: Platform | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id else self.name


@attrs.frozen
class Tag:
    """What a platform's name for one file or folder says."""

    student: Student
    file_name: str = ""  # as the student had it; empty for a folder
    file_id: int = 0  # Canvas only; a later upload has a higher one
    late: bool = False


def moodle_tag(name: str) -> Tag | None:
    """Read a name such as `Student A_4711_assignsubmission_file`."""
    match = _MOODLE.fullmatch(name)
    return (
        Tag(Student(match["name"], match["id"], "Moodle"), match["rest"] or "") if match else None
    )


def canvas_tags(names: Collection[str]) -> dict[str, Tag]:
    """Read those of a class's file names that look like `studenta_1234_98765_ex03.py`.

    A student's name may end in a number and a file's may start with one, so a name can have
    several readings. Canvas itself takes the first, and so do we unless the class says otherwise:
    its file ids lie close together, its names differ, and nothing in it is `impossible`.
    """
    readings = {name: found for name in names if (found := _canvas_readings(name))}
    certain = [found[0].file_id for found in readings.values() if len(found) == 1]
    choices = [{name: found[end] for name, found in readings.items()} for end in (0, -1)]
    if any(certain):
        typical = statistics.median(filter(None, certain))

        def distance(tag: Tag) -> float:
            """How many times too large or small its file id is. Up to twice is usual."""
            return max(2, (tag.file_id or typical) / typical, typical / (tag.file_id or typical))

        choices.insert(0, {name: min(found, key=distance) for name, found in readings.items()})

    def oddities(tags: Mapping[str, Tag]) -> tuple[int, bool]:
        students = {tag.student for tag in tags.values()}
        all_namesakes = len(students) > len({student.name for student in students}) == 1
        return len(impossible(tags.values())), all_namesakes

    return min(choices, key=oddities)


def impossible(tags: Collection[Tag]) -> set[Student]:
    """The students whom Canvas cannot have named so.

    It gives each file an id of its own and each user one name, and renames a file uploaded again.
    """
    file_ids = Counter(tag.file_id for tag in tags if tag.file_id)
    file_names = Counter((tag.student, tag.file_name) for tag in tags)
    user_ids = Counter(student.id for student in {tag.student for tag in tags})
    return {
        tag.student
        for tag in tags
        if file_ids[tag.file_id] > 1
        or file_names[tag.student, tag.file_name] > 1
        or user_ids[tag.student.id] > 1
    }


def _canvas_readings(name: str) -> list[Tag]:
    def tag(student: str, match: re.Match[str]) -> Tag:
        return Tag(
            Student(student, match["id"], "Canvas"),
            match["rest"] or match["typed"],
            int(match["file"] or 0),
            bool(match["late"]),
        )

    if anonymous := _CANVAS_ANONYMOUS.fullmatch(name):
        return [tag("anon", anonymous)]
    return [
        tag(name[:cut], match)
        for cut in range(len(name))
        if (match := _CANVAS_FROM_ID.fullmatch(name, cut)) and not name[:cut].endswith("_LATE")
    ]


def feedback_name(student: Student, file_id: int) -> str | None:
    """The name under which the student's platform accepts a feedback page in a bulk upload.

    Moodle splits a name at its first four underscores and wants the participant's number second.
    Canvas takes the first two numbers between underscores as the user and a file that they
    handed in, so there is no such name for a student who uploaded no file.
    """
    name = re.sub(r"[\W_]+", "-", student.name).strip("-")[:50]
    if student.platform == "Moodle":
        return f"{name}_{student.id}_assignsubmission_file_feedback.html"
    if student.platform == "Canvas" and file_id:
        return f"{'student' if name.isdigit() else name}_{student.id}_{file_id}_feedback.html"
    return None
