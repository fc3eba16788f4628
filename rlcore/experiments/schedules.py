"""Settings that change from episode to episode: α, ε or any other parameter of a part."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate, count, repeat
from typing import Any, TypeAlias

from rlcore.environments.gym import GymEnvironment
from rlcore.environments.model import ModelEnvironment
from rlcore.errors import InputError, suggest
from rlcore.learner import NStepLearner
from rlcore.loading import parameters
from rlcore.support import validation
from rlcore.support.copies import copy_parts, parts_of

#: From a setting's first value to its value in each episode.
Schedule: TypeAlias = Callable[[float], Iterator[float]]
#: By the name of a setting: a factor, or a function from the episode's number to its value.
Decay: TypeAlias = Mapping[str, float | Callable[[int], float]]


def schedules(learner: NStepLearner, decay: Decay | None) -> dict[str, Schedule]:
    """A schedule for each entry of `decay`, once it is certain that `learner` would heed it.

    >>> from rlcore.loading import Recipe
    >>> alphas = schedules(Recipe()(), {"alpha": 0.5})["alpha"](0.8)
    >>> next(alphas), next(alphas), next(alphas)
    (0.8, 0.4, 0.2)
    """
    found: dict[str, Schedule] = {}
    for name, rule in (decay or {}).items():
        check_heeded(learner, name)
        if callable(rule):
            found[name] = partial(_given, name, rule)
        else:
            found[name] = partial(_decayed, name, validation.fraction(f"{name}'s decay", rule))
    return found


def is_decay(schedule: Schedule) -> bool:
    """Whether it is by a factor, and so holds no code of the user's."""
    return isinstance(schedule, partial) and schedule.func is _decayed


def _given(name: str, rule: Callable[[int], float], first: float) -> Iterator[float]:
    return (validation.finite(f"{name} in episode {k}", rule(k)) for k in count())


def _decayed(name: str, factor: float, first: float) -> Iterator[float]:
    values = accumulate(repeat(factor), operator.mul, initial=first)
    return map(partial(max, math.ulp(0)), values) if name == "alpha" else values  # α is never 0


def owners(learner: NStepLearner, name: str) -> list[Any]:
    """Those whose attribute `name` a schedule sets: the parts that were made with one."""
    if name == "alpha":
        return [learner]
    parts = {id(part): part for part in parts_of(learner).values() if part is not None}
    return [part for part in parts.values() if name in parameters(type(part))]


def follow(learner: NStepLearner, schedules: Mapping[str, Schedule]) -> Iterator[None]:
    """Each time that it is advanced, it gives `learner` the settings for its next episode."""
    settings = [
        (owner, name, schedule(getattr(owner, name)))
        for name, schedule in schedules.items()
        for owner in owners(learner, name)
    ]
    while True:
        for owner, name, values in settings:
            setattr(owner, name, next(values))
        yield


def check_heeded(learner: NStepLearner, name: str) -> None:
    """Refuse a parameter that could be assigned to no part, or that a part would not notice."""
    if not (parts := owners(learner, name)):
        known = ["alpha"]
        for part in parts_of(learner).values():
            known += [p for p in parameters(type(part)) if type(getattr(part, p, None)) is float]
        raise InputError(f"No part has a parameter {name!r} to change. {suggest(name, known)}")
    for part in parts:
        kind = type(part).__name__
        if part is learner:
            continue
        if isinstance(part, ModelEnvironment | GymEnvironment) or name == "initial":
            raise InputError(f"{kind} takes its {name} once, when it is made, so it cannot change.")
        if not validation.is_number(getattr(part, name, None)):
            raise InputError(
                f"To change {name}, {kind} must keep it as a number: self.{name} = {name}."
            )
        if derived := _derived(part, name):
            raise InputError(
                f"{kind} works out self.{derived} from {name} when it is made, so it would not "
                f"notice {name} change. Work it out from self.{name} where it is used."
            )


def _derived(part: Any, name: str) -> str | None:
    """An attribute that making `part` with another value changes, and assigning that does not."""

    def made(value: float) -> Any:
        given = {key: getattr(part, key) for key in parameters(type(part)) if hasattr(part, key)}
        return type(part)(**copy_parts(given) | {name: value})

    def shown(one: Any) -> dict[str, str]:
        return {key: repr(x) for key, x in vars(one).items() if " at 0x" not in repr(x)}

    old = getattr(part, name)
    new = old * 0.75 or 0.25
    try:
        assigned, again, remade = made(old), shown(made(old)), shown(made(new))
        steady = [key for key, text in shown(assigned).items() if again.get(key) == text]
        setattr(assigned, name, new)
    except (TypeError, ValueError, AttributeError):  # it cannot be made again from what it keeps
        return None
    return next((key for key in steady if shown(assigned).get(key) != remade.get(key)), None)
