"""n-step reinforcement learning for teaching: four abstract parts, joined by one loop."""

from rlcore.environment import Environment, Outcome
from rlcore.environments.grid import CliffWalking, GridWorld, Maze, WindyGridWorld
from rlcore.environments.gym import GymEnvironment
from rlcore.environments.model import ModelEnvironment
from rlcore.environments.random_walk import RandomWalk
from rlcore.environments.table import TableEnvironment
from rlcore.errors import ContractError, Diverged, InputError, RLCoreError, RunError
from rlcore.estimators.backups import PerDecisionSarsa, QSigma, TreeBackup
from rlcore.estimators.sarsa import ExpectedSarsa, NStepQLearning, NStepSarsa, OffPolicySarsa
from rlcore.estimators.td import LambdaReturn, NStepTD, OffPolicyTD, PerDecisionTD
from rlcore.events import EpisodeEnd, Step, Update
from rlcore.exact.values import (
    expected_return,
    optimal_action_values,
    optimal_return,
    optimal_values,
    reachable_states,
    true_action_values,
    true_values,
)
from rlcore.learner import NStepLearner
from rlcore.policies import EpsilonGreedy, FixedPolicy, Greedy, Softmax, UniformPolicy
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.tables.aggregation import StateAggregation
from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.tables.stored import load_table, save_table
from rlcore.tables.traces import EligibilityTraces
from rlcore.value_table import ValueTable
from rlcore.window import Window

__all__ = [
    "ActionValues",
    "CliffWalking",
    "ContractError",
    "Diverged",
    "EligibilityTraces",
    "Environment",
    "EpisodeEnd",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "FixedPolicy",
    "Greedy",
    "GridWorld",
    "GymEnvironment",
    "InputError",
    "LambdaReturn",
    "Maze",
    "ModelEnvironment",
    "NStepLearner",
    "NStepQLearning",
    "NStepSarsa",
    "NStepTD",
    "OffPolicySarsa",
    "OffPolicyTD",
    "Outcome",
    "PerDecisionSarsa",
    "PerDecisionTD",
    "Policy",
    "QSigma",
    "RLCoreError",
    "RandomWalk",
    "ReturnEstimator",
    "RunError",
    "Softmax",
    "StateAggregation",
    "StateValues",
    "Step",
    "TableEnvironment",
    "TreeBackup",
    "UniformPolicy",
    "Update",
    "ValueTable",
    "Window",
    "WindyGridWorld",
    "expected_return",
    "load_table",
    "optimal_action_values",
    "optimal_return",
    "optimal_values",
    "reachable_states",
    "save_table",
    "true_action_values",
    "true_values",
]
