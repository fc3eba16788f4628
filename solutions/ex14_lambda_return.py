"""The λ-return: why choose one n?

A window of m steps holds m returns: G₁ from its first step, G₂ from its first two, and so on.

    Gₖ = R_τ+1 + γ R_τ+2 + … + γᵏ⁻¹ R_τ+k + γᵏ V(S_τ+k)

Average them all, each counting λ times as much as the one before. The longest takes all the weight
that is left over. This is the idea behind TD(λ) and eligibility traces.

    G = (1 − λ) (G₁ + λ G₂ + … + λᵐ⁻² Gₘ₋₁) + λᵐ⁻¹ Gₘ    (12.9)

A terminal state is worth 0, whatever the table holds. Below, G₁ = 1 + 0.5·4 and G₂ = 2 + 0.25·8:

>>> window = Window(states=["A", "B", "C"], rewards=[1.0, 2.0], gamma=0.5)
>>> float(MyLambdaReturn(lam=0.25).estimate(window, {"B": 4.0, "C": 8.0}))  # 0.75·3 + 0.25·4
3.25

You pass when your target is right for any window and λ. Work out each Gₖ yourself, not with a
built-in estimator such as NStepTD. To check it, and then to see how it fares:

    rlcore check 14
    rlcore sweep --estimator ex14_lambda_return.py --set lam=0.8 --runs 10
"""

from rlcore import ReturnEstimator, ValueTable, Window


class MyLambdaReturn(ReturnEstimator):
    learns = "V"

    def __init__(self, lam: float = 0.5) -> None:
        self.lam = lam  # from 0 to 1, both included

    def estimate(self, window: Window, values: ValueTable) -> float:
        """The target G. Read the table as `values[state]`, and do not write to it.

        window.states      S_τ … S_τ+m, a tuple whose index 0 is time τ
        window.rewards     R_τ+1 … R_τ+m, a tuple of at least one
        window.gamma       γ
        window.terminated  whether the last state is terminal
        """
        # BEGIN SOLUTION
        gamma, lam, m = window.gamma, self.lam, len(window.rewards)
        G = earned = 0.0
        for k in range(1, m + 1):
            earned += gamma ** (k - 1) * window.rewards[k - 1]
            tail = 0.0 if k == m and window.terminated else values[window.states[k]]
            # The shorter returns take 1 − λᵐ⁻¹ between them, so the weights total 1.
            weight = lam ** (k - 1) * (1 if k == m else 1 - lam)
            G += weight * (earned + gamma**k * tail)
        return G
        # END SOLUTION
