"""Grade one answer: have a child observe it, and compare that with what the solution did."""

from __future__ import annotations

from rlcore.display.lines import Page
from rlcore.grading import feedback
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.diagnosis import Diagnosis
from rlcore.grading.examination import Examination
from rlcore.grading.process.runner import Runner, Stopped
from rlcore.grading.results import Result
from rlcore.grading.supplied import Files

MOST_SOURCE_BYTES = 2**20
_PAGE = Page()


def grade(
    exercise: Exercise,
    source: bytes | None,
    runner: Runner,
    path: str = "",
    *,
    beside: Files | None = None,
    locate: bool = False,
    case: str | None = None,
    page: Page = _PAGE,
) -> Result:
    """Grade the contents of a student's file, or None if there is no file.

    `path` is how messages name the file. `beside` has the files in its folder, of which it may
    import the modules. The feedback is laid out for `page`, and is about the smallest failing case,
    unless `case` names another. To `locate` the wrong lines takes longer.
    """
    exam = Examination(exercise, source or b"", runner, beside or {})
    diagnosis = Diagnosis(exam, path or f"{exercise.stem}.py", case, page, locate)
    if source is None:
        return diagnosis.nothing("missing", f"There is no file {exercise.stem}.py.")
    if len(source) > MOST_SOURCE_BYTES:
        return diagnosis.nothing(
            "stopped", "The file is larger than 1 MB, the limit for an answer."
        )
    with exam:
        try:
            exam.try_listed()
        except Stopped as stop:
            return diagnosis.stopped(stop)
        diagnosis.look_closer()
        exam.try_secret()
    if built_in := exam.borrowed_from():
        return diagnosis.nothing("borrowed", feedback.borrowed(built_in))
    if (counts := exam.looks_up_answers()) and not diagnosis.explanations():
        return diagnosis.nothing("hard-coded", feedback.hard_coded(*counts))
    return diagnosis.result()
