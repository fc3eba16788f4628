"""Grade every submission on every core, keeping each student's results as they come."""

from __future__ import annotations

import gc
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import attrs

from rlcore.classroom.handout.installation import package_files
from rlcore.classroom.intake.answers import Answer, Problem
from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.hand_ins import HandIn
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.records import Mark, judged
from rlcore.classroom.sandbox.runners import RUNNERS_CAN_BE_SHARED, new_runner, scratch_folder
from rlcore.errors import RunError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result
from rlcore.support.pool import WorkerKilled, as_finished, spread

_Marked = tuple[Student, dict[str, Mark]]
_NOT_READ = Problem("not looked for when this student's work was read", review=True)


def secret_exercises(course: Course, seed: str) -> list[Exercise]:
    """The course's exercises with their hidden checks and fresh cases."""
    return list(spread(partial(_recorder, course, seed), course.stems, long=True, portable=True))


def _recorder(course: Course, seed: str) -> Callable[[str], Exercise]:
    return partial(course.exercise, seed=seed)


def mark_class(
    hand_ins: Iterable[HandIn], exercises: Sequence[Exercise], outputs: Outputs, *, guarded: bool
) -> Iterator[_Marked]:
    """Each student's marks as they are finished, by when their results are in `outputs`."""
    grader = _digest(str(guarded).encode(), *package_files().values())
    versions = {
        exercise.stem: _digest((grader + exercise.to_json()).encode(), *_flat(exercise.given))
        for exercise in exercises
    }
    with scratch_folder() as scratch:
        marker = _Marker(exercises, versions, outputs, guarded, scratch)
        try:
            yield from as_finished(marker.prepare, hand_ins)
        except WorkerKilled:
            raise RunError("A grading process was killed. Run this again to resume.") from None


@attrs.define
class _Marker:
    """Marks one student after another, in a worker process."""

    exercises: Sequence[Exercise]
    #: Stands for all that decides an exercise's result, besides the answer.
    versions: Mapping[str, str]
    outputs: Outputs
    guarded: bool
    scratch: Path
    _runner: Runner | None = None

    def prepare(self) -> Callable[[HandIn], _Marked]:
        gc.freeze()  # or else each full collection would go through the course's records
        return self.mark

    def mark(self, hand_in: HandIn) -> _Marked:
        saved = self.outputs.recall(hand_in.student)
        before, marks = dict(saved), {}
        for exercise in self.exercises:
            stem, answer = exercise.stem, hand_in.answers.get(exercise.stem, _NOT_READ)
            if not isinstance(answer, Answer):
                marks[stem] = Mark.of(answer)
                continue
            key = _digest(self.versions[stem].encode(), answer.source, *_flat(answer.helpers))
            if stem in saved and saved[stem][0] == key:
                outcome: Result | Problem = saved[stem][1]
            else:
                self._runner = self._runner or new_runner(self.guarded, self.scratch)
                outcome = judged(exercise, answer, self._runner)
                outcome = _missing_module(outcome) or outcome
            if isinstance(outcome, Result):
                saved[stem] = key, outcome
            marks[stem] = Mark.of(outcome, answer)
        if saved != before:
            self.outputs.remember(hand_in.student, saved)
        if self._runner and not RUNNERS_CAN_BE_SHARED:
            self._runner.__exit__()
            self._runner = None
        return hand_in.student, marks


def _missing_module(outcome: Result | Problem) -> Problem | None:
    """An answer may be right once its imports are installed, which the instructor can do."""
    text = " ".join(outcome.feedback.split()) if isinstance(outcome, Result) else ""
    found = re.search(r"ModuleNotFoundError: No module named ('[\w.]+')", text)
    return Problem(f"imports {found[1]}, which is not installed", review=True) if found else None


def _flat(files: Mapping[str, bytes]) -> Iterable[bytes]:
    return chain.from_iterable((ascii(name).encode(), files[name]) for name in sorted(files))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
