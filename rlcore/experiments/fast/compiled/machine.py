"""Running a `Program` on one window. It is compiled once, and serves every estimator."""

from __future__ import annotations

import math
from typing import Any

from numpy import uint64

from rlcore.experiments.fast.compiled import program as op
from rlcore.experiments.fast.compiled.generator import compiled
from rlcore.experiments.fast.compiled.layout import Chooser, Ground, Table
from rlcore.experiments.fast.compiled.parts import row_of, two_sum
from rlcore.experiments.fast.compiled.program import RING, Code
from rlcore.experiments.fast.world import NO_SLOT, Array


@compiled
def at(ring: Array, time: int) -> Any:
    """The moment at `time`."""
    return ring[time & (RING - 1)]


@compiled
def estimate(
    code: Code, shape: int, ground: Ground, table: Table, pi: Chooser, ring: Array, tau: int
) -> tuple[float, float, int]:
    """The target and the weight. If Python must be asked: NaN, NaN, and any guard that failed.

    Python is asked wherever it might raise an error, and so whatever is NaN here stays its affair.
    """
    registers, here, failed_guard = code.registers, uint64(code.entries[uint64(shape)]), 0
    total = lost = 0.0
    while True:
        step = code.instructions[here]
        kind, here = step.op, here + uint64(1)
        if kind == op.DONE:
            return registers[step.a], registers[step.b], 0
        elif kind == op.VALUE or kind == op.PI:
            visit = at(ring, tau + step.a).visit
            state = visit >> ground.shift
            slot = ground.slots[state, step.b] if step.b else visit - (state << ground.shift)
            if slot == NO_SLOT:
                break
            if kind == op.VALUE:
                x = table.values[table.cell[uint64((state << ground.shift) + slot)]]
            else:
                x = pi.p[row_of(ground, table, pi, registers, state) + uint64(slot)]
                if math.isnan(x):
                    break
        elif kind == op.FOLD_DOWN or kind == op.FOLD_UP:
            x, carry, k = registers[step.a], registers[step.b], step.c + 0
            while True:
                x = carry * x + code.factors[uint64(k)] * at(ring, tau + k + 1).reward
                if k == step.d:
                    break
                k += 1 if kind == op.FOLD_UP else -1
        elif kind == op.ADD:
            x = registers[step.a] + registers[step.b]
        elif kind == op.MUL:
            x = registers[step.a] * registers[step.b]
        elif kind == op.SUB:
            x = registers[step.a] - registers[step.b]
        elif kind == op.REWARD:
            x = registers[step.b] * at(ring, tau + step.a + 1).reward
        elif kind == op.B:
            x = at(ring, tau + step.a).b
        elif kind == op.FACT:
            x = ground.facts[at(ring, tau + step.a).visit, step.b]
        elif kind == op.GUARD:
            if registers[step.a] != registers[step.b]:
                failed_guard, here = int(here) - 1, uint64(step.c)
            continue
        elif kind == op.PILE:  # The compensated `sum`; and `fsum`, so long as `lost` is exact.
            total, error = two_sum(total, registers[step.a])
            lost, error = two_sum(lost, error)
            if not math.isfinite(total) or (step.b and error != 0):
                break
            continue
        elif kind == op.TOTAL:
            x, total, lost = total + lost, 0.0, 0.0
        elif kind == op.UNKNOWN:
            return math.nan, math.nan, failed_guard
        else:
            x = _other(kind, registers[step.a], registers[step.b])
            if not math.isfinite(x):
                break
        registers[step.to] = x
    return math.nan, math.nan, -1


@compiled
def _other(kind: int, a: float, b: float) -> float:
    if kind == op.DIV:
        return a / b
    if kind == op.MAX:
        return a if a >= b else b if b > a else math.nan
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
