"""One call to check that a part of your own keeps the rules of its abstract class.

>>> from rlcore import NStepTD, RandomWalk, UniformPolicy
>>> check(RandomWalk(5))
>>> check(UniformPolicy(RandomWalk(5)))
>>> check(NStepTD())

A check that passes is silent. One that fails raises a ContractError that states the rule, what was
seen and the likely cause. Checks are seeded, and leave the part as they found it.
"""

from typing import Any

from rlcore.environment import Environment
from rlcore.errors import InputError
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.testing.agents import check_policy, check_table
from rlcore.testing.environments import check_environment
from rlcore.testing.estimators import check_estimator
from rlcore.value_table import ValueTable

__all__ = ["check"]


def check(part: Any, env: Environment | None = None, *, max_steps: int | None = None) -> None:
    """Check an environment, policy, table or estimator.

    A policy or table is tried in `env`, which by default is its own attribute `env`. So is an
    estimator, but without either it is tried on a short random walk. `max_steps` is the time limit
    for an environment whose episodes do not end by themselves.
    """
    if isinstance(part, Environment):
        return check_environment(part, max_steps)
    if not isinstance(part, Policy | ValueTable | ReturnEstimator):
        advice = f" Call the class: check({part.__name__}(...))." if isinstance(part, type) else ""
        raise InputError(
            "check() takes an instance of a subclass of Environment, Policy, ValueTable or "
            f"ReturnEstimator, but it was given {part!r}.{advice}"
        )
    env = getattr(part, "env", None) if env is None else env
    if isinstance(part, ReturnEstimator) and env is None:
        return check_estimator(part)
    if not isinstance(env, Environment):
        raise InputError(
            f"{type(part).__name__} is checked on the states of an environment. "
            "Pass one: check(part, env)."
        )
    if isinstance(part, ReturnEstimator):
        return check_estimator(part, env)
    return check_policy(part, env) if isinstance(part, Policy) else check_table(part, env)
