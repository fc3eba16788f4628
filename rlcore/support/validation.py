"""Range checks for settings. Each returns the value as a plain Python number, or raises."""

import math
from numbers import Integral, Real
from typing import Any

from rlcore.errors import InputError


def is_number(value: Any) -> bool:
    """Whether `value` is a real number, numpy's included. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def finite(name: str, value: Any) -> float:
    """Any number but NaN and the infinities."""
    if not (is_number(value) and math.isfinite(value)):
        raise InputError(f"{name} must be a finite number, but it is {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite number above 0."""
    if not (is_number(value) and 0 < value < math.inf):
        raise InputError(f"{name} must be a number above 0, but it is {value!r}.")
    return float(value)


def fraction(name: str, value: Any) -> float:
    """A number from 0 to 1, both included."""
    if not (is_number(value) and 0 <= value <= 1):
        raise InputError(f"{name} must be a number from 0 to 1, but it is {value!r}.")
    return float(value)


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """An integer from `least` to `most`."""
    if not (is_number(value) and isinstance(value, Integral) and least <= int(value) <= most):
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {bounds}, but it is {value!r}.")
    return int(value)


def step_size(value: Any) -> float:
    """α: above 0. Whether it may pass 1 is up to the table, and the learner asks."""
    if not (is_number(value) and 0 < value < math.inf):
        raise InputError(f"alpha must be a number above 0 and at most 1, but it is {value!r}.")
    return float(value)


def discount(value: Any) -> float:
    """γ: from 0 to 1."""
    return fraction("gamma", value)


def lookahead(value: Any) -> float:
    """n: a positive integer, or `math.inf`."""
    if is_number(value) and value == math.inf:
        return math.inf
    try:
        return whole("n", value)
    except InputError as error:
        raise InputError(f"{error} For Monte Carlo, use inf.") from None
