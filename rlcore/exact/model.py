"""An environment's model, read once and checked, with its states numbered for exact values."""

from __future__ import annotations

import copy
from typing import NamedTuple

from rlcore.environment import Action, Environment, Outcome, State, hashable
from rlcore.errors import ContractError, InputError
from rlcore.support.distribution import TOLERANCE

#: The search for start states stops after this many resets in a row have found no new state.
PATIENCE = 1000


class Move(NamedTuple):
    """What one step does on average: that of an action, or of a policy's mix of actions."""

    reward: float
    #: The probability that the episode ends.
    end: float
    #: The probability of going on to each state, by its number.
    onward: dict[int, float]


class Model:
    """The non-terminal states of `env`, and the `Move` of each action in each.

    Only an outcome's `terminated` flag says that a state is terminal: a state that `env.states()`
    lists is left out if outcomes end in it and none goes on from it. A time limit is no part of the
    model, so `truncated` is ignored.
    """

    def __init__(self, env: Environment, *, reachable_only: bool = False) -> None:
        self.env = env
        #: The states in the order met. The first `reachable` can be reached from a start.
        self.states: list[State] = []
        self.numbers: dict[State, int] = {}
        self.moves: list[dict[Action, Move]] = []
        self._listed = dict.fromkeys(env.states() if env.has_model else ())
        self._endings: set[State] = set()
        if not self._listed:
            raise InputError(
                f"{type(env).__name__} has no model, so its exact values are unknown. "
                "They need the methods states() and transitions(state, action)."
            )
        self._explore_from_starts()
        self.reachable = len(self.states)
        for state in () if reachable_only else self._listed:
            if state not in self.numbers and state not in self._endings and len(env.actions(state)):
                self._explore(state)

    def in_order(self) -> list[State]:
        """The states in the order of `env.states()`."""
        return [state for state in self._listed if state in self.numbers]

    def _explore_from_starts(self) -> None:
        """A model does not say where episodes begin, so reset a copy until nothing is new."""
        from numpy.random import default_rng

        env, rng, stale = copy.deepcopy(self.env), default_rng(0), 0
        while stale < (PATIENCE if env.uses_rng else 1):
            start = hashable(env.reset(rng))
            stale = stale + 1 if start in self.numbers else 0
            self._explore(start)

    def _explore(self, start: State) -> None:
        self._number(start)
        while len(self.moves) < len(self.states):
            state = self.states[len(self.moves)]
            self.moves.append({a: self._read(state, a) for a in self.env.actions(state)})
            if not self.moves[-1]:
                raise ContractError(
                    f"{type(self.env).__name__} has no actions in state {state!r}, yet an episode "
                    "can go on from it. If it is terminal, reach it with terminated=True."
                )

    def _number(self, state: State) -> int:
        if state not in self.numbers:
            if state not in self._listed:
                raise ContractError(
                    f"{type(self.env).__name__}.states() must list every non-terminal state, but "
                    f"{state!r} is missing. Add it; or if it is terminal, reach it with "
                    "terminated=True."
                )
            self.numbers[state] = len(self.states)
            self.states.append(state)
        return self.numbers[state]

    def _read(self, state: State, action: Action) -> Move:
        reward = end = 0.0
        onward: dict[int, float] = {}
        for p, outcome in outcomes(self.env, state, action):
            reward += p * outcome.reward
            if outcome.terminated:
                end += p
                self._endings.add(outcome.state)
            else:
                number = self._number(outcome.state)
                onward[number] = onward.get(number, 0.0) + p
        return Move(reward, end, onward)


def outcomes(env: Environment, state: State, action: Action) -> list[tuple[float, Outcome]]:
    """`env.transitions(state, action)`, checked, and without the outcomes that never happen."""
    given = env.transitions(state, action)
    try:
        pairs = [(float(p), outcome) for p, outcome in given if p != 0]
        valid = all([p > 0 and isinstance(outcome, Outcome) for p, outcome in pairs])  # noqa: C419
    except (TypeError, ValueError):
        valid = False
    if not valid or abs(sum([p for p, _ in pairs]) - 1) > TOLERANCE:
        raise ContractError(
            f"{type(env).__name__}.transitions({state!r}, {action!r}) must list (probability, "
            f"Outcome) pairs whose probabilities total 1, with none negative, but gave {given!r}."
        )
    return pairs
