"""Asking an estimator "what if?" in a way that neither it nor the run can notice."""

from __future__ import annotations

import contextlib
import copy
import dis
import io
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rlcore.environment import Action, Environment, State
from rlcore.learner import NStepLearner
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import Key, ValueTable

_CODE = (type, ModuleType, BuiltinFunctionType, np.ufunc)
_UNCHANGING = (int, float, bool, str, type(None))


class Overlay(ValueTable):
    """Stands in for a table, and answers each read with `read(key)`."""

    def __init__(self, table: Any, read: Callable[[Key], Any]) -> None:
        self._table, self._read = table, read

    def __getitem__(self, key: Key) -> Any:
        return self._read(key)

    def __setitem__(self, key: Key, value: float) -> None:
        raise TypeError("an estimator only reads the table")

    def __iter__(self) -> Iterator[Key]:
        yield from self._table

    def __contains__(self, key: Key) -> bool:
        return key in self._table

    def get(self, key: Key, default: Any = None) -> Any:
        return self._read(key) if key in self._table else default

    def items(self) -> list[tuple[Key, Any]]:
        return [(key, self[key]) for key in self]

    def __getattr__(self, name: str) -> Any:
        if name not in ("holds", "env", "keys"):  # any other may hand out values unseen
            raise AttributeError(f"it reads the table through .{name}, and not as values[key]")
        return getattr(self._table, name)


class _SteadyPolicy(Policy):
    """Asks a copy of `policy`, once about each state. The copy reads `table` for `values`."""

    def __init__(self, policy: Policy, values: Any, table: Any) -> None:
        self._source = policy, values, table
        self._answers: dict[State, Mapping[Action, float]] = {}

    @cached_property
    def _copy(self) -> Policy:
        policy, values, table = self._source
        parts = getattr(policy, "__dict__", {})
        if _is_ours(type(policy)):  # they keep nothing but caches, which can be large
            twin = copy.copy(policy)
            vars(twin).update({name: table for name in parts if parts[name] is values})
            return twin
        shared = {id(part): part for part in parts.values() if isinstance(part, Environment)}
        return copy.deepcopy(policy, {**shared, id(values): table})

    def probabilities(self, state: State) -> Mapping[Action, float]:
        if state not in self._answers:
            self._answers[state] = dict(self._copy.probabilities(state))
        return self._answers[state]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._copy, name)


class Snapshot:
    """An estimator as it is now, with all that it remembers, to be called again and again.

    It may remember in its attributes, in its class, or in variables outside that its methods name.
    """

    __slots__ = ("_copier", "_memory", "_parts", "_places", "_values", "failure")

    def __init__(self, estimator: ReturnEstimator, values: Any) -> None:
        cls: type = type(estimator)
        self._values, self._places = values, _places(cls)
        outside = [read() for read, _ in self._places]
        held = [*vars(estimator).values(), *outside]
        #: The other parts of the run that it holds. They are not its memory, and are not copied.
        self._parts = [x for x in held if isinstance(x, Environment | Policy | NStepLearner)]
        plain = not _has_slots(cls) and all(type(x) in _UNCHANGING for x in held)
        self._copier: Callable[[Any, dict[int, Any]], Any] = _shallow if plain else copy.deepcopy
        #: Why no copy could be made, if none could.
        self.failure: Exception | None = None
        self._memory = outside, estimator
        try:
            self._memory = self._recall({id(values): values})
        except Exception as error:
            self.failure = error

    def _recall(self, stand_ins: dict[int, Any]) -> Any:
        """A fresh copy of the memory."""
        return self._copier(self._memory, {id(part): part for part in self._parts} | stand_ins)

    @contextlib.contextmanager
    def probing(self, pi: Policy, table: Any) -> Iterator[tuple[Policy, Callable[..., Any]]]:
        """Gives a stand-in for π, and `fresh(overlay)`, the estimator with its memory put back.

        Policies go on reading `table`, so that a greedy choice stays the one that was made.
        """
        policies = [pi, *(part for part in self._parts if isinstance(part, Policy))]
        steady = {id(p): _SteadyPolicy(p, self._values, table) for p in policies}

        def fresh(overlay: Any) -> Any:
            outside, estimator = self._recall({**steady, id(self._values): overlay})
            for (_, write), value in zip(self._places, outside, strict=True):
                write(value)
            return estimator

        harmless = all(_is_ours(type(part)) for part in (self._memory[1], pi))
        present = [read() for read, _ in self._places]
        try:
            with contextlib.nullcontext() if harmless else _unnoticed():
                yield steady[id(pi)], fresh
        finally:
            for (_, write), value in zip(self._places, present, strict=True):
                write(value)


def _shallow(memory: tuple[list[Any], Any], memo: object) -> tuple[list[Any], Any]:
    """What deepcopy gives when all that is remembered is numbers and words, many times sooner."""
    outside, estimator = memory
    twin = object.__new__(type(estimator))
    vars(twin).update(vars(estimator))
    return outside, twin


@lru_cache(maxsize=64)
def _has_slots(cls: type) -> bool:
    return any(vars(owner).get("__slots__") for owner in cls.__mro__)


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith(("rlcore.estimators.", "rlcore.policies"))


@contextlib.contextmanager
def _unnoticed() -> Iterator[None]:
    """Hide prints, logs and breakpoints, and put the global random generators back afterwards."""
    import logging

    console = sys.stdin, sys.stdout, sys.stderr, sys.breakpointhook
    draws, numpy_draws, logs = (
        random.getstate(),
        np.random.get_state(),
        logging.root.manager.disable,
    )
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), io.StringIO(), io.StringIO()
    sys.breakpointhook = lambda *args, **kwargs: None
    logging.disable()
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        sys.stdin, sys.stdout, sys.stderr, sys.breakpointhook = console
        logging.disable(logs)
        random.setstate(draws)
        np.random.set_state(numpy_draws)


#: A variable, as a function that reads it and one that writes it.
_Place = tuple[Callable[[], Any], Callable[[Any], None]]


@lru_cache(maxsize=64)
def _places(cls: type) -> list[_Place]:
    """The class attributes of a user's estimator, and the outer variables that its code names."""
    places: list[_Place] = []
    functions: list[FunctionType] = []

    def consider(read: Callable[[], Any], write: Callable[[Any], None], module: str) -> None:
        value = getattr(read(), "__func__", read())
        if isinstance(value, FunctionType):
            if value.__module__ == module and value not in functions:
                functions.append(value)
        elif not isinstance(value, _CODE) and not hasattr(value, "__get__"):
            places.append((read, write))

    for owner in cls.__mro__:
        library = owner is ReturnEstimator or owner.__module__ in sys.stdlib_module_names
        for name in () if library or _is_ours(owner) else vars(owner):
            if not name.startswith(("__", "_abc")) or callable(vars(owner)[name]):
                read = partial(vars(owner).get, name)
                consider(read, partial(setattr, owner, name), owner.__module__)
    for function in functions:  # which grows, as they are found to call others
        outer, module = function.__globals__, function.__module__
        for name in _global_names(function.__code__) & outer.keys():
            consider(partial(outer.get, name), partial(outer.__setitem__, name), module)
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                read = partial(getattr, cell, "cell_contents")
                consider(read, partial(setattr, cell, "cell_contents"), module)
    return places


def _global_names(code: CodeType) -> set[str]:
    names = {op.argval for op in dis.get_instructions(code) if op.opname.endswith("_GLOBAL")}
    return names.union(*(_global_names(c) for c in code.co_consts if isinstance(c, CodeType)))
