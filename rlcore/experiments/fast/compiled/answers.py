"""Python's side of the kernel: calling the estimator on a window that no instructions cover yet."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from rlcore.errors import Diverged
from rlcore.experiments.fast.compiled.dials import Dial
from rlcore.experiments.fast.compiled.layout import ASKING, DIVERGED, FAILED
from rlcore.experiments.fast.compiled.program import DIALS, RING, TARGET, WEIGHT, Program
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.moves import TERMINATED
from rlcore.experiments.fast.steps import Steps
from rlcore.experiments.fast.world import Array, World
from rlcore.support import loop_errors
from rlcore.support.isolation import Saved
from rlcore.support.reach import Reach
from rlcore.window import Window

#: To record a window costs as much as OFTEN plain calls. So only the FIRST short ones are recorded
#: at once, and any other when its like has been met at a rate that would come to that many.
SHORT, FIRST, OFTEN = 64, 300, 60


class Answers:
    """Answers for `world.learner`, and adds to `program` what it expects to be asked again."""

    def __init__(self, world: World, dials: list[Dial]) -> None:
        self._world, self._dials = world, [dial for dial in dials if dial.scheduled]
        self.program = Program([dial.name for dial in dials if dial.register >= DIALS])
        self._table = world.values()  # what the learner's own table holds
        self._met: Counter[tuple[int, int]] = Counter()
        self._recorded = 0
        reach = Reach([world.learner.estimator], [world.learner.env])
        self._saved = Saved([("", thing) for thing in reach], reach.places)
        self._may_draw = "random" in reach.words

    def answer(self, clock: Any, ring: Array, values: Array, guard: int, share: float) -> int:
        """Give the kernel its target and weight, and then ASKING; or else FAILED or DIVERGED.

        `guard` is the one that had no branch: 0 for a new shape, and −1 for any other difficulty.
        That `share` of the job has been played.
        """
        learner, registers = self._world.learner, self.program.code.registers
        tau, terminated = int(clock["tau"]), int(clock["ending"]) == TERMINATED
        moments = ring[np.arange(tau, clock["t"] + 1) % RING]
        visits, rewards, b = moments["visit"], moments["reward"][1:], moments["b"]
        self._catch_up(values)
        try:
            window = self._world.window(tau, visits, rewards, b, terminated)
            if guard >= 0:
                self._maybe_record(window, visits, guard, share)
            target = learner.estimator.estimate(window, learner.values)
            weight, key = learner.estimator.weight(window), window.key(learner.values.holds)
        except NoShortcut:
            raise
        except Exception:
            return FAILED
        if not loop_errors.is_finite_error(learner.values[key], target, weight):
            error = loop_errors.bad_update(0, key, window, learner.values, target, weight)
            return DIVERGED if isinstance(error, Diverged) else FAILED
        if not (isinstance(target, float | int) and isinstance(weight, float | int)):
            raise NoShortcut("the estimator's results are not plain floats")
        registers[TARGET], registers[WEIGHT], clock["answered"] = target, weight, True
        return ASKING

    def check_left_no_mark(self) -> None:
        """A call that was not recorded must have changed nothing, and drawn no random number."""
        for dial in self._dials:
            setattr(dial.owner, dial.name, dial.start)
        if self._saved.changed() or (self._met and self._may_draw):
            self._saved.restore()
            raise NoShortcut("the estimator keeps state, or draws random numbers")

    def _catch_up(self, values: Array) -> None:
        """Give the learner's own parts what the kernel's table and dials now hold."""
        changed = np.flatnonzero(values != self._table)
        self._table[changed] = values[changed]
        for cell, value in zip(changed.tolist(), values[changed].tolist(), strict=True):
            self._world.learner.values[self._world.keys[cell]] = value
        for dial in self._dials:
            setattr(dial.owner, dial.name, float(self.program.code.registers[dial.register]))

    def _maybe_record(self, window: Window, visits: Array, guard: int, share: float) -> None:
        shape = 2 * len(window.rewards) + window.terminated
        self._met[shape, guard] += 1
        at_once = len(window.rewards) <= SHORT and self._recorded < FIRST
        if at_once or self._met[shape, guard] >= max(3, OFTEN * share):
            self.program.add(Steps(self._world, window, visits, self.program.dials), shape, guard)
            self._recorded += 1
            del self._met[shape, guard]
