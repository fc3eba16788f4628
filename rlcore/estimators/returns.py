"""Two sums that several estimators are built from."""

from collections.abc import Sequence

from rlcore.environment import State
from rlcore.policy import Policy
from rlcore.value_table import ValueTable


def discounted_return(rewards: Sequence[float], gamma: float, tail: float) -> float:
    """R₁ + γ R₂ + … + γⁿ⁻¹ Rₙ + γⁿ · tail, worked from the far end as G = R + γ G′.

    >>> discounted_return([1, 2], gamma=0.5, tail=8)  # 1 + 0.5·2 + 0.25·8
    4.0
    """
    G = tail
    for reward in reversed(rewards):
        G = reward + gamma * G
    return G


def expected_value(policy: Policy, values: ValueTable, state: State) -> float:
    """V̄(s) = Σₐ π(a|s) Q(s, a)    (7.8)"""
    return sum([p * values[state, action] for action, p in policy.probabilities(state).items()])
