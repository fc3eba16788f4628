"""Tree backup: off-policy with no ratios.

At each state on the way, π might have taken any action. For those that were not taken we have only
their estimates. For the one that was, we have the return that followed. Weight them all by π,
counting the window's times as 0 … m and working back from its end:

    G_m−1 = R_m + γ Σₐ π(a|S_m) Q(S_m, a),    or just R_m if S_m is terminal
    G_k−1 = R_k + γ Σ_{a ≠ A_k} π(a|S_k) Q(S_k, a) + γ π(A_k|S_k) G_k    (7.16)

The target is G_0. Who chose the actions does not matter, so the weight stays 1.

>>> from rlcore import FixedPolicy
>>> pi = FixedPolicy({"B": {"up": 0.25, "down": 0.75}})
>>> window = Window(states=["A", "B", "end"], actions=["up", "up"], rewards=[1.0, 2.0],
...                 gamma=0.5, terminated=True, target_policy=pi)
>>> Q = {("B", "up"): 4.0, ("B", "down"): 8.0}
>>> float(MyTreeBackup().estimate(window, Q))  # 1 + 0.5·(0.75·8) + 0.5·0.25·2
4.25

You pass when your target is right for any window, by your own arithmetic rather than a built-in
estimator's. To check it:    rlcore check 12
"""

from rlcore import ReturnEstimator, ValueTable, Window


class MyTreeBackup(ReturnEstimator):
    learns = "Q"

    def estimate(self, window: Window, values: ValueTable) -> float:
        """The target G. Read the table as `values[state, action]`, and do not write to it.

        window.states         S_τ … S_τ+m, a tuple whose index 0 is time τ
        window.actions        A_τ … A_τ+m; the last is absent if S_τ+m is terminal
        window.rewards        R_τ+1 … R_τ+m, a tuple of at least one
        window.gamma          γ
        window.terminated     whether the last state is terminal
        window.target_policy  π: its .probabilities(state) is a read-only {action: π(action|state)}
        """
        # BEGIN SOLUTION
        states, actions, rewards = window.states, window.actions, window.rewards
        # Starting from the last action's own estimate makes the last state like any other: its
        # branches then add up to the full expectation.
        G = rewards[-1] if window.terminated else values[states[-1], actions[-1]]
        for k in reversed(range(1, len(actions))):
            pi = window.target_policy.probabilities(states[k])
            branches = [p * (G if a == actions[k] else values[states[k], a]) for a, p in pi.items()]
            G = rewards[k - 1] + window.gamma * sum(branches)
        return G
        # END SOLUTION
