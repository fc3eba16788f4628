"""Gradescope's autograder: the zip that an instructor uploads, and the program that it runs."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import attrs

from rlcore.classroom.handout.installation import TEMPLATES, build_wheel
from rlcore.classroom.handout.requirements import REQUIREMENTS, requirements_file
from rlcore.classroom.intake.answers import Answer, Problem, Work, read_work
from rlcore.classroom.intake.platforms import Student, Tag
from rlcore.classroom.intake.recognition import Starters, is_called
from rlcore.classroom.intake.submissions import Upload
from rlcore.classroom.marks.records import judged
from rlcore.classroom.sandbox.canary import NETWORK, breaches
from rlcore.errors import RLCoreError, RunError
from rlcore.grading.course import questions
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course
from rlcore.grading.course.given import read_archive
from rlcore.grading.course.source import read_text
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result, gradescope
from rlcore.grading.supplied import differs
from rlcore.support.saving import save, zipped

#: What Gradescope gives a submission, unless it is told otherwise.
MINUTES, CPUS = 10, 0.5

_GIVEN = "given.zip"
_UNFINISHED = "Grading ended before it reached this exercise. Tell your instructor."


def time_warning(processor_seconds: float) -> str:
    """What a submission that uses up every limit costs, against Gradescope's defaults."""
    minutes = math.ceil(processor_seconds / CPUS / 60)
    text = f"At worst, a submission takes about {minutes} of Gradescope's {MINUTES} minutes."
    advice = " Past that it scores 0, so raise the autograder's timeout, or lower seconds=."
    return text + advice * (minutes > MINUTES)


def autograder_zip(course: Course, exercises: Sequence[Exercise]) -> bytes:
    """It holds the hidden checks and the solutions' results, but not the solutions."""
    wheel_name, wheel = build_wheel()
    files = {wheel_name: wheel, REQUIREMENTS: b""} | requirements_file(course)
    for name in ("setup.sh", "run_autograder"):  # read as text, so that lines end in LF
        files[name] = (TEMPLATES / "gradescope" / name).read_text(encoding="utf-8").encode()
    for exercise in exercises:
        files[f"exercises/{exercise.stem}.json"] = exercise.to_json().encode()
        files[f"exercises/{exercise.stem}.py"] = course.stub(exercise.stem).encode()
    files[_GIVEN] = zipped(course.given)
    files |= {question.path: question.text.encode() for question in course.questions}
    return zipped(files)


def _unpacked(source: Path) -> tuple[list[Exercise], Starters]:
    """What `autograder_zip` packed."""
    given = read_archive(source / _GIVEN)
    records = sorted(source.glob("exercises/*.json"))
    exercises = [attrs.evolve(Exercise.from_json(read_text(x)), given=given) for x in records]
    stubs = {path.stem: path.with_suffix(".py").read_bytes() for path in records}
    written = sorted(source.glob(f"{questions.FOLDER}/*.md"))
    asked = [questions.Question.from_text(path.stem, read_text(path)) for path in written]
    return exercises, Starters(stubs, given, asked)


def _notes(exercises: Sequence[Exercise], starters: Starters, work: Work) -> list[str]:
    """What a student should know besides the results of the checks."""
    notes = [differs(name) for name in work.altered]
    if hidden := sum(exercise.hidden_points for exercise in exercises):
        notes.append(f"Hidden checks are still to come. Their points add up to {hidden:g}.")
    for question in starters.questions:
        found = any(
            is_called(path, question.file) and (data is None or not starters.is_blank(data))
            for path, data in work.others.items()
        )
        notes.append(
            f"A person will mark {question.stem}, out of {question.points:g}. "
            + (f"Your {question.file} is here." if found else f"Your {question.file} is missing.")
        )
    return notes


def main(root: Path) -> None:
    """Grade `root`/submission. results.json is valid from the start, and after each exercise."""
    started = time.monotonic()
    private = [root / name for name in ("source", "submission", "results")]
    (root / "results").mkdir(exist_ok=True)
    for path in filter(Path.exists, [*private, root / "submission_metadata.json"]):
        path.chmod(path.stat().st_mode & 0o700)
    exercises, starters = _unpacked(root / "source")
    upload = Upload(Tag(Student("")), root / "submission")
    work = read_work([upload], starters, [exercise.stem for exercise in exercises])
    runner = Runner(confine="rlcore.classroom.sandbox.unprivileged:confine")

    def ungraded(exercise: Exercise, why: str) -> Result:
        missing = grade(exercise, None, runner)
        checks = tuple(attrs.evolve(check, feedback=why) for check in missing.checks)
        return attrs.evolve(missing, checks=checks)

    results = {exercise.stem: ungraded(exercise, _UNFINISHED) for exercise in exercises}

    def report(problem: str = "") -> None:
        data = gradescope(results.values())
        data["output"] = problem or "\n".join(_notes(exercises, starters, work))
        data["execution_time"] = round(time.monotonic() - started)
        data["stdout_visibility"] = "hidden"
        save(root / "results" / "results.json", json.dumps(data, allow_nan=False), overwrite=True)

    report()
    try:
        # Whether the container has a network is Gradescope's setting, not a user's right.
        found = [b for b in breaches(runner, private) if b not in NETWORK]
        if found:
            raise RunError(f"A submission could {', '.join(found)}.")
        with runner:
            for exercise in exercises:
                answer = work.answers[exercise.stem]
                outcome = (
                    judged(exercise, answer, runner, locate=True)
                    if isinstance(answer, Answer)
                    else answer
                )
                if isinstance(outcome, Problem):
                    outcome = ungraded(exercise, _advice(exercise.stem, outcome))
                results[exercise.stem] = outcome
                report()
    except RLCoreError as error:
        report(f"The autograder is not working, which is not your fault. {error}")


def _advice(stem: str, problem: Problem) -> str:
    return f"Not graded ({problem.cause}). Submit your answer as one file called {stem}.py."


if __name__ == "__main__":
    main(Path(sys.argv[1]))
