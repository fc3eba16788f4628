"""Estimators of action values, Q, that sum the rewards and add a tail. h = min(τ + n, T)."""

import math

from rlcore.estimators.returns import discounted_return, expected_value
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import ValueTable
from rlcore.window import Window


class NStepSarsa(ReturnEstimator):
    """n real rewards, and then the value of the state reached and the action drawn there.

        G = R_τ+1 + γ R_τ+2 + … + γⁿ⁻¹ R_τ+n + γⁿ Q(S_τ+n, A_τ+n)    (7.4)

    If the episode ends first, the rewards alone are the target.

    >>> window = Window(states="ABC", actions=["up", "up", "down"], rewards=[1, 2], gamma=0.5)
    >>> NStepSarsa().estimate(window, {("C", "down"): 16})  # 1 + 0.5·2 + 0.25·16
    6.0
    """

    learns = "Q"
    off_policy_version = "OffPolicySarsa (off-policy-sarsa)"

    def estimate(self, window: Window, values: ValueTable) -> float:
        tail = 0.0 if window.terminated else values[window.states[-1], window.actions[-1]]
        return discounted_return(window.rewards, window.gamma, tail)


class OffPolicySarsa(NStepSarsa):
    """n-step SARSA, with the error weighted by the ratios of the actions after the first.

        weight = ρ_τ+1 … ρ_h    (7.11)

    A_τ needs no ratio, since Q(S_τ, A_τ) takes it as given. A_h does, since the tail uses it. At
    the episode's end the product stops at its last action.

    >>> window = Window(states="ABCD", rewards=[0, 0, 0], gamma=0.5, ratios=[7, 2, 3, 5])
    >>> OffPolicySarsa().weight(window)  # 2·3·5
    30
    """

    def weight(self, window: Window) -> float:
        return math.prod(window.ratios[1:])


class NStepQLearning(ReturnEstimator):
    """n real rewards, and then the value of the best action in the state reached.

        G = R_τ+1 + γ R_τ+2 + … + γⁿ⁻¹ R_τ+n + γⁿ maxₐ Q(S_τ+n, a)    (6.8, at n = 1)

    Nothing corrects for exploring within the window, so only n = 1 learns q* whatever the policy.
    If the episode ends first, the rewards alone are the target.

    >>> from rlcore import FixedPolicy
    >>> pi = FixedPolicy({"B": {"up": 0.5, "down": 0.5}})
    >>> window = Window(states="AB", rewards=[1], gamma=0.5, target_policy=pi)
    >>> NStepQLearning().estimate(window, {("B", "up"): 4, ("B", "down"): 8})  # 1 + 0.5·8
    5.0
    """

    learns = "Q"
    off_policy_version = "TreeBackup (tree-backup)"

    def estimate(self, window: Window, values: ValueTable) -> float:
        tail, last = 0.0, window.states[-1]
        if not window.terminated:
            tail = max([values[last, action] for action in window.open_actions(last)])
        return discounted_return(window.rewards, window.gamma, tail)


class ExpectedSarsa(ReturnEstimator):
    """n real rewards, and then the average of the last state's action values under π.

        G = R_τ+1 + γ R_τ+2 + … + γⁿ⁻¹ R_τ+n + γⁿ V̄(S_τ+n)    (7.7)
        weight = ρ_τ+1 … ρ_h−1

    The tail does not use A_h, so its ratio is left out. If the episode ends first, the rewards
    alone are the target.

    >>> from rlcore import FixedPolicy
    >>> pi = FixedPolicy({"B": {"up": 0.25, "down": 0.75}})
    >>> window = Window(states="AB", rewards=[1], gamma=0.5, target_policy=pi)
    >>> ExpectedSarsa().estimate(window, {("B", "up"): 4, ("B", "down"): 8})  # 1 + 0.5·(1 + 6)
    4.5
    """

    learns = "Q"

    def estimate(self, window: Window, values: ValueTable) -> float:
        pi, last = window.target_policy, window.states[-1]
        tail = 0.0 if window.terminated else expected_value(pi, values, last)
        return discounted_return(window.rewards, window.gamma, tail)

    def weight(self, window: Window) -> float:
        return math.prod(window.ratios[1 : len(window.rewards)])
