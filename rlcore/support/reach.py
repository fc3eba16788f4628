"""What a part can get at: the objects that it holds, and those that its code names.

A copy of a part has its own copies of the first kind. The second kind, which is found in class
bodies, globals, closures and default arguments, it shares with every other copy.
"""

from __future__ import annotations

import dis
import functools
import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import attrs

from rlcore.support.user_code import is_users_file

ABSENT: Any = object()  # the value of a name that is not defined
ATOMS = frozenset({int, float, complex, bool, str, bytes, range, type(None)})
CONTAINERS = (dict, list, set, deque)
WRAPPERS = (tuple, frozenset, MethodType, functools.partial, property, staticmethod, classmethod)


@attrs.frozen
class Place:
    """A name that code can read and assign: a global, a class's attribute, a closure's variable."""

    name: str
    read: Callable[[], Any]
    write: Callable[[Any], None]


def _global(names: dict[str, Any], name: str) -> Place:
    def write(value: Any) -> None:
        names.pop(name) if value is ABSENT else names.update({name: value})

    return Place(name, lambda: names.get(name, ABSENT), write)


def _attribute(holder: Any, attribute: str, name: str) -> Place:
    def read() -> Any:
        if isinstance(holder, type):
            return vars(holder).get(attribute, ABSENT)
        try:
            return getattr(holder, attribute)
        except (AttributeError, ValueError):  # an empty slot, or an empty cell
            return ABSENT

    def write(value: Any) -> None:
        base: Any = type if isinstance(holder, type) else object  # past a frozen class's guard
        if value is ABSENT:
            base.__delattr__(holder, attribute)
        else:
            base.__setattr__(holder, attribute, value)

    return Place(name, read, write)


def slots(thing: object, name: str) -> list[Place]:
    """The attributes that an object of a user's class keeps outside its `__dict__`."""
    members = [vars(cls).items() for cls in type(thing).__mro__ if _is_users(cls)]
    names = [key for items in members for key, x in items if isinstance(x, MemberDescriptorType)]
    return [_attribute(thing, key, name) for key in names]


class Reach:
    """All that `parts` can get at. Libraries' own objects are not looked into, nor are `others`.

    A part's `__init__` is not run again for a copy, so it counts only if `constructors` is set.
    """

    def __init__(
        self, parts: Iterable[object], others: Iterable[object] = (), constructors: bool = False
    ) -> None:
        #: By id, the objects that the parts hold.
        self.held: dict[int, object] = {}
        #: By id, the objects that their code names, each with the name that led to it.
        self.named: dict[int, tuple[str, object]] = {}
        self.places: list[Place] = []
        #: Every name and attribute that the code mentions, and the modules that it is in.
        self.words: set[str] = set()
        self.modules: set[str] = set()
        self._others = set(map(id, others))
        self._todo: list[tuple[str, object]] = []

        waiting = [part for part in parts if part is not None]
        while waiting:
            if id(thing := waiting.pop()) in self.held or id(thing) in self._others:
                continue
            if isinstance(thing, type | FunctionType | BuiltinMethodType) or is_cached(thing):
                self._todo.append((thing.__name__, thing))  # type: ignore[attr-defined]
            else:
                self.held[id(thing)] = thing
                waiting += _inside(thing)
        made = () if constructors else self.held.values()
        self._made = {base for cls in set(map(type, made)) for base in cls.__mro__}
        while self._todo:
            self._follow(*self._todo.pop())
        for _, cls in self.named.values():
            if isinstance(cls, type) and _is_users(cls):  # a run may add an attribute to it
                words = self.words - vars(cls).keys()
                self.places += [_attribute(cls, word, f"{cls.__name__}.{word}") for word in words]

    def __contains__(self, thing: object) -> bool:
        return id(thing) in self.held or id(thing) in self.named

    def __iter__(self) -> Iterator[object]:
        yield from self.held.values()
        yield from (thing for key, (_, thing) in self.named.items() if key not in self.held)

    def _add(self, place: Place) -> None:
        self.places.append(place)
        self._todo.append((place.name, place.read()))

    def _follow(self, name: str, thing: Any) -> None:
        if type(thing) in ATOMS or id(thing) in self.named or id(thing) in self._others:
            return
        self.named[id(thing)] = name, thing
        if isinstance(thing, FunctionType):
            self._follow_function(name, thing)
        elif isinstance(thing, type):
            self._follow_class(thing)
        else:
            self._todo += [(name, inner) for inner in _inside(thing)]
            self.places += slots(thing, name)

    def _follow_class(self, cls: type) -> None:
        if _is_users(cls):
            self._todo += [(base.__name__, base) for base in cls.__bases__]
            for key, value in vars(cls).items():
                if key == "__init__" and cls in self._made:
                    continue
                if isinstance(value, FunctionType) or not key.startswith(("__", "_abc_")):
                    self._add(_attribute(cls, key, f"{cls.__name__}.{key}"))

    def _follow_function(self, name: str, function: FunctionType) -> None:
        self._todo.append((name, vars(function)))  # with whatever a decorator has wrapped
        if not _is_users(function):
            return
        self.modules.add(function.__module__)
        names, words, imports = _mentions(function.__code__)
        self.words |= words
        first = len(self.places)
        for word in names:
            self._add(_global(function.__globals__, word))
        for word, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):  # noqa: B905
            self._add(_attribute(cell, "cell_contents", word))
        defaults = function.__defaults__, function.__kwdefaults__
        self._todo.append((f"a default argument of {function.__qualname__}", defaults))
        modules = [place.read() for place in self.places[first:]]
        for module in [*modules, *map(sys.modules.get, imports)]:
            if isinstance(module, ModuleType) and _is_users(module):
                for word in words:
                    self._add(_global(vars(module), word))


def is_cached(thing: object) -> bool:
    """Whether `thing` is a function under `functools.cache` or `lru_cache`."""
    return hasattr(type(thing), "cache_clear")


def _inside(thing: Any) -> list[Any]:
    """The objects that `thing` refers to."""
    home = str(type(thing).__module__)  # a Cython function's is no string
    if isinstance(thing, BuiltinMethodType):  # such as Q.get
        found = [thing.__self__]
    elif is_cached(thing):
        found = [thing.__wrapped__]
    elif home.startswith("rlcore.environments.") and "gym" not in home:
        found = []  # it holds nothing of a user's, and may be very large
    elif isinstance(thing, (*CONTAINERS, *WRAPPERS, SimpleNamespace)) or (
        home.startswith(("rlcore.", "gymnasium.")) or _is_users(type(thing))
    ):
        found = [getattr(thing, "__dict__", None), *gc.get_referents(thing)]
    else:
        found = []
    return [x for x in found if type(x) not in ATOMS and not _is_flat(x)]


def _is_flat(thing: object) -> bool:
    """Whether it is a tuple of numbers and words, as most keys are."""
    return type(thing) is tuple and all(type(x) in ATOMS or _is_flat(x) for x in thing)


def _is_users(thing: type | FunctionType | ModuleType) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    module = sys.modules.get(name)
    if file := getattr(module, "__file__", None):
        return is_users_file(file) or _builds_on_rlcore(name)
    return module is None or name == "__main__"  # a notebook's, or made by exec


@functools.cache
def _builds_on_rlcore(name: str) -> bool:
    """Whether a module is a course's, say, which has been installed as a library is."""
    names = vars(sys.modules[name])
    homes = [x.__module__ for x in names.values() if issubclass(type(x), type)]
    uses = "rlcore" in names or any(home.startswith("rlcore.") for home in homes)
    return uses and name.partition(".")[0] != "rlcore"


@functools.lru_cache(1024)
def _mentions(code: CodeType) -> tuple[set[str], set[str], set[str]]:
    """The globals that some code uses, all its names and attributes, and what it imports."""
    steps = list(dis.get_instructions(code))
    names = {step.argval for step in steps if step.opname.endswith("_GLOBAL")}
    imports = {step.argval for step in steps if step.opname == "IMPORT_NAME"}
    found = names, set(code.co_names), imports
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            for ours, theirs in zip(found, _mentions(inner), strict=True):
                ours |= theirs
    return found
