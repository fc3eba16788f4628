"""Two sums for one window, laid out for comparing: the target that was due, and the one given."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import attrs

from rlcore.formula.terms import Term


def same(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-9)


def state_of(label: str) -> str:
    """The part of an entry's label that all the entries of its state share."""
    return label.rpartition(",")[0] if label.startswith("Q(") else label


@attrs.frozen(kw_only=True, slots=False)
class Sums:
    """Two targets for one window. Rewards are numbered from 0, the first of the window."""

    due: Sequence[Term]
    given: Sequence[Term]
    #: The labels of the entries that the window passes through, from S_τ to S_h.
    path: Sequence[str]
    gamma: float
    terminated: bool
    tau: int = 0
    #: A loop knows n. An estimator is not told it.
    n: int | None = None
    #: Whether the window ends where a loop's episode ran out of time.
    timed_out: bool = False
    #: In a table of Q, the label of the highest entry of S_h.
    best: str | None = None

    @property
    def steps(self) -> int:
        return len(self.path) - 1

    @cached_property
    def rewards(self) -> dict[int, Term]:
        return self._rewards(self.given)

    @cached_property
    def due_rewards(self) -> dict[int, Term]:
        return self._rewards(self.due)

    def _rewards(self, terms: Iterable[Term]) -> dict[int, Term]:
        counted = (term for term in terms if term.kind == "reward" and not same(term.factor, 0))
        return {int(term.label[1:]) - self.tau - 1: term for term in counted}

    def entries(self, terms: Iterable[Term], at: int | None = None) -> dict[str, Term]:
        """The entries among `terms`: all, or those of the state `at` steps into the window."""
        states = list(map(state_of, self.path))
        if len(set(states)) < len(states):
            raise LookupError("A revisited state could stand for either visit: no sign can tell.")
        found = {t.label: t for t in terms if t.kind == "value" and not same(t.factor, 0)}
        return {k: t for k, t in found.items() if at is None or state_of(k) == states[at]}

    @property
    def has_one_bootstrap(self) -> bool:
        """Whether the entries that are due all belong to the last state, as in TD and SARSA."""
        return bool(due := self.entries(self.due)) and due == self.entries(self.due, -1)

    def reward_powers(self) -> list[int]:
        """The power of γ on each reward, or nothing if they are out of place or cannot be read."""
        rewards, due = self.rewards, self.due_rewards
        if self.gamma == 1 or sorted(rewards) != list(range(min(len(rewards), len(due)))):
            return []
        alike = len({round(term.factor, 9) for term in rewards.values()}) == 1  # as in a mean
        readable = alike or all(_is_power(term, due[k]) for k, term in rewards.items())
        return [rewards[k].power for k in sorted(rewards)] if readable else []

    def tail_powers(self) -> set[tuple[int, int]]:
        """(given, due) powers of γ on the entries. A bootstrap at a wrong state counts too."""
        given, due = self.entries(self.given), self.entries(self.due)
        pairs = [(given[label], due[label]) for label in given.keys() & due.keys()]
        if self.has_one_bootstrap and len(given) == len(due) == 1:
            pairs = [(*given.values(), *due.values())]  # type: ignore[list-item]
        return {(a.power, b.power) for a, b in pairs if _is_power(a, b) and self.gamma != 1}


def _is_power(term: Term, due: Term) -> bool:
    """A coefficient that is no single power of γ also has `power` 0, but another factor."""
    return term.power != 0 or same(term.factor, due.factor)
