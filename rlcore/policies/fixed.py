"""Policies that never change."""

from collections.abc import Mapping

from rlcore.environment import Action, Environment, State
from rlcore.errors import ContractError, InputError
from rlcore.policy import Policy
from rlcore.support.distribution import Distribution
from rlcore.support.memo import Memo, open_actions


def uniform(env: Environment, state: State) -> Distribution:
    actions = open_actions(env, state)
    return Distribution({action: 1 / len(actions) for action in actions})


class UniformPolicy(Policy):
    """Every action is equally likely."""

    def __init__(self, env: Environment) -> None:
        self.env = env
        self._uniform = Memo(uniform, env)

    def probabilities(self, state: State) -> Mapping[Action, float]:
        return self._uniform[state]


class FixedPolicy(Policy):
    """Probabilities written out: `FixedPolicy({state: {action: probability}})`."""

    def __init__(self, table: Mapping[State, Mapping[Action, float]]) -> None:
        self._table: dict[State, Distribution] = {}
        for state, chances in table.items():
            try:
                self._table[state] = Distribution(chances)
            except ContractError as error:
                raise InputError(f"FixedPolicy in state {state!r}: {error}") from None

    def probabilities(self, state: State) -> Mapping[Action, float]:
        try:
            return self._table[state]
        except KeyError:
            raise InputError(
                f"FixedPolicy has no probabilities for state {state!r}. Add a row for it."
            ) from None
