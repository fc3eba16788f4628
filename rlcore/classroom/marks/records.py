"""One student's marks, and the status that explains any that are not simply earned."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Mapping
from typing import TypeAlias

import attrs

from rlcore.classroom.intake.answers import Answer, Problem
from rlcore.classroom.intake.platforms import Student
from rlcore.errors import RunError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.questions import Question
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result, total

#: Whatever has a stem, a title and points, and so a column of marks.
Graded: TypeAlias = Exercise | Question

UNMARKED = "to mark by hand"
_LONGEST_CAUSE = 300
_CAUSES = {
    "not-started": "not started",
    "borrowed": "hands the work to a built-in",
    "hard-coded": "hard-codes the visible cases",
}


def judged(
    exercise: Exercise, answer: Answer, runner: Runner, locate: bool = False
) -> Result | Problem:
    """The answer's result. One that trips up the grader goes to review, and stops nobody else's."""
    try:
        return grade(exercise, answer.source, runner, beside=answer.helpers, locate=locate)
    except RunError:  # the runner or its guards have failed, which concerns everyone
        raise
    except Exception as error:
        return Problem(f"rlcore failed on this answer ({type(error).__name__})", review=True)


@attrs.frozen
class Mark:
    """What one student gets for one exercise or question, and why."""

    score: float | None  # None until a person has marked it
    cause: str = ""  # why the answer could not be judged on its merits
    mistakes: tuple[tuple[str, str], ...] = ()  # each id, and why it is wrong
    answer: Answer | None = None
    result: Result | None = None
    comment: str = ""  # the instructor's

    @classmethod
    def of(cls, outcome: Result | Problem, answer: Answer | None = None) -> Mark:
        if isinstance(outcome, Problem):
            return cls(None if outcome.review else 0.0, outcome.cause[:_LONGEST_CAUSE], (), answer)
        score: float | None = outcome.score
        cause = _CAUSES.get(outcome.status, "")
        stopped = outcome.status == "stopped"
        if stopped:
            cause = textwrap.shorten(outcome.feedback.partition("\n\n")[0], _LONGEST_CAUSE)
        if answer and outcome.status != "passed" and (answer.doubtful or answer.loose and stopped):
            cause = f"earns {shown(score)} as read, but {answer.path} may have been misread"
            return cls(None, cause, (), answer, outcome)
        mistakes = tuple((mistake.id, mistake.why) for mistake in outcome.mistakes)
        if outcome.alternatives:  # a tie counts as one, and neither is named as certain
            tied = [outcome.mistakes, *outcome.alternatives]
            name = " or ".join(" + ".join(mistake.id for mistake in some) for some in tied)
            reasons = dict.fromkeys(mistake.why for some in tied for mistake in some)
            mistakes = ((name, " Or: ".join(reasons)),)
        return cls(score, cause, mistakes, answer, outcome)


@attrs.frozen
class Marks:
    student: Student
    late: bool
    by_exercise: Mapping[str, Mark]
    #: Each other file that was handed in, and where the marks folder has its copy, if it has one.
    files: Mapping[str, str | None] = attrs.Factory(dict)
    #: The given files of which the student's copy differs.
    altered: tuple[str, ...] = ()

    @property
    def total(self) -> float | None:
        """None while anything awaits a person."""
        scores = [mark.score for mark in self.by_exercise.values()]
        return None if None in scores else total(filter(None, scores))

    @property
    def status(self) -> str:
        """`ok`, or each cause with the exercises that it concerns. Those to review come first."""
        review = self.causes(to_review=True)
        return " | ".join(filter(None, [review and f"review: {review}", self.notes])) or "ok"

    @property
    def notes(self) -> str:
        """What there is to say about the marks that are settled."""
        altered = [f"{name} differs from the course's copy" for name in self.altered]
        return " | ".join(filter(None, [self.causes(to_review=False), *altered]))

    @property
    def in_doubt(self) -> str:
        """Why exercises await a person. Questions always do, and are left out."""
        return self.causes(to_review=True, besides=UNMARKED)

    def causes(self, *, to_review: bool, besides: str = "") -> str:
        stems: dict[str, list[str]] = defaultdict(list)
        for stem, mark in self.by_exercise.items():
            if mark.cause not in ("", besides) and (mark.score is None) == to_review:
                stems[mark.cause].append(stem)
        return " | ".join(
            cause if len(some) == len(self.by_exercise) else f"{', '.join(some)}: {cause}"
            for cause, some in stems.items()
        )


def shown(score: float | None) -> str:
    """A mark to two decimals at most, and blank if there is none yet."""
    return "" if score is None else f"{round(score, 2):.10g}"
