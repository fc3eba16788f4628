"""How the agent chooses its actions."""

from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Mapping

from rlcore.environment import Action, State
from rlcore.errors import ContractError, InputError
from rlcore.support.distribution import Distribution


class Policy(ABC):
    """A distribution over actions for each state. Write `probabilities`; the learner draws."""

    @abstractmethod
    def probabilities(self, state: State) -> Mapping[Action, float]:
        """π(·|state): none negative, and totalling 1. Actions left out are never taken."""

    def probability(self, state: State, action: Action) -> float:
        """π(action|state), which is 0 for an action that `probabilities` leaves out."""
        return self.probabilities(state).get(action, 0.0)

    def pick(self, state: State, u: float) -> tuple[Action, float]:
        """The action that a uniform number 0 ≤ u < 1 draws in `state`, and its probability."""
        chances = self.probabilities(state)
        if type(chances) is not Distribution:
            chances = _checked(self, state, chances)
        return chances.choices[bisect(chances.edges, u)]


def distribution(policy: Policy, state: State) -> Distribution:
    """`policy.probabilities(state)`, checked."""
    chances = policy.probabilities(state)
    return chances if type(chances) is Distribution else _checked(policy, state, chances)


def _checked(policy: Policy, state: State, chances: Mapping[Action, float]) -> Distribution:
    try:
        return Distribution(chances)
    except ContractError as error:
        raise ContractError(f"{type(policy).__name__} in state {state!r}: {error}") from None


def check_coverage(behavior: Policy, target: Policy, state: State) -> None:
    """Off-policy learning needs the behavior policy to try all that the target policy may do."""
    tried = distribution(behavior, state)
    for action, p in distribution(target, state).choices:
        if not tried.get(action):
            raise InputError(
                f"The behavior policy never takes action {action!r} in state {state!r}, but the "
                f"target policy takes it with probability {p:.3g}. Without that coverage the "
                "values learned would be wrong. Give the action some chance in the behavior policy."
            )
