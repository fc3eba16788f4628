"""n-step Expected SARSA.

SARSA's bootstrap depends on which action happened to be drawn. But the policy is known, so that
luck can be averaged away. End the return in the expected value of the last state:

    V̄(s) = Σₐ π(a|s) Q(s, a)    (7.8)
    G = R_τ+1 + γ R_τ+2 + … + γᵐ⁻¹ R_τ+m + γᵐ V̄(S_τ+m)    (7.7)

If S_τ+m is terminal, the rewards alone are the target. Here the agent follows π itself.

>>> from rlcore import FixedPolicy
>>> pi = FixedPolicy({"B": {"up": 0.25, "down": 0.75}})
>>> window = Window(states=["A", "B"], rewards=[1.0], gamma=0.5, target_policy=pi)
>>> Q = {("B", "up"): 4.0, ("B", "down"): 8.0}
>>> float(MyExpectedSarsa().estimate(window, Q))  # 1 + 0.5·(0.25·4 + 0.75·8)
4.5

You pass when your target is right for any window, by your own arithmetic rather than a built-in
estimator's. To check it, and then to see where it parts from SARSA:

    rlcore check 10
    rlcore compare ex10_expected_sarsa.py sarsa
"""

from rlcore import ReturnEstimator, ValueTable, Window


class MyExpectedSarsa(ReturnEstimator):
    learns = "Q"
    off_policy_version = "ExpectedSarsa (expected-sarsa)"  # it adds exercise 11's idea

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
        G = sum(window.gamma**k * reward for k, reward in enumerate(window.rewards))
        if not window.terminated:
            # The last action plays no part: every action counts, as much as π would take it.
            last = window.states[-1]
            chances = window.target_policy.probabilities(last)
            expected = sum(p * values[last, action] for action, p in chances.items())
            G += window.gamma ** len(window.rewards) * expected
        return G
        # END SOLUTION
