"""Exact values, for any environment with a model: the answers that learning should approach."""

from rlcore.exact.values import (
    NeverEnds,
    expected_return,
    optimal_action_values,
    optimal_return,
    optimal_values,
    reachable_states,
    true_action_values,
    true_values,
)

__all__ = [
    "NeverEnds",
    "expected_return",
    "optimal_action_values",
    "optimal_return",
    "optimal_values",
    "reachable_states",
    "true_action_values",
    "true_values",
]
