"""Three estimators of Q that are one recursion. They need no weight on the error."""

from abc import abstractmethod

from rlcore.estimators.returns import expected_value
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import validation
from rlcore.value_table import ValueTable
from rlcore.window import Window


class _Backup(ReturnEstimator):
    """At each state take the expected value V̄, and add a share c of how the action taken surprised.

        G_k−1 = R_k + γ (V̄(S_k) + c_k (G_k − Q(S_k, A_k)))

    It starts from G_h = Q(S_h, A_h), or at the episode's end from G_T−1 = R_T.
    """

    learns = "Q"

    @abstractmethod
    def share(self, rho: float, pi: float) -> float:
        """c, from the action's ratio ρ and its probability π under the target policy."""

    def estimate(self, window: Window, values: ValueTable) -> float:
        states, actions, policy = window.states, window.actions, window.target_policy
        last = len(actions) - 1
        G = window.rewards[-1] if window.terminated else values[states[last], actions[last]]
        for k in range(last, 0, -1):
            c = self.share(window.ratios[k], policy.probability(states[k], actions[k]))
            surprise = G - values[states[k], actions[k]]
            expected = expected_value(policy, values, states[k])
            G = window.rewards[k - 1] + window.gamma * (expected + c * surprise)
        return G


class PerDecisionSarsa(_Backup):
    """Importance sampling one decision at a time, with V̄ as a control variate.

        G_k−1 = R_k + γ (V̄(S_k) + ρ_k (G_k − Q(S_k, A_k)))    (7.14)

    At the episode's end, G_T−1 = R_T.

    >>> from rlcore import FixedPolicy
    >>> window = Window(
    ...     states="ABC", actions=["up", "up"], rewards=[1, 2], gamma=0.5, terminated=True,
    ...     target_policy=FixedPolicy({"B": {"up": 0.25, "down": 0.75}}), ratios=[1, 0.5])
    >>> Q = {("B", "up"): 4, ("B", "down"): 8}
    >>> PerDecisionSarsa().estimate(window, Q)  # 1 + 0.5·(7 + 0.5·(2 − 4))
    4.0
    """

    def share(self, rho: float, pi: float) -> float:
        return rho


class TreeBackup(_Backup):
    """Off-policy with no ratios: the actions not taken count at their estimates, weighted by π.

        G_k−1 = R_k + γ Σ_{a≠A_k} π(a|S_k) Q(S_k, a) + γ π(A_k|S_k) G_k    (7.16)

    That is the shared recursion with c = π(A_k|S_k). At the episode's end, G_T−1 = R_T.

    >>> from rlcore import FixedPolicy
    >>> window = Window(
    ...     states="ABC", actions=["up", "up"], rewards=[1, 2], gamma=0.5, terminated=True,
    ...     target_policy=FixedPolicy({"B": {"up": 0.25, "down": 0.75}}))
    >>> TreeBackup().estimate(window, {("B", "up"): 4, ("B", "down"): 8})  # 1 + 0.5·(6 + 0.25·2)
    4.25
    """

    def share(self, rho: float, pi: float) -> float:
        return pi


class QSigma(_Backup):
    """A dial from tree backup (σ = 0) to per-decision sampling (σ = 1).

        G_k−1 = R_k + γ (V̄(S_k) + (σ ρ_k + (1 − σ) π(A_k|S_k)) (G_k − Q(S_k, A_k)))    (7.17)

    At the episode's end, G_T−1 = R_T.

    >>> from rlcore import FixedPolicy
    >>> window = Window(
    ...     states="ABC", actions=["up", "up"], rewards=[1, 2], gamma=0.5, terminated=True,
    ...     target_policy=FixedPolicy({"B": {"up": 0.25, "down": 0.75}}), ratios=[1, 0.5])
    >>> Q = {("B", "up"): 4, ("B", "down"): 8}
    >>> QSigma(sigma=0.5).estimate(window, Q)  # 1 + 0.5·(7 + 0.375·(2 − 4))
    4.125
    """

    def __init__(self, sigma: float = 0.5) -> None:
        self.sigma = validation.fraction("sigma", sigma)

    def share(self, rho: float, pi: float) -> float:
        return self.sigma * rho + (1 - self.sigma) * pi
