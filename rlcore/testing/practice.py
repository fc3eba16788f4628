"""A small world in which mistakes show, and the runs on which estimators are tried.

The book's walk hides most mistakes: its rewards, its table and its terminal entries are all 0.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rlcore.environment import Action, Environment, State
from rlcore.environments.table import TableEnvironment
from rlcore.learner import NStepLearner
from rlcore.policies import EpsilonGreedy, FixedPolicy, Greedy, UniformPolicy
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.copies import copy_parts
from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.value_table import ValueTable

STATES = "ABCDE"
MOVES = {"left": -1, "right": 1, "stay": 0}
#: n, γ and max_steps. The first is small enough to read, and shows most mistakes.
ROUNDS = [(3, 0.9, 8), (1, 0.9, 8), (2, 0.5, 2), (5, 1.0, 12), (12, 0.8, 30), (math.inf, 0.95, 40)]
#: Long windows need long episodes.
LINGERING = FixedPolicy(
    {state: {"left": 0.1, "right": 0.2, "stay": 0.7} for state in [*STATES, "end", "goal"]}
)


class PracticeWalk(TableEnvironment):
    """A walk from the middle of A … E, in which each move pays a different one of `rewards`."""

    def __init__(
        self,
        rng: random.Random,
        rewards: Sequence[float],
        actions: Sequence[str],
        right: str = "end",
    ) -> None:
        self._ends = ["end", right]
        line = ["end", *STATES, right]
        moves = [(s, a, line[line.index(s) + MOVES[a]]) for s in STATES for a in actions]
        paid = rng.sample(rewards, len(moves))
        rows = [(*move, r) for move, r in zip(moves, paid, strict=True)]
        super().__init__(rows, start="C", terminal=self._ends)
        self._choices = actions

    def table(self, holds: str, rng: random.Random, numbers: Sequence[float]) -> ValueTable:
        """Different numbers everywhere. The terminal state's entry is not 0, and must go unused."""
        keys = [(s, a) for s in STATES for a in self._choices] if holds == "Q" else list(STATES)
        terminal, *others = rng.sample([x for x in numbers if x], len(keys) + 1)
        values = (ActionValues if holds == "Q" else StateValues)(self, initial=terminal)
        for key, value in zip(keys, others, strict=True):
            values[key] = float(value)
        return values

    def policy(self, rng: random.Random, chances: Sequence[float]) -> FixedPolicy:
        """A policy with these probabilities, dealt to the actions anew in each state."""
        deals = {state: rng.sample(chances, len(chances)) for state in [*STATES, *self._ends]}
        return FixedPolicy({s: dict(zip(self._choices, deals[s], strict=True)) for s in deals})


def practice_runs(
    make: Callable[[Environment, ValueTable], ReturnEstimator],
    off_policy: bool,
    env: Environment | None = None,
    **settings: Any,
) -> Iterator[NStepLearner]:
    """Learners that between them give an estimator windows of every length and ending.

    Each of ROUNDS is on-policy, and then if asked off-policy too. `make` gives a fresh estimator
    for a world and its table. The world is a PracticeWalk, or else a copy of `env`.
    """
    seed = settings.pop("seed", 0)
    rng = random.Random(str(seed))
    # The two ends have different names, so that code cannot tell a terminal state by its name.
    walk = PracticeWalk(rng, [r for r in range(-7, 10) if r], list(MOVES), right="goal")
    holds = make(walk, walk.table("V", rng, range(1, 20))).learns
    kinds = ["on-policy", *["off-policy"] * off_policy, *["greedy"] * (off_policy and holds == "Q")]
    for kind in kinds:
        for k, (n, gamma, max_steps) in enumerate(ROUNDS):
            world: Environment = walk if env is None else copy_parts(env)
            policy: Policy
            target: Policy | None = None
            if env is None:
                values = walk.table(holds, rng, range(-9, 20))
                policy = walk.policy(rng, [0.5, 0.3, 0.2]) if n < 10 else LINGERING
            else:
                values = (ActionValues if holds == "Q" else StateValues)(world)
                policy = UniformPolicy(world)
            if kind == "off-policy":
                target = walk.policy(rng, [0.6, 0.25, 0.15]) if env is None else _Leaning(world)
            elif kind == "greedy":
                policy, target = EpsilonGreedy(world, values, 0.6), Greedy(world, values)
            own = {"n": n, "gamma": gamma, "max_steps": max_steps, "alpha": 0.1, **settings}
            own |= {"seed": [k, seed], "target_policy": target}
            yield NStepLearner(world, policy, values, make(world, values), **own)


class _Leaning(Policy):
    """A target policy that is not uniform: the first action has twice the chance of another."""

    def __init__(self, env: Environment) -> None:
        self.env = env

    def probabilities(self, state: State) -> Mapping[Action, float]:
        actions = self.env.actions(state)
        return {a: (2 if i == 0 else 1) / (len(actions) + 1) for i, a in enumerate(actions)}
