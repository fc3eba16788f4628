"""Running a `Program` on one window. It is compiled once, and serves every estimator."""

from __future__ import annotations

import math
from typing import Any

from numpy import uint32, uint64

from rlcore.experiments.fast.compiled import program as op
from rlcore.experiments.fast.compiled.generator import compiled
from rlcore.experiments.fast.compiled.layout import Chooser, Ground, Table
from rlcore.experiments.fast.compiled.parts import row_of, two_sum
from rlcore.experiments.fast.compiled.program import RING, Code
from rlcore.experiments.fast.world import NO_VISIT, Array


@compiled
def at(ring: Array, time: int) -> Any:
    """The moment at `time`."""
    return ring[time & (RING - 1)]


@compiled
def estimate(
    code: Code, shape: int, ground: Ground, table: Table, pi: Chooser, ring: Array, tau: int
) -> tuple[float, float]:
    """The target and the weight; or NaN, wherever Python might raise an error, to ask Python.

    `x` is the latest result, and is the first operand of the arithmetic.
    """
    registers, here, x = code.registers, uint64(code.entries[uint64(shape)]), 0.0
    while True:
        step = code.instructions[here]
        kind, here = step.op, here + uint64(1)
        if kind == op.DONE:
            return x, registers[step.a]
        elif kind == op.VALUE:
            x = table.values[at(ring, tau + step.a).cell]
        elif kind == op.FOLD:
            carry, terms = registers[step.a], (step, code.factors, ring, tau + 1)
            x = _fold(x, 1.0, *terms) if carry == 1 else _fold(x, carry, *terms)
        elif kind == op.LOAD:
            x = registers[step.a]
        elif kind == op.ADD:
            x += registers[step.a]
        elif kind == op.SUB:
            x -= registers[step.a]
        elif kind == op.MUL:
            x *= registers[step.a]
        elif kind == op.REWARD:
            x = registers[step.b] * at(ring, tau + step.a + 1).reward
        elif kind == op.B:
            x = at(ring, tau + step.a).b
        elif kind == op.VALUE_OF:
            visit = _instead(ground, at(ring, tau + step.a).visit, step.b)
            if visit == NO_VISIT:
                break
            x = table.values[table.cell[visit]]
        elif kind == op.PI:
            visit = at(ring, tau + step.a).visit
            visit = _instead(ground, visit, step.b) if step.b else uint64(visit)
            if visit == NO_VISIT:
                break
            slot = visit & uint64((1 << ground.shift) - 1)
            x = pi.p[row_of(ground, table, pi, registers, visit >> uint64(ground.shift)) + slot]
            if math.isnan(x):
                break
        elif kind == op.FACT:
            x = ground.facts[at(ring, tau + step.a).visit, step.b]
        elif kind == op.GUARD:
            if x != registers[step.a]:
                if not step.c:
                    registers[op.FAILED_GUARD] = here - uint64(1)
                    break
                here = uint64(step.c)
        elif kind == op.MAX:
            if math.isnan(x + registers[step.a]):
                break
            x = max(x, registers[step.a])
        elif (
            kind == op.PILE
        ):  # The compensated `sum`; and `fsum`, so long as what is lost is exact.
            x, error = two_sum(x, registers[step.a])
            registers[step.to + 1], error = two_sum(registers[step.c], error)
            if not math.isfinite(x) or (step.b and error != 0):
                break
        elif kind == op.UNKNOWN:
            registers[op.FAILED_GUARD] = 0
            break
        else:
            x = _other(kind, x, registers[step.a])
            if not math.isfinite(x):
                break
        registers[step.to] = x
    return math.nan, math.nan


@compiled
def _fold(x: float, carry: float, step: Any, factors: Array, ring: Array, time: int) -> Any:
    """Take in the rewards from `c` to `d`, going by `b`."""
    k = step.c
    while True:
        x = carry * x + factors[k] * at(ring, time + k).reward
        if k == step.d:
            return x
        k = uint32(k + step.b)


@compiled
def _instead(ground: Ground, visit: Any, action: int) -> Any:
    """The visit to the same state with another action."""
    return uint64(ground.visits[uint64(visit) >> uint64(ground.shift), action])


@compiled
def _other(kind: int, a: float, b: float) -> float:
    if kind == op.DIV:
        return a / b
    if kind == op.MIN:
        return a if a <= b else b if b < a else math.nan
    if kind == op.LT:
        return 1.0 * (a < b)
    if kind == op.LE:
        return 1.0 * (a <= b)
    if kind == op.EQ:
        return 1.0 * (a == b)
    if kind == op.FINITE:
        return 1.0 * math.isfinite(a)
    if kind == op.ABS:
        return abs(a)
    if kind == op.POW:
        return math.pow(a, b)
    if kind == op.SQRT:
        return math.sqrt(a)
    if kind == op.EXP:
        return math.exp(a)
    return math.log(a) if kind == op.LOG else math.tanh(a)
