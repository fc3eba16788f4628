"""Numbers that write down what is done with them.

A `Number` carries the real number too, so the code takes the branches that it really takes. Python
lets no class see a call of `max`, `sum` or `float`, so the code is handed the `SUBSTITUTES`.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from rlcore.formula.formula import COMPARISONS, OPERATIONS, Op

_DOUBLES = frozenset([float, int, bool, np.float64, np.int64, np.bool_])


class Tape:
    """The ops of a `Formula`, while it is being recorded."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.values: list[Any] = []
        self.doubt = ""
        self._index: dict[Op, int] = {}
        #: The results of a `max` or `min` whose type depends on which item wins.
        self.wavering: dict[int, set[type]] = {}

    def doubts(self, deed: str) -> None:
        self.doubt = self.doubt or f"the estimator {deed}"

    def note(self, op: Op, value: Any) -> int:
        """The index of `op`, which is added unless it has been met before."""
        index = self._index.setdefault(op, len(self.ops))
        if index == len(self.ops):
            self.ops.append(op)
            self.values.append(value)
        return index

    def number(self, op: Op, value: Any) -> Number:
        if type(value) not in _DOUBLES:
            self.doubts(f"computes with a {type(value).__name__}")
        return Number(self, self.note(op, value), value)

    def answer(self, question: Op, answer: Any) -> Any:
        """Note a guard, and give its answer."""
        self.note(question, answer)
        return answer

    def index(self, x: Any) -> int:
        if type(x) is Number:
            return x.index
        return self.number(("const", float(x)), x).index

    def apply(self, name: str, *items: Any) -> Any:
        """Do the operation or the comparison called `name`, and note it."""
        op, values = (name, *map(self.index, items)), map(real, items)
        if name in COMPARISONS:
            return self.answer(op, COMPARISONS[name](*values))
        if name == "div" and type(items[1]) is Number:
            self.apply("eq", items[1], 0)
        return self.number(op, OPERATIONS[name](*values))


def real(x: Any) -> Any:
    return x.value if type(x) is Number else x


def tape_of(items: Iterable[Any]) -> Tape | None:
    """The tape of any Number among `items`, if they are all numbers."""
    items = list(items)
    found = next((x.tape for x in items if type(x) is Number), None)
    return found if found and all(map(_is_number, items)) else None


def _is_number(x: Any) -> bool:
    return type(x) is Number or isinstance(x, float | int | np.number | np.bool_)


def _operator(name: str, flipped: bool = False) -> Callable[[Number, Any], Any]:
    plain = OPERATIONS[name] if name in ("add", "sub", "mul") else None

    def method(a: Any, b: Any) -> Any:
        tape = a.tape
        a, b = (b, a) if flipped else (a, b)
        if plain and type(a) is type(b):  # most of what any estimator does, so it has a short cut
            return tape.number((name, a.index, b.index), plain(a.value, b.value))
        if name == "pow" and type(b) is int:  # and so has γᵏ
            k = tape.note(("const", float(b)), b)
            return tape.number((name, a.index, k), a.value**b)
        return tape.apply(name, a, b) if _is_number(a) and _is_number(b) else NotImplemented

    return method


class StandIn:
    """Stands for `value`. What a subclass cannot follow is done to the value, once it is pinned."""

    __slots__ = ("tape", "value")
    tape: Tape
    value: Any

    def pin(self) -> Any:
        """The value itself. The formula then holds only where the value is the same."""
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # numpy or copy, finding out what this is not
            raise AttributeError(name)
        return getattr(self.pin(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # what `isinstance` asks for
        if sys._getframe(1).f_globals.get("__package__") != __package__:
            self.tape.doubts("tests the type of what is in its window")
        return type(self.value)

    def __deepcopy__(self, memo: object = None) -> StandIn:
        return self

    __copy__ = __deepcopy__


def pinned(thing: Any) -> Any:
    """`thing` with no stand-in left in it."""
    if type(thing) is tuple:
        return tuple(map(pinned, thing))
    return thing.pin() if isinstance(thing, StandIn) else thing


def forward(cls: type, *functions: Callable[..., Any]) -> None:
    """Let each of these functions and operators, either way round, work on the pinned value."""

    def method(function: Callable[..., Any], way: int) -> Callable[..., Any]:
        return lambda *args: function(*pinned(args)[::way])

    for function in functions:
        name = function.__name__.rstrip("_")
        setattr(cls, f"__{name}__", method(function, 1))
        if hasattr(int, f"__r{name}__"):
            setattr(cls, f"__r{name}__", method(function, -1))


class Number(StandIn):
    """The result of the tape's op at `index`."""

    __slots__ = ("index",)

    def __init__(self, tape: Tape, index: int, value: Any) -> None:
        self.tape, self.index, self.value = tape, index, value

    def pin(self) -> Any:
        if self.tape.ops[self.index][0] not in ("gamma", "parameter"):
            self.tape.doubts("does something to a number that a formula cannot hold")
        return self.tape.apply("exactly", self)

    def cast(self, kind: Callable[[Any], Any] = float) -> Number:
        return Number(self.tape, self.index, kind(self.value))

    item = cast
    __add__, __radd__ = _operator("add"), _operator("add", flipped=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", flipped=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", flipped=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", flipped=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", flipped=True)
    __lt__, __gt__ = _operator("lt"), _operator("lt", flipped=True)
    __le__, __ge__ = _operator("le"), _operator("le", flipped=True)
    __eq__ = _operator("eq")

    def __bool__(self) -> bool:
        return not self.tape.apply("eq", self, 0)

    def __pos__(self) -> Number:
        return self

    def __neg__(self) -> Any:
        return self.tape.apply("neg", self)

    def __abs__(self) -> Any:
        return self.tape.apply("abs", self)

    def __format__(self, spec: str = "") -> str:
        self.tape.doubts("turns a number into text")
        return format(self.value, spec)

    __str__ = __repr__ = __format__


forward(Number, float, int, hash, round, divmod, math.floor, math.ceil, math.trunc)
forward(Number, operator.index, operator.floordiv, operator.mod)


def _plain(name: str, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """A function of one number."""
    tape = tape_of(args) if len(args) == 1 else None
    return tape.apply(name, *args) if tape else function(*args, **options)


def _extreme(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    items = list(args[0] if len(args) == 1 else args)
    tape = None if options.get("key") else tape_of(items)
    if not tape or len(items) == 1:
        return function(items, **options)
    result = tape.apply(function.__name__, *items)
    if len(kinds := {type(real(x)) for x in items}) > 1:
        tape.wavering[result.index] = kinds
    return result


def _sum(terms: Iterable[Any], /, start: Any = 0) -> Any:
    items = list(terms)
    tape = tape_of([start, *items])
    if not tape or sys.version_info < (3, 12):
        return sum(items, start)
    items = items if type(start) is int and start == 0 else [start, *items]
    if len(items) <= 2 or type(real(items[0])) is np.float64:
        return sum(items)  # there is nothing to compensate, or Python does not
    counted = [x for x in items if type(x) is Number or x != 0]
    kinds = [tape.wavering.get(tape.index(x), {type(real(x))}) for x in counted]
    if any(kind != {float} for kind in kinds) or np.float64 in set().union(*tape.wavering.values()):
        tape.doubts("sums numbers of mixed types, which Python rounds in ways of their own")
    return tape.apply("sum", *items)


def _fsum(terms: Iterable[Any]) -> Any:
    items = list(terms)
    tape = tape_of(items)
    return tape.apply("fsum", *items) if tape else math.fsum(items)


def _type(thing: Any) -> Any:
    kind = thing.__class__
    if isinstance(thing, StandIn):
        thing.tape.doubts("tests the type of what is in its window")
    return SUBSTITUTES.get(kind, kind)


class _LikeFloat(type):
    def __instancecheck__(cls, thing: Any) -> bool:
        return issubclass(_type(thing), cls.__mro__[1])

    def __call__(cls, x: Any = 0.0) -> Any:
        kind = cls.__mro__[1]
        return x.cast(kind) if type(x) is Number else kind(x)


#: What the estimator's code gets in place of each of these.
SUBSTITUTES: dict[Any, Any] = {
    max: partial(_extreme, max),
    min: partial(_extreme, min),
    sum: _sum,
    type: _type,
    float: _LikeFloat("float", (float,), {}),
    np.float64: _LikeFloat("float64", (np.float64,), {"dtype": np.dtype(float)}),
    math.fsum: _fsum,
    math.pow: lambda x, y: SUBSTITUTES[float](x) ** y,
    math.fabs: lambda x: abs(SUBSTITUTES[float](x)),
    math.isfinite: partial(_plain, "finite", math.isfinite),
    math.isnan: lambda x: not SUBSTITUTES[math.isfinite](x) and math.isnan(x),
    math.isinf: lambda x: not SUBSTITUTES[math.isfinite](x) and math.isinf(x),
    **{f: partial(_plain, f.__name__, f) for f in (math.sqrt, math.exp, math.log, math.tanh)},
}
