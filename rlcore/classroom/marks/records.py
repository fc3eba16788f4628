"""One student's marks, and the status that explains any that are not simply earned."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Mapping

import attrs

from rlcore.classroom.intake.answers import Problem
from rlcore.classroom.intake.platforms import Student
from rlcore.errors import RunError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import Result

_LONGEST_CAUSE = 300
_CAUSES = {
    "not-started": "not started",
    "borrowed": "hands the work to a built-in",
    "hard-coded": "hard-codes the visible cases",
}


def judged(exercise: Exercise, source: bytes, runner: Runner) -> Result | Problem:
    """The answer's result. One that trips up the grader goes to review, and stops nobody else's."""
    try:
        return grade(exercise, source, runner)
    except RunError:  # the runner or its guards have failed, which concerns everyone
        raise
    except Exception as error:
        return Problem(f"rlcore failed on this answer ({type(error).__name__})", review=True)


@attrs.frozen
class Mark:
    """What the class's tables need to know about one answer."""

    score: float | None  # None until a person has reviewed it
    cause: str = ""  # why the answer could not be judged on its merits
    mistakes: tuple[tuple[str, str], ...] = ()  # each id, and why it is wrong

    @classmethod
    def of(cls, outcome: Result | Problem) -> Mark:
        if isinstance(outcome, Problem):
            return cls(None if outcome.review else 0.0, outcome.cause[:_LONGEST_CAUSE])
        cause = _CAUSES.get(outcome.status, "")
        if outcome.status == "stopped":
            cause = textwrap.shorten(outcome.feedback.partition("\n\n")[0], _LONGEST_CAUSE)
        mistakes = tuple((mistake.id, mistake.why) for mistake in outcome.mistakes)
        if outcome.alternatives:  # a tie counts as one, and neither is named as certain
            tied = [outcome.mistakes, *outcome.alternatives]
            name = " or ".join(" + ".join(mistake.id for mistake in some) for some in tied)
            reasons = dict.fromkeys(mistake.why for some in tied for mistake in some)
            mistakes = ((name, " Or: ".join(reasons)),)
        return cls(outcome.score, cause, mistakes)


@attrs.frozen
class Marks:
    student: Student
    late: bool
    by_exercise: Mapping[str, Mark]

    @property
    def total(self) -> float | None:
        """None for a student who is flagged for review."""
        scores = [mark.score for mark in self.by_exercise.values()]
        return None if None in scores else sum(filter(None, scores))

    @property
    def status(self) -> str:
        """`ok`, or each cause with the exercises that it concerns. Those to review come first."""
        review = self.causes(to_review=True)
        causes = [review and f"review: {review}", self.causes(to_review=False)]
        return " | ".join(filter(None, causes)) or "ok"

    def causes(self, *, to_review: bool) -> str:
        stems: dict[str, list[str]] = defaultdict(list)
        for stem, mark in self.by_exercise.items():
            if mark.cause and (mark.score is None) == to_review:
                stems[mark.cause].append(stem)
        return " | ".join(
            cause if len(some) == len(self.by_exercise) else f"{', '.join(some)}: {cause}"
            for cause, some in stems.items()
        )


def number(score: float | None) -> str:
    """A mark as it is shown: to two decimals at most, and blank if there is none yet."""
    return "" if score is None else f"{round(score, 2):.10g}"
