"""The combinations that eligibility traces refuse, since they are no known method."""

import copy
import math
from typing import Any

from rlcore.environment import Environment
from rlcore.errors import InputError, suggest
from rlcore.policies import UniformPolicy
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.draws import Draws
from rlcore.support.loop_errors import v_or_q
from rlcore.window import Window

KINDS = ("accumulating", "replacing", "dutch")
METHODS = (
    "Traces pass back the error of one-step TD (td), SARSA (sarsa) or Q-learning (q-learning), "
    "which gives TD(λ), Sarsa(λ) or Watkins's Q(λ)."
)


def check_method(env: Environment, estimator: ReturnEstimator, trace: str) -> bool:
    """Refuse what is none of the three methods, and give whether it is Q-learning.

    The estimator is known by its answer to one window, so a student's own will do.
    """
    if trace not in KINDS:
        raise InputError(f"Unknown trace {trace!r}. {suggest(str(trace), KINDS)}")
    if not isinstance(estimator, ReturnEstimator):
        raise InputError(f"Traces need the run's estimator, such as NStepTD(), not {estimator!r}.")
    learns = v_or_q(estimator)
    state = next((s for s in env.states() if len(env.actions(s)) > 1), None)
    if state is None:
        state = copy.deepcopy(env).reset(Draws(0).rng)
    actions = env.actions(state)
    values: Any = (
        {state: 2.0} if learns == "V" else {(state, a): 2.0 + i for i, a in enumerate(actions)}
    )
    window = Window(
        states=[state] * 2,
        actions=[actions[0]] * 2,
        rewards=[0.25],
        gamma=0.5,
        target_policy=UniformPolicy(env),
        behavior_probs=[1 / len(actions)] * 2,
        env=env,
    )
    tail = (copy.deepcopy(estimator).estimate(window, values) - 0.25) / 0.5
    if math.isclose(tail, 2.0):
        return False
    if not math.isclose(tail, max(values.values())):
        raise InputError(f"{METHODS} {type(estimator).__name__}'s target is none of those.")
    if trace == "dutch":
        raise InputError(
            "Dutch traces make TD(λ) and Sarsa(λ) equal to the online λ-return, but the book has "
            "no such method for Q-learning. Use trace=accumulating or trace=replacing."
        )
    return True


def check_update(window: Window, target: float, alpha: float, weight: float, tail: float) -> None:
    """Refuse an update that is not the one-step, on-policy one that the traces were made for."""
    if len(window.rewards) > 1:
        raise InputError(
            "Traces need n = 1: they already pass each error back, and λ takes the place of n. "
            "Use -n 1, and choose how far back with --set lam=."
        )
    if alpha > 1:
        raise InputError(f"alpha must be a number above 0 and at most 1, but it is {alpha:g}.")
    if weight != 1 or any(ratio != 1 for ratio in window.ratios):
        raise InputError(
            "These traces have no importance ratios, so they would not learn the target policy's "
            "values. Drop the target policy; for a greedy one, use Q-learning (q-learning)."
        )
    reward, bootstrap = window.rewards[0], window.gamma * tail
    if abs(target - (reward + bootstrap)) > 1e-6 * (abs(reward) + abs(bootstrap)) + 1e-12:
        raise InputError(
            f"{METHODS} At tau = {window.tau} that target is {reward + bootstrap:g}, but the "
            f"estimator gave {target:g}."
        )
