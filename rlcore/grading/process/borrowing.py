"""Find out whether an answer is really one of rlcore's built-ins under another name.

Importing a built-in is honest, and so is checking against it. The test is whether the answer
changes when the built-in's result does. So the built-ins are wrapped, to note each call and, on
request, to return something else.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any

import attrs

from rlcore.environment import Outcome
from rlcore.learner import NStepLearner

#: What does an exercise's work, by module. Plain tables and base classes are for anyone to use.
BUILT_INS = {
    "rlcore.estimators.returns": "discounted_return expected_value",
    "rlcore.estimators.td": "NStepTD.estimate OffPolicyTD.weight PerDecisionTD.estimate "
    "LambdaReturn.estimate",
    "rlcore.estimators.sarsa": "NStepSarsa.estimate OffPolicySarsa.weight ExpectedSarsa.estimate "
    "ExpectedSarsa.weight",
    "rlcore.estimators.backups": "_Backup.estimate",
    "rlcore.policies": "EpsilonGreedy.probabilities _epsilon_greedy",
    "rlcore.environments.grid": "GridWorld.transitions",
    "rlcore.tables.aggregation": "StateAggregation.__getitem__",
    "rlcore.learner": "NStepLearner.__init__",
}


def skew(result: Any) -> Any:
    """Another result of the same kind: still a number, a distribution or a list of outcomes."""
    if isinstance(result, Outcome):
        state = result.state[::-1] if isinstance(result.state, tuple) else result.state
        return attrs.evolve(result, state=state, reward=skew(result.reward))
    if isinstance(result, Mapping):
        first = next(iter(result))
        return {key: 0.7 * p + 0.3 * (key == first) for key, p in result.items()}
    if isinstance(result, list | tuple):
        return [(p, skew(outcome)) for p, outcome in result]
    return 1.25 * result + 0.37


class Spies:
    """Within `with Spies():` the built-ins are watched."""

    def __init__(self) -> None:
        #: Each built-in that has been called, and the name by which a student would know it.
        self.called: dict[str, str] = {}
        #: Those whose results are changed.
        self.skewed: Collection[str] = ()
        self._depth = 0
        self._originals: list[tuple[Any, str, Any]] = []

    def __enter__(self) -> Spies:
        modules = [import_module(name) for name in BUILT_INS]
        for module, labels in zip(modules, BUILT_INS.values(), strict=True):
            for label in labels.split():
                kind, _, name = label.rpartition(".")
                # A function is also replaced in the modules that have imported it.
                for owner in [getattr(module, kind)] if kind else modules:
                    if name in vars(owner):
                        self._originals.append((owner, name, vars(owner)[name]))
                        setattr(owner, name, self._watched(label, vars(owner)[name]))
        return self

    def __exit__(self, *_: object) -> None:
        for owner, name, original in self._originals:
            setattr(owner, name, original)

    def _watched(self, label: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def spy(*arguments: Any, **keywords: Any) -> Any:
            if label not in self.called:
                self.called[label] = _public_name(label, arguments)
            self._depth += 1
            try:
                result = function(*arguments, **keywords)
            finally:
                self._depth -= 1
            if self._depth or label not in self.skewed:
                return result
            if arguments and isinstance(arguments[0], NStepLearner):
                arguments[0].n += 1
                return None
            return skew(result)

        return spy


def _public_name(label: str, arguments: tuple[Any, ...]) -> str:
    if "." not in label:
        return label
    classes = type(arguments[0]).__mro__ if arguments else ()
    ours = (kind.__name__ for kind in classes if kind.__module__.startswith("rlcore."))
    return next(ours, label)
