"""Finding the c in f(x) = c₁x₁ + c₂x₂ + …, for a function that can only be called."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import mul
from typing import Any

Function = Callable[[Sequence[Any]], Any]

TOLERANCE = 1e-6  # relative; wide enough for code that works in single precision
ROUNDING = 1e-13  # what is left, relative to their size, when two numbers cancel
#: A clip or a threshold shows only at inputs of about its own size, or beyond.
SCALES = (1.0, 1e15, 1e-12, 1e-3, 0.1, 10.0, 1e3)


def coefficients(f: Function, size: int, every_scale: bool = True) -> list[float] | None:
    """The weight of each of f's inputs, or None if f is not a weighted sum of them."""
    trials = _trials(size) if every_scale else _trials(size)[:5]
    try:
        found = _follow(f, size)  # every operation was seen, so two trials will do
        if all(agrees(found, x, f(x)) for x in trials[:2]):
            return found
    except Exception:  # f looked at a number: float(), fsum(), max(), a comparison
        pass
    found = list(_one_at_a_time(f, size))
    return found if all(agrees(found, x, f(x)) for x in trials) else None


def agrees(found: Sequence[float], inputs: Sequence[float], result: float) -> bool:
    """Whether `result` is the sum of `inputs` with those weights, but for rounding."""
    parts = list(map(mul, found, inputs))
    largest = max(map(abs, inputs)) * max(1.0, *map(abs, found))
    slack = TOLERANCE * sum(map(abs, parts)) + ROUNDING * len(parts) * largest
    return bool(abs(sum(parts) - result) <= slack < math.inf)


@lru_cache(maxsize=16)
def _trials(size: int) -> list[list[float]]:
    """Inputs to check a sum on: zeros, then random ones of mixed and equal signs at each scale."""
    rng = random.Random(size)
    mixed = [rng.uniform(-2, 2) for _ in range(size)]
    positive = list(map(abs, mixed))
    scaled = [(sign * scale, x) for scale in SCALES for sign in (1, -1) for x in (mixed, positive)]
    return [[0.0] * size, *([scale * v for v in x] for scale, x in scaled)]


def _one_at_a_time(f: Function, size: int) -> Iterator[float]:
    """Each weight, as f with that input at 1 and the rest at 0. This works on any code."""
    for i in range(size):
        inputs = [0.0] * size
        inputs[i] = 1.0
        weight = float(f(inputs))
        if 0 < abs(weight) < 1e-9:  # a true weight scales with its input; rounding error does not
            inputs[i] = math.e
            weight *= math.isclose(f(inputs), weight * math.e, rel_tol=1e-3)
        yield weight


def _follow(f: Function, size: int) -> list[float]:
    """Every weight from one call, by noting f's arithmetic and then going through it backward."""
    tape: list[_Sum] = []
    inputs = [_Sum(tape) for _ in range(size)]
    f(inputs).weight = 1.0
    for node in reversed(tape):
        weight = node.weight
        if abs(weight) <= ROUNDING * node.gross:
            node.weight = 0.0
            continue
        for factor, part in node.parts:
            part.weight += factor * weight
            part.gross += abs(factor * weight)
    tape.clear()
    return [node.weight for node in inputs]


class _Sum:
    """Stands in for a number. It can be added to its like and scaled; all else is a TypeError."""

    __slots__ = ("gross", "parts", "tape", "weight")

    def __init__(self, tape: list[_Sum], *parts: tuple[float, _Sum]) -> None:
        self.tape, self.parts = tape, parts
        self.weight = self.gross = 0.0  # its weight in the result, and that before any cancelling
        tape.append(self)

    def __add__(self, other: Any) -> _Sum:
        if type(other) is _Sum:
            return _Sum(self.tape, (1.0, self), (1.0, other))
        return self if other == 0 else NotImplemented

    def __mul__(self, factor: Any) -> _Sum:
        return _Sum(self.tape, (float(factor), self))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> _Sum:
        return self * -1

    def __sub__(self, other: Any) -> _Sum:
        return self + -other  # type: ignore[no-any-return]

    def __rsub__(self, other: Any) -> _Sum:
        return -self + other  # type: ignore[no-any-return]

    def __truediv__(self, divisor: Any) -> _Sum:
        return self * (1 / float(divisor))

    def __bool__(self, *other: object) -> bool:
        raise TypeError("a stand-in has no value")

    __eq__ = __bool__
