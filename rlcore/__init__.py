"""n-step reinforcement learning for teaching: four abstract parts, joined by one loop."""

from rlcore.environment import Environment, Outcome
from rlcore.environments.model import ModelEnvironment
from rlcore.environments.random_walk import RandomWalk
from rlcore.errors import ContractError, Diverged, InputError, RLCoreError, RunError
from rlcore.estimators.backups import PerDecisionSarsa, QSigma, TreeBackup
from rlcore.estimators.sarsa import ExpectedSarsa, NStepSarsa, OffPolicySarsa
from rlcore.estimators.td import LambdaReturn, NStepTD, OffPolicyTD, PerDecisionTD
from rlcore.events import EpisodeEnd, Step, Update
from rlcore.learner import NStepLearner
from rlcore.policies import EpsilonGreedy, FixedPolicy, Greedy, UniformPolicy
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.tables import ActionValues, StateValues
from rlcore.value_table import ValueTable
from rlcore.window import Window

__all__ = [
    "ActionValues",
    "ContractError",
    "Diverged",
    "Environment",
    "EpisodeEnd",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "FixedPolicy",
    "Greedy",
    "InputError",
    "LambdaReturn",
    "ModelEnvironment",
    "NStepLearner",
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
    "StateValues",
    "Step",
    "TreeBackup",
    "UniformPolicy",
    "Update",
    "ValueTable",
    "Window",
]
