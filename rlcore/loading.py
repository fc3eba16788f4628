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
from rlcore.environments import gym_loading
from rlcore.errors import InputError, suggest
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.support.reach import Reach
from rlcore.support.user_code import forget_files, has_own_loop, import_file
from rlcore.tables.frozen import FrozenTable
from rlcore.tables.stored import load_table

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
    "q-learning": rlcore.NStepQLearning,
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
    "softmax": rlcore.Softmax,
}
TABLES: dict[str, Any] = {
    "state-values": rlcore.StateValues,
    "action-values": rlcore.ActionValues,
    "aggregation": rlcore.StateAggregation,
    "traces": rlcore.EligibilityTraces,
}
KINDS: dict[str, tuple[type, dict[str, Any]]] = {
    "environment": (rlcore.Environment, ENVIRONMENTS),
    "estimator": (rlcore.ReturnEstimator, ESTIMATORS),
    "policy": (rlcore.Policy, POLICIES),
    "table": (rlcore.ValueTable, TABLES),
}
AUDIT = (
    "To have a hand-written loop's updates checked, put it inside "
    "`with rlcore.grading.audit(...) as env:`. See docs/audit.md."
)
FILE = r"(?i)(.+\.py)(?::(.+))?"
#: What a constructor may ask for besides settings: other parts, and a seed for making a world.
SUPPLIED = ("env", "values", "estimator", "world_seed")
YES_OR_NO = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


def find(kind: str, spec: str) -> Any:
    """The class, function or instance that `spec` names: a built-in, FILE.py or FILE.py:name."""
    base, built_in = KINDS[kind]
    if file := re.fullmatch(FILE, spec):
        found = _find_in_file(base, *file.groups())
        return gym_loading.maker(found) if gym_loading.is_gymnasium(found) else found
    if (name := spec.lower().replace("_", "-")) in built_in:
        return built_in[name]
    if kind == "environment" and name.startswith("gym:"):
        return gym_loading.maker(spec[len("gym:") :])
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
    if base is not rlcore.Environment and has_own_loop(path):  # and so is not even run
        raise InputError(f"{path} is a program with its own loop, and no {base.__name__}. {AUDIT}")
    module = import_file(path)
    names = vars(module)
    classes = classes_in(module, base)
    instances = {key: value for key, value in names.items() if isinstance(value, base)}
    if base is rlcore.Environment and not (classes or instances):
        gyms = {key: value for key, value in names.items() if gym_loading.is_gymnasium(value)}
        instances = {key: value for key, value in gyms.items() if not isinstance(value, type)}
        if not instances:  # which come first, since they may be wrapped
            classes = {key: cls for key, cls in gyms.items() if cls.__module__ == module.__name__}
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
            f"Write one as `class Mine(rlcore.{base.__name__}):`. {AUDIT}"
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
    try:
        signature = inspect.signature(maker)
    except ValueError:  # it inherits a built-in's constructor, such as dict's
        return {}
    return {
        name: parameter
        for name, parameter in signature.parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def understood(value: Any, parameter: inspect.Parameter) -> Any:
    """`value` for that parameter: yes and no are True and False, unless it takes words."""
    kinds = {type(parameter.default).__name__, getattr(parameter.annotation, "__name__", None)}
    kinds.add(str(parameter.annotation))
    if isinstance(value, str) and "str" not in kinds:
        value = YES_OR_NO.get(value.lower(), value)
    if "bool" in kinds and isinstance(value, str | tuple | list):  # it would pass for True
        raise InputError(f"{parameter.name} must be yes or no, but it is {value!r}.")
    return value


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
        part = part(**{k: understood(offered[k], asked[k]) for k in asked if k in offered})
    if gym_loading.is_gymnasium(part) and base is rlcore.Environment:
        part = gym_loading.maker(part)()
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
    #: A saved table to start from, and whether the table is to stay as it starts.
    load: str | None = None
    frozen: bool = False

    def __call__(self) -> NStepLearner:
        specs = self._specs()
        makers = [find(kind, spec) for kind, spec in specs.values() if re.fullmatch(FILE, spec)]
        if not makers:
            return self._build(specs)
        from rlcore.support.isolation import Outside, check_trained  # it loads numpy

        outside = Outside(makers, constructors=True)
        try:
            learner = self._build(specs)
        finally:
            if outside.changed():  # so that the next learner starts as this one did
                forget_files()
        spelled = functools.partial(_spelled, specs.values())
        check_trained(learner, outside.reach, self.values in TABLES, spelled)
        return learner

    def _build(self, specs: Mapping[str, tuple[str, str]]) -> NStepLearner:
        seed = validation.whole("seed", self.seed, least=0)
        offered = {"epsilon": validation.fraction("epsilon", self.epsilon), **self.settings}
        env = offered["env"] = load(*specs["env"], **offered, world_seed=seed)
        if "estimator" in parameters(find(*specs["values"])):
            offered["estimator"] = load(*specs["estimator"], **offered)
        values = load(*specs["values"], **offered)
        if self.load:
            load_table(values, env, self.load)
        values = offered["values"] = FrozenTable(values) if self.frozen else values
        target = load(*specs["target_policy"], **offered) if self.target_policy else None
        return NStepLearner(
            env,
            load(*specs["policy"], **offered),
            values,
            offered.get("estimator") or load(*specs["estimator"], **offered),
            n=self.n,
            alpha=self.alpha,
            gamma=self.gamma,
            max_steps=self.max_steps,
            target_policy=target,
            seed=[0, seed],
        )

    def _specs(self) -> dict[str, tuple[str, str]]:
        """The kind and name of each part, with the defaults that the estimator calls for."""
        estimator = find("estimator", self.estimator)
        if inspect.isfunction(estimator):  # what it learns is only known once it is made
            estimator = load("estimator", self.estimator, **self.settings)
        table, policy = "state-values", "uniform"
        if getattr(estimator, "learns", None) == "Q":
            table, policy = "action-values", "greedy" if self.frozen else "epsilon-greedy"
        specs = {
            "env": ("environment", self.env),
            "estimator": ("estimator", self.estimator),
            "values": ("table", self.values or table),
            "policy": ("policy", self.policy or policy),
        }
        if self.target_policy:
            specs["target_policy"] = ("policy", self.target_policy)
        return specs

    def settable(self) -> dict[str, inspect.Parameter]:
        """The names in `settings` that some part would take."""
        taken = (
            item for spec in self._specs().values() for item in parameters(find(*spec)).items()
        )
        return {name: parameter for name, parameter in taken if name not in SUPPLIED}

    def check_estimator(self) -> None:
        """Refuse one that reads a table of its file's, even if no learner is to be built."""
        reach = Reach([find("estimator", self.estimator)], constructors=True)
        if any(isinstance(thing, rlcore.ValueTable) for thing in reach):
            self()

    @property
    def has_traces(self) -> bool:
        """Whether the table is one of eligibility traces, which go with n = 1."""
        table = find("table", self.values or "state-values")
        return issubclass(table if isinstance(table, type) else type(table), TABLES["traces"])


def _spelled(specs: Iterable[tuple[str, str]], table: object) -> str:
    """How --values would name a table that one of the files holds."""
    for _, spec in specs:
        if file := re.fullmatch(FILE, spec):
            for name, value in vars(import_file(file[1])).items():
                if value is table:
                    return f"{file[1]}:{name}"
    return "FILE.py:NAME"


def check_settings(recipes: Iterable[Recipe], names: Iterable[str] = ()) -> None:
    """Refuse a setting, or one of `names`, that no part of any recipe takes."""
    recipes = list(recipes)
    known = list(dict.fromkeys(name for recipe in recipes for name in recipe.settable()))
    for name in [*(name for recipe in recipes for name in recipe.settings), *names]:
        if name == "epsilon" and name not in known:
            raise InputError(
                "No part of this run takes epsilon. It is for --policy epsilon-greedy, which is "
                "the default with an estimator of Q, such as --estimator sarsa."
            )
        if name not in known:
            advice = suggest(name, known) if known else "They have no parameters."
            raise InputError(f"No part of this run has a parameter {name!r}. {advice}")


def kept(part: object) -> dict[str, Any]:
    """Those numbers and words given to a part's constructor that it has kept, by name."""
    held = {name: getattr(part, name, None) for name in parameters(type(part))}
    return {
        k: v for k, v in held.items() if isinstance(v, int | float | str) and len(repr(v)) <= 30
    }


def part_name(part: object) -> str:
    """A part's class, with what it has `kept`.

    >>> part_name(rlcore.QSigma(0.25)), part_name(rlcore.NStepTD())
    ('QSigma(sigma=0.25)', 'NStepTD')
    """
    shown = [f"{k}={v:g}" if isinstance(v, float) else f"{k}={v!r}" for k, v in kept(part).items()]
    return type(part).__name__ + (f"({', '.join(shown)})" if shown else "")
