"""n-step TD as an estimator.

rlcore's learner keeps the schedule for you. When the update for time τ falls due, it hands your
estimator a window: all that was seen from τ up to the horizon, m steps later. Usually m is n, but
it is less in the flush. You return the target for V(S_τ).

    G = R_τ+1 + γ R_τ+2 + … + γᵐ⁻¹ R_τ+m + γᵐ V(S_τ+m)    (7.1)

If S_τ+m is terminal it is worth 0, whatever the table holds for it.

>>> window = Window(states=["A", "B", "C"], rewards=[1.0, 2.0], gamma=0.5)
>>> float(MyTD().estimate(window, {"A": 3.0, "B": 5.0, "C": 8.0}))  # 1 + 0.5·2 + 0.25·8
4.0

You pass when your target is right for any window, by your own arithmetic rather than a built-in
estimator's. To check it, and then to watch it learn:

    rlcore check 3
    rlcore trace --estimator ex03_n_step_td.py
"""

from rlcore import ReturnEstimator, ValueTable, Window


class MyTD(ReturnEstimator):
    learns = "V"

    def estimate(self, window: Window, values: ValueTable) -> float:
        """The target G. Read the table as `values[state]`, and do not write to it.

        window.states      S_τ … S_τ+m, a tuple whose index 0 is time τ
        window.rewards     R_τ+1 … R_τ+m, a tuple of at least one
        window.gamma       γ
        window.terminated  whether the last state is terminal
        """
        # BEGIN SOLUTION
        G = sum(window.gamma**k * reward for k, reward in enumerate(window.rewards))
        # Ask `terminated`, not the window's length: a time limit also makes a window short, and
        # its last state still has a future.
        if not window.terminated:
            G += window.gamma ** len(window.rewards) * values[window.states[-1]]
        return G
        # END SOLUTION
