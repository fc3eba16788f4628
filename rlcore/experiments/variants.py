"""The settings that tell the results of an experiment apart, and what to call them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import attrs

import rlcore
from rlcore import loading
from rlcore.experiments.runs import Setup, template
from rlcore.experiments.schedules import Decay, check_heeded, owners
from rlcore.learner import NStepLearner
from rlcore.loading import Recipe
from rlcore.support.copies import copy_learner, parts_of

#: All that could set a result apart from another: its method, its parts and their parameters.
Traits: TypeAlias = Mapping[str, Any]

METHODS: dict[type, str] = {
    rlcore.NStepTD: "TD",
    rlcore.NStepSarsa: "SARSA",
    rlcore.NStepQLearning: "Q-learning",
    rlcore.LambdaReturn: "λ-return",
    rlcore.OffPolicyTD: "Off-policy TD",
    rlcore.OffPolicySarsa: "Off-policy SARSA",
    rlcore.ExpectedSarsa: "Expected SARSA",
    rlcore.PerDecisionTD: "Per-decision TD",
    rlcore.PerDecisionSarsa: "Per-decision SARSA",
    rlcore.TreeBackup: "Tree backup",
    rlcore.QSigma: "Q(σ)",
}
SYMBOLS = {"alpha": "α", "beta": "β", "gamma": "γ", "epsilon": "ε", "lam": "λ", "sigma": "σ"}


def combinations(**lists: Iterable[Any]) -> list[dict[str, Any]]:
    """The `settings` for each combination of the values listed.

    >>> combinations(sigma=[0, 1], epsilon=[0.1])
    [{'sigma': 0, 'epsilon': 0.1}, {'sigma': 1, 'epsilon': 0.1}]
    """
    return [dict(zip(lists, one, strict=True)) for one in itertools.product(*lists.values())]


def with_settings(setup: Setup | None, settings: Mapping[str, Any] | None) -> Setup:
    """What builds the learner of `setup`, by default figure 7.2's, with other parameters."""
    setup = Recipe() if setup is None else setup
    if not settings:
        return setup
    if not isinstance(setup, Recipe):
        return partial(_build, setup, dict(settings))
    own = {name: value for name, value in settings.items() if name != "values"}
    table = settings.get("values", setup.values)
    recipe = attrs.evolve(setup, values=table, settings={**setup.settings, **own})
    loading.check_settings([attrs.evolve(recipe, settings=own)])
    return recipe


def _build(setup: Callable[..., NStepLearner] | NStepLearner, settings: Traits) -> NStepLearner:
    """A function gets the settings that it asks for. The others are assigned to the parts."""
    asked = {name: settings[name] for name in loading.parameters(setup) if name in settings}
    learner = template(partial(setup, **asked) if callable(setup) else setup)
    for name in settings.keys() - asked.keys():
        check_heeded(learner, name)
        learner = copy_learner(learner)
        for owner in owners(learner, name):
            setattr(owner, name, settings[name])
    return learner


def traits(learner: NStepLearner, settings: Traits | None, decay: Decay | None) -> Traits:
    values, estimator = learner.values, type(learner.estimator)
    found: dict[str, Any] = {"method": METHODS.get(estimator, estimator.__name__)}
    if not isinstance(values, rlcore.EligibilityTraces):
        plain = type(values) in (rlcore.StateValues, rlcore.ActionValues)
        found["table"] = "plain table" if plain else type(values).__name__
    elif estimator in METHODS:
        found["method"] = "TD(λ)" if values.holds == "V" else "Q(λ)" if values.cuts else "Sarsa(λ)"
    for part in parts_of(learner).values():
        found |= loading.kept(part)
    found |= {name: value for name, value in (settings or {}).items() if name != "values"}
    for name, rule in (decay or {}).items():
        found[f"{name} decay"] = "a schedule" if callable(rule) else rule
    return found


def telling(many: Sequence[Traits]) -> list[str]:
    """The names of the traits that are not the same in all that have them, or whose decay isn't."""
    names = dict.fromkeys(name for one in many for name in one)

    def values(name: str) -> set[str]:
        decays = name.endswith(" decay")
        return {value_text(one.get(name, 1)) for one in many if name in one or decays}

    return [name for name in names if len(values(name)) > 1 or len(values(f"{name} decay")) > 1]


def value_text(value: Any) -> str:
    return f"{value:.10g}".replace("inf", "∞") if isinstance(value, float) else str(value)


def caption(one: Traits, names: Iterable[str]) -> str:
    """Those of its traits, as a legend has them.

    >>> caption({"method": "Q(σ)", "sigma": 1.0, "sigma decay": 0.9}, ["sigma", "sigma decay"])
    'σ = 1, σ × 0.9 an episode'
    """

    def said(name: str) -> str:
        bare, text = name.removesuffix(" decay"), value_text(one[name])
        symbol = SYMBOLS.get(bare, bare)
        if name in ("method", "table", "trace"):
            return text
        if name == bare:
            return f"{symbol} = {text}"
        if isinstance(one[name], str):
            return f"{symbol} on {text}"
        return "" if one[name] == 1 else f"{symbol} × {text} an episode"

    return ", ".join(filter(None, (said(name) for name in names if name in one)))


def captions(many: Sequence[Traits], otherwise: Sequence[str] = ("method", "n")) -> list[str]:
    """A name for each result, made of whatever sets it apart from the others."""
    shown = telling(many) or otherwise
    names = [caption(one, shown) or caption(one, otherwise) for one in many]
    return [name + f" (#{i + 1})" * (names.count(name) > 1) for i, name in enumerate(names)]
