"""The experience on which two estimators are compared."""

from __future__ import annotations

import copy
import math
import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import attrs

from rlcore.environment import Environment
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.policies import EpsilonGreedy, FixedPolicy, Greedy
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors
from rlcore.testing.practice import MOVES, STATES, PracticeWalk
from rlcore.tracing.narration import name
from rlcore.value_table import ValueTable

#: An estimator, or a function that makes one for an environment and a table.
Contender: TypeAlias = ReturnEstimator | Callable[[Environment, ValueTable], ReturnEstimator]
#: The first estimator, and a learner that has the second.
Trial: TypeAlias = tuple[ReturnEstimator, NStepLearner]

#: n, γ and max_steps. The first is small enough to read, and shows most mistakes.
ROUNDS = [(3, 0.9, 8), (1, 0.9, 8), (2, 0.5, 2), (5, 1.0, 12), (12, 0.8, 30), (math.inf, 0.95, 40)]
#: Long windows need long episodes.
LINGERING = FixedPolicy(
    {state: {"left": 0.1, "right": 0.2, "stay": 0.7} for state in [*STATES, "end", "goal"]}
)


def given_trial(
    first: Contender, second: Contender, learner: NStepLearner, settings: Mapping[str, Any]
) -> Trial:
    """The experience of a copy of `learner`, which itself stays as it is."""
    memo: dict[int, Any] = {}
    names = ("env", "policy", "values", "target_policy")
    parts = copy.deepcopy({part: getattr(learner, part) for part in names}, memo)
    rival, estimator = _pair(first, second, parts["env"], parts["values"], memo)
    loop_errors.check_parts(estimator=rival, **parts)
    return rival, attrs.evolve(learner, **parts, estimator=estimator, **settings)


def exposing_trials(
    first: Contender, second: Contender, settings: Mapping[str, Any]
) -> Iterator[Trial]:
    """Every round on-policy; and then, unless an estimator is on-policy only, off-policy."""
    seed = settings.get("seed", 0)
    rng = random.Random(str(seed))
    # The two ends have different names, so that code cannot tell a terminal state by its name.
    env = PracticeWalk(rng, [r for r in range(-7, 10) if r], list(MOVES), right="goal")
    pair = _pair(first, second, env, env.table("V", rng, range(1, 20)), {})
    holds, kinds = pair[0].learns, ["on-policy"]
    if not any(estimator.off_policy_version for estimator in pair):
        kinds += ["off-policy", "greedy"] if holds == "Q" else ["off-policy"]
    for kind in kinds:
        for number, (n, gamma, max_steps) in enumerate(ROUNDS):
            values = env.table(holds, rng, range(-9, 20))
            rival, estimator = _pair(first, second, env, values, {})
            policy: Policy = env.policy(rng, [0.5, 0.3, 0.2]) if n < 10 else LINGERING
            target: Policy | None = None
            if kind == "off-policy":
                target = env.policy(rng, [0.6, 0.25, 0.15])
            elif kind == "greedy":
                policy, target = EpsilonGreedy(env, values, 0.6), Greedy(env, values)
            own = {"n": n, "gamma": gamma, "max_steps": max_steps, "alpha": 0.1, **settings}
            own |= {"seed": [number, seed], "target_policy": target}
            yield rival, NStepLearner(env, policy, values, estimator, **own)


def _pair(
    first: Contender, second: Contender, env: Environment, values: ValueTable, memo: dict[int, Any]
) -> list[ReturnEstimator]:
    """Two fresh estimators of the same kind."""
    pair = []
    for one in (first, second):
        if isinstance(one, ReturnEstimator):
            pair.append(copy.deepcopy(one, dict(memo)))
        elif callable(one) and not isinstance(one, type):
            pair.append(one(env, values))
        else:
            raise InputError(f"compare needs estimators, such as NStepTD(), but it got {one!r}.")
    kinds = list(map(loop_errors.v_or_q, pair))
    if kinds[0] != kinds[1]:
        raise InputError(
            f"{name(pair[0])} learns {kinds[0]}, but {name(pair[1])} learns {kinds[1]}. "
            "Compare two estimators that learn the same thing."
        )
    return pair
