"""n-step SARSA.

To choose actions an agent needs their values, Q(s, a). The target for Q(S_τ, A_τ) is that of
n-step TD, except that it ends in the state reached and the action that was drawn there:

    G = R_τ+1 + γ R_τ+2 + … + γᵐ⁻¹ R_τ+m + γᵐ Q(S_τ+m, A_τ+m)    (7.4)

If S_τ+m is terminal there is no such action, and the rewards alone are the target.

>>> window = Window(states=["A", "B"], actions=["up", "up"], rewards=[1.0], gamma=0.5)
>>> float(MySarsa().estimate(window, {("B", "up"): 2.0, ("B", "down"): 8.0}))  # 1 + 0.5·2
2.0

You pass when your target is right for any window, by your own arithmetic rather than a built-in
estimator's. To check it, and then to see it walk the cliff:

    rlcore check 7
    rlcore train --env cliff --estimator ex07_n_step_sarsa.py
"""

from rlcore import ReturnEstimator, ValueTable, Window


class MySarsa(ReturnEstimator):
    learns = "Q"

    def estimate(self, window: Window, values: ValueTable) -> float:
        """The target G. Read the table as `values[state, action]`, and do not write to it.

        window.states         S_τ … S_τ+m, a tuple whose index 0 is time τ
        window.actions        A_τ … A_τ+m; the last is absent if S_τ+m is terminal
        window.rewards        R_τ+1 … R_τ+m, a tuple of at least one
        window.gamma          γ
        window.terminated     whether the last state is terminal
        """
        raise NotImplementedError("Replace this line with your answer.")
