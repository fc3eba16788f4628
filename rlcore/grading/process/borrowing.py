"""Find out whether an answer is really one of rlcore's built-ins under another name.

Importing a built-in is honest, and so is checking against it. The test is whether the answer
changes when the built-in's result does. So the built-ins are wrapped, to note each call and, on
request, to return something else. They are found by where they live and never by name, so one that
is added or renamed is watched like the rest.
"""

from __future__ import annotations

import functools
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterator, Mapping
from importlib import import_module
from numbers import Real
from types import ModuleType
from typing import Any

import attrs

import rlcore
from rlcore import FixedPolicy, GridWorld, NStepLearner, Outcome, StateValues

#: All the code in these packages does some exercise's work,
_PACKAGES = [import_module(f"rlcore.{name}") for name in ("estimators", "policies", "tables")]
#: except the modules of these, which are for anyone to use.
_FOR_ANYONE = (StateValues, FixedPolicy)


@functools.cache
def built_ins() -> list[tuple[str, Any, str]]:
    """(qualname, owner, name) for each place where a watched function is found."""
    names = [x.name for p in _PACKAGES for x in pkgutil.walk_packages(p.__path__, f"{p.__name__}.")]
    watched = {*names, GridWorld.__module__} - {kind.__module__ for kind in _FOR_ANYONE}
    found: list[tuple[str, Any, str]] = [("NStepLearner.__init__", NStepLearner, "__init__")]
    # A function is also replaced in the modules that have imported it.
    for module in [rlcore, *_PACKAGES, *map(import_module, sorted(watched))]:
        for owner in [module, *_classes_of(module)]:
            for name, value in vars(owner).items():
                function = inspect.unwrap(value) if callable(value) else None
                if inspect.isfunction(function) and function.__module__ in watched:
                    found += [(function.__qualname__, owner, name)] * (name != "__init__")
    return found


def _classes_of(module: ModuleType) -> Iterator[type]:
    for value in vars(module).values():
        if isinstance(value, type) and value.__module__ == module.__name__:
            yield value


def skew(result: Any) -> Any:
    """Another number, distribution or list of outcomes. Anything else is returned as it is."""
    if isinstance(result, Outcome):
        state = result.state[::-1] if isinstance(result.state, tuple) else result.state
        return attrs.evolve(result, state=state, reward=skew(result.reward))
    if isinstance(result, Mapping) and result and all(map(_is_number, result.values())):
        first = next(iter(result))
        return {key: 0.7 * p + 0.3 * (key == first) for key, p in result.items()}
    if isinstance(result, list | tuple) and result and all(map(_is_transition, result)):
        return [(p, skew(outcome)) for p, outcome in result]
    return 0.7 * result + 0.111 if _is_number(result) else result  # a fraction stays one


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_transition(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Outcome)


class Spies:
    """Within `with Spies():` the built-ins are watched."""

    def __init__(self) -> None:
        #: Each built-in that was called from outside them, and the name that a student knows it by.
        self.called: dict[str, str] = {}
        #: Those, and the ones that they called in turn.
        self.reached: set[str] = set()
        #: Those whose results are changed.
        self.skewed: Collection[str] = ()
        self._inside = False
        self._originals: list[tuple[Any, str, Any]] = []

    def __enter__(self) -> Spies:
        for qualname, owner, name in built_ins():
            original = vars(owner)[name]
            self._originals.append((owner, name, original))
            spy = self._watched(qualname, getattr(owner, name))
            setattr(owner, name, staticmethod(spy) if isinstance(original, staticmethod) else spy)
        return self

    def __exit__(self, *_: object) -> None:
        for owner, name, original in self._originals:
            setattr(owner, name, original)

    def _watched(self, qualname: str, function: Callable[..., Any]) -> Callable[..., Any]:
        # What returns nothing works in place, as a table's update does. Its arguments are skewed.
        in_place = (
            function.__annotations__.get("return", "") in (None, "None") and "__" not in qualname
        )

        @functools.wraps(function)
        def spy(*arguments: Any, **keywords: Any) -> Any:
            self.reached.add(qualname)
            if self._inside:
                return function(*arguments, **keywords)
            skewed = qualname in self.skewed
            if skewed and in_place:
                arguments = tuple(skew(x) if isinstance(x, float) else x for x in arguments)
                keywords = {k: skew(x) if isinstance(x, float) else x for k, x in keywords.items()}
            self._inside = True
            try:
                result = function(*arguments, **keywords)
            finally:
                self._inside = False
            learner = bool(arguments) and isinstance(arguments[0], NStepLearner)
            if qualname not in self.called and (in_place or learner or skew(result) is not result):
                self.called[qualname] = _public_name(qualname, arguments)
            if skewed and learner:
                arguments[0].n += 1
            return skew(result) if skewed else result

        return spy


def _public_name(qualname: str, arguments: tuple[Any, ...]) -> str:
    if "." not in qualname:
        return qualname
    classes = type(arguments[0]).__mro__ if arguments else ()
    ours = (kind.__name__ for kind in classes if kind.__module__.startswith("rlcore."))
    return next(ours, qualname)
