"""Scoring what was learned: the return of the policy that is greedy in a table of Q."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rlcore import exact
from rlcore.errors import InputError
from rlcore.exact.model import Model
from rlcore.learner import NStepLearner
from rlcore.policies import Greedy
from rlcore.support.copies import copy_parts
from rlcore.window import Window

#: With no model, episodes are played: enough for about so many steps, within these bounds.
STEPS, FEWEST, MOST = 5000, 10, 1000
#: With no time limit either, an episode that lasts this long is taken never to end.
LONGEST = 10_000


class Score(NamedTuple):
    #: The expected return from the start, discounted. NaN if episodes never end, and have none.
    value: float
    #: Whether an episode can go on for ever, or with no model, whether none reached an end.
    never_ends: bool


def is_exact(learner: NStepLearner) -> bool:
    """Whether the world has a model, and the chance of each start is known."""
    try:
        return learner.env.has_model and bool(Model(learner.env).starts)
    except InputError:
        return False


def score(learner: NStepLearner, model: Model | None = None) -> Score:
    """Of the greedy policy, with ties broken at random. Exact, or else by playing episodes.

    `model` saves reading the world's model again.
    """
    with contextlib.suppress(InputError):
        return _by_model(learner, model or Model(learner.env))
    return _by_playing(learner)


def _by_model(learner: NStepLearner, model: Model) -> Score:
    policy, gamma = Greedy(learner.env, learner.values), learner.gamma
    try:
        undiscounted = Score(exact.expected_return(model, policy, 1.0), False)
    except exact.NeverEnds:
        undiscounted = Score(math.nan, True)
    if gamma == 1:
        return undiscounted
    return Score(exact.expected_return(model, policy, gamma), undiscounted.never_ends)


def optimum(learner: NStepLearner) -> float | None:
    """The most that any policy can expect, if that is known."""
    with contextlib.suppress(InputError):
        return exact.optimal_return(learner.env, learner.gamma)
    return None


def _by_playing(learner: NStepLearner) -> Score:
    episodes = _episodes(learner)
    _, length, _ = next(episodes)  # only to tell how many to play
    returns, ended = [], False
    for value, _, terminated in islice(episodes, max(FEWEST, min(STEPS // length, MOST))):
        if math.isnan(value):
            return Score(math.nan, True)
        returns.append(value)
        ended |= terminated
    return Score(sum(value / len(returns) for value in returns), not ended)


def _episodes(learner: NStepLearner) -> Iterator[tuple[float, int, bool]]:
    """Each greedy episode's return and length, and whether it reached a terminal state."""
    env, rng = copy_parts(learner.env), np.random.default_rng([*learner.seed, 1])
    policy = Greedy(env, learner.values)
    while True:
        state, value = env.reset(rng), 0.0
        for t in range(learner.max_steps or LONGEST):
            outcome = env.step(policy.pick(state, rng.random())[0], rng)
            state, value = outcome.state, value + learner.gamma**t * outcome.reward
            if over := outcome.terminated or outcome.truncated:
                break
        yield value if over or learner.max_steps else math.nan, t + 1, outcome.terminated


def takes_the_max(learner: NStepLearner) -> bool:
    """Whether the estimator is Q-learning, whose values are not π's. It is known by its answers."""
    env = learner.env
    state = next((s for s in env.states() if len(env.actions(s)) > 1), None)
    if learner.values.holds == "V" or state is None:
        return False
    actions = env.actions(state)
    window = Window(
        states=[state] * 2,
        actions=[actions[0]] * 2,
        rewards=[0.0],
        gamma=1.0,
        target_policy=learner.pi,
        behavior_probs=[1 / len(actions)] * 2,
        env=env,
    )

    def target(best: object) -> float:
        table: Any = {(state, action): float(action == best) for action in actions}
        return float(copy_parts(learner.estimator, {id(env): env}).estimate(window, table))

    try:
        return all(target(best) == 1 for best in actions)
    except Exception:  # it wants more of a table than this one has, as Q-learning does not
        return False
