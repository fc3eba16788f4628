"""Gymnasium's environments, behind our interface. Gymnasium is imported only when one is used."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rlcore.environment import Environment, Outcome, State
from rlcore.environments.gym_spaces import StateReader, as_tuples
from rlcore.errors import ContractError, InputError, RunError
from rlcore.support import validation

if TYPE_CHECKING:
    from numpy.random import Generator

#: Wrappers that change no state, action or reward, so that the model inside them still holds.
TRANSPARENT = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"}
#: Gymnasium names these only in its documentation and its pictures.
ACTION_NAMES = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "TaxiEnv": ("south", "north", "east", "west", "pickup", "dropoff"),
    "BlackjackEnv": ("stick", "hit"),
    "CartPoleEnv": ("left", "right"),
    "MountainCarEnv": ("left", "coast", "right"),
}
NEW_API = (
    "Gymnasium's reset(self, seed=None, options=None) returns (observation, info), and its step "
    "returns (observation, reward, terminated, truncated, info)."
)


def import_gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError("Gymnasium is not installed. Run: pip install gymnasium") from None
    return gymnasium


class GymEnvironment(Environment):
    """A Gymnasium environment whose actions are discrete.

    States are numbers or tuples of them, and actions are whole numbers. `decimals` rounds
    continuous states, so that a plain table can hold them. With `action_mask`, a state has only the
    actions that the world's `action_mask(state)` allows, as Taxi's does.

    Each episode is seeded from the run's own generator. Gymnasium's time limit truncates, and so is
    bootstrapped. The model is the table `P` of the toy-text environments, where there is one that
    can be trusted. `name`, by default the registered id, is for headings and messages.
    """

    def __init__(
        self,
        gymnasium_env: Any,
        name: str | None = None,
        *,
        action_mask: bool = False,
        decimals: int | None = None,
    ) -> None:
        self.gymnasium_env = env = _checked(gymnasium_env)
        self.name = name or (env.spec.id if env.spec else type(env.unwrapped).__name__)
        if decimals is not None:
            decimals = validation.whole("decimals", decimals, least=0)
        self.decimals = decimals
        self._read = StateReader(env.observation_space, decimals)
        self.continuous = self._read.continuous
        first = int(env.action_space.start)
        self._actions = tuple(range(first, first + int(env.action_space.n)))
        #: The world inside the wrappers, or None if they may have changed what it means.
        self._inner = _inside(env)
        self._model = _model(self._inner)
        self._states = _live_states(self._model)
        if action_mask and not callable(getattr(self._inner, "action_mask", None)):
            raise InputError(
                f"{self.name} has no method action_mask(state), or is inside a wrapper that could "
                "change its states or actions. Leave action_mask out."
            )
        self.action_mask = True if action_mask else None  # None stays out of headings
        self._allowed: dict[State, tuple[int, ...]] = {}
        self._state: State = None
        self._running = False

    def actions(self, state: State) -> Sequence[int]:
        if not self.action_mask:
            return self._actions
        if state not in self._allowed:
            mask = zip(self._actions, self._inner.action_mask(state), strict=True)
            self._allowed[state] = tuple(action for action, allowed in mask if allowed)
        return self._allowed[state]

    def reset(self, rng: Generator) -> State:
        try:
            result = self.gymnasium_env.reset(seed=int(rng.integers(2**63)))
        except TypeError as error:
            if re.search(r"reset\(\) got an unexpected keyword argument", str(error)):
                raise self._old_api("reset takes no seed or no options") from error
            raise
        if not (
            isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[1], Mapping)
        ):
            raise self._old_api(f"reset returned {result!r}, with no dict of info")
        self._state, self._running = self._read(result[0]), True
        return self._state

    def step(self, action: int, rng: Generator) -> Outcome:
        if not self._running:
            raise RunError(
                f"{self.name} cannot step: the episode has ended, or has not begun. "
                "Call reset() first."
            )
        if action not in (actions := self.actions(self._state)):
            raise ContractError(f"{self.name} has no action {action!r}. It has {actions}.")
        try:
            observation, reward, terminated, truncated, _ = self.gymnasium_env.step(action)
        except ValueError as error:  # from this line, or from the same one in a wrapper
            if "(expected 5, got 4)" in str(error):
                raise self._old_api("step returned four values") from error
            raise
        self._state, self._running = self._read(observation), not (terminated or truncated)
        return Outcome(self._state, reward, terminated=terminated, truncated=truncated)

    def _old_api(self, sign: str) -> ContractError:
        return ContractError(f"{self.name} is written for the old Gym API: its {sign}. {NEW_API}")

    def states(self) -> Sequence[State]:
        return self._states

    def starts(self) -> Mapping[State, float]:
        # Only toy-text's own reset is known to draw from this attribute.
        if not (self._model and _is_gymnasiums(self._inner.reset)):
            return {}
        return {s: float(p) for s, p in enumerate(self._inner.initial_state_distrib) if p > 0}

    def transitions(self, state: State, action: int) -> Sequence[tuple[float, Outcome]]:
        if not self.has_model:
            raise InputError(f"{self.name} has no model, so its exact values are unknown.")
        return [
            (float(p), Outcome(as_tuples(arrival), reward, terminated=terminated))
            for p, arrival, reward, terminated in self._model[state][action]
        ]

    @property
    def has_model(self) -> bool:
        return bool(self._model)

    def action_name(self, action: int) -> str | None:
        names: Sequence[str] = ()
        if hasattr(self._inner, "get_action_meanings"):
            names = self._inner.get_action_meanings()
        elif _is_gymnasiums(getattr(self._inner, "step", None)):
            owner = self._inner.step.__qualname__.partition(".")[0]
            names = ACTION_NAMES.get(owner, ())
        return dict(zip(self._actions, names, strict=False)).get(action)

    def picture(self, state: State) -> str | None:
        """The world's own text. Toy-text worlds can draw any state, and others the current one."""
        if self._inner is None or "ansi" not in self._inner.metadata.get("render_modes", ()):
            return None
        twin = copy.copy(self._inner)
        twin.render_mode = "ansi"
        if _is_gymnasiums(twin.render):
            twin.s, twin.lastaction = state, None
        elif state != self._state:
            return None
        drawn = twin.render()
        if not isinstance(drawn, str):
            return None
        # Gymnasium marks the agent only by a background colour, and Taxi's errand by two more.
        drawn = re.sub(r"\x1b\[4\dm(\x1b\[[\d;]*m)*.", "@", drawn)
        drawn = re.sub(r"\x1b\[[\d;]*m", "", drawn).strip("\n")
        if _is_gymnasiums(twin.render) and hasattr(twin, "locs"):
            _, _, passenger, destination = twin.decode(state)
            drawn += f"\npassenger {('at R', 'at G', 'at Y', 'at B', 'aboard')[passenger]}"
            drawn += f"\nbound for {'RGYB'[destination]}"
        return drawn

    def __deepcopy__(self, memo: dict[int, Any]) -> GymEnvironment:
        memo[id(self._model)] = self._model  # it is large, and never changes
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def _checked(env: Any) -> Any:
    gymnasium = import_gymnasium()
    if any(base.__module__ == "gym.core" for base in type(env).__mro__):
        raise InputError(
            f"{type(env).__name__} is from the old Gym library. Write `import gymnasium as gym`. "
            + NEW_API
        )
    if not isinstance(env, gymnasium.Env):
        raise InputError(
            f"GymEnvironment wraps a Gymnasium environment, but it was given {env!r}."
            " Write GymEnvironment(gymnasium.make('FrozenLake-v1'))."
        )
    name = type(env.unwrapped).__name__
    for space in ("observation_space", "action_space"):
        if not isinstance(getattr(env, space, None), gymnasium.Space):
            raise InputError(f"{name} must set self.{space} to one of gymnasium.spaces.")
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        raise InputError(
            f"A table needs a Discrete space of actions, but {name}'s is a "
            f"{type(env.action_space).__name__} space. Number a few of its actions first, with a "
            "gymnasium.ActionWrapper."
        )
    return env


def _is_gymnasiums(method: Any) -> bool:
    """Whether a method is Gymnasium's own, and not a subclass's."""
    return str(getattr(method, "__module__", "")).startswith("gymnasium.envs.")


def _inside(env: Any) -> Any:
    while env is not env.unwrapped:
        if type(env).__name__ not in TRANSPARENT:
            return None
        env = env.env
    return env


def _model(env: Any) -> dict[State, Any]:
    """`P[state][action]`, which lists (probability, next state, reward, terminated); or {}."""
    if getattr(env, "fickle_passenger", False):  # Taxi's P leaves the change of mind out
        return {}
    model = getattr(env, "P", None)
    return model if isinstance(model, dict) else {}


def _live_states(model: dict[State, Any]) -> tuple[State, ...]:
    """All the model's states but those that are only ever entered by terminating."""
    rows = [row for moves in model.values() for rows in moves.values() for row in rows]
    ending = {arrival for _, arrival, _, terminated in rows if terminated}
    live = {arrival for _, arrival, _, terminated in rows if not terminated}
    return tuple(as_tuples(state) for state in model if state in live or state not in ending)
