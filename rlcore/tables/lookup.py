"""The lookup tables: one entry for each state, or for each state and action."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from rlcore.environment import Environment
from rlcore.errors import ContractError, InputError
from rlcore.support import validation
from rlcore.value_table import Key, ValueTable


class LookupTable(dict[Key, float], ValueTable):
    """A dict whose entries start at `initial`.

    Its keys are those of the states that `env` lists, and any others that have been written.
    """

    def __init__(self, env: Environment, initial: float = 0.0) -> None:
        if env.continuous:
            raise InputError(
                f"{type(self).__name__} has an entry for each state, but this world's states are "
                "continuous, so none would be met twice. Use a table of features of your own "
                "(--values FILE.py), such as tile coding. Or round a Gymnasium world's states, "
                "with --set decimals=1 or GymEnvironment(env, decimals=1)."
            )
        self.env = env
        self.initial = validation.finite("initial", initial)
        super().__init__(dict.fromkeys(listed_keys(env, self.holds), self.initial))

    def __missing__(self, key: Key) -> float:
        """Refuse an unlisted key of the wrong shape, which would pass for an untouched entry."""
        (self._check_state if self.holds == "V" else self._check_pair)(key)
        return self.initial

    def _check_state(self, key: Key) -> None:
        if _is_pair(key) and key[0] in self and key[1] in self.env.actions(key[0]):
            raise ContractError(
                f"A V table is read as values[state], but it was asked for the state and action "
                f'{key!r}. For action values, the estimator must say learns = "Q".'
            )

    def _check_pair(self, key: Key) -> None:
        if _is_pair(key):
            actions = self.env.actions(key[0])  # a terminal state may have none
            if key[1] in actions or (len(actions) == 0 and key not in self.env.states()):
                return
        raise ContractError(
            f"A Q table is read as values[state, action], but {key!r} is not a state and one of "
            "its actions. It has no rows, so write values[s, a] and not values[s][a]."
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({super().__repr__()})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Keys and floats never change, so a copy takes them over as they are: that is quick, and
        # does not put them through a subclass's __setitem__ a second time.
        return partial(_refill, type(self), list(dict.items(self))), (), vars(self)


def _refill(cls: type[LookupTable], entries: Iterable[tuple[Key, float]]) -> LookupTable:
    table = cls.__new__(cls)
    dict.update(table, entries)
    return table


class StateValues(LookupTable):
    """V(s), as `values[state]`."""

    holds = "V"


class ActionValues(LookupTable):
    """Q(s, a), as `values[state, action]`."""

    holds = "Q"


def listed_keys(env: Environment, holds: str) -> Iterable[Key]:
    """The keys of a V or Q table for the states that `env` lists."""
    states = env.states()
    return states if holds == "V" else ((s, a) for s in states for a in env.actions(s))


def _is_pair(key: Key) -> bool:
    return isinstance(key, tuple) and len(key) == 2
