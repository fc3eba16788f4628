"""Q(σ): one dial from expectation to sampling.

At each state take the expected value V̄(s) = Σₐ π(a|s) Q(s, a), and add a share c of how much the
action taken did better than its estimate. Tree backup's share is π and sampling's is ρ. Q(σ) blends
them. Count the window's times as 0 … m, and work back from its end:

    c_k = σ ρ_k + (1 − σ) π(A_k|S_k)
    G_k−1 = R_k + γ (V̄(S_k) + c_k (G_k − Q(S_k, A_k)))    (7.17)

Start from G_m = Q(S_m, A_m), or from G_m−1 = R_m if S_m is terminal. The target is G_0. The
ratios are inside it, so the weight stays 1.

>>> from rlcore import FixedPolicy
>>> pi = FixedPolicy({"B": {"up": 0.25, "down": 0.75}})
>>> window = Window(states=["A", "B", "end"], actions=["up", "up"], rewards=[1.0, 2.0],
...                 gamma=0.5, terminated=True, target_policy=pi, behavior_probs=[0.5, 0.5],
...                 ratios=[1.0, 0.5])
>>> Q = {("B", "up"): 4.0, ("B", "down"): 8.0}
>>> float(MyQSigma(sigma=0.5).estimate(window, Q))  # 1 + 0.5·(7 + 0.375·(2 − 4))
4.125

You pass when your target is right for any window and σ, by your own arithmetic rather than a
built-in estimator's. To check it:    rlcore check 13
"""

from rlcore import ReturnEstimator, ValueTable, Window


class MyQSigma(ReturnEstimator):
    learns = "Q"

    def __init__(self, sigma: float = 0.5) -> None:
        self.sigma = sigma  # from 0 to 1

    def estimate(self, window: Window, values: ValueTable) -> float:
        """The target G. Read the table as `values[state, action]`, and do not write to it.

        window.states         S_τ … S_τ+m, a tuple whose index 0 is time τ
        window.actions        A_τ … A_τ+m; the last is absent if S_τ+m is terminal
        window.rewards        R_τ+1 … R_τ+m, a tuple of at least one
        window.gamma          γ
        window.terminated     whether the last state is terminal
        window.target_policy  π: its .probabilities(state) is a read-only {action: π(action|state)}
        window.ratios         ρ = π/b for each of the actions
        """
        # BEGIN SOLUTION
        states, actions, rewards = window.states, window.actions, window.rewards
        G = rewards[-1] if window.terminated else values[states[-1], actions[-1]]
        for k in reversed(range(1, len(actions))):
            pi = window.target_policy.probabilities(states[k])
            expected = sum(p * values[states[k], a] for a, p in pi.items())
            c = self.sigma * window.ratios[k] + (1 - self.sigma) * pi.get(actions[k], 0.0)
            # Only the surprise is scaled by c, so a ratio of 0 leaves V̄ rather than nothing.
            surprise = G - values[states[k], actions[k]]
            G = rewards[k - 1] + window.gamma * (expected + c * surprise)
        return G
        # END SOLUTION
