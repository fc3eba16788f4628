"""Setting the kernel to work on some runs of a job, and seeing it through."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlcore.experiments.fast.compiled import layout
from rlcore.experiments.fast.compiled.answers import Answers
from rlcore.experiments.fast.compiled.dials import dials_of, schedule
from rlcore.experiments.fast.compiled.kernel import advance
from rlcore.experiments.fast.compiled.layout import NEVER, Plan
from rlcore.experiments.fast.compiled.program import FAILED_GUARD, RING
from rlcore.experiments.fast.declining import TOO_MANY_BRANCHES, NoShortcut
from rlcore.experiments.fast.world import Array, World
from rlcore.experiments.runs import Job, Played
from rlcore.support import loop_errors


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
        self._done = 0
        self.world = world = World(job.start(0, job.ns[0], job.alphas[0]))
        self._scored = world.cells(job.truth.keys if job.truth else ())
        self._kept = world.cells(job.keys if job.tables else ())
        self._initial, self._dials = world.values(), dials_of(world.learner, job.schedules)
        self._schedule = functools.lru_cache(1)(functools.partial(schedule, job, self._dials))
        self._answers = Answers(world, self._dials)
        self._parts = layout.lay_out(world, self._answers.program.code)
        self._ring = np.zeros(RING, layout.MOMENT)

    def __call__(
        self, task: Task, budget: int | None = None, progress: Callable[[float], None] | None = None
    ) -> Played | int:
        ground, table, _, _, code = self._parts
        plan, clocks, rng = self._plan(task, budget), np.zeros(1, layout.CLOCK), np.zeros(5, "u8")
        memory = clocks, self._ring, rng, rng.copy() if ground.own_generator else rng
        clock, diverged, asked = clocks[0], np.zeros(len(task.runs), bool), False
        table.z[:], code.registers[FAILED_GUARD] = 0, -1
        while (status := advance(plan, self._parts, memory)) != layout.FINISHED:
            run = int(clock["run"])
            if status == layout.ASKING:
                guard, code.registers[FAILED_GUARD] = int(code.registers[FAILED_GUARD]), -1
                share, asked = (self._done + run + 1) / self._runs, True
                started = time.thread_time()
                status = self._answers.answer(clock, self._ring, table.values, guard, share)
                if guard:
                    self._patience -= time.thread_time() - started
                    if self._patience + self._pace * (plan.ends[3].sum() + clock["t"]) < 0:
                        raise NoShortcut(TOO_MANY_BRANCHES)
            if status == layout.FAILED:
                return task.runs[run]
            if status == layout.DIVERGED:
                diverged[run], plan.ends[0, run], clock["run"] = True, 0, run + 1
                clock["episode"] = clock["steps"] = clock["playing"] = 0
            if progress:
                part = max(clock["episode"] / self.job.episodes, clock["steps"] / plan.budget)
                progress(float(clock["run"] + part) / len(task.runs))
        self._done += len(task.runs)
        self._patience += self._pace * plan.ends[3].sum()
        if asked:
            self._answers.check_left_no_mark()
        return self._played(plan, diverged)

    def _plan(self, task: Task, budget: int | None) -> Plan:
        job, learner, runs = self.job, self.world.learner, len(task.runs)
        seeds = [divmod(run + (job.seed << 32), 2**64)[::-1] for run in task.runs]
        return Plan(
            n=int(min(task.n, NEVER)),
            max_steps=min(learner.max_steps or loop_errors.STEP_LIMIT, NEVER),
            must_end=learner.max_steps is None,
            budget=budget or job.steps or NEVER,
            off_policy=not learner.on_policy,
            seeds=np.array(seeds, np.uint64),
            initial=self._initial,
            dials=np.array([dial.register for dial in self._dials], np.uint32),
            schedule=self._schedule(task.alpha),
            scored=self._scored,
            truth=job.truth.values if job.truth else np.zeros(0),
            scores=np.empty((3, runs, job.episodes)),
            ends=np.zeros((4, runs), np.int64),
            tables=np.full((runs if job.tables else 0, len(self._initial)), np.nan),
        )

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
