"""Explore in proportion to how good each action looks.

Softmax exploration gives action a the probability

    π(a) = exp(Q(a) / temperature) / Σ_b exp(Q(b) / temperature)

Example: for values 0 and ln 3 at temperature 1, the probabilities are 0.25 and 0.75.

You pass when `softmax` returns the probabilities, in the order of the values, for any finite values
however large. Try it with: rlcore check ex2_softmax.py
"""

import math


def softmax(values: list[float], temperature: float) -> list[float]:
    # BEGIN SOLUTION
    best = max(values)  # a shift changes no probability, and keeps exp from overflowing
    weights = [math.exp((value - best) / temperature) for value in values]
    return [weight / sum(weights) for weight in weights]
    # END SOLUTION
