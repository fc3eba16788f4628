"""Grade every submission on every core, keeping each student's results as they come."""

from __future__ import annotations

import hashlib
import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import attrs

from rlcore.classroom.handout.installation import package_files
from rlcore.classroom.intake.answers import Answer, Problem
from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.pages import feedback_page
from rlcore.classroom.marks.records import Mark, Marks, judged
from rlcore.classroom.sandbox.runners import RUNNERS_CAN_BE_SHARED, new_runner, scratch_folder
from rlcore.errors import RunError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result
from rlcore.support.pool import cores


@attrs.frozen
class Task:
    """One student's answers, by exercise."""

    student: Student
    late: bool
    answers: Mapping[str, Answer | Problem]


def secret_exercises(course: Course, seed: str) -> list[Exercise]:
    """The course's exercises with their hidden checks and fresh cases."""
    with _pool() as pool:
        return list(pool.map(partial(course.exercise, seed=seed), course.stems))


def mark_class(
    tasks: Iterable[Task], exercises: Sequence[Exercise], outputs: Outputs, *, guarded: bool
) -> Iterator[Marks]:
    """Each task's marks as it is finished, by when its results and its page are in `outputs`.

    Only a few tasks are drawn ahead of the workers, so few students' files are ever in memory.
    """
    grader = _digest(str(guarded).encode(), *package_files().values())
    versions = {ex.stem: _digest(grader.encode(), ex.to_json().encode()) for ex in exercises}
    running: set[Future[Marks]] = set()
    with (
        scratch_folder() as scratch,
        _pool(_Marker(exercises, versions, outputs, guarded, scratch)) as pool,
    ):
        for task in tasks:
            running.add(pool.submit(_mark, task))
            if len(running) >= 3 * cores():
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        yield from (future.result() for future in running)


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

    def mark(self, task: Task) -> Marks:
        outcomes = self._outcomes(task)
        marks = Marks(task.student, task.late, {s: Mark.of(o) for s, o in outcomes.items()})
        paths = {stem: a.path for stem, a in task.answers.items() if isinstance(a, Answer)}
        page = feedback_page(marks, self.exercises, outcomes, paths)
        self.outputs.page(task.student).write_bytes(page)
        if self._runner and not RUNNERS_CAN_BE_SHARED:
            self._runner.__exit__()
            self._runner = None
        return marks

    def _outcomes(self, task: Task) -> dict[str, Result | Problem]:
        saved = self.outputs.recall(task.student)
        before = dict(saved)
        outcomes: dict[str, Result | Problem] = {}
        for exercise in self.exercises:
            stem, answer = exercise.stem, task.answers[exercise.stem]
            if isinstance(answer, Problem):
                outcomes[stem] = answer
                continue
            key = _digest(self.versions[stem].encode(), answer.source)
            if stem in saved and saved[stem][0] == key:
                outcomes[stem] = saved[stem][1]
                continue
            self._runner = self._runner or new_runner(self.guarded, self.scratch)
            outcome = judged(exercise, answer.source, self._runner)
            outcomes[stem] = outcome = _missing_module(outcome) or outcome
            if isinstance(outcome, Result):
                saved[stem] = key, outcome
        if saved != before:
            self.outputs.remember(task.student, saved)
        return outcomes


def _missing_module(outcome: Result | Problem) -> Problem | None:
    """An answer may be right once its imports are installed, which the instructor can do."""
    text = " ".join(outcome.feedback.split()) if isinstance(outcome, Result) else ""
    found = re.search(r"ModuleNotFoundError: No module named ('[\w.]+')", text)
    return Problem(f"imports {found[1]}, which is not installed", review=True) if found else None


_marker: _Marker  # in a worker


def _mark(task: Task) -> Marks:
    return _marker.mark(task)


def _start_worker(marker: _Marker | None) -> None:
    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _marker
    if marker:
        _marker = marker
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and quietly
    threading.Thread(target=end_with_the_parent, daemon=True).start()


@contextmanager
def _pool(marker: _Marker | None = None) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(cores(), initializer=_start_worker, initargs=(marker,))
    try:
        yield pool
    except BrokenProcessPool:
        raise RunError("A grading process was killed. Run the command again to resume.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
