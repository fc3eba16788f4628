"""A table in which several states share one entry: the simplest function approximation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

from rlcore.environment import Environment, State
from rlcore.errors import InputError
from rlcore.support import validation
from rlcore.value_table import ValueTable


class StateAggregation(ValueTable):
    """V(s), with one value for each group of states, so that updating one state moves its group.

    `groups` is a function from a state to its group, or a number: `env.states()` is then cut, in
    order, into that many groups of nearly equal size (example 9.1).

    >>> from rlcore import RandomWalk
    >>> values = StateAggregation(RandomWalk(6), groups=2)
    >>> values[1] = 0.5
    >>> [values[state] for state in values]
    [0.5, 0.5, 0.5, 0.0, 0.0, 0.0]
    """

    holds = "V"

    def __init__(
        self, env: Environment, groups: int | Callable[[State], Hashable] = 5, initial: float = 0.0
    ) -> None:
        self.env = env
        self.groups = groups
        self.initial = validation.finite("initial", initial)
        #: A function from a state to its group: the one cell of the table that holds its value.
        self.cell = groups if callable(groups) else _in_order(env, groups)
        self._entries: dict[Hashable, float] = {}

    def __getitem__(self, state: State) -> float:
        return self._entries.get(self.cell(state), self.initial)

    def __setitem__(self, state: State, value: float) -> None:
        self._entries[self.cell(state)] = value

    def __iter__(self) -> Iterator[State]:
        return iter(self.env.states())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._entries})"


def _in_order(env: Environment, groups: int) -> Callable[[State], Hashable]:
    states = env.states()
    if len(states) == 0:
        raise InputError(
            f"{type(env).__name__} does not list its states, so they cannot be cut into groups. "
            "Give StateAggregation a function instead: groups=lambda state: ..."
        )
    count = validation.whole("groups", groups)
    return {state: index * count // len(states) for index, state in enumerate(states)}.get
