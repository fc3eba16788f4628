"""Where the estimates are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from rlcore.support.bridge import Pictured
from rlcore.window import Window

#: A state for a V table, and a (state, action) pair for a Q table.
Key: TypeAlias = Any


def moved(old: float, target: float, alpha: float, weight: float) -> float:
    """The usual update: a step of size α from `old` toward `target`, scaled by `weight`.    (7.9)

    >>> moved(old=1, target=4, alpha=0.5, weight=1)
    2.5
    """
    return float(old + alpha * weight * (target - old))


class ValueTable(Pictured, ABC):
    """Estimates, read and written as `V[state]` or `Q[state, action]`.

    Say which with `holds = "V"` or `holds = "Q"`. A table that groups states does so inside: its
    keys are still the environment's own states. Reading an entry never changes any value.
    """

    holds: Literal["V", "Q"]

    @abstractmethod
    def __getitem__(self, key: Key) -> float:
        """The estimate for `key`, also if it has never been written."""

    @abstractmethod
    def __setitem__(self, key: Key, value: float) -> None:
        """Replace the estimate for `key`."""

    def learn(self, key: Key, target: float, alpha: float, weight: float, window: Window) -> None:
        """Optional: make the update. Override it to move other entries too, or to scale α."""
        self[key] = moved(self[key], target, alpha, weight)

    def begin_episode(self) -> None:  # noqa: B027
        """Optional: called before each episode, for a table that remembers the one under way."""

    @property
    def has_own_update(self) -> bool:
        """Whether `learn` is overridden."""
        return type(self).learn is not ValueTable.learn

    def __iter__(self) -> Iterator[Key]:
        """Optional: the keys. Without this, Python would try table[0], table[1], … for ever."""
        raise TypeError(
            f"{type(self).__name__} cannot list its keys, so it supports neither `for` nor `in`. "
            "Loop over env.states(), or give the table an __iter__ method."
        )

    def __contains__(self, key: Key) -> bool:
        return key in iter(self)
