"""What a hand-written loop saw, and what it wrote."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from rlcore.environment import Action, State
from rlcore.formula.explanation import Term
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import Key


@attrs.define
class Episode:
    """S_0 … S_T, A_0 … A_T−1 and R_1 … R_T. With neither flag, the loop left it unfinished."""

    states: list[State]
    rewards: list[float] = attrs.field(factory=list)
    terminated: bool = False
    truncated: bool = False
    actions: list[Action] = attrs.field(factory=list)


class Write(NamedTuple):
    """One change of an entry. A write of the value that was there already cannot be seen."""

    key: Key
    old: float
    new: float
    line: int | None
    #: (episode, steps taken in it) at the time. None if the loop was given all its episodes.
    when: tuple[int, int] | None = None
    #: The sum that the loop computed for its target, where that could be recorded.
    terms: list[Term] | None = None


@attrs.frozen(kw_only=True)
class Log:
    """A run, and the method that it was meant to be."""

    estimator: ReturnEstimator
    n: float
    alpha: float
    gamma: float
    #: The table before the run. An entry that it lacks is worth `blank`.
    start: Mapping[Key, float]
    episodes: Sequence[Episode]
    writes: Sequence[Write]
    blank: float = 0.0
    #: The actions of each state in a table of Q.
    actions: Mapping[State, Sequence[Action]] = attrs.field(factory=dict)
    #: For an estimator that asks about π, which is taken to be ε-greedy.
    epsilon: float | None = None
    #: The relative error that rounding may cause.
    precision: float = 1e-9
    #: Whether the log stops while the run goes on.
    cut_short: bool = False

    def state_of(self, key: Key) -> State:
        return key[0] if self.estimator.learns == "Q" else key
