"""One student's marks, and the status that explains any that are not simply earned."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Mapping

import attrs

from rlcore.classroom.answers import Problem
from rlcore.classroom.platforms import Student
from rlcore.grading.results import Result

_CAUSES = {
    "not-started": "not started",
    "borrowed": "hands the work to a built-in",
    "hard-coded": "hard-codes the visible cases",
}


@attrs.frozen
class Mark:
    """What the class's tables need to know about one answer."""

    score: float | None  # None until a person has reviewed it
    cause: str = ""  # why the answer could not be judged on its merits
    mistakes: tuple[tuple[str, str], ...] = ()  # each id, and why it is wrong

    @classmethod
    def of(cls, outcome: Result | Problem) -> Mark:
        if isinstance(outcome, Problem):
            return cls(None if outcome.review else 0.0, outcome.cause)
        cause = _CAUSES.get(outcome.status, "")
        if outcome.status == "stopped":
            cause = textwrap.shorten(outcome.feedback.partition("\n\n")[0], 200)
        return cls(outcome.score, cause, tuple((m.id, m.why) for m in outcome.mistakes))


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
        """`ok`, or each cause with the exercises that it concerns."""
        stems: dict[str, list[str]] = defaultdict(list)
        for stem, mark in self.by_exercise.items():
            if mark.cause:
                stems[mark.cause].append(stem)
        causes = " | ".join(
            cause if len(some) == len(self.by_exercise) else f"{', '.join(some)}: {cause}"
            for cause, some in stems.items()
        )
        return f"review: {causes}" if self.total is None else causes or "ok"


def number(score: float | None) -> str:
    """A mark as it is shown: to two decimals at most, and blank if there is none yet."""
    return "" if score is None else f"{round(score, 2):.10g}"
