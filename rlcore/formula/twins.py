"""Calling an estimator again, in such a way that neither it nor the run can notice.

The call is made on a *twin*: the same code, in functions and classes that are built anew. Whatever
a twin looks up outside itself, a global or a module, it gets a twin of in turn. So it can change
nothing that is real, and all that it uses passes through `Twins.of`. Code that can have no twin,
such as a library's or an Enum's, runs as it is, and what it changed is put back.
"""

from __future__ import annotations

import builtins
import contextlib
import copy
import os
import pickle
import random
import sys
from abc import ABCMeta
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache, cached_property, lru_cache, partial
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from rlcore.formula.quiet import Quiet, Unrepeatable
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.isolation import Saved
from rlcore.support.reach import Reach

_UNCHANGING = frozenset([int, float, bool, str, bytes, range, type(None), np.float64, np.int64])
#: Libraries whose functions give what their arguments decide, and do nothing else.
_PURE = frozenset(
    """
    builtins math operator _operator itertools functools _functools collections collections.abc
    typing abc copy
    """.split()  # noqa: SIM905
)
_IMPURE = frozenset(["id", "hash", "input", "breakpoint", "vars", "dir", "locals", "hasattr"])
_BEYOND = frozenset(["open", "exec", "eval"])
_NOT_COPIED = frozenset(["_abc_impl", "__annotate_func__"])


@lru_cache(maxsize=256)
def _is_library(module: str | None) -> bool:
    """Whether that module's code is used as it is. The user's and our estimators get twins."""
    if "_cython" in str(module):  # the type of a compiled function, whose module may be no string
        return True
    package, _, rest = (module or "builtins").partition(".")
    if package == "rlcore":
        return not rest.startswith("estimators")
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    if package in sys.stdlib_module_names:
        return not file or file.startswith((os.path.dirname(os.__file__), sys.base_exec_prefix))
    classes = [x for x in vars(sys.modules.get(module or "", sys)).values() if isinstance(x, type)]
    has_estimators = any(ReturnEstimator in cls.__mro__ for cls in classes)
    return ("site-packages" in file or "dist-packages" in file) and not has_estimators


def state_of(thing: Any) -> dict[str, Any]:
    """An object's attributes, those in slots included."""
    slots = [name for name in _slots(type(thing)) if hasattr(thing, name)]  # type: ignore[arg-type]
    return {**getattr(thing, "__dict__", {}), **{name: getattr(thing, name) for name in slots}}


@lru_cache(maxsize=64)
def _slots(cls: type) -> list[str]:
    members = [item for owner in cls.__mro__ for item in vars(owner).items()]
    return [name for name, member in members if type(member).__name__ == "member_descriptor"]


class _Scope(dict[str, Any]):
    """A twin function's globals. It keeps to three, unless the function assigns to one."""

    def __init__(self, twins: Twins, real: dict[str, Any]) -> None:
        self.twins, self.real = twins, real
        self.update(__builtins__=self, __import__=twins.imported, __build_class__=__build_class__)

    def __missing__(self, name: str) -> Any:
        return self.twins.of(self.real[name] if name in self.real else vars(builtins)[name], name)


class _Module:
    def __init__(self, twins: Twins, real: ModuleType) -> None:
        vars(self).update(_twins=twins, _real=real)

    def __getattr__(self, name: str) -> Any:
        if self._real is sys:
            self._twins.foreign("sys")
            return getattr(sys, name)
        return self._twins.of(getattr(self._real, name), f"{self._real.__name__}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        raise Unrepeatable(f"changes the variable {self._real.__name__}.{name}")


class Twins:
    """The twins for one call, which is made inside `with quiet`.

    `stand_in(thing)` may give something else to use for a thing, or None. `doubt(deed)` is told of
    whatever might go otherwise another time.
    """

    def __init__(
        self, stand_in: Callable[[Any], Any], doubt: Callable[[str], None], quiet: Quiet
    ) -> None:
        self._stand_in, self._doubt, self._quiet = stand_in, doubt, quiet
        self._saved: list[Saved] = []
        self._made: dict[int, tuple[Any, Any]] = {}
        #: The name of a variable, a function that gives what it holds, and what that first gave.
        self._watched: list[tuple[str, Callable[[], list[Any]], list[Any]]] = []
        self._scopes: dict[int, _Scope] = {}
        #: The code of each function that has been given a twin.
        self.codes: list[CodeType] = []

    def of(self, thing: Any, name: str = "") -> Any:
        """The twin of `thing`, which was found in the variable `name`, or else in an attribute."""
        if type(thing) in _UNCHANGING:
            return thing
        if id(thing) not in self._made:
            twin = self._stand_in(thing)
            self._keep(thing, self._make(thing, name) if twin is None else twin)
        return self._made[id(thing)][1]

    def instance(self, cls: type, state: Mapping[str, Any], real: Any, name: str = "") -> Any:
        """A twin of `real`, as it was when its attributes were `state`."""
        twin = self._keep(
            real, object.__new__(self.of(cls) if _has_twin(cls) else self._class(cls))
        )
        vars(twin).update({key: self.of(value, name) for key, value in state.items()})
        self._watch(name, lambda: [*vars(twin).values()])
        return twin

    def check_unchanged(self) -> None:
        """A variable is copied after the real call, so a call that changes one is not repeated."""
        changed = [name for scope in self._scopes.values() for name in list(scope)[3:]]
        changed += [name for saved in self._saved for name in saved.changed()]
        for name, contents, before in self._watched:
            now = contents()
            if len(now) != len(before) or not all(map(_same, now, before)):
                changed.append(name)
        if any(changed):
            raise Unrepeatable(f"changes the variable {max(changed, key=bool)}")
        if changed:
            self._doubt("keeps state in its attributes")

    def imported(self, name: str, scope: _Scope, _: Any, names: Any, level: int) -> Any:
        """What an `import` inside a function gives. Python's own C code imports with a list."""
        module = __import__(name, getattr(scope, "real", scope), None, names, level)
        return module if type(names) is list else self.of(module)

    def foreign(self, name: str) -> None:
        self._doubt(f"uses {name}")
        self.admit(None)  # which keeps it quiet

    def admit(self, thing: object) -> Saved:
        """Let `thing` be used as it is, unless its code might do what cannot be put back."""
        reach = Reach([thing])
        for name, found in reach.named.values():
            if isinstance(found, Iterator):  # such as a file or a counter
                raise Unrepeatable(f"may change the variable {name}")
        if _BEYOND & {place.name for place in reach.places}:
            raise Unrepeatable("may call open(), exec() or eval()")
        self._saved.append(self._quiet.admit(reach, "that one of its objects holds"))
        return self._saved[-1]

    def admit_keys(self, keys: Iterable[Any]) -> None:
        """States, actions and other keys get no twins, but they may have methods."""
        if others := [key for key in keys if not _is_plain(key)]:
            self.admit(others)

    def runs(self, frame: FrameType) -> bool:
        """Whether the frame is that of one of these twins."""
        return type(frame.f_globals) is _Scope and frame.f_globals.twins is self

    def _keep(self, thing: Any, twin: Any) -> Any:
        self._made[id(thing)] = thing, twin  # the thing is kept, so that its id is not used again
        return twin

    def _watch(self, name: str, contents: Callable[[], list[Any]]) -> None:
        self._watched.append((name, contents, contents()))

    def _make(self, thing: Any, name: str) -> Any:
        kind, of = type(thing), partial(self.of, name=name)
        if _is_own(thing):
            return self._function(thing)
        if kind is tuple:
            return tuple(map(of, thing))
        if kind is list:
            items = self._keep(thing, [])
            items += map(of, thing)
            self._watch(name, items.copy)
            return items
        if kind is dict:
            pairs = self._keep(thing, {})
            self.admit_keys(thing)
            pairs.update({key: of(value) for key, value in thing.items()})
            self._watch(name, lambda: [*pairs, *pairs.values()])
            return pairs
        if kind is ModuleType:
            return _Module(self, thing)
        if kind in (staticmethod, classmethod):
            return kind(of(thing.__func__))
        if kind is property:
            return property(of(thing.fget), of(thing.fset))
        if kind is cached_property:
            return property(cache(of(thing.func)))
        if kind is partial:
            return partial(of(thing.func), *of(thing.args), **of(thing.keywords))
        owner = getattr(thing, "__self__", None) if callable(thing) and kind is not type else None
        if owner is not None and not isinstance(owner, ModuleType):
            if kind is MethodType and not _is_library(thing.__module__):
                return MethodType(of(thing.__func__), of(owner))
            return getattr(of(owner), thing.__name__)
        if name and isinstance(thing, random.Random | np.random.RandomState | np.random.Generator):
            raise Unrepeatable("draws random numbers")
        if isinstance(thing, type) and _has_twin(thing):
            return self._class(thing)
        if _has_twin(kind):
            return self.instance(kind, state_of(thing), thing, name)
        if _is_own(inner := getattr(thing, "__wrapped__", None)):
            if hasattr(thing, "cache_info"):
                return cache(of(inner))
            self._doubt(f"uses a decorator on {thing.__name__}")
            return of(inner)
        return self._library(thing) if callable(thing) else self._copy(thing, name)

    def _function(self, real: FunctionType) -> FunctionType:
        code, outer = real.__code__, real.__globals__
        self.codes.append(code)
        if id(outer) not in self._scopes:
            self._scopes[id(outer)] = _Scope(self, outer)
        cells = dict(zip(code.co_freevars, real.__closure__ or (), strict=True))
        new = {name: cell for name, cell in cells.items() if id(cell) not in self._made}
        for cell in new.values():
            self._keep(cell, CellType())
        closure = tuple(map(self.of, cells.values()))
        twin = FunctionType(code, self._scopes[id(outer)], real.__name__, None, closure)
        self._keep(real, twin)
        for name, cell in new.items():
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                self.of(cell).cell_contents = self.of(cell.cell_contents, name)
                self._watch(name, partial(lambda own: [own.cell_contents], self.of(cell)))
        for attribute in ("__defaults__", "__kwdefaults__", "__dict__"):
            if held := getattr(real, attribute):
                setattr(twin, attribute, self.of(held, f"kept in {real.__name__}"))
        return twin

    def _class(self, real: type) -> Any:
        if id(real) not in self._made:
            bases = tuple(self.of(b) if _has_twin(b) else b for b in real.__bases__)
            twin = self._keep(real, type(real)(real.__name__, bases, {}))
            for key, value in vars(real).items():
                # What is special and not the user's own describes the class, or came with attrs.
                special = key.startswith("__") and not _is_own(value)
                if not (special or key in _NOT_COPIED or key in _slots(real)):
                    setattr(twin, key, self.of(value, f"{real.__name__}.{key}"))
            twin.__abstractmethods__ = frozenset()
            self._watch(f"kept in the class {real.__name__}", lambda: [*vars(twin).values()])
        return self._made[id(real)][1]

    def _library(self, thing: Any) -> Any:
        name, module = getattr(thing, "__name__", "?"), getattr(thing, "__module__", None)
        if thing is print:
            self._doubt("prints")
            return lambda *args, **options: None
        if name in _BEYOND and module in ("builtins", "io", "_io"):
            raise Unrepeatable(f"calls {name}()")
        if (module not in _PURE or name in _IMPURE) and not _is_inert(thing):
            self.foreign(name if module == "builtins" else f"{module}.{name}")
        if not _is_library(module):
            self.admit(thing)
        return thing

    def _copy(self, thing: Any, name: str) -> Any:
        if isinstance(thing, Enum):
            self.admit(thing)
            return thing
        if type(thing) not in (set, frozenset, np.ndarray):
            self._doubt(f"uses a {type(thing).__name__}")
        is_numbers = type(thing) is np.ndarray and thing.dtype != object
        saved = None if is_numbers else self.admit(thing)
        twin = copy.deepcopy(thing, {key: twin for key, (_, twin) in self._made.items()})
        with contextlib.suppress(Exception):  # it holds what cannot be compared
            self._watch(name, lambda: [pickle.dumps(twin)])
        if saved:
            saved.restore()  # Copying runs code too, which is not the estimator's doing.
        return twin


def _is_plain(key: Any) -> bool:
    return type(key) in _UNCHANGING or (type(key) is tuple and all(map(_is_plain, key)))


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) is bytes and a == b)


def _is_own(thing: Any) -> bool:
    """Whether it is a function that gets a twin."""
    return type(thing) is FunctionType and not _is_library(thing.__globals__.get("__name__", "?"))


def _is_inert(thing: Any) -> bool:
    """Whether it is an exception, or a user's Enum or named tuple with no methods."""
    if not isinstance(thing, type) or issubclass(thing, Exception):
        return isinstance(thing, type)
    methods = [x for name, x in vars(thing).items() if _is_own(x) and not name.startswith("__")]
    return not methods and not _is_library(thing.__module__)


def _has_twin(cls: type) -> bool:
    """Whether it is a user's class, and an ordinary one: no Enum, and no subclass of dict."""
    ordinary = type(cls) in (type, ABCMeta) and cls.__new__ is object.__new__  # type: ignore[comparison-overlap]
    return ordinary and not _is_library(cls.__module__)
