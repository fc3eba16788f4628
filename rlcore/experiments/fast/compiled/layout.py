"""The arrays that the kernel works on."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import numpy as np

from rlcore.experiments.fast.compiled.program import B_DIAL, CHANGES, PI_DIAL, UNCHANGING, Code
from rlcore.experiments.fast.moves import drawing
from rlcore.experiments.fast.world import Array, Chances, World
from rlcore.policies import Softmax
from rlcore.tables.trace_errors import KINDS
from rlcore.tables.traces import EligibilityTraces

NEVER = 2**62
#: With more actions, ε-greedy has too many sets of best ones to keep a row for each.
MOST_RANKED = 8
FIXED, GREEDY, SOFTMAX = range(3)
NO_TRACES, ACCUMULATING, REPLACING, DUTCH = range(4)
#: Why the kernel has returned.
FINISHED, PAUSED, ASKING, FAILED, DIVERGED = range(5)
#: Where a run stands, so that the kernel can return at any update and carry on later.
CLOCK = np.dtype(
    [
        *((name, "i8") for name in ("run", "episode", "steps", "t", "tau", "ending", "limit")),
        ("playing", "i8"),  # whether an episode is under way
        ("answered", "i8"),  # whether the registers TARGET and WEIGHT hold Python's answer
        ("traced", "i8"),  # how many cells have a trace
        ("explored", "i8"),
        ("last_tail", "f8"),
        ("total_reward", "f8"),
    ]
)
#: What is kept of time t: R_t, b(A_t|S_t), the visit, and its cell.
MOMENT = np.dtype([("reward", "f8"), ("b", "f8"), ("visit", "u4"), ("cell", "u4")])


class Ground(NamedTuple):
    """The world: see `World` and `Moves`."""

    shift: int
    start: int
    outcomes: Array
    counts: Array  # of each state's actions
    visits: Array
    facts: Array
    own_generator: bool
    time_limit: int


class Chooser(NamedTuple):
    """A policy, as rows laid out like those of `Chances`. A state's row is `rows[state]`.

    A row holds while its stamp equals the register `watched`, and is otherwise filled in again.
    ε-greedy has a row for each set of best actions, so that it hardly ever has to be.
    """

    kind: int
    dial: int  # the register of ε, or of the temperature
    watched: int
    rows: Array
    stamps: Array
    p: Array
    edges: Array
    picks: Array


class Table(NamedTuple):
    cell: Array
    values: Array
    #: For each state, a bit for each of its best actions, under a leading 1. Empty if not needed.
    best: Array
    trace: int
    cuts: bool
    z: Array
    traced: Array  # the cells whose z is not 0


class Plan(NamedTuple):
    """Some runs at one n and α, and the arrays for their results."""

    n: int
    max_steps: int
    must_end: bool  # whether that is only STEP_LIMIT, and to reach it is an error
    budget: int
    off_policy: bool
    seeds: Array
    initial: Array
    #: `schedule[episode, i]` is for the register `dials[i]`. NaN is a value that would be refused.
    dials: Array
    schedule: Array
    scored: Array  # the cells that `truth` is for
    truth: Array
    scores: Array  # return, length and error × run × episode
    ends: Array  # episodes, draws, whether the budget cut it short, and steps × run
    tables: Array  # run × cell, for as many runs as it has rows


#: The world, the table, b, π, and the estimator.
Parts: TypeAlias = tuple[Ground, Table, Chooser, Chooser, Code]


def lay_out(world: World, code: Code) -> Parts:
    """The parts of `world.learner`, as the kernel sees them."""
    learner, moves, cells = world.learner, world.moves, len(world.keys)
    counts = np.array([len(actions) for actions in world.actions], np.uint32)
    own_generator, limit = drawing(learner.env)
    arrays = moves.outcomes, counts, world.visits, world.facts
    ground = Ground(world.shift, moves.start, *arrays, own_generator, limit or NEVER)

    traces = learner.values if isinstance(learner.values, EligibilityTraces) else None
    ranked = traces is None and not (world.b and world.pi) and counts.max() <= MOST_RANKED
    table = Table(
        cell=world.cell,
        values=np.zeros(cells),
        best=np.zeros(len(counts) if ranked else 0, np.uint32),
        trace=NO_TRACES if traces is None else ACCUMULATING + KINDS.index(traces.trace),
        cuts=traces is not None and traces.cuts,
        z=np.zeros(cells),
        traced=np.zeros(cells + 1, np.uint32),
    )

    def chooser(policy: object, fixed: Chances | None, dial: int) -> Chooser:
        kind = SOFTMAX if type(policy) is Softmax else GREEDY
        rows, size, watched = np.arange(len(counts), dtype=np.uint32), len(counts), CHANGES
        if fixed:
            return Chooser(FIXED, 0, UNCHANGING, rows, np.zeros(size), *fixed[:3])
        if kind == GREEDY and ranked:
            rows, size, watched = table.best, 2 << int(counts.max()), dial
        blank = [np.zeros(size * world.width, dtype) for dtype in (float, float, np.uint32)]
        return Chooser(kind, dial, watched, rows, np.full(size, np.nan), *blank)

    b = chooser(learner.policy, world.b, B_DIAL)
    pi = b if learner.on_policy else chooser(learner.pi, world.pi, PI_DIAL)
    return ground, table, b, pi, code
