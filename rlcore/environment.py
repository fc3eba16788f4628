"""The world that the agent acts in."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from rlcore.errors import ContractError, InputError

if TYPE_CHECKING:
    from numpy.random import Generator

# Any hashable values will do: 10, (3, 0), "left".
State: TypeAlias = Any
Action: TypeAlias = Any


def hashable(state: State) -> State:
    """Return `state`, provided that it can be the key of a table."""
    try:
        hash(state)
    except TypeError:
        raise ContractError(
            f"A state must be hashable, to be the key of a table, but {state!r} is a "
            f"{type(state).__name__}. Use a number, a string or a tuple."
        ) from None
    return state


def _reward(value: Any) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except TypeError:
        pass
    raise ContractError(
        f"A reward must be a finite number, but it is {value!r}. "
        "The order is Outcome(state, reward)."
    )


@attrs.frozen
class Outcome:
    """What one action led to: the next state S_t+1 and the reward R_t+1.

    `terminated` means that `state` is terminal, and so worth 0. `truncated` means that the episode
    was cut short, by a time limit for instance, and `state` still has a value to bootstrap from.
    When both are set, `terminated` wins.
    """

    state: State = attrs.field(converter=hashable)
    reward: float = attrs.field(converter=_reward)
    terminated: bool = attrs.field(default=False, kw_only=True, converter=bool)
    truncated: bool = attrs.field(default=False, kw_only=True, converter=bool)

    def __attrs_post_init__(self) -> None:
        if self.terminated and self.truncated:
            object.__setattr__(self, "truncated", False)


class Environment(ABC):
    """An episodic task. Write `actions`, `reset` and `step`; the rest is optional.

    Take all randomness from the `rng` that is handed in, so that a seed fixes the whole run.
    """

    #: False promises that `reset` and `step` never touch `rng`. The learner then draws its own
    #: random numbers in blocks, which gives the same numbers sooner.
    uses_rng: bool = True
    #: True says that states hold floats and hardly ever recur, so that no lookup table can learn.
    continuous: bool = False

    @abstractmethod
    def actions(self, state: State) -> Sequence[Action]:
        """The actions open in a non-terminal `state`: the same ones, in one order, every time."""

    @abstractmethod
    def reset(self, rng: Generator) -> State:
        """Start an episode and return S_0."""

    @abstractmethod
    def step(self, action: Action, rng: Generator) -> Outcome:
        """Take `action` in the current state. After the episode's end, `reset` comes first."""

    def picture(self, state: State) -> str | None:
        """Optional: the world with the agent in `state`, as lines of plain text, for traces."""
        return None

    def state_name(self, state: State) -> str | None:
        """Optional: what to call `state` in a trace, if not by its value."""
        return None

    def action_name(self, action: Action) -> str | None:
        """Optional: what to call `action` in a trace, if not by its value."""
        return None

    def starts(self) -> Mapping[State, float]:
        """Optional: the probability of each state that `reset` can give. Empty when not known."""
        return {}

    def states(self) -> Sequence[State]:
        """Optional: every non-terminal state. Empty when they are not known."""
        return ()

    def transitions(self, state: State, action: Action) -> Sequence[tuple[float, Outcome]]:
        """Optional: each (probability, outcome) of `action` in `state`, for exact values."""
        raise InputError(
            f"{type(self).__name__} has no model, so its exact values are unknown. "
            "Give it the methods states() and transitions(state, action)."
        )

    @property
    def has_model(self) -> bool:
        """Whether `transitions` can be called."""
        return type(self).transitions is not Environment.transitions
