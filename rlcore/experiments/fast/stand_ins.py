"""Finding out what an estimator computes, for many windows at once, by calling it on stand-ins.

A stand-in holds one number (or state, or action) for each of many windows, its *lanes*. Arithmetic
is done on all lanes together, and table entries stay unknowns, so that one call gives every lane's
target as `constant + Σ coefficient · entry`. Whatever else the estimator tries to do with a
stand-in is a *look*. It is remembered, even if its exception is swallowed, and voids the result.

A question about the recorded experience, such as `action == taken` or `ratio > 1`, is answered as
the first lane would answer it. Lanes that would answer otherwise are left for another call.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np

Class = TypeVar("Class", bound=type)
Lanes = Any  # an array with an item for each lane, or one number for them all


class NoShortcut(Exception):
    """The sweep needs the plain loop. The message says why."""


class Tape:
    """What happened during one call of the estimator."""

    def __init__(self, lanes: int) -> None:
        self.look: str | None = None
        #: For each lane, 0, or else the number of the first question that it answers differently.
        self.parted = np.zeros(lanes, np.intp)
        self._questions = 0
        # For each number that depends on the table: the entry it is, or the (factor, earlier
        # number) pairs that it is the sum of.
        self._sums: list[list[tuple[Lanes, int]]] = []
        self._entries: dict[object, tuple[int, Lanes]] = {}

    def refuse(self, look: str) -> NoReturn:
        self.look = self.look or look
        raise NoShortcut(self.look)

    def decide(self, answers: Lanes) -> Any:
        """The first lane's answer to a question."""
        self._questions += 1
        self.parted[(answers != answers[0]) & (self.parted == 0)] = self._questions
        return answers[0].item()

    def entry(self, name: object, rows: Callable[[], Lanes]) -> Number:
        """An unknown: in each lane, the table's entry in that lane's row."""
        if name not in self._entries:
            self._entries[name] = (len(self._sums), rows())
            self._sums.append([])
        return Number(self, 0.0, self._entries[name][0])

    def combine(self, constant: Lanes, *parts: tuple[Lanes, int | None]) -> Number:
        unknown = [(factor, node) for factor, node in parts if node is not None]
        if not unknown:
            return Number(self, constant)
        self._sums.append(unknown)
        return Number(self, constant, len(self._sums) - 1)

    def terms(self, result: Number) -> list[tuple[Lanes, Lanes]]:
        """Each entry's (coefficient, rows) in `result`, by the chain rule from the end backward."""
        factors: dict[int, Lanes] = {} if result._node is None else {result._node: 1.0}
        for node in reversed(range(len(self._sums))):
            if node in factors and self._sums[node]:
                outer = factors.pop(node)
                for inner, earlier in self._sums[node]:
                    factors[earlier] = _plus(factors.get(earlier, 0.0), _times(outer, inner))
        return [(factors[node], rows) for node, rows in self._entries.values() if node in factors]


def _plus(a: Lanes, b: Lanes) -> Lanes:
    return b if type(a) is float and a == 0 else a if type(b) is float and b == 0 else a + b


def _times(a: Lanes, b: Lanes) -> Lanes:
    return b if type(a) is float and a == 1 else a if type(b) is float and b == 1 else a * b


def _refusing(*names: str) -> Callable[[Class], Class]:
    """Make each of these special methods, and its reflected twin, count as a look."""

    def decorate(cls: Class) -> Class:
        for name in (f"__{side}{name}__" for name in names for side in ("", "r")):
            setattr(cls, name, lambda self, *_, **__: self._looked())
        return cls

    return decorate


@_refusing(
    *"bool int float complex index round trunc floor ceil abs neg pos invert hash".split(),
    *"repr str format bytes reduce reduce_ex eq ne lt le gt ge".split(),
    *"add sub mul truediv floordiv mod divmod pow matmul and or xor lshift rshift".split(),
)
class StandIn:
    """Anything that is done with one is a look, unless a subclass knows better."""

    __slots__ = ("_tape",)
    _what = "the table, the policy or tau"

    def __init__(self, tape: Tape) -> None:
        self._tape = tape

    def _looked(self) -> NoReturn:
        self._tape.refuse(f"the estimator does more with {self._what} than a weighted sum does")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):  # numpy, finding out that this is not an array
            raise AttributeError(name)
        self._looked()

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # what `isinstance` asks for
        self._looked()


@_refusing("len", "iter", "getitem", "setitem", "contains", "reversed", "call")
class Opaque(StandIn):
    """A stand-in for something that might be a sequence."""

    __slots__ = ()


class Number(StandIn):
    """`constant`, plus a weighted sum of table entries if it has a node on the tape."""

    __slots__ = ("_constant", "_node")
    _what = "a reward or a value"

    def __init__(self, tape: Tape, constant: Lanes, node: int | None = None) -> None:
        self._tape, self._constant, self._node = tape, constant, node

    def _known(self) -> Lanes:
        return self._constant if self._node is None else self._looked()

    def __add__(self, other: Any) -> Number:
        b = number(self._tape, other)
        total = _plus(self._constant, b._constant)
        return self._tape.combine(total, (1.0, self._node), (1.0, b._node))

    def __mul__(self, other: Any) -> Number:
        b = number(self._tape, other)
        a, factor = (b, self._known()) if b._node is not None else (self, b._constant)
        return self._tape.combine(_times(a._constant, factor), (factor, a._node))

    def __truediv__(self, other: Any) -> Number:
        divisor = number(self._tape, other)._known()
        if not np.all(divisor):
            self._tape.refuse("the estimator divides by zero")
        return self._tape.combine(self._constant / divisor, (1 / divisor, self._node))

    def __neg__(self) -> Number:
        return self * -1.0

    def __sub__(self, other: Any) -> Number:
        return self + -number(self._tape, other)

    def __rsub__(self, other: Any) -> Number:
        return -self + other

    def __rtruediv__(self, other: Any) -> Number:
        return number(self._tape, other) / self

    __radd__, __rmul__ = __add__, __mul__


class Recorded(Number):
    """A reward, ratio or probability just as it was recorded. These can be compared exactly."""

    __slots__ = ("_fetch",)

    def __init__(self, tape: Tape, fetch: Callable[[], Lanes]) -> None:
        self._tape, self._fetch, self._node = tape, fetch, None

    @property
    def _constant(self) -> Lanes:  # type: ignore[override]
        return self._fetch()  # only on demand, as most estimators read little of a window

    def _compare(self, test: Callable[[Any, Any], Any], other: Any) -> Any:
        if type(other) is Number:
            self._looked()
        return self._tape.decide(test(self._constant, number(self._tape, other)._constant))

    def __bool__(self) -> Any:
        return self._compare(operator.ne, 0.0)


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(
        Recorded,
        f"__{_name}__",
        lambda self, other, test=getattr(operator, _name): self._compare(test, other),
    )


def number(tape: Tape, value: Any) -> Number:
    """`value` as a Number. A float32 is refused: it would round the plain loop's arithmetic."""
    kind = type(value)
    if kind is Number or kind is Recorded:
        return value  # type: ignore[no-any-return]
    if not issubclass(kind, (float, int, np.int64)):
        tape.refuse(f"the estimator computes with a {kind.__name__}")
    return Number(tape, float(value))


class Label(Opaque):
    """A state or an action: in each lane, its number in the recording."""

    __slots__ = ("_fetch", "_is_state")
    _what = "a state or an action"

    def __init__(self, tape: Tape, fetch: Callable[[], Lanes], is_state: bool) -> None:
        self._tape, self._fetch, self._is_state = tape, fetch, is_state

    def __eq__(self, other: Any) -> Any:
        if type(other) is not Label or other._is_state != self._is_state:
            self._looked()
        return self._tape.decide(self._fetch() == other._fetch())

    def __ne__(self, other: Any) -> bool:
        return not self == other

    __hash__ = StandIn.__hash__
