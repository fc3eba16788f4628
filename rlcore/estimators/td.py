"""Estimators of state values, V. Throughout, h = min(τ + n, T)."""

import math

from rlcore.estimators.returns import discounted_return
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import validation
from rlcore.value_table import ValueTable
from rlcore.window import Window


class NStepTD(ReturnEstimator):
    """n real rewards, and then the table's estimate of the rest.

        G = R_τ+1 + γ R_τ+2 + … + γⁿ⁻¹ R_τ+n + γⁿ V(S_τ+n)    (7.1)

    If the episode ends first, the rewards alone are the target.

    >>> window = Window(states="ABC", rewards=[1, 2], gamma=0.5)
    >>> NStepTD().estimate(window, {"C": 8})  # 1 + 0.5·2 + 0.25·8
    4.0
    """

    learns = "V"
    off_policy_version = "OffPolicyTD (off-policy-td)"

    def estimate(self, window: Window, values: ValueTable) -> float:
        tail = 0.0 if window.terminated else values[window.states[-1]]
        return discounted_return(window.rewards, window.gamma, tail)


class OffPolicyTD(NStepTD):
    """n-step TD, with the error weighted by how much likelier π was to take the n actions.

        weight = ρ_τ ρ_τ+1 … ρ_h−1    (7.9, 7.10)

    At the episode's end the product stops at its last action.

    >>> window = Window(states="ABC", rewards=[1, 2], gamma=0.5, ratios=[2, 3, 5])
    >>> OffPolicyTD().weight(window)  # 2·3: the action in C has earned nothing yet
    6
    """

    def weight(self, window: Window) -> float:
        return math.prod(window.ratios[: len(window.rewards)])


class PerDecisionTD(ReturnEstimator):
    """Each ratio corrects only what follows its own action, and V stands in for what it removes.

        G_k = ρ_k (R_k+1 + γ G_k+1) + (1 − ρ_k) V(S_k),  from G_h = V(S_h)    (7.13)

    At a terminal state G_h is 0.

    >>> window = Window(states="AB", rewards=[1], gamma=0.5, ratios=[1.5, 1])
    >>> PerDecisionTD().estimate(window, {"A": 1, "B": 4})  # 1.5·(1 + 0.5·4) − 0.5·1
    4.0
    """

    learns = "V"

    def estimate(self, window: Window, values: ValueTable) -> float:
        G = 0.0 if window.terminated else values[window.states[-1]]
        for k in reversed(range(len(window.rewards))):
            rho = window.ratios[k]
            G = rho * (window.rewards[k] + window.gamma * G) + (1 - rho) * values[window.states[k]]
        return G


class LambdaReturn(ReturnEstimator):
    """The average of the 1-step … m-step returns, each weighted λ times the one before.

        G = (1 − λ) Σ_{k=1}^{m−1} λᵏ⁻¹ G_τ:τ+k + λᵐ⁻¹ G_τ:h,  where m = h − τ    (12.9)

    It is worked backward, as G_k = R_k+1 + γ ((1 − λ) V(S_k+1) + λ G_k+1), from the one-step
    return of the last step. That return has no tail at a terminal state.

    >>> window = Window(states="ABC", rewards=[1, 2], gamma=0.5)
    >>> LambdaReturn(lam=0.5).estimate(window, {"B": 4, "C": 8})  # 0.5·3 + 0.5·4
    3.5
    """

    learns = "V"
    off_policy_version = "PerDecisionTD (per-decision-td) or OffPolicyTD (off-policy-td)"

    def __init__(self, lam: float = 0.5) -> None:
        self.lam = validation.fraction("lam", lam)

    def estimate(self, window: Window, values: ValueTable) -> float:
        gamma, lam = window.gamma, self.lam
        tail = 0.0 if window.terminated else values[window.states[-1]]
        G = window.rewards[-1] + gamma * tail
        for k in reversed(range(len(window.rewards) - 1)):
            G = window.rewards[k] + gamma * ((1 - lam) * values[window.states[k + 1]] + lam * G)
        return G
