"""The policies that ship."""

from rlcore.policies.fixed import FixedPolicy, UniformPolicy
from rlcore.policies.greedy import EpsilonGreedy, Greedy, Softmax

__all__ = ["EpsilonGreedy", "FixedPolicy", "Greedy", "Softmax", "UniformPolicy"]
