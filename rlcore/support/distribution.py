"""Probabilities that are checked once, and drawn from many times."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping
from itertools import accumulate
from typing import Any, NoReturn

from rlcore.errors import ContractError

TOLERANCE = 1e-6  # wide enough for a softmax in single precision


class Distribution(Mapping[Any, float]):
    """A read-only mapping from choices to probabilities, none negative, that total 1.

    A policy may return a plain dict, which is then checked at every draw. One that returns the
    same Distribution again pays for the check only once.

    To draw, lay the probabilities end to end along 0 … 1, and see where a uniform number u falls:
    the (choice, probability) drawn is `choices[bisect(edges, u)]`.

    >>> coin = Distribution({"left": 0.25, "stay": 0.0, "right": 0.75})
    >>> coin.choices, coin.edges
    ([('left', 0.25), ('right', 0.75)], [0.25])
    """

    __slots__ = ("_probabilities", "choices", "edges")

    def __init__(self, probabilities: Mapping[Any, float]) -> None:
        try:
            chances = {choice: float(p) for choice, p in probabilities.items()}
        except (AttributeError, TypeError, ValueError):
            raise ContractError(
                "Probabilities must be a dict of numbers, such as {'left': 0.5, 'right': 0.5}, "
                f"but they are {probabilities!r}."
            ) from None
        total = sum(chances.values())
        if not abs(total - 1) <= TOLERANCE:
            raise ContractError(f"Probabilities must total 1, but {chances} total {total:.9g}.")
        if min(chances.values()) < 0:
            raise ContractError(f"A probability cannot be negative, as one of {chances} is.")
        self._probabilities = chances
        self.choices = [(choice, p) for choice, p in chances.items() if p > 0]
        self.edges = list(accumulate([p for _, p in self.choices[:-1]]))

    def __getitem__(self, choice: Any) -> float:
        return self._probabilities[choice]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._probabilities)

    def __len__(self) -> int:
        return len(self._probabilities)

    def get(self, choice: Any, default: Any = None) -> Any:
        return self._probabilities.get(choice, default)

    def items(self) -> ItemsView[Any, float]:
        return self._probabilities.items()

    def copy(self) -> dict[Any, float]:
        """A plain dict, which may be changed."""
        return dict(self._probabilities)

    def _read_only(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("These probabilities are read-only. To change them, take a .copy() first.")

    __setitem__ = __delitem__ = pop = update = _read_only

    def __repr__(self) -> str:
        return repr(self._probabilities)

    def __deepcopy__(self, memo: object) -> Distribution:
        return self  # it never changes
