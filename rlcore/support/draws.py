"""A run's random numbers, all from one seed."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from rlcore.environment import Environment
from rlcore.errors import InputError

BLOCK = 256


class Draws:
    """`numpy.random.default_rng(seed)`, shared by the environment and the drawing of actions."""

    def __init__(self, seed: Any) -> None:
        from numpy.random import default_rng  # not before a run needs it: it is slow to import

        try:
            self.rng = default_rng(seed)
        except (TypeError, ValueError):
            raise InputError(
                f"seed must be a whole number of at least 0, or a list of them, but it is {seed!r}."
            ) from None
        self._ahead: Iterator[float] = iter([])  # what is left of the last block

    def uniforms(self, env: Environment) -> Iterator[float]:
        """The results of calling `rng.random()` again and again: one for each action.

        If `env` draws nothing in between, whole blocks give the same numbers in far less time.
        """
        return iter(self.rng.random, None) if env.uses_rng else chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[Iterator[float]]:
        while True:
            yield self._ahead
            self._ahead = iter(self.rng.random(BLOCK).tolist())
