"""Reading a formula as `constant + Σ coefficient · entry`, for many windows at once.

Each window is a *lane*. The formula is recorded on the first, and worked on arrays for them all,
with table entries left as unknowns. Lanes that a guard turns away get a recording of their own.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from rlcore.experiments.fast.declining import TOO_MANY_BRANCHES, NoShortcut
from rlcore.experiments.fast.lockstep.recording import Stretch
from rlcore.experiments.fast.steps import Steps
from rlcore.experiments.fast.world import NO_VISIT, World

Lanes = Any  # an array with an item for each lane, or one number for them all
#: What numpy does to lanes just as Python does to each number.
EXACT: dict[str, Callable[..., Lanes]] = {
    "max": lambda *items: reduce(np.maximum, items),
    "min": lambda *items: reduce(np.minimum, items),
    **{name: getattr(operator, name) for name in ("abs", "lt", "le", "eq")},
    "finite": np.isfinite,
    "sqrt": np.sqrt,
}
#: What it does nearly so, which is too little to choose a branch by.
ROUGH = {"pow": np.power, "exp": np.exp, "log": np.log, "tanh": np.tanh}
SUMS = ("sum", "fsum", "np.sum", "np.dot")
MOST_TERMS = 160  # With more, so few steps fit in a stretch that it is quicker not to replay.
NOT_A_SUM = "the estimator does more than add up multiples of table entries"


class Targets(NamedTuple):
    """For these `items` of a stretch, target = constant + Σ coefficient · table[row]."""

    items: Lanes
    constant: Lanes
    terms: list[tuple[Lanes, Lanes]]
    weight: Lanes


class Sum(NamedTuple):
    """A number that depends on the table: `constant`, plus the unknown with that number."""

    constant: Lanes
    unknown: int


class Reader:
    """Keeps each formula under its window's shape and the guards that failed on the way to it."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._formulas: dict[tuple[int, ...], Steps] = {}

    def begin(self, alphas: int) -> None:
        """A formula costs as much as some tens of plain calls, which every α would have needed."""
        self._allowance, self._credit = alphas / 500, 1000.0

    def read(self, stretch: Stretch, items: Lanes, steps: int, ends: bool) -> Iterator[Targets]:
        """The targets of `items`, whose windows all have so many `steps` and end alike."""
        self._credit += (1 + self._allowance * len(items)) * steps
        waiting: list[tuple[tuple[int, ...], Lanes]] = [((steps, ends), items)]
        while waiting:
            self._credit -= steps
            if self._credit < 0:
                raise NoShortcut(TOO_MANY_BRANCHES)
            path, items = waiting.pop()
            if path not in self._formulas:
                self._formulas[path] = self._record(stretch, items[0], steps, ends)
            work = _Work(self.world, stretch, items, self._formulas[path])
            if len(work.entries) > MOST_TERMS:
                raise NoShortcut("the estimator's sums are too long to replay")
            failed = work.failed_guard
            if failed.any():
                waiting += [((*path, int(i)), items[failed == i]) for i in np.unique(failed) if i]
            if not failed.all():
                yield work.targets()

    def _record(self, stretch: Stretch, item: int, steps: int, ends: bool) -> Steps:
        world, start = self.world, stretch.positions[item]
        assert world.b
        visits = stretch.visits[start : start + steps + 1]
        rewards, b = stretch.rewards[start : start + steps], world.b.p[visits]
        return Steps(world, world.window(0, visits, rewards, b, ends), visits)


class _Work:
    """One formula, worked for every lane."""

    def __init__(self, world: World, stretch: Stretch, items: Lanes, steps: Steps) -> None:
        self._world, self._stretch, self._items = world, stretch, items
        self._starts, self._left = stretch.positions[items], int(stretch.left[items[0]])
        #: For each lane, 0, or else the number of the first guard that turns it away.
        self.failed_guard = np.zeros(len(items), np.intp)
        # Each unknown is an entry, by its rows, or else the sum of (factor, earlier unknown).
        self.entries: dict[int, Lanes] = {}
        self._sums: list[list[tuple[Lanes, int]]] = []
        results: list[Any] = []
        rough: set[int] = set()
        for i, (name, *given) in enumerate(steps):
            if name in ("reward", "b", "fact", "pi", "value"):
                results.append(self._read(name, *given))
                continue
            operands = [results[x] if type(x) is int else x for x in given]
            if name not in ("add", "sub", "mul", "div", "neg", "guard", *EXACT) or (
                rough and any(type(x) is int and x in rough for x in given)
            ):
                rough.add(i)
            if name != "guard":
                results.append(self._operate(name, operands))
            elif i in rough or type(operands[0]) is Sum:
                raise NoShortcut(NOT_A_SUM)
            else:
                self.failed_guard[(operands[0] != operands[1]) & (self.failed_guard == 0)] = i
                results.append(None)
        self._target, self._weight = (
            results[x] if type(x) is int else x for x in (steps.target, steps.weight)
        )

    def targets(self) -> Targets:
        """Those of the lanes that passed every guard. Coefficients are found from the end back."""
        target, kept = self._target, self.failed_guard == 0
        constant = target.constant if type(target) is Sum else target
        factors: dict[int, Lanes] = {target.unknown: 1.0} if type(target) is Sum else {}
        for unknown in reversed(range(len(self._sums))):
            if unknown in factors and self._sums[unknown]:
                outer = factors.pop(unknown)
                for inner, earlier in self._sums[unknown]:
                    factors[earlier] = _plus(factors.get(earlier, 0.0), _times(outer, inner))

        def keep(lanes: Lanes) -> Lanes:
            return lanes[kept] if np.ndim(lanes) and not kept.all() else lanes

        terms = [(keep(factors[i]), keep(rows)) for i, rows in self.entries.items() if i in factors]
        constant, weight = keep(constant), keep(self._known(self._weight))
        return Targets(keep(self._items), constant if np.any(constant) else 0.0, terms, weight)

    def _read(self, name: str, k: int, which: int = 0) -> Lanes:
        world, stretch = self._world, self._stretch
        if name == "reward":
            if stretch.usual_reward is not None and k + 1 < self._left:
                return stretch.usual_reward
            return stretch.rewards[k:].take(self._starts)
        visits = stretch.visits[k:].take(self._starts)
        if name == "fact":
            return world.facts[:, which].take(visits)
        if which:
            visits = world.visits[:, which].take(visits >> world.shift)
            self._require(visits != NO_VISIT, "names an action that its state does not have")
        if name == "value":
            self.entries[len(self._sums)] = world.cell.take(visits, mode="clip").astype(np.intp)
            self._sums.append([])
            return Sum(0.0, len(self._sums) - 1)
        policy = world.pi if name == "pi" else world.b
        assert policy
        p = policy.p.take(visits, mode="clip")
        self._require(p == p, "asks the policy about a state that it does not know")
        return p

    def _operate(self, name: str, operands: list[Any]) -> Any:
        a, b = operands[0], operands[-1]
        if name == "mul":
            return self._scale(b, self._known(a)) if type(b) is Sum else self._scale(a, b)
        if name == "div":
            return (
                self._scale(a, np.divide(1, self._known(b)))
                if type(a) is Sum
                else a / self._known(b)
            )
        if name == "neg":
            return self._scale(a, -1.0)
        if name == "sub":
            return self._add(a, self._scale(b, -1.0))
        if name == "np.dot":
            pairs = zip(operands, operands[len(operands) // 2 :], strict=False)
            operands = [self._operate("mul", list(pair)) for pair in pairs]
        if name == "add" or name in SUMS:
            return reduce(self._add, operands)
        result = (EXACT.get(name) or ROUGH[name.removeprefix("np.")])(*map(self._known, operands))
        self._require(np.isfinite(result), "computes a number that is not finite")
        return result * 1.0

    def _add(self, a: Any, b: Any) -> Any:
        if type(a) is not Sum:
            return Sum(_plus(a, b.constant), b.unknown) if type(b) is Sum else _plus(a, b)
        if type(b) is not Sum:
            return Sum(_plus(a.constant, b), a.unknown)
        self._sums.append([(1.0, a.unknown), (1.0, b.unknown)])
        return Sum(_plus(a.constant, b.constant), len(self._sums) - 1)

    def _scale(self, a: Any, factor: Lanes) -> Any:
        if type(a) is not Sum:
            return _times(a, factor)
        self._sums.append([(factor, a.unknown)])
        return Sum(_times(a.constant, factor), len(self._sums) - 1)

    def _known(self, number: Any) -> Lanes:
        if type(number) is Sum:
            raise NoShortcut(NOT_A_SUM)
        return number

    def _require(self, holds: Lanes, otherwise: str) -> None:
        if not np.all(holds) and not np.logical_or(holds, self.failed_guard).all():
            raise NoShortcut(f"the estimator {otherwise}")


def _plus(a: Lanes, b: Lanes) -> Lanes:
    return b if type(a) is float and a == 0 else a if type(b) is float and b == 0 else a + b


def _times(a: Lanes, b: Lanes) -> Lanes:
    if type(b) is float and b in (0, 1):
        a, b = b, a
    return a * b if type(a) is not float or a not in (0, 1) else b if a else 0.0
