"""A window and its table laid out by position, so that one step can be changed by itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from rlcore.environment import Action
from rlcore.errors import RLCoreError
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.tables.view import TableView
from rlcore.value_table import ValueTable
from rlcore.window import Window

Row = Mapping[Action, float]


class Unrolled(NamedTuple):
    """The states are renamed 0 … m. Each has a row of its own, even if it is a revisit.

    `rewards` may be cut short, and the missing ones count as 0. The other sequences have m + 1
    items: a terminal state repeats the last action, with a ratio of 1.
    """

    estimator: ReturnEstimator
    gamma: float
    terminated: bool
    rewards: Sequence[float]
    actions: Sequence[Action]
    behavior_probs: Sequence[float]
    ratios: Sequence[float]
    policy: Sequence[Row]
    #: Q(s, ·), or {None: V(s)}.
    values: Sequence[Row]

    @property
    def steps(self) -> int:
        return len(self.values) - 1

    def run(self) -> tuple[float, float]:
        """The estimator's target and weight."""
        choices = self.steps if self.terminated else self.steps + 1
        window = Window(
            states=range(self.steps + 1),
            actions=self.actions[:choices],
            rewards=[*self.rewards, *[0.0] * (self.steps - len(self.rewards))],
            gamma=self.gamma,
            terminated=self.terminated,
            target_policy=_Policy(self.policy),
            behavior_probs=self.behavior_probs[:choices],
            ratios=self.ratios[:choices],
        )
        table = TableView(None, self._value)
        return self.estimator.estimate(window, table), self.estimator.weight(window)

    def _value(self, key: Any) -> float:
        state, action = key if isinstance(key, tuple) else (key, None)
        return self.values[state][action]


Run: TypeAlias = Callable[[Unrolled], tuple[float, float]]
#: distortion(run, window) is the (target, weight) of a mistaken estimator, if `run` is right.
Distortion: TypeAlias = Callable[[Run, Unrolled], tuple[float, float]]


def unroll(estimator: ReturnEstimator, window: Window, values: ValueTable) -> Unrolled:
    """Copy out all that the estimator could read. Neither the window nor the table is changed."""
    size = len(window.states)
    actions = [*window.actions, *window.actions[-1:]][:size] or [None] * size
    policy: list[Row] = []
    rows: list[Row] = []
    for k, (state, action) in enumerate(zip(window.states, actions, strict=True)):
        terminal = window.terminated and k == size - 1
        try:
            chances = policy[-1] if terminal else window.target_policy.probabilities(state)
        except RLCoreError:  # a window that was built by hand may have no policy
            chances = {action: 1.0}
        policy.append({action: 0.0, **chances})
        keys = {a: (state, a) for a in policy[-1]} if estimator.learns == "Q" else {None: state}
        rows.append({a: _entry(values, key) for a, key in keys.items()})
    return Unrolled(
        estimator,
        window.gamma,
        window.terminated,
        window.rewards,
        actions,
        [*window.behavior_probs, *[1.0] * size][:size],
        [*window.ratios, 1.0][:size],
        policy,
        rows,
    )


def _entry(values: ValueTable, key: Any) -> float:
    try:
        return values[key]
    except (LookupError, RLCoreError):  # a table need not have an entry for a terminal state
        return 0.0


class _Policy(Policy):
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    def probabilities(self, state: int) -> Row:
        return self.rows[state]
