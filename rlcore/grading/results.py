"""The outcome of grading one file, as plain records and as Gradescope's results.json."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import attrs

from rlcore.errors import InputError
from rlcore.grading.mistakes.catalogue import Finding

FORMAT = 1

#: "stopped": the file could not run to the end. "borrowed": a built-in does the work.
Status: TypeAlias = Literal[
    "passed", "failed", "not-started", "missing", "stopped", "borrowed", "hard-coded"
]


def total(points: Iterable[float]) -> float:
    """The sum of points, as it is on paper.

    >>> total([0.1, 0.2]), total([1, 2])
    (0.3, 3)
    """
    return round(sum(points), 9)


@attrs.frozen(kw_only=True)
class CheckResult:
    name: str
    title: str
    points: float
    passed: bool
    hidden: bool
    feedback: str = ""

    @property
    def score(self) -> float:
        return self.points if self.passed else 0


@attrs.frozen(kw_only=True)
class Result:
    """No text in it tells anything of a hidden or a fresh case, or holds a control character."""

    stem: str
    title: str
    status: Status
    checks: tuple[CheckResult, ...]
    #: The mistakes that were recognised, which need not be all that is wrong.
    mistakes: tuple[Finding, ...] = ()
    #: Other sets of mistakes that explain the answer just as well.
    alternatives: tuple[tuple[Finding, ...], ...] = ()
    #: The lines of the answer that the feedback points at as the cause.
    lines: tuple[int, ...] = attrs.field(default=(), converter=tuple[int, ...])
    #: The smallest failure in full, or why the answer earned nothing.
    feedback: str = ""
    #: The start of what the answer printed as it loaded, and on the failing case or else on all.
    printed: str = ""
    #: The case that `feedback` is about, as `rlcore check --case` takes it.
    case: str | None = None
    #: The same for failed answers that gave the same results on the listed cases.
    behavior: str = ""
    #: The points of hidden checks that were not run.
    points_to_come: float = 0

    @property
    def score(self) -> float:
        return total(check.score for check in self.checks)

    @property
    def points(self) -> float:
        return total(check.points for check in self.checks)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **attrs.asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Result:
        data = json.loads(text)
        if (version := data.pop("format")) > FORMAT:
            raise InputError(f"This result has format {version}, which needs a newer rlcore.")

        def findings(items: list[dict[str, Any]]) -> tuple[Finding, ...]:
            return tuple(Finding(**item) for item in items)

        data["checks"] = tuple(CheckResult(**check) for check in data["checks"])
        data["mistakes"] = findings(data["mistakes"])
        data["alternatives"] = tuple(map(findings, data["alternatives"]))
        return cls(**data)


def next_to_work_on(results: Iterable[Result]) -> Result | None:
    """The first exercise that has been tried and is not right, or else the next one to start."""
    left = [result for result in results if result.status != "passed"]
    return min(left, key=lambda result: result.status in ("not-started", "missing"), default=None)


def gradescope(results: Iterable[Result]) -> dict[str, Any]:
    """results.json, with one test for each check."""
    tests: list[dict[str, Any]] = []
    to_come = 0.0
    for number, result in enumerate(results, 1):
        to_come += result.points_to_come
        printed = f"\n\nYour code printed:\n{result.printed}" if result.printed else ""
        for part, check in enumerate(result.checks, 1):
            found = [] if check.passed else [result.mistakes, *result.alternatives]
            ids = [[finding.id for finding in findings] for findings in found] or [[]]
            tests.append(
                {
                    "name": f"{result.stem}: {check.title}",
                    "number": f"{number}.{part}",
                    "score": check.score,
                    "max_score": check.points,
                    "status": "passed" if check.passed else "failed",
                    "output": (check.feedback + printed * (part == 1)).strip(),
                    "output_format": "text",
                    "tags": [result.stem],
                    "visibility": "after_published" if check.hidden else "visible",
                    "extra_data": {
                        "mistakes": ids[0],
                        "alternatives": ids[1:],
                        "lines": [] if check.passed else list(result.lines),
                    },
                }
            )
    note = f"Hidden checks worth {to_come:g} more points are still to come." if to_come else ""
    score = total(test["score"] for test in tests)
    return {"score": score, "output": note, "output_format": "text", "tests": tests}
