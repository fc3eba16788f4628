"""Setting the kernel to work on a job, and answering it when it meets a new kind of window."""

from __future__ import annotations

import contextlib
import functools
import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rlcore.errors import Diverged
from rlcore.experiments.fast.compiled import layout
from rlcore.experiments.fast.compiled import program as register
from rlcore.experiments.fast.compiled.dials import dials_of
from rlcore.experiments.fast.compiled.kernel import advance
from rlcore.experiments.fast.compiled.layout import Chooser, Ground, Plan, Table
from rlcore.experiments.fast.compiled.program import RING, Program
from rlcore.experiments.fast.declining import TOO_MANY_BRANCHES, NoShortcut
from rlcore.experiments.fast.moves import TERMINATED, drawing
from rlcore.experiments.fast.steps import Steps
from rlcore.experiments.fast.world import Array, Chances, World
from rlcore.experiments.runs import Job, Played
from rlcore.policies import Softmax
from rlcore.support import loop_errors
from rlcore.support.isolation import Saved
from rlcore.support.reach import Reach
from rlcore.tables.trace_errors import KINDS
from rlcore.tables.traces import EligibilityTraces
from rlcore.window import Window

NEVER = 2**62
MOST_RANKED = (
    8  # With more actions, ε-greedy has too many sets of best ones to keep a row for each.
)
#: To record a window costs as much as OFTEN plain calls. So only the FIRST short ones are recorded
#: at once, and any other when its like has been met at a rate that would come to that many.
SHORT, FIRST, OFTEN = 64, 300, 60


class Task(NamedTuple):
    runs: range
    n: float
    alpha: float


class Engine:
    """A function from a task to what was played, or to the first run that ends in an error.

    The whole job has so many `runs`, counting each n and α. The plain loop takes `pace` seconds a
    step. The engine declines once Python has spent a third of that on the estimator's branches, and
    `patience` seconds more.
    """

    def __init__(self, job: Job, runs: int, patience: float, pace: float) -> None:
        self.job, self._runs, self._patience, self._pace = job, runs, patience, pace / 3
        self._done, self._recorded = 0.0, 0
        self.learner = learner = job.start(0, job.ns[0], job.alphas[0])
        self.world = world = World(learner)
        self._scored = world.cells(job.truth.keys if job.truth else ())
        self._kept = world.cells(job.keys if job.tables else ())
        self._initial = world.values()
        self._mirror = self._initial.copy()  # what the learner's own table holds
        self._dials = dials_of(learner, job.schedules)
        self._program = Program([d.name for d in self._dials if d.register >= register.DIALS])
        self._program.code.registers[[register.GAMMA, register.FAILED_GUARD]] = learner.gamma, -1
        self._starts = [getattr(dial.owner, dial.name) for dial in self._dials]
        self._schedule = functools.lru_cache(1)(self._tabulate_schedule)
        self._met: Counter[tuple[int, int]] = Counter()
        self._parts = self._lay_out()
        reach = self._reach = Reach([learner.estimator], [learner.env])
        self._saved = Saved([("", thing) for thing in reach], reach.places)
        self._ring = np.zeros(RING, layout.MOMENT)

    def _lay_out(self) -> tuple[Any, ...]:
        learner, world, values = self.learner, self.world, self.learner.values
        counts = np.array([len(actions) for actions in world.actions], np.uint32)
        own_generator, limit = drawing(learner.env)
        moves = world.moves
        ground = Ground(
            world.shift, moves.start, moves.outcomes, counts, world.visits, world.facts,
            own_generator, limit or NEVER,
        )  # fmt: skip
        traces = values if isinstance(values, EligibilityTraces) else None
        ranked = not (traces or world.b and world.pi) and counts.max() <= MOST_RANKED
        table = Table(
            cell=world.cell,
            values=self._initial.copy(),
            best=np.zeros(len(counts) if ranked else 0, np.uint32),
            trace=layout.NO_TRACES if traces is None else 1 + KINDS.index(traces.trace),
            cuts=traces is not None and traces.cuts,
            z=np.zeros(len(self._initial)),
            traced=np.zeros(len(self._initial) + 1, np.uint32),
        )

        def chooser(policy: object, fixed: Chances | None, dial: int) -> Chooser:
            kind = layout.SOFTMAX if type(policy) is Softmax else layout.GREEDY
            rows, size, watched = (
                np.arange(len(counts), dtype=np.uint32),
                len(counts),
                register.CHANGES,
            )
            if fixed:
                return Chooser(
                    layout.FIXED, 0, register.UNCHANGING, rows, np.zeros(size), *fixed[:3]
                )
            if kind == layout.GREEDY and ranked:
                rows, size, watched = table.best, 2 << int(counts.max()), dial
            blank = [np.zeros(size * world.width, dtype) for dtype in (float, float, np.uint32)]
            return Chooser(kind, dial, watched, rows, np.full(size, np.nan), *blank)

        b = chooser(learner.policy, world.b, register.B_DIAL)
        pi = b if learner.on_policy else chooser(learner.pi, world.pi, register.PI_DIAL)
        return ground, table, b, pi, self._program.code

    def _tabulate_schedule(self, alpha: float) -> Array:
        """Episode × dial; or only one row, if it is for every episode."""
        schedules = self.job.schedules
        rows = np.full((self.job.episodes if schedules else 1, len(self._dials)), np.nan)
        for column, dial, start in zip(
            rows.T, self._dials, [alpha, *self._starts[1:]], strict=True
        ):
            if dial.scheduled:
                values: list[float] = []
                with contextlib.suppress(Exception):  # the plain loop's, if a run gets that far
                    values.extend(islice(schedules[dial.name](start), len(rows)))
                column[: len(values)] = values
            else:
                column[:] = start
            column[(column < dial.least) | (column > dial.most)] = np.nan
        return rows

    def __call__(
        self, task: Task, budget: int | None = None, progress: Callable[[float], None] | None = None
    ) -> Played | int:
        job, runs, max_steps = self.job, task.runs, self.learner.max_steps
        plan = Plan(
            n=int(min(task.n, NEVER)),
            max_steps=min(max_steps or loop_errors.STEP_LIMIT, NEVER),
            must_end=max_steps is None,
            budget=budget or job.steps or NEVER,
            off_policy=not self.learner.on_policy,
            seeds=np.array(
                [divmod(run + (job.seed << 32), 2**64)[::-1] for run in runs], np.uint64
            ),
            initial=self._initial,
            dials=np.array([dial.register for dial in self._dials], np.uint32),
            schedule=self._schedule(task.alpha),
            scored=self._scored,
            truth=job.truth.values if job.truth else np.zeros(0),
            scores=np.empty((3, len(runs), job.episodes)),
            ends=np.zeros((4, len(runs)), np.int64),
            tables=np.full((len(runs) if job.tables else 0, len(self._initial)), np.nan),
        )
        self._parts[1].z[:] = 0
        clocks, rng = np.zeros(1, layout.CLOCK), np.zeros(5, np.uint64)
        memory = clocks, self._ring, rng, rng.copy() if self._parts[0].own_generator else rng
        clock, diverged = clocks[0], np.zeros(len(runs), bool)
        before, asked, registers = self._done, False, self._program.code.registers
        while (status := advance(plan, self._parts, memory)) != layout.FINISHED:
            done = clock["run"] + max(clock["episode"] / job.episodes, clock["steps"] / plan.budget)
            self._done = before + done
            if status == layout.ASKING:
                guard, registers[register.FAILED_GUARD] = int(registers[register.FAILED_GUARD]), -1
                started, asked = time.thread_time(), True
                status = self._answer(clock, guard)
                if guard:
                    self._patience -= time.thread_time() - started
                    if self._patience + self._pace * _steps(plan, clock) < 0:
                        raise NoShortcut(TOO_MANY_BRANCHES)
            if status == layout.FAILED:
                return runs[int(clock["run"])]
            if status == layout.DIVERGED:
                diverged[clock["run"]], plan.ends[0, clock["run"]] = True, 0
                clock["run"] += 1
                clock["episode"] = clock["steps"] = clock["playing"] = 0
            if progress:
                progress(float(done) / len(runs))
        self._done = before + len(runs)
        self._patience += self._pace * _steps(plan, clock)
        if asked:
            self._check_unrecorded_calls()
        return self._played(plan, diverged)

    def _check_unrecorded_calls(self) -> None:
        """A call that was not recorded must have left no mark, and have drawn no random number."""
        for dial, start in zip(self._dials[1:], self._starts[1:], strict=True):
            setattr(dial.owner, dial.name, start)
        if self._saved.changed() or (self._met and "random" in self._reach.words):
            self._saved.restore()
            raise NoShortcut("the estimator keeps state, or draws random numbers")

    def _played(self, plan: Plan, diverged: Array) -> Played:
        job, (episodes, drawn, cut, _) = self.job, plan.ends
        width = job.episodes if plan.budget == NEVER else max(1, episodes.max())
        scores = plan.scores[:, :, :width]
        if episodes.min() < width:
            scores = np.where(np.arange(width) < episodes[:, None], scores, np.nan)
        returns, lengths, errors = scores[:, :, None, None]
        return Played(
            returns=returns,
            lengths=lengths if job.curves or plan.budget < NEVER else None,
            errors=errors if job.errors else None,
            diverged=diverged[:, None, None],
            cut=cut[:, None, None] > 0,
            tables=plan.tables[:, None, None, self._kept] if job.tables else None,
            drawn=drawn[:, None, None],
        )

    def _answer(self, clock: Any, guard: int) -> int:
        """Call the estimator on the kernel's window. Gives FAILED, DIVERGED, or else ASKING.

        `guard` is the one that had no branch; 0 for a new shape, and −1 for any other difficulty.
        """
        learner, registers = self.learner, self._program.code.registers
        tau, terminated = int(clock["tau"]), int(clock["ending"]) == TERMINATED
        moments = self._ring[np.arange(tau, clock["t"] + 1) % RING]
        visits, rewards, b = (moments[name] for name in ("visit", "reward", "b"))
        self._catch_up()
        try:
            window = self.world.window(tau, visits, rewards[1:], b, terminated)
            if guard >= 0:
                self._maybe_record(window, visits, guard)
            target = learner.estimator.estimate(window, learner.values)
            weight, key = learner.estimator.weight(window), window.key(learner.values.holds)
        except NoShortcut:
            raise
        except Exception:
            return layout.FAILED
        if not loop_errors.is_finite_error(learner.values[key], target, weight):
            error = loop_errors.bad_update(0, key, window, learner.values, target, weight)
            return layout.DIVERGED if isinstance(error, Diverged) else layout.FAILED
        if not (isinstance(target, float | int) and isinstance(weight, float | int)):
            raise NoShortcut("the estimator's results are not plain floats")
        registers[register.TARGET], registers[register.WEIGHT] = target, weight
        clock["answered"] = True
        return layout.ASKING

    def _catch_up(self) -> None:
        """Give the learner's own parts what the kernel's table and dials now hold."""
        values, registers = self._parts[1].values, self._program.code.registers
        changed = np.flatnonzero(values != self._mirror)
        self._mirror[changed] = values[changed]
        for cell, value in zip(changed.tolist(), values[changed].tolist(), strict=True):
            self.learner.values[self.world.keys[cell]] = value
        for dial in self._dials[1:] if self.job.schedules else ():
            setattr(dial.owner, dial.name, float(registers[dial.register]))

    def _maybe_record(self, window: Window, visits: Array, guard: int) -> None:
        shape = 2 * len(window.rewards) + window.terminated
        self._met[shape, guard] += 1
        met = self._met[shape, guard]
        at_once = len(window.rewards) <= SHORT and self._recorded < FIRST
        if at_once or (met >= 3 and met * self._runs >= OFTEN * self._done):
            self._program.add(Steps(self.world, window, visits, self._program.dials), shape, guard)
            self._recorded += 1
            del self._met[shape, guard]


def _steps(plan: Plan, clock: Any) -> int:
    """How many steps of the plan have been played."""
    return int(plan.ends[3].sum() + max(0, clock["t"]) * clock["playing"])
