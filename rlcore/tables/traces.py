"""Eligibility traces (chapter 12): a table that passes each one-step error back along the path."""

from __future__ import annotations

import math

from rlcore.environment import Environment
from rlcore.errors import Diverged
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import validation
from rlcore.tables import trace_errors
from rlcore.tables.lookup import LookupTable
from rlcore.value_table import Key
from rlcore.window import Window


class EligibilityTraces(LookupTable):
    """TD(λ), Sarsa(λ) or Watkins's Q(λ), as `estimator` is one-step TD, SARSA or Q-learning.

    Each entry has a trace z, which says how lately it was visited. At each step

        z ← γ λ z for every entry, and the one visited has its z raised    (12.5)
        entry ← entry + α δ z for every entry, where δ is the one-step error    (12.6, 12.7)

    `trace` says how z is raised: "accumulating" adds 1, "replacing" sets it to 1, and "dutch" is
    true online TD(λ) (section 12.5).

    >>> from rlcore import NStepTD, RandomWalk
    >>> V = EligibilityTraces(RandomWalk(3), NStepTD(), lam=0.5)
    >>> V.learn(2, 0, alpha=0.5, weight=1, window=Window(states=[2, 3], rewards=[0], gamma=1))
    >>> end = Window(states=[3, 4], rewards=[1], gamma=1, terminated=True)
    >>> V.learn(3, 1, alpha=0.5, weight=1, window=end)
    >>> V.z, V[2], V[3]
    ({2: 0.5, 3: 1.0}, 0.25, 0.5)
    """

    def __init__(
        self,
        env: Environment,
        estimator: ReturnEstimator,
        lam: float = 0.9,
        trace: str = "accumulating",
        initial: float = 0.0,
    ) -> None:
        #: Whether an exploratory action cuts the traces, as it must for Q-learning.
        self.cuts = trace_errors.check_method(env, estimator, trace)
        self.holds, self.lam, self.trace = estimator.learns, validation.fraction("lam", lam), trace
        super().__init__(env, initial)
        self.begin_episode()

    def begin_episode(self) -> None:
        #: The traces that are not 0, and the error δ, as the latest update used them.
        self.z: dict[Key, float] = {}
        self.error = 0.0
        self._explored = False  # whether the action after the latest update is not a greedy one
        self._last_tail = 0.0  # the value that the latest update bootstrapped from

    def learn(self, key: Key, target: float, alpha: float, weight: float, window: Window) -> None:
        tail, explores = self._look_ahead(window)
        trace_errors.check_update(window, target, alpha, weight, tail)
        self.error = float(target - self[key])

        decay = 0.0 if self._explored else window.gamma * self.lam
        z = self.z = {k: decay * old for k, old in self.z.items() if decay * old}
        old, drift = z.get(key, 0.0), 0.0
        if self.trace == "accumulating":
            z[key] = old + 1
        elif self.trace == "replacing":
            z[key] = 1.0
        else:  # Dutch traces also make up for how far the entry has moved since it was the tail.
            z[key], drift = old + (1 - alpha * old), self[key] - self._last_tail

        step = alpha * (self.error + drift)
        for k in z:
            self[k] += step * z[k]
        self[key] -= alpha * drift
        self._explored, self._last_tail = explores, tail
        if not all([math.isfinite(self[k]) for k in z]):  # noqa: C419
            raise Diverged("The values diverged. Try a smaller alpha or lam, or replacing traces.")

    def _look_ahead(self, window: Window) -> tuple[float, bool]:
        """The value that the target bootstraps from, and whether the traces end there."""
        if window.terminated:
            return 0.0, False
        state = window.states[-1]
        if self.holds == "V":
            return self[state], False
        taken = self[state, window.actions[-1]]
        tail = max([self[state, a] for a in window.open_actions(state)]) if self.cuts else taken
        return tail, taken < tail
