"""Gymnasium's environments, behind our interface. Gymnasium is imported only when one is used."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rlcore.environment import Environment, Outcome, State
from rlcore.errors import ContractError, InputError, RunError

if TYPE_CHECKING:
    from numpy.random import Generator

#: Wrappers that change no state, action or reward, so that the model inside them still holds.
TRANSPARENT = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"}


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError("Gymnasium is not installed. Run: pip install gymnasium") from None
    return gymnasium


class GymEnvironment(Environment):
    """A Gymnasium environment whose observations and actions are discrete.

    States are whole numbers or tuples of them, and actions are whole numbers. Each episode is
    seeded from the run's own generator. Gymnasium's time limit truncates, and so is bootstrapped.
    The model is the table `P` of the toy-text environments, where there is one that can be trusted.
    `name`, by default the registered id, is for headings and messages.
    """

    def __init__(self, gymnasium_env: Any, name: str | None = None) -> None:
        gymnasium = _gymnasium()
        if not isinstance(gymnasium_env, gymnasium.Env):
            raise InputError(
                f"GymEnvironment wraps a Gymnasium environment, but it was given {gymnasium_env!r}."
                " Write GymEnvironment(gymnasium.make('FrozenLake-v1'))."
            )
        self.gymnasium_env = env = gymnasium_env
        self.name = name or (env.spec.id if env.spec else type(env.unwrapped).__name__)
        if not _is_discrete(env.observation_space):
            raise InputError(
                f"A table needs discrete states, but {self.name}'s observations are a "
                f"{type(env.observation_space).__name__} space. Round them into bins first, with "
                "gymnasium.wrappers.DiscretizeObservation or an ObservationWrapper of your own, "
                "or use a toy-text environment such as FrozenLake-v1."
            )
        if not isinstance(env.action_space, gymnasium.spaces.Discrete):
            raise InputError(
                f"A table needs a Discrete space of actions, but {self.name}'s is a "
                f"{type(env.action_space).__name__} space. Number a few of its actions first, with "
                "gymnasium.wrappers.DiscretizeAction or an ActionWrapper of your own."
            )
        first = int(env.action_space.start)
        self._actions = tuple(range(first, first + int(env.action_space.n)))
        self._model = _model(env)
        self._states = _live_states(self._model)
        self._running = False

    def actions(self, state: State) -> Sequence[int]:
        return self._actions

    def reset(self, rng: Generator) -> State:
        observation, _ = self.gymnasium_env.reset(seed=int(rng.integers(2**63)))
        self._running = True
        return _plain(observation)

    def step(self, action: int, rng: Generator) -> Outcome:
        if not self._running:
            raise RunError(
                f"{self.name} cannot step: the episode has ended, or has not begun. "
                "Call reset() first."
            )
        if action not in self._actions:
            raise ContractError(f"{self.name} has no action {action!r}. It has {self._actions}.")
        observation, reward, terminated, truncated, _ = self.gymnasium_env.step(action)
        self._running = not (terminated or truncated)
        return Outcome(_plain(observation), reward, terminated=terminated, truncated=truncated)

    def states(self) -> Sequence[State]:
        return self._states

    def transitions(self, state: State, action: int) -> Sequence[tuple[float, Outcome]]:
        if not self.has_model:
            raise InputError(f"{self.name} has no model, so its exact values are unknown.")
        return [
            (float(p), Outcome(_plain(arrival), reward, terminated=terminated))
            for p, arrival, reward, terminated in self._model[state][action]
        ]

    @property
    def has_model(self) -> bool:
        return bool(self._model)

    def __deepcopy__(self, memo: dict[int, Any]) -> GymEnvironment:
        memo[id(self._model)] = self._model  # it is large, and never changes
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def _is_discrete(space: Any) -> bool:
    spaces = _gymnasium().spaces
    if isinstance(space, spaces.Tuple):
        return all(map(_is_discrete, space.spaces))
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def _plain(observation: Any) -> State:
    """numpy's integers and arrays as Python's integers and tuples, which hash and print well."""
    if isinstance(observation, tuple | list) or getattr(observation, "ndim", 0) > 0:
        return tuple(map(_plain, observation))
    return int(observation)


def _model(env: Any) -> dict[State, Any]:
    """`P[state][action]`, which lists (probability, next state, reward, terminated); or {}."""
    while env is not env.unwrapped:
        if type(env).__name__ not in TRANSPARENT:
            return {}
        env = env.env
    if getattr(env, "fickle_passenger", False):  # Taxi's P leaves the change of mind out
        return {}
    model = getattr(env, "P", None)
    return model if isinstance(model, dict) else {}


def _live_states(model: dict[State, Any]) -> tuple[State, ...]:
    """All the model's states but those that are only ever entered by terminating."""
    rows = [row for moves in model.values() for rows in moves.values() for row in rows]
    ending = {arrival for _, arrival, _, terminated in rows if terminated}
    live = {arrival for _, arrival, _, terminated in rows if not terminated}
    return tuple(_plain(state) for state in model if state in live or state not in ending)


@functools.cache
def maker(name: str) -> Callable[..., GymEnvironment]:
    """A function that makes the environment registered as `name`, and takes its own parameters."""
    gymnasium = _gymnasium()

    def make(**settings: Any) -> Any:
        try:
            return gymnasium.make(name, **settings)
        except Exception as error:
            given = ", ".join(f"{key}={value!r}" for key, value in settings.items())
            raise InputError(
                f"Gymnasium cannot make {name!r}{given and ' with ' + given}. "
                f"{type(error).__name__}: {error}"
            ) from error

    def wrapped(**settings: Any) -> GymEnvironment:
        return GymEnvironment(make(**settings))

    own = inspect.signature(type(make().unwrapped)).parameters
    wrapped.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None)
            for key, parameter in own.items()
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        ]
    )
    return wrapped
