"""Learning about one policy while following another.

The actions come from a behavior policy b, but we want the values of a target policy π. So each
update is weighted by how much likelier π was than b to take the actions that its target depends
on. With ρ_k = π(A_k|S_k) / b(A_k|S_k), and SARSA's own target G:

    Q(S_τ, A_τ) ← Q(S_τ, A_τ) + α · weight · (G − Q(S_τ, A_τ))
    weight = ρ_τ+1 · ρ_τ+2 · … · ρ_τ+m    (7.11)

A terminal state has no action, so the product stops at the episode's last one. A product of no
ratios is 1.

>>> window = Window(states=["A", "B", "C"], rewards=[0.0, 0.0], gamma=1.0, ratios=[7.0, 2.0, 3.0])
>>> float(MyOffPolicySarsa().weight(window))
6.0

You pass when your weight is right for any window, by your own arithmetic rather than a built-in
estimator's. The target is inherited: leave it as it is. To check it, and then to see the ratios:

    rlcore check 11
    rlcore trace --estimator ex11_importance_sampling.py --policy uniform --target-policy greedy
"""

from rlcore import NStepSarsa, Window


class MyOffPolicySarsa(NStepSarsa):
    def weight(self, window: Window) -> float:
        """The weight on the error.

        window.ratios  ρ_τ … ρ_τ+m, one for each action; the last is absent if S_τ+m is terminal
        """
        raise NotImplementedError("Replace this line with your answer.")
