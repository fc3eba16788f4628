"""What each student has handed in, kept in the marks folder from one run to the next.

Every run marks all of it, so a late student joins the class and a mended check reaches everyone.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from rlcore.classroom.intake.answers import Answer, Problem, Work
from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.intake.submissions import Submission
from rlcore.classroom.marks.outputs import Outputs, file_stem
from rlcore.errors import InputError
from rlcore.grading.results import Result

FORMAT = 1
FOLDER = "handed-in"

# Any other copy ends in .txt, so that following a link never runs a student's page or program.
_INERT = re.compile(r"\.(pdf|png|jpe?g|gif|webp|txt|md|ipynb|docx|odt|xlsx|pptx)$", re.IGNORECASE)


@attrs.define
class HandIn:
    student: Student
    late: bool = False
    file_id: int = 0  # of the latest upload, on Canvas
    #: A Result stands for an answer that was graded before answers were kept.
    answers: dict[str, Answer | Problem | Result] = attrs.Factory(dict)
    #: Each other file, and where the marks folder has its copy, if it has one.
    files: dict[str, str | None] = attrs.Factory(dict)
    altered: list[str] = attrs.Factory(list)
    #: For each folder or zip that had this student: what it last held, as digests by name.
    origins: dict[str, dict[str, str]] = attrs.Factory(dict)

    def take(self, submission: Submission, work: Work, origin: Path, outputs: Outputs) -> bool:
        """Take in what has changed at `origin` since it was last read. True if that was anything.

        So grading the class's zip again does not undo a resubmission that came separately.
        """
        files = {path: self._copy(path, data, outputs) for path, data in work.others.items()}
        before = self.origins.setdefault(str(origin.resolve()), {})
        was = dict(self.answers), dict(self.files)
        for path, copy in was[1].items():
            if path not in files and before.pop(f"/{path}", None) == _digest(copy):
                del self.files[path]
        for path, copy in files.items():
            if before.get(f"/{path}") != _digest(copy):
                self.files[path], before[f"/{path}"] = copy, _digest(copy)
        for stem, answer in work.answers.items():
            held, last = self.answers.get(stem), before.get(stem)
            from_elsewhere = isinstance(held, Answer) and _digest(held) != last
            if _digest(answer) != last and not (from_elsewhere and _is_absent(answer)):
                self.answers[stem] = answer
            before[stem] = _digest(answer)
        self.late |= submission.late
        self.file_id = max(self.file_id, submission.latest_file_id)
        self.altered = work.altered
        self.save(outputs)
        return was[1] != self.files or any(self.answers[s] != x for s, x in was[0].items())

    def _copy(self, path: str, data: bytes | None, outputs: Outputs) -> str | None:
        """Copy a file to a place that depends on its content, and so is never written twice."""
        if data is None:
            return None
        name = re.sub(r"[^\w.-]+", "_", path.rpartition("/")[2])[-50:]
        name = (
            f"{hashlib.sha256(data).hexdigest()[:8]}-{name}{'' if _INERT.search(name) else '.txt'}"
        )
        copy = f"{FOLDER}/{file_stem(self.student)}/{name}"
        if not (outputs / copy).exists():
            outputs.keep(copy, data)
        return copy

    def save(self, outputs: Outputs) -> None:
        data = attrs.asdict(self, recurse=False)
        data["student"] = attrs.astuple(self.student)
        data["answers"] = {stem: _encoded(answer) for stem, answer in self.answers.items()}
        record = f"{FOLDER}/{file_stem(self.student)}/record.json"
        outputs.keep(record, json.dumps({"format": FORMAT, **data}))


def earlier_hand_ins(outputs: Outputs) -> dict[Student, HandIn]:
    hand_ins = {}
    for path in outputs.folder.glob(f"{FOLDER}/*/record.json"):
        try:
            data = json.loads(path.read_bytes())
            if data.pop("format") > FORMAT:
                raise ValueError("it needs a newer rlcore")
            student = data["student"] = Student(*data["student"])
            data["answers"] = {stem: _decoded(**x) for stem, x in data["answers"].items()}
            hand_ins[student] = HandIn(**data)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} cannot be read ({error}). Delete it, and grade that student's work again."
            ) from None
    return hand_ins


def _is_absent(answer: Answer | Problem) -> bool:
    return isinstance(answer, Problem) and answer.cause.partition(":")[0] == "missing"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _encoded(answer: Answer | Problem | Result) -> dict[str, Any]:
    if isinstance(answer, Result):
        return {"result": answer.to_json()}
    return attrs.asdict(  # Latin-1 carries any bytes through JSON
        answer, value_serializer=lambda _, __, x: x.decode("latin-1") if isinstance(x, bytes) else x
    )


def _decoded(
    result: str = "", source: str | None = None, helpers: Mapping[str, str] = {}, **rest: Any
) -> Answer | Problem | Result:
    if source is None:
        return Result.from_json(result) if result else Problem(**rest)
    modules = {name: text.encode("latin-1") for name, text in helpers.items()}
    return Answer(source=source.encode("latin-1"), helpers=modules, **rest)
