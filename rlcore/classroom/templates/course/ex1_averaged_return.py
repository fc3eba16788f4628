"""Average the n-step returns, instead of choosing one.

A window of n steps holds a 1-step return, a 2-step return, and so on up to n:

    G_k = R_1 + γ R_2 + … + γᵏ⁻¹ R_k + γᵏ V(S_k)
    G = (G_1 + G_2 + … + G_n) / n

A terminal state is worth 0, whatever the table says.

Example: with γ = 0.5, rewards 1 and 2, V(S_1) = 4 and V(S_2) = 12, the two returns are
G_1 = 3 and G_2 = 5, so G = 4.

You pass when `estimate` returns G for any window. Try it with: rlcore check ex1_averaged_return.py
"""

from rlcore import ReturnEstimator, ValueTable, Window


class AveragedTD(ReturnEstimator):
    learns = "V"

    def estimate(self, window: Window, values: ValueTable) -> float:
        # BEGIN SOLUTION
        n = len(window.rewards)
        rewards_so_far, returns = 0.0, []
        for k in range(1, n + 1):
            rewards_so_far += window.gamma ** (k - 1) * window.rewards[k - 1]
            tail = 0.0 if k == n and window.terminated else values[window.states[k]]
            returns.append(rewards_so_far + window.gamma**k * tail)
        return sum(returns) / n
        # END SOLUTION
