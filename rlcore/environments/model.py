"""Environments that are played from their own model, so that the two cannot disagree."""

from __future__ import annotations

import copy
from abc import abstractmethod
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any

from rlcore.environment import Action, Environment, Outcome, State
from rlcore.errors import ContractError, RunError
from rlcore.support.distribution import Distribution

if TYPE_CHECKING:
    from numpy.random import Generator

_Idle = Enum("_Idle", ["NO_EPISODE"], module=__name__)
_NO_EPISODE = _Idle.NO_EPISODE  # the state before `reset` and after the end; it survives copying


class ModelEnvironment(Environment):
    """Give `start`, `states`, `actions` and `transitions`; `reset` and `step` follow from them.

    An action with one outcome draws no random number, and any other draws one. `transitions` is
    asked once about each move, so the world must not change after it is made. For a random start,
    write `starts` in place of `start`.
    """

    #: S_0
    start: State
    #: Attributes that hold only facts about the world, and so can be shared by every run's copy.
    _shared: tuple[str, ...] = ("_moves",)

    def __init__(self) -> None:
        self._state: State = _NO_EPISODE
        self._moves: dict[State, dict[Action, Any]] = {}

    @abstractmethod
    def states(self) -> Sequence[State]:
        """Every non-terminal state."""

    @abstractmethod
    def transitions(self, state: State, action: Action) -> Sequence[tuple[float, Outcome]]:
        """Each (probability, outcome) of `action` in `state`."""

    def starts(self) -> Mapping[State, float]:
        cls = type(self)  # with its own reset, or a computed `start`, a subclass may begin anywhere
        computed = isinstance(getattr(cls, "start", None), property)
        return {} if computed or cls.reset is not ModelEnvironment.reset else {self.start: 1.0}

    def reset(self, rng: Generator) -> State:
        if not hasattr(self, "_moves"):  # a subclass need not call super().__init__()
            ModelEnvironment.__init__(self)
        if type(self).starts is ModelEnvironment.starts:
            self._state = self.start
        else:
            starts = Distribution(self.starts())
            drawn = bisect(starts.edges, rng.random()) if starts.edges else 0
            self._state = starts.choices[drawn][0]
        return self._state

    def step(self, action: Action, rng: Generator) -> Outcome:
        try:
            move = self._moves[self._state][action]
        except KeyError:
            move = self._look_up(action)
        outcome: Outcome = (
            move if type(move) is Outcome else move.choices[bisect(move.edges, rng.random())][0]
        )
        self._state = _NO_EPISODE if outcome.terminated or outcome.truncated else outcome.state
        return outcome

    def outcomes(self, state: State, action: Action) -> Distribution:
        """What `step` draws from: the move's transitions, checked, with equal outcomes merged."""
        chances: dict[Outcome, float] = defaultdict(float)
        for probability, outcome in self.transitions(state, action):
            chances[outcome] += probability
        try:
            return Distribution(chances)
        except ContractError as error:
            call = f"{type(self).__name__}.transitions({state!r}, {action!r})"
            raise ContractError(f"{call}: {error}") from None

    def _look_up(self, action: Action) -> Outcome | Distribution:
        """Ask the model about a move that has not been made before, and remember the answer."""
        name, state = type(self).__name__, self._state
        if state is _NO_EPISODE:
            raise RunError(
                f"{name} cannot step: the episode has ended, or has not begun. Call reset() first."
            )
        if action not in self.actions(state):
            raise ContractError(
                f"{name} has no action {action!r} in state {state!r}. "
                f"Its actions there are {', '.join(map(repr, self.actions(state)))}."
            )
        outcomes = self.outcomes(state, action)
        move = outcomes if outcomes.edges else outcomes.choices[0][0]
        self._moves.setdefault(state, {})[action] = move
        return move

    def __deepcopy__(self, memo: dict[int, Any]) -> ModelEnvironment:
        twin = memo[id(self)] = copy.copy(self)
        own = {k: v for k, v in vars(twin).items() if k not in self._shared}
        vars(twin).update(copy.deepcopy(own, memo))
        return twin
