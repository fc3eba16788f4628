"""The plain tables: one entry for each state, or for each state and action."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from functools import partial
from typing import Any

from rlcore.environment import Environment
from rlcore.errors import ContractError
from rlcore.support import validation
from rlcore.value_table import Key, ValueTable


class _Table(dict[Key, float], ValueTable):
    """A dict whose entries start at `initial`.

    Its keys are those of the states that `env` lists, and any others that have been written.
    """

    def __init__(self, env: Environment, initial: float = 0.0) -> None:
        self.env = env
        self.initial = validation.finite("initial", initial)
        super().__init__(dict.fromkeys(self._listed_keys(), self.initial))

    @abstractmethod
    def _listed_keys(self) -> Iterable[Key]: ...

    @abstractmethod
    def _check(self, key: Key) -> None:
        """Refuse an unlisted key of the wrong shape, which would pass for an untouched entry."""

    def __missing__(self, key: Key) -> float:
        self._check(key)
        return self.initial

    def __repr__(self) -> str:
        return f"{type(self).__name__}({super().__repr__()})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Keys and floats never change, so a copy takes them over as they are: that is quick, and
        # does not put them through a subclass's __setitem__ a second time.
        return partial(_refill, type(self), list(dict.items(self))), (), vars(self)


def _refill(cls: type[_Table], entries: Iterable[tuple[Key, float]]) -> _Table:
    table = cls.__new__(cls)
    dict.update(table, entries)
    return table


class StateValues(_Table):
    """V(s), as `values[state]`."""

    holds = "V"

    def _listed_keys(self) -> Iterable[Key]:
        return self.env.states()

    def _check(self, key: Key) -> None:
        if _is_pair(key) and key[0] in self and key[1] in self.env.actions(key[0]):
            raise ContractError(
                f"A V table is read as values[state], but it was asked for the state and action "
                f'{key!r}. For action values, the estimator must say learns = "Q".'
            )


class ActionValues(_Table):
    """Q(s, a), as `values[state, action]`."""

    holds = "Q"

    def _listed_keys(self) -> Iterable[Key]:
        return ((s, a) for s in self.env.states() for a in self.env.actions(s))

    def _check(self, key: Key) -> None:
        if _is_pair(key):
            actions = self.env.actions(key[0])  # a terminal state may have none
            if key[1] in actions or (len(actions) == 0 and key not in self.env.states()):
                return
        raise ContractError(
            f"A Q table is read as values[state, action], but {key!r} is not a state and one of "
            'its actions. For state values, the estimator must say learns = "V".'
        )


def _is_pair(key: Key) -> bool:
    return isinstance(key, tuple) and len(key) == 2
