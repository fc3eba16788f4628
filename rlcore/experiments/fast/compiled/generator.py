"""numpy's default generator, SeedSequence and PCG64, restated so that the kernel can inline it.

A generator is five unsigned words: its state and its increment, high word first, and a count of the
draws made. numpy promises that the stream of a seed never changes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic
from numpy import uint32, uint64

from rlcore.experiments.fast.world import Array

Function = TypeVar("Function", bound=Callable[..., Any])
#: No division checks, and no reference counts: the kernel allocates nothing.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}
HIGH, LOW = uint64(0x2360ED051FC65DA4), uint64(0x4385DF649FCCF645)  # PCG64's multiplier


def compiled(function: Function) -> Function:
    """A part of the kernel, which is compiled into its callers."""
    return cast(Function, numba.njit(function, **OPTIONS, **_INNER))


def _carry(context: Any, a: Any, b: Any) -> Any:
    """The high word of a · b, which numba has no type for."""

    def emit(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        wide = type(words[0].type)(128)
        product = builder.mul(*[builder.zext(word, wide) for word in words])
        return builder.trunc(builder.lshr(product, wide(64)), words[0].type)

    return numba.uint64(numba.uint64, numba.uint64), emit


carry: Any = intrinsic(_carry)


@compiled
def draw(rng: Array) -> Any:
    """The next 64 bits."""
    low = rng[1] * LOW + rng[3]
    high = carry(rng[1], LOW) + rng[1] * HIGH + rng[0] * LOW + rng[2] + uint64(low < rng[3])
    rng[0], rng[1], rng[4] = high, low, rng[4] + uint64(1)
    mixed, turn = high ^ low, high >> uint64(58)
    return mixed >> turn | mixed << (-turn & uint64(63))


@compiled
def uniform(rng: Array) -> Any:
    """`rng.random()`"""
    return numba.int64(draw(rng) >> uint64(11)) * 2.0**-53


@compiled
def _hashed(word: Any, key: Any, multiplier: int) -> tuple[Any, Any]:
    following = uint32(key * uint32(multiplier))
    word = uint32(uint32(word ^ key) * following)
    return uint32(word ^ word >> uint32(16)), following


@compiled
def seed(rng: Array, low: Any, high: Any) -> None:
    """Become `default_rng(low + 2⁶⁴ · high)`. A list of seeds is a number's 32-bit digits."""
    key, half = uint32(0x43B0D7E5), uint64(32)
    for i, word in enumerate((low, low >> half, high, high >> half)):
        rng[i], key = _hashed(uint32(word), key, 0x931E8875)
    for source in range(4):
        for i in range(4):
            if i != source:
                word, key = _hashed(uint32(rng[source]), key, 0x931E8875)
                word = uint32(uint64(0xCA01F9DD) * rng[i] - uint64(0x4973F715) * word)
                rng[i] = word ^ word >> uint32(16)
    pool, key = (rng[0], rng[1], rng[2], rng[3]), uint32(0x8B51F9DD)
    for i in range(8):
        word, key = _hashed(uint32(pool[i % 4]), key, 0x58F38DED)
        rng[i // 2] = rng[i // 2] >> half | uint64(word) << half
    rng[2], rng[3] = rng[2] << uint64(1) | rng[3] >> uint64(63), rng[3] << uint64(1) | uint64(1)
    rng[1] += rng[3]
    rng[0] += rng[2] + uint64(rng[1] < rng[3])
    draw(rng)
    rng[4] = 0
