"""Making a Gymnasium world from an id, a class or an instance, with the parameters it takes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from rlcore.environments.gym import GymEnvironment, import_gymnasium
from rlcore.errors import InputError, RLCoreError
from rlcore.support import validation


def is_gymnasium(thing: Any) -> bool:
    """Whether `thing` is an Env class or instance, of Gymnasium or of the old Gym."""
    cls = thing if issubclass(type(thing), type) else type(thing)
    return any(
        base.__name__ == "Env" and base.__module__ in ("gymnasium.core", "gym.core")
        for base in cls.__mro__
    )


def maker(source: Any) -> Callable[..., GymEnvironment]:
    """A function that makes the world. Its signature lists what can be set, with the defaults.

    `source` is a registered id, an Env class or an instance. `world_seed` fixes what a world draws
    as it is made, which is FrozenLake's map when `map_name` is None.
    """
    own = _registered(source) if isinstance(source, str) else {}
    if isinstance(source, type):
        own = _defaults(source)

    def make(
        *,
        world_seed: int = 0,
        action_mask: bool = False,
        decimals: int | None = None,
        **settings: Any,
    ) -> GymEnvironment:
        if isinstance(source, str):
            env = _make(source, **_with_seeded_lake(own, settings, world_seed))
        else:
            limit = None if "max_episode_steps" in own else settings.pop("max_episode_steps", None)
            env = source(**settings) if isinstance(source, type) else source
            if limit is not None:
                limit = validation.whole("max_episode_steps", limit)
                env = import_gymnasium().wrappers.TimeLimit(env, limit)
        return GymEnvironment(env, action_mask=action_mask, decimals=decimals)

    make.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in {"max_episode_steps": None, **own, **_defaults(make)}.items()
        ]
    )
    return make


def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {
        name: parameter.default
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }


@functools.cache
def _registered(name: str) -> dict[str, Any]:
    """The defaults of a registered world: its class's, its registration's, and `make`'s own."""
    env = _make(name)
    making = {"max_episode_steps": env.spec.max_episode_steps, "disable_env_checker": False}
    return {**_defaults(type(env.unwrapped)), **env.spec.kwargs, **making}


def _with_seeded_lake(own: dict[str, Any], given: dict[str, Any], seed: int) -> dict[str, Any]:
    """Left to itself, FrozenLake draws its random map from a generator that no seed reaches."""
    settings = {**own, **given}
    if all(name in own and settings[name] is None for name in ("desc", "map_name")):
        from gymnasium.envs.toy_text.frozen_lake import generate_random_map

        return {**given, "desc": generate_random_map(seed=seed)}
    return given


def _make(name: str, /, **settings: Any) -> Any:
    try:
        return import_gymnasium().make(name, **settings)
    except RLCoreError:
        raise
    except Exception as error:
        given = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        raise InputError(
            f"Gymnasium cannot make {name!r}{given and ' with ' + given}. "
            f"{type(error).__name__}: {error}"
        ) from error
