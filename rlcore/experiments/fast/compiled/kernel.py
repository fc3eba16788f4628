"""The learner's loop, restated for numba over a tabulated world."""

from __future__ import annotations

import math
import zlib
from pathlib import Path
from typing import Any

import numba
from numpy import uint64

from rlcore.experiments.fast.compiled.generator import OPTIONS, compiled, draw, seed, uniform
from rlcore.experiments.fast.compiled.layout import (
    ASKING,
    DIVERGED,
    FAILED,
    FINISHED,
    PAUSED,
    Chooser,
    Ground,
    Parts,
    Plan,
    Table,
)
from rlcore.experiments.fast.compiled.machine import at, estimate
from rlcore.experiments.fast.compiled.parts import learn_by_traces, ranking, row_of
from rlcore.experiments.fast.compiled.program import ALPHA, CHANGES, TARGET, WEIGHT
from rlcore.experiments.fast.moves import GOES_ON, TERMINATED, TRUNCATED
from rlcore.experiments.fast.world import Array
from rlcore.support.loop_errors import FLUSH_LIMIT

#: The kernel returns after about this many steps' work, so that Python can notice Ctrl-C.
FUEL = 2_000_000
#: The clock; the latest moments; the run's generator; and the one that the world draws from.
Memory = tuple[Array, Array, Array, Array]


@compiled
def _episode(plan: Plan, parts: Parts, memory: Memory, fuel: int) -> tuple[int, int]:
    """Carry on with the episode. Gives why it stopped, and the fuel that is left."""
    clock, ring = memory[0][0], memory[1]
    while True:
        t, tau, ending = clock.t, clock.tau, clock.ending
        if t - tau == plan.n or (ending != GOES_ON and tau < t):  # An update is due, or the flush.
            status = _learn(parts, clock, ring)
            if status != FINISHED:
                return status, fuel
            clock.tau, fuel = tau + 1, fuel - (t - tau) - clock.traced
            if fuel < 0:
                return PAUSED, fuel
        elif ending != GOES_ON:
            return FINISHED, fuel
        if ending == GOES_ON and not _step(plan, parts, memory):
            return FAILED, fuel


@compiled
def _step(plan: Plan, parts: Parts, memory: Memory) -> bool:
    """Take A_t, and draw A_t+1. False if the plain loop would raise an error."""
    (ground, table, b, _, code), (clocks, ring, rng, world_rng) = parts, memory
    clock = clocks[0]
    outcome = _outcome(ground, at(ring, clock.t).visit, world_rng)
    t, state = clock.t + 1, outcome.state
    now, visit = at(ring, t), uint64(state << ground.shift)
    clock.t, clock.ending, now.reward = t, outcome.ending, outcome.reward
    clock.total_reward += outcome.reward
    if t == clock.limit and outcome.ending == GOES_ON:
        if plan.must_end and t == plan.max_steps < ground.time_limit:
            return False
        clock.ending = TRUNCATED
    if outcome.ending != TERMINATED:
        row = row_of(ground, table, b, code.registers, state)
        u, width = uniform(rng), 1 << ground.shift
        slot = _choose(b, row, u, 4) if width == 4 else _choose(b, row, u, width)
        now.b, visit = b.p[row + slot], visit + slot
        if not now.b > 0 or (plan.off_policy and not _covered(parts, state, row)):
            return False
    now.visit, now.cell = visit, table.cell[visit]
    return bool(t - clock.tau <= FLUSH_LIMIT)


@compiled
def _learn(parts: Parts, clock: Any, ring: Array) -> int:
    """Move the estimate for time τ toward its target. Gives why not, or FINISHED."""
    ground, table, _, pi, code = parts
    registers, oldest, terminated = code.registers, at(ring, clock.tau), clock.ending == TERMINATED
    old = table.values[oldest.cell]
    if clock.answered:
        target, weight, clock.answered = registers[TARGET], registers[WEIGHT], False
    else:
        shape = 2 * (clock.t - clock.tau) + terminated
        target, weight = estimate(code, shape, ground, table, pi, ring, clock.tau)
        if not math.isfinite(weight * (target - old)):
            return ASKING
    registers[CHANGES] += 1
    if table.trace:
        if weight != 1:
            return FAILED
        newest = at(ring, clock.t)
        return learn_by_traces(ground, table, clock, registers, oldest.cell, target, newest)
    new = table.values[oldest.cell] = old + registers[ALPHA] * weight * (target - old)
    if len(table.best):
        state = uint64(oldest.visit) >> uint64(ground.shift)
        table.best[state] = ranking(ground, table, state)[1]
    return FINISHED if math.isfinite(new) else DIVERGED


@compiled
def _outcome(ground: Ground, visit: Any, rng: Array) -> Any:
    outcome = ground.outcomes[visit]
    if outcome.more:
        u, low, left = uniform(rng), uint64(outcome.first), uint64(outcome.more) + uint64(1)
        while left > 1:
            half = left >> uint64(1)
            low += half * uint64(u >= ground.outcomes[low + half - uint64(1)].edge)
            left -= half
        outcome = ground.outcomes[low]
    return outcome


@compiled
def _choose(policy: Chooser, row: Any, u: float, width: int) -> Any:
    passed = uint64(0)
    for i in range(width - 1):
        passed += uint64(u >= policy.edges[row + uint64(i)])
    return uint64(policy.picks[row + passed])


@compiled
def _covered(parts: Parts, state: int, row: Any) -> bool:
    """Whether b, whose row is given, may take every action that π may."""
    ground, table, b, pi, code = parts
    target = row_of(ground, table, pi, code.registers, state)
    covered = True
    for i in range(ground.counts[state]):
        p = pi.p[target + uint64(i)]
        covered &= (p == 0) | (p > 0) & (b.p[row + uint64(i)] > 0)
    return covered


@compiled
def _begin(plan: Plan, parts: Parts, memory: Memory) -> bool:
    """Begin an episode, and first its run if need be. False if a scheduled value is refused."""
    (ground, table, _, _, code), (clocks, ring, rng, world_rng) = parts, memory
    clock = clocks[0]
    if clock.episode == 0:
        seed(rng, plan.seeds[clock.run, 0], plan.seeds[clock.run, 1])
        for cell in range(len(table.values)):
            table.values[cell] = plan.initial[cell]
        for state in range(len(table.best)):
            table.best[state] = ranking(ground, table, state)[1]
    if ground.own_generator:
        seed(world_rng, draw(rng) >> uint64(1), uint64(0))  # rng.integers(2**63)
    for i in range(clock.traced):
        table.z[table.traced[i]] = 0.0
    clock.traced, clock.explored, clock.last_tail = 0, False, 0.0
    # S_0 is the outcome of a step at time −1, which pays nothing.
    clock.t, clock.tau, clock.ending, clock.total_reward = -1, 0, GOES_ON, 0.0
    clock.limit = min(plan.max_steps, ground.time_limit, plan.budget - clock.steps)
    clock.playing = True
    at(ring, -1).visit = ground.start
    code.registers[CHANGES] += 1
    settings = plan.schedule[min(clock.episode, len(plan.schedule) - 1)]
    for i in range(len(plan.dials)):
        code.registers[plan.dials[i]] = settings[i]
        if math.isnan(settings[i]):
            return False
    return True


@compiled
def _end(plan: Plan, table: Table, clock: Any, rng: Array) -> None:
    """Score the episode, and go on to the next run if it was the last."""
    run, episode, squares = clock.run, clock.episode, 0.0
    for i in range(len(plan.truth)):
        error = table.values[plan.scored[i]] - plan.truth[i]
        squares += error * error
    plan.scores[0, run, episode], plan.scores[1, run, episode] = clock.total_reward, clock.t
    plan.scores[2, run, episode] = math.sqrt(squares / len(plan.truth))
    clock.playing, clock.episode, clock.steps = False, episode + 1, clock.steps + clock.t
    plan.ends[0, run], plan.ends[1, run], plan.ends[3, run] = clock.episode, rng[4], clock.steps
    if clock.episode == plan.scores.shape[2] or clock.steps == plan.budget:
        stopped = clock.steps == plan.budget and clock.t < plan.max_steps
        plan.ends[2, run] = stopped and clock.ending != TERMINATED
        for cell in range(len(table.values) if run < len(plan.tables) else 0):
            plan.tables[run, cell] = table.values[cell]
        clock.run, clock.episode, clock.steps = run + 1, 0, 0


def _kernel(version: int) -> Any:
    """numba's cache notices changes to this file only, and to what its function closes over."""

    def advance(plan: Plan, parts: Parts, memory: Memory) -> int:
        """Carry on with the plan's runs, and give why it stopped."""
        clock, fuel = memory[0][0], FUEL + 0 * version
        while clock.run < len(plan.seeds):
            if not clock.playing and not _begin(plan, parts, memory):
                return FAILED
            status, fuel = _episode(plan, parts, memory, fuel - len(plan.truth))
            if status != FINISHED:
                return status
            _end(plan, parts[1], clock, memory[2])
        return FINISHED

    return numba.njit(cache=True, nogil=True, **OPTIONS)(advance)


_SOURCES = sorted(Path(__file__).parent.parent.rglob("*.py"))
advance = _kernel(zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES), FLUSH_LIMIT))
