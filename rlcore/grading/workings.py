"""How an estimator came by its result: written down by the child, and read by the parent."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import attrs
import numpy as np

from rlcore.formula.explanation import NOT_A_SUM, Explanation, Term, explain_call
from rlcore.formula.recording import Snapshot
from rlcore.grading.mistakes.backups import Backup, Response, read_backups
from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.mistakes.signs import Seen
from rlcore.grading.observations import Plain, agree
from rlcore.grading.process.seeding import seeded
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.names import Names
from rlcore.value_table import ValueTable
from rlcore.window import Window


class Working(NamedTuple):
    """A course's record holds one for each case, as a list. Older records end at `ratio_powers`."""

    gamma: float
    tau: int
    target: float
    weight: float
    #: [label, factor, power, value] for each term that held in this call, or None if it is no sum.
    terms: Plain
    ratios: list[float]
    ratio_powers: list[int] | None
    response: Sequence[Any] = ()
    #: What signs need to know of the window: see `Backup`.
    setting: dict[str, Any] | None = None

    def sum(self) -> list[Term]:
        return [
            Term("reward" if name[0] == "R" else "value", name, x * self.gamma**k, value, x, k)
            for name, x, k, value in self.terms or ()
        ]

    def explanation(self) -> Explanation:
        return Explanation(
            tau=self.tau,
            target=self.target,
            weight=self.weight,
            terms=self.sum() or None,
            why_not=NOT_A_SUM,
            ratios=self.ratios,
            ratio_powers=self.ratio_powers,
        )


def work_out(make: Callable[[], ReturnEstimator], window: Window, table: ValueTable) -> Working:
    """The working of the estimators that `make` gives. Each is used once."""
    before = Snapshot(estimator := make(), table)
    target, weight = estimator.estimate(window, table), estimator.weight(window)
    found = explain_call(before, window, table, target, weight, equation=False)
    return Working(
        float(window.gamma),
        found.tau,
        found.target,
        found.weight,
        found.held and [[t.label, t.factor, t.power, t.value] for t in found.held],
        found.ratios if found.ratio_powers else [],
        found.ratio_powers,
        _response(make, window, table),
        _setting(estimator.learns, window, table),
    )


def _response(make: Callable[[], ReturnEstimator], window: Window, table: ValueTable) -> Response:
    def result(**changes: Any) -> tuple[float, float]:
        estimator, changed = make(), attrs.evolve(window, **changes)
        return float(estimator.estimate(changed, table)), float(estimator.weight(changed))

    with seeded("nudges"):
        target, weight = result()
        drawn_after = (random.random(), np.random.random())
    with seeded("nudges"):
        if drawn_after != (random.random(), np.random.random()):
            return Response(is_random=True)
    if result() != (target, weight):
        return Response()  # it keeps something from one call to the next
    powers, in_target = [], []
    for k in range(len(window.ratios) if set(window.ratios) != {1} else 0):
        probs = [b / 2 if i == k else b for i, b in enumerate(window.behavior_probs)]
        new_target, new_weight = result(behavior_probs=probs, ratios=())
        growth = new_weight / weight if weight else 1
        powers.append(round(math.log2(growth), 4) if growth > 0 else 0.5)
        in_target += [k] * (not math.isclose(new_target, target, rel_tol=1e-9, abs_tol=1e-12))
    moves = False
    with suppress(Exception):
        moves = not agree([*result(tau=window.tau + 1)], [target, weight])
    return Response(powers if any(powers) else (), in_target, moves)


def _setting(learns: str, window: Window, table: ValueTable) -> dict[str, Any]:
    visits = list(zip(window.states, [*window.actions, None], strict=False))
    keys = visits if learns == "Q" else window.states
    last, best = window.states[-1], None
    if learns == "Q":
        row = [(last, action) for action in window.open_actions(last)]
        top = [key for key in row if table[key] == max(map(table.__getitem__, row))]
        best = Names().entry(learns, top[0]) if len(top) == 1 else None
    second = min(1, len(window.actions) - 1)
    return {
        "path": [Names().entry(learns, key) for key in keys],
        "terminated": window.terminated,
        "best": best,
        "pi": window.target_policy.probability(*visits[second]),
        "b": window.behavior_probs[second],
    }


def read_workings(seen: Sequence[Seen]) -> list[Finding]:
    """The mistakes that show in the difference between the answer's workings and those due."""

    def backup(each: Seen, given: Working, actual: Plain) -> Backup:
        due = Working(*each.due)
        # A working is that of a new estimator, but the check may have used its own before.
        differs = isinstance(actual, dict) and not agree(actual["target"], given.target)
        return Backup(
            **(due.setting or Working(*each.working).setting or {}),
            due=due.sum(),
            given=given.sum(),
            gamma=due.gamma,
            tau=due.tau,
            response=Response(*given.response),
            due_response=Response(*(due.response or given.response)),
            target_is_right=agree(given.target, due.target),
            remembers="reused" in each.case if differs else None,
        )

    seen = [each for each in seen if each.working and each.due]
    if not (shown := read_backups([backup(s, Working(*s.working), s.actual) for s in seen])):
        return []
    # The solution may well do what would be a mistake in another method.
    innocent = read_backups([backup(s, Working(*s.due), s.expected) for s in seen])
    return [found for found in shown if found.id not in {other.id for other in innocent}]
