"""A Gymnasium observation as a state: a number or a tuple, which hashes and prints well."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rlcore.environment import State
from rlcore.errors import InputError


class StateReader:
    """Turns the observations of `space` into states. A Dict's values keep the space's order."""

    def __init__(self, space: Any, decimals: int | None = None) -> None:
        from gymnasium import spaces

        arrays = spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box
        known = spaces.Dict, spaces.Tuple, spaces.OneOf, spaces.Sequence, spaces.Text, *arrays
        self._kind = next((kind.__name__ for kind in known if isinstance(space, kind)), None)
        if self._kind is None:
            raise InputError(
                f"An observation from a {type(space).__name__} space cannot be made into a state. "
                "Turn it into numbers first, with a gymnasium.ObservationWrapper."
            )
        parts: Any = (
            [space.feature_space] if self._kind == "Sequence" else getattr(space, "spaces", ())
        )
        places = parts.items() if self._kind == "Dict" else enumerate(parts)
        self._parts = {place: StateReader(part, decimals) for place, part in places}
        self._floats, self._decimals = self._kind == "Box" and space.dtype.kind == "f", decimals
        #: Whether some part of a state is a float that has not been rounded.
        self.continuous: bool = (self._floats and decimals is None) or any(
            part.continuous for part in self._parts.values()
        )

    def __call__(self, seen: Any) -> State:
        if self._kind in ("Dict", "Tuple"):
            return tuple(read(seen[place]) for place, read in self._parts.items())
        if self._kind == "OneOf":
            return int(seen[0]), self._parts[seen[0]](seen[1])
        if self._kind == "Sequence":
            return tuple(map(self._parts[0], seen))
        if self._kind == "Text":
            return str(seen)
        return as_tuples(seen, self._rounded if self._floats else int)

    def _rounded(self, x: Any) -> float:
        return float(x) if self._decimals is None else round(float(x), self._decimals) + 0.0


def as_tuples(seen: Any, convert: Callable[[Any], Any] = int) -> State:
    """numpy's numbers and arrays as Python's numbers and tuples."""
    if isinstance(seen, tuple | list) or getattr(seen, "ndim", 0) > 0:
        return tuple(as_tuples(part, convert) for part in seen)
    return convert(seen)
