"""An environment's model, read once and checked, with its states numbered for exact values."""

from __future__ import annotations

import copy
from typing import NamedTuple

from rlcore.environment import Action, Environment, Outcome, State, hashable
from rlcore.errors import ContractError, InputError
from rlcore.support.distribution import TOLERANCE
from rlcore.support.draws import Draws

#: Where `starts()` is not written, start states are found by resetting: a few times if `reset`
#: draws nothing, and else in rounds of RESETS, up to ROUNDS of them while listed states are unmet.
FEW_RESETS, RESETS, ROUNDS = 20, 2_000, 250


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
        self._sure_moves: dict[tuple[float, int], Move] = {}
        if not self._listed:
            raise InputError(
                f"{type(env).__name__} has no model, so its exact values are unknown. "
                "They need the methods states() and transitions(state, action)."
            )
        #: The probability of each start state. Empty if it is not known.
        self.starts = self._explore_from_starts(thorough=reachable_only)
        self.reachable = len(self.states)
        for state in () if reachable_only else self._listed:
            if state not in self.numbers and state not in self._endings and len(env.actions(state)):
                self._explore(state)

    def in_order(self) -> list[State]:
        """The states in the order of `env.states()`."""
        return [state for state in self._listed if state in self.numbers]

    def _explore_from_starts(self, thorough: bool) -> dict[State, float]:
        """Explore from every start. Give each one's probability, or {} if those are not known."""
        env, rng = copy.deepcopy(self.env), Draws(0).rng
        untouched = rng.bit_generator.state
        seen = {hashable(env.reset(rng))}
        given = env.starts() if callable(env.starts) else {}  # a user's list may have that name
        declared = {state: p for state, p in given.items() if p}
        if not declared:
            random = rng.bit_generator.state != untouched
            seen |= {hashable(env.reset(rng)) for _ in range(RESETS if random else FEW_RESETS)}
            declared = dict.fromkeys(seen, 1.0) if len(seen) == 1 and not random else {}
        elif not seen <= declared.keys() or abs(sum(declared.values()) - 1) > TOLERANCE:
            raise ContractError(
                f"{type(env).__name__}.starts() must give probabilities that total 1, for every "
                f"state that reset() gives, such as {seen.pop()!r}. It gave {declared}."
            )
        for start in declared or [state for state in self._listed if state in seen] + list(seen):
            self._explore(start)
        # A listed state that has not been met may yet be a rare start.
        for _ in range(ROUNDS if thorough and not declared else 0):
            if len(self.states) + len(self._endings & self._listed.keys()) >= len(self._listed):
                break
            for start in [env.reset(rng) for _ in range(RESETS)]:
                if start not in self.numbers:
                    self._explore(start)
                    seen.add(start)
        self.start_numbers = [self.numbers[start] for start in declared or seen]
        return declared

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
        move = Move(reward, end, onward)
        if not end and list(onward.values()) == [1.0]:  # A grid has many alike: keep just one.
            return self._sure_moves.setdefault((reward, number), move)
        return move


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
