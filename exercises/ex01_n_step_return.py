"""The n-step return.

Every method in this course moves an estimate toward a target made of two things: the n rewards
that really came, and a guess at all that follows them. The guess is called the bootstrap.

    G = R₁ + γ R₂ + γ² R₃ + … + γⁿ⁻¹ Rₙ + γⁿ · bootstrap    (7.1)

With γ = 0.5, the rewards 1 and 2, and a bootstrap of 8, that is 1 + 0.5·2 + 0.25·8:

>>> float(n_step_return([1.0, 2.0], 0.5, 8.0))
4.0

You pass when your function gives G for any number of rewards, by its own arithmetic rather than
by one of rlcore's estimators. To check it:    rlcore check 1
"""


def n_step_return(rewards: list[float], gamma: float, bootstrap: float) -> float:
    """G, for the rewards R₁ … Rₙ (at least one, the oldest first) and 0 < gamma ≤ 1.

    `bootstrap` is the estimated value of the state reached, which is 0 if that is terminal.
    """
    raise NotImplementedError("Replace this line with your answer.")
