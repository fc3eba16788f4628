"""A part from its name or from a user's file, and a learner from a recipe of such names."""

from __future__ import annotations

import functools
import inspect
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

import rlcore
from rlcore.environments import gym
from rlcore.errors import InputError, suggest
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.support.user_code import import_file

ENVIRONMENTS: dict[str, Any] = {
    "random-walk": rlcore.RandomWalk,
    "gridworld": rlcore.GridWorld,
    "cliff": rlcore.CliffWalking,
    "windy": rlcore.WindyGridWorld,
    "maze": rlcore.Maze,
}
ESTIMATORS: dict[str, Any] = {
    "td": rlcore.NStepTD,
    "sarsa": rlcore.NStepSarsa,
    "lambda": rlcore.LambdaReturn,
    "off-policy-td": rlcore.OffPolicyTD,
    "off-policy-sarsa": rlcore.OffPolicySarsa,
    "expected-sarsa": rlcore.ExpectedSarsa,
    "per-decision-td": rlcore.PerDecisionTD,
    "per-decision-sarsa": rlcore.PerDecisionSarsa,
    "tree-backup": rlcore.TreeBackup,
    "q-sigma": rlcore.QSigma,
}
POLICIES: dict[str, Any] = {
    "uniform": rlcore.UniformPolicy,
    "epsilon-greedy": rlcore.EpsilonGreedy,
    "greedy": rlcore.Greedy,
}
TABLES: dict[str, Any] = {
    "state-values": rlcore.StateValues,
    "action-values": rlcore.ActionValues,
    "aggregation": rlcore.StateAggregation,
}
KINDS: dict[str, tuple[type, dict[str, Any]]] = {
    "environment": (rlcore.Environment, ENVIRONMENTS),
    "estimator": (rlcore.ReturnEstimator, ESTIMATORS),
    "policy": (rlcore.Policy, POLICIES),
    "table": (rlcore.ValueTable, TABLES),
}


def find(kind: str, spec: str) -> Any:
    """The class, function or instance that `spec` names: a built-in, FILE.py or FILE.py:name."""
    base, built_in = KINDS[kind]
    if file := re.fullmatch(r"(.+\.py)(?::(.+))?", spec, re.IGNORECASE):
        return _find_in_file(base, *file.groups())
    if (name := spec.lower().replace("_", "-")) in built_in:
        return built_in[name]
    if kind == "environment" and name.startswith("gym:"):
        return gym.maker(spec[len("gym:") :])
    if kind == "environment" and (Path(spec).suffix or os.path.isfile(spec)):
        return functools.partial(rlcore.GridWorld.from_file, spec)
    if Path(f"{spec}.py").is_file():
        raise InputError(f"There is no built-in {kind} {spec!r}. For your file, write {spec}.py.")
    others = ["MAP.txt", "gym:ID", "FILE.py"] if kind == "environment" else ["FILE.py"]
    raise InputError(f"Unknown {kind} {spec!r}. {suggest(spec, [*built_in, *others])}")


def classes_in(module: ModuleType, base: type) -> dict[str, Any]:
    """The subclasses of `base` that a module defines itself, by name."""
    return {
        name: value
        for name, value in vars(module).items()
        # Not isinstance(value, type): in Python 3.10 an alias such as list[float] passes that.
        if issubclass(type(value), type)
        and issubclass(value, base)
        and value.__module__ == module.__name__
    }


def _find_in_file(base: type, path: str, name: str | None) -> Any:
    module = import_file(path)
    names = vars(module)
    classes = classes_in(module, base)
    instances = {key: value for key, value in names.items() if isinstance(value, base)}
    if name is not None:
        if name not in names:
            choices = [*classes, *instances]
            advice = suggest(name, choices) if choices else ""
            raise InputError(f"{path} defines nothing called {name!r}. {advice}".strip())
        return names[name]
    complete = {key: value for key, value in classes.items() if not inspect.isabstract(value)}
    found = complete or instances or classes
    if not found:
        raise InputError(
            f"{path} defines no subclass of {base.__name__}. "
            f"Write one as `class Mine(rlcore.{base.__name__}):`."
        )
    if len({id(value) for value in found.values()}) > 1:
        raise InputError(
            f"{path} defines several of {base.__name__}: {', '.join(found)}. "
            f"Say which, as in {path}:{next(iter(found))}."
        )
    return next(iter(found.values()))


def parameters(maker: Any) -> Mapping[str, inspect.Parameter]:
    """What a class or function can be given by name. An instance takes nothing."""
    if not callable(maker) or isinstance(maker, tuple(base for base, _ in KINDS.values())):
        return {}
    return {
        name: parameter
        for name, parameter in inspect.signature(maker).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def load(kind: str, spec: str, **offered: Any) -> Any:
    """The part that `spec` names, given those of `offered` that its constructor asks for.

    >>> load("estimator", "q-sigma", sigma=0.25, size=5).sigma
    0.25
    """
    base, _ = KINDS[kind]
    part = find(kind, spec)
    if inspect.isabstract(part):
        missing = " and ".join(sorted(part.__abstractmethods__))
        raise InputError(f"{part.__name__} in {spec} is not finished: it must define {missing}.")
    if callable(part) and not isinstance(part, base):
        asked = parameters(part)
        for name, parameter in asked.items():
            if name not in offered and parameter.default is parameter.empty:
                raise InputError(f"{spec} needs a value for {name!r}. Give it: --set {name}=VALUE.")
        part = part(**{name: offered[name] for name in asked if name in offered})
    if not isinstance(part, base):
        raise InputError(
            f"{spec} must give an instance of {base.__name__}, "
            f"but it gives one of {type(part).__name__}."
        )
    return part


@attrs.frozen(kw_only=True)
class Recipe:
    """A run as the command line gives it. Calling it builds the learner, seeded as run 0.

    It is plain data, so another process can build the same learner from it.

    >>> Recipe(estimator="sarsa", settings={"size": 5})().env.size
    5
    """

    env: str = "random-walk"
    estimator: str = "td"
    policy: str | None = None
    target_policy: str | None = None
    values: str | None = None
    n: float = 4
    alpha: float = 0.1
    gamma: float = 1.0
    epsilon: float = 0.1
    max_steps: int | None = None
    seed: int = 0
    #: The parts' own parameters. Each goes to every part whose constructor has its name.
    settings: Mapping[str, Any] = attrs.field(factory=dict)

    def __call__(self) -> NStepLearner:
        specs = self._specs()
        offered = {"epsilon": validation.fraction("epsilon", self.epsilon), **self.settings}
        env = offered["env"] = load(*specs["env"], **offered)
        values = offered["values"] = load(*specs["values"], **offered)
        target = load(*specs["target_policy"], **offered) if self.target_policy else None
        return NStepLearner(
            env,
            load(*specs["policy"], **offered),
            values,
            load(*specs["estimator"], **offered),
            n=self.n,
            alpha=self.alpha,
            gamma=self.gamma,
            max_steps=self.max_steps,
            target_policy=target,
            seed=[0, validation.whole("seed", self.seed, least=0)],
        )

    def _specs(self) -> dict[str, tuple[str, str]]:
        """The kind and name of each part, with the defaults that the estimator calls for."""
        estimator = find("estimator", self.estimator)
        if inspect.isfunction(estimator):  # what it learns is only known once it is made
            estimator = load("estimator", self.estimator, **self.settings)
        control = getattr(estimator, "learns", None) == "Q"
        specs = {
            "env": ("environment", self.env),
            "estimator": ("estimator", self.estimator),
            "values": ("table", self.values or ("action-values" if control else "state-values")),
            "policy": ("policy", self.policy or ("epsilon-greedy" if control else "uniform")),
        }
        if self.target_policy:
            specs["target_policy"] = ("policy", self.target_policy)
        return specs

    def settable(self) -> list[str]:
        """The names in `settings` that some part would take."""
        names = (name for spec in self._specs().values() for name in parameters(find(*spec)))
        return [name for name in dict.fromkeys(names) if name not in ("env", "values")]


def check_settings(recipes: Iterable[Recipe]) -> None:
    """Refuse a setting that no part of any of these recipes takes: it would be silently ignored."""
    recipes = list(recipes)
    known = list(dict.fromkeys(name for recipe in recipes for name in recipe.settable()))
    for name in (name for recipe in recipes for name in recipe.settings):
        if name not in known:
            advice = suggest(name, known) if known else "They have no parameters."
            raise InputError(f"No part of this run has a parameter {name!r}. {advice}")


def label(part: object) -> str:
    """A part's class, with those numbers and words given to its constructor that it has kept.

    >>> label(rlcore.QSigma(0.25)), label(rlcore.NStepTD())
    ('QSigma(sigma=0.25)', 'NStepTD')
    """
    kept = {name: getattr(part, name, None) for name in parameters(type(part))}
    shown = [
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in kept.items()
        if isinstance(value, int | float | str) and len(repr(value)) <= 30
    ]
    return type(part).__name__ + (f"({', '.join(shown)})" if shown else "")
