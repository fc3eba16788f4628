"""From a class's submissions to its marks: what `rlcore grade` does, in order."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import attrs

from rlcore.classroom.intake.answers import find_answers
from rlcore.classroom.intake.recognition import Handout
from rlcore.classroom.intake.submissions import Submission, open_class
from rlcore.classroom.marks.gradebook import Gradebook
from rlcore.classroom.marks.marking import Task, mark_class, secret_exercises
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.pages import class_report
from rlcore.classroom.marks.records import Marks, number
from rlcore.classroom.sandbox.runners import new_runner, prove_guards, scratch_folder
from rlcore.errors import InputError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course, SourceCourse, load_course
from rlcore.grading.judge import grade
from rlcore.support.pool import Progress
from rlcore.support.saving import make_folder, save


@attrs.frozen
class ClassResult:
    everyone: list[Marks]
    points: float
    #: What the instructor has to do by hand, or should know before uploading.
    notices: list[str]


def grade_class(
    path: Path,
    course: Course,
    outputs: Outputs,
    *,
    seed: str,
    progress: Progress,
    guarded: bool = True,
    gradebook: Gradebook | None = None,
    scale: bool = False,
) -> ClassResult:
    """Grade the folder or zip at `path`. All that can be refused is, before any answer runs."""
    own = [outputs.folder]
    own += [course.folder] if course.has_solutions else []  # or else it is public
    own += [gradebook.path] if gradebook else []
    if outputs.folder.resolve() == path.resolve():
        raise InputError("--out must not be the folder of submissions. Give it a new folder.")
    whole = load_course(course.folder)  # so that answers left out by --only are known for such
    handout = Handout({stem: whole.stub(stem).encode() for stem in whole.stems})
    with open_class(path, ignore=own) as submissions:
        _check_it_is_a_class(path, submissions, whole.stems)
        if gradebook:
            _check_gradebook(gradebook, submissions, outputs, scale)
        if guarded:
            make_folder(outputs.folder)
            prove_guards([path, *own])
        exercises = secret_exercises(course, seed)
        _check_exercises(course, exercises, guarded)
        outputs.prepare(seed)

        tasks = (
            Task(s.student, s.late, find_answers(s.uploads, handout, course.stems))
            for s in submissions
        )
        finished = {}
        for marks in mark_class(tasks, exercises, outputs, guarded=guarded):
            finished[marks.student] = marks
            progress(len(finished), len(submissions))
    everyone = [finished[submission.student] for submission in submissions]
    points = sum(exercise.points for exercise in exercises)

    outputs.write_grades(everyone, course.stems)
    save(outputs / "report.html", class_report(everyone, exercises), overwrite=True)
    notices = list(dict.fromkeys(s.notice for s in submissions if s.notice))
    notices += _not_set(everyone, course.stems)
    notices += [
        f"{student} uploaded no file, so Canvas takes no feedback file for them."
        for student in outputs.zip_feedback(submissions)
    ]
    if gradebook:
        notices += _fill(gradebook, outputs / "gradebook.csv", everyone, points, scale)
    elif (outputs / "gradebook.csv").exists():
        notices.append("gradebook.csv is from an earlier run. Give --gradebook to renew it.")
    return ClassResult(everyone, points, notices)


def _not_set(everyone: Sequence[Marks], stems: Sequence[str]) -> list[str]:
    """A notice if some exercises seem not to have been part of the assignment."""
    absent = [
        stem
        for stem in stems
        if all(marks.by_exercise[stem].cause.startswith("missing") for marks in everyone)
    ]
    others = [stem for stem in stems if stem not in absent]
    notice = (
        f"Nobody handed in {', '.join(absent)}, which the marks still count. To leave out what "
        f"you did not set, run again with --only {','.join(others)}"
    )
    return [notice] if absent and others else []


def _check_it_is_a_class(path: Path, submissions: Sequence[Submission], stems: list[str]) -> None:
    for submission in submissions:
        if submission.student.name in stems:
            raise InputError(
                f"{path} holds {submission.student.name} itself, so it looks like one student's "
                "work. Give the folder that has a subfolder for each student, or use rlcore check."
            )


def _check_gradebook(
    gradebook: Gradebook, submissions: Sequence[Submission], outputs: Outputs, scale: bool
) -> None:
    if gradebook.path.resolve() == (outputs / "gradebook.csv").resolve():
        raise InputError(f"The filled copy would replace {gradebook.path}. Move it elsewhere.")
    if scale and not gradebook.maximum:
        raise InputError(f"{gradebook.path} gives no maximum for {gradebook.title!r} to scale to.")
    gradebook.find([submission.student for submission in submissions])


def _check_exercises(course: Course, exercises: Sequence[Exercise], guarded: bool) -> None:
    """Refuse to grade where even a right answer would not get the course's full marks."""
    if not isinstance(course, SourceCourse):
        if any(exercise.hidden_points for exercise in exercises):
            raise InputError(
                f"{course.folder} is a handout, without the course's hidden checks. "
                "Give --course the folder that has the solutions."
            )
        return
    with scratch_folder() as scratch, new_runner(guarded, scratch) as runner:
        for exercise in exercises:
            result = grade(exercise, course.sources[exercise.stem].solution.encode(), runner)
            if result.status != "passed":
                raise InputError(
                    f"Nothing was graded: the solution {exercise.stem}.py itself fails when it "
                    f"is run as a submission is.\n{result.feedback}"
                )


def _fill(
    gradebook: Gradebook, copy: Path, everyone: Sequence[Marks], points: float, scale: bool
) -> list[str]:
    maximum = gradebook.maximum or points
    factor = maximum / points if scale else 1
    totals = {m.student: None if m.total is None else m.total * factor for m in everyone}
    notices = gradebook.write(copy, totals)
    if not gradebook.maximum:
        notices.append(f"The marks are out of {number(points)}. Check that the platform agrees.")
    elif not scale and number(maximum) != number(points):
        notices.append(
            f"The marks are out of {number(points)}, but {gradebook.title!r} is out of "
            f"{number(maximum)}. Change it on {gradebook.platform}, or run again with --scale."
        )
    return notices
