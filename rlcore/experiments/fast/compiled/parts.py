"""The built-in policies and tables, restated for the kernel with their arithmetic in its order."""

from __future__ import annotations

import math
import sys
from typing import Any

from numpy import uint32, uint64

from rlcore.experiments.fast.compiled.generator import compiled
from rlcore.experiments.fast.compiled.layout import (
    ACCUMULATING,
    DIVERGED,
    FAILED,
    FINISHED,
    GREEDY,
    REPLACING,
    Chooser,
    Ground,
    Table,
)
from rlcore.experiments.fast.compiled.program import ALPHA, GAMMA, LAM
from rlcore.experiments.fast.moves import TERMINATED
from rlcore.experiments.fast.world import Array

COMPENSATED = sys.version_info >= (3, 12)  # the built-in `sum`


@compiled
def two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b, and exactly what rounding took from it."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@compiled
def _ranking(values: Array, first: Any, count: int) -> tuple[float, int]:
    """The highest of so many values; and a bit for each that is as high, under a leading 1."""
    top, best = values[first], 1
    for slot in range(1, count):
        top = max(top, values[first + uint64(slot)])
    for slot in range(count - 1, -1, -1):
        best = 2 * best + (values[first + uint64(slot)] == top)
    return top, best


@compiled
def ranking(ground: Ground, table: Table, state: Any) -> tuple[float, int]:
    first, count = uint64(table.cell[uint64(state << ground.shift)]), ground.counts[state]
    # For the usual number of actions, the compiler can then unroll the loops.
    return _ranking(table.values, first, 4) if count == 4 else _ranking(table.values, first, count)


@compiled
def row_of(ground: Ground, table: Table, policy: Chooser, registers: Array, state: Any) -> Any:
    """Where the policy's probabilities for `state` begin."""
    row, stamp = policy.rows[state], registers[uint64(policy.watched)]
    start = uint64(row << ground.shift)
    if policy.stamps[row] != stamp:
        policy.stamps[row] = stamp
        _fill(ground, table, policy, registers[policy.dial], uint32(state), row << ground.shift)
    return start


@compiled
def _fill(ground: Ground, table: Table, policy: Chooser, dial: float, state: Any, at: int) -> None:
    count, first = ground.counts[state], table.cell[state << ground.shift]
    top, total, lost = ranking(ground, table, state)[0], 0.0, 0.0
    for slot in range(count):
        q = table.values[first + slot]
        odds = 1.0 * (q == top) if policy.kind == GREEDY else math.exp((q - top) / dial)
        total, error = two_sum(total, odds)
        policy.p[at + slot], lost = odds, lost + error * COMPENSATED
    edge, choices = 0.0, 0
    for slot in range(1 << ground.shift):
        policy.edges[at + slot] = 2.0
    for slot in range(count):
        odds = policy.p[at + slot]
        if policy.kind == GREEDY:
            p = dial / count + (1 - dial) / total * odds
        else:
            p = odds / (total + lost)
        policy.p[at + slot] = p
        if p > 0:
            edge += p
            policy.edges[at + choices], policy.picks[at + choices] = edge, slot
            choices += 1
    if choices:
        policy.edges[at + choices - 1] = 2.0
    else:
        policy.p[at] = math.nan


@compiled
def learn_by_traces(
    ground: Ground,
    table: Table,
    clock: Any,
    registers: Array,
    cell: int,
    target: float,
    following: Any,
) -> int:
    """`EligibilityTraces.learn`. `following` is the moment after the one being updated."""
    values, z, alpha, gamma = table.values, table.z, registers[ALPHA], registers[GAMMA]
    terminated = clock.ending == TERMINATED
    tail = taken = 0.0 if terminated else values[following.cell]
    if table.cuts and not terminated:
        tail = ranking(ground, table, following.visit >> ground.shift)[0]
    reward, bootstrap = following.reward, gamma * tail
    if abs(target - (reward + bootstrap)) > 1e-6 * (abs(reward) + abs(bootstrap)) + 1e-12:
        return FAILED

    decay, kept = 0.0 if clock.explored else gamma * registers[LAM], 0
    for i in range(clock.traced):
        k = table.traced[kept] = table.traced[i]
        z[k] *= decay
        kept += z[k] != 0
    old, drift = z[cell], 0.0
    table.traced[kept], clock.traced = cell, kept + (old == 0)
    if table.trace == ACCUMULATING:
        z[cell] = old + 1
    elif table.trace == REPLACING:
        z[cell] = 1.0
    else:
        z[cell], drift = old + (1 - alpha * old), values[cell] - clock.last_tail

    step, finite = alpha * ((target - values[cell]) + drift), True
    for i in range(clock.traced):
        k = table.traced[i]
        values[k] += step * z[k]
        finite &= math.isfinite(values[k])
    values[cell] -= alpha * drift
    clock.explored, clock.last_tail = taken < tail, tail
    return FINISHED if finite and math.isfinite(values[cell]) else DIVERGED
