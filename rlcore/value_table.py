"""Where the estimates are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, TypeAlias

#: A state for a V table, and a (state, action) pair for a Q table.
Key: TypeAlias = Any


class ValueTable(ABC):
    """Estimates, read and written as `V[state]` or `Q[state, action]`.

    Say which with `holds = "V"` or `holds = "Q"`. A table that groups states does so inside: its
    keys are still the environment's own states. Reading an entry never changes any value.
    """

    holds: ClassVar[Literal["V", "Q"]]

    @abstractmethod
    def __getitem__(self, key: Key) -> float:
        """The estimate for `key`, also if it has never been written."""

    @abstractmethod
    def __setitem__(self, key: Key, value: float) -> None:
        """Replace the estimate for `key`."""

    def __iter__(self) -> Iterator[Key]:
        """Optional: the keys. Without this, Python would try table[0], table[1], … for ever."""
        raise TypeError(
            f"{type(self).__name__} cannot list its keys, so it supports neither `for` nor `in`. "
            "Loop over env.states(), or give the table an __iter__ method."
        )

    def __contains__(self, key: Key) -> bool:
        return key in iter(self)
