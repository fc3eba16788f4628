"""Finding out what an estimator computes, for many windows at once, by calling it on stand-ins.

A stand-in holds one number (or state, or action) for each of many windows, its *lanes*. Arithmetic
is done on all lanes together, and table entries stay unknowns, so that one call gives every lane's
target as `constant + Σ coefficient · entry`. Whatever else the estimator tries to do with a
stand-in is a *look*. It is remembered, even if its exception is swallowed, and voids the result.

A question about the recorded experience, such as `action == taken` or `ratio > 1`, is answered as
the first lane would answer it. Lanes that would answer otherwise are left for another call.
"""

from __future__ import annotations

import io
import operator
import pickle
from collections.abc import Callable, Iterator, Mapping
from functools import partial, partialmethod
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import attrs
import numpy as np

from rlcore.learner import NStepLearner
from rlcore.window import snapshot

if TYPE_CHECKING:
    from rlcore.experiments.fast.replay import Stretch, World

Class = TypeVar("Class", bound=type)
Lanes = Any  # an array with an item for each lane, or one number for them all
BEYOND_SUMS = "does more than add up multiples of"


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

    def require(self, nonzero: Lanes, look: str) -> None:
        """Refuse if `nonzero` is 0 in a lane that this call still speaks for."""
        if not np.all(nonzero) and not np.logical_or(nonzero, self.parted).all():
            self.refuse(look)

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


def _refusing(names: str, how: str) -> Callable[[Class], Class]:
    """Make each of these special methods, and its reflected twin, count as a look."""

    def decorate(cls: Class) -> Class:
        for name in names.split():
            for method in (f"__{name}__", f"__r{name}__"):
                setattr(cls, method, lambda self, *_, **__: self._looked(how))
        return cls

    return decorate


@_refusing("int float complex index", "applies float() or fsum() to")
@_refusing("bool eq ne lt le gt ge hash", "compares or looks up")
@_refusing("repr str format bytes reduce reduce_ex", "prints or copies")
@_refusing("round trunc floor ceil abs neg pos invert pow matmul", BEYOND_SUMS)
@_refusing("add sub mul truediv floordiv mod divmod and or xor lshift rshift", BEYOND_SUMS)
class StandIn:
    """Anything that is done with one is a look, unless a subclass knows better."""

    __slots__ = ("_tape",)
    _what = "the table, the policy or tau"

    def __init__(self, tape: Tape) -> None:
        self._tape = tape

    def _looked(self, how: str = "inspects") -> NoReturn:
        self._tape.refuse(f"the estimator {how} {self._what}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):  # numpy, finding out that this is not an array
            raise AttributeError(name)
        self._looked()

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # what `isinstance` asks for
        self._looked()


@_refusing("len iter getitem setitem contains reversed call", "inspects")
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
        return self._constant if self._node is None else self._looked(BEYOND_SUMS)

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
        self._tape.require(divisor, "the estimator divides by zero")
        return self._tape.combine(self._constant / divisor, (1 / divisor, self._node))

    def __neg__(self) -> Number:
        return self * -1.0

    def __sub__(self, other: Any) -> Number:
        return self + -number(self._tape, other)

    def __rsub__(self, other: Any) -> Number:
        return -self + number(self._tape, other)

    def __rtruediv__(self, other: Any) -> Number:
        return number(self._tape, other) / self

    __radd__, __rmul__ = __add__, __mul__


class Recorded(Number):
    """A reward, ratio or probability just as it was recorded. Questions about it are exact."""

    __slots__ = ("_fetch",)

    def __init__(self, tape: Tape, fetch: Callable[[], Lanes]) -> None:
        self._tape, self._fetch, self._node = tape, fetch, None

    @property
    def _constant(self) -> Lanes:
        return self._fetch()  # only on demand, as most estimators read little of a window

    def _compare(self, test: Callable[[Any, Any], Any], other: Any) -> Any:
        if type(other) is Number:
            self._looked("compares")
        return self._tape.decide(test(self._constant, number(self._tape, other)._constant))

    def __float__(self) -> Any:
        return self._tape.decide(self._constant)

    def __bool__(self) -> Any:
        return self._compare(operator.ne, 0.0)

    __eq__, __ne__ = partialmethod(_compare, operator.eq), partialmethod(_compare, operator.ne)
    __lt__, __le__ = partialmethod(_compare, operator.lt), partialmethod(_compare, operator.le)
    __gt__, __ge__ = partialmethod(_compare, operator.gt), partialmethod(_compare, operator.ge)
    __hash__ = StandIn.__hash__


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
            self._looked("singles out")
        return self._tape.decide(self._fetch() == other._fetch())

    def __ne__(self, other: Any) -> bool:
        return not self == other

    __hash__ = StandIn.__hash__


def _lanes(owner: StandIn, label: Any, is_state: bool) -> Lanes:
    if type(label) is not Label or label._is_state != is_state:
        owner._tape.refuse("the estimator names a state or an action that is not in its window")
    return label._fetch()


class _Table(Opaque):
    def __init__(self, tape: Tape, rows: Lanes, holds: str) -> None:
        self._tape, self._rows, self.holds = tape, rows, holds

    def __getitem__(self, key: Any) -> Any:
        if self.holds == "V":
            return self._tape.entry(id(key), lambda: self._checked(_lanes(self, key, True), 0))
        if type(key) is not tuple or len(key) != 2:
            self._looked()
        return self._tape.entry(
            (id(key[0]), id(key[1])),
            lambda: self._checked(_lanes(self, key[0], True), _lanes(self, key[1], False)),
        )

    def _checked(self, states: Lanes, actions: Lanes) -> Lanes:
        rows = self._rows[:, 0].take(states) if self.holds == "V" else self._rows[states, actions]
        self._tape.require(rows, "the estimator reads an entry that the model does not have")
        return rows


class _Policy(StandIn):
    def __init__(self, tape: Tape, world: World) -> None:
        self._tape, self._world = tape, world
        self._known: dict[int, _Chances] = {}

    def probabilities(self, state: Any) -> _Chances:
        if id(state) not in self._known:
            self._known[id(state)] = _Chances(self._tape, self._world, self._live(state))
        return self._known[id(state)]

    def probability(self, state: Any, action: Any) -> Recorded:
        p = self._world.pi[self._live(state), _lanes(self, action, False)]
        return Recorded(self._tape, lambda: p)

    def _live(self, state: Any) -> Lanes:
        states = _lanes(self, state, True)
        self._tape.require(
            self._world.pi_size.take(states), "the estimator asks about a terminal state"
        )
        return states


class _Chances(StandIn, Mapping[Any, Any]):
    """π(·|state), in the order of the real policy's mapping."""

    def __init__(self, tape: Tape, world: World, states: Lanes) -> None:
        self._tape, self._world, self._states = tape, world, states
        self._actions = [
            Label(tape, partial(world.pi_actions[:, place].take, states), False)
            for place in range(tape.decide(world.pi_size.take(states)))
        ]

    def __getitem__(self, action: Any) -> Recorded:
        where = self._states, _lanes(self, action, False)
        if not self._tape.decide(self._world.in_pi[where]):
            raise KeyError("an action that the policy leaves out")
        p = self._world.pi[where]
        return Recorded(self._tape, lambda: p)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._actions)

    def __len__(self) -> int:
        return len(self._actions)


@attrs.frozen
class Targets:
    """For these `items` of a stretch, target = constant + Σ coefficient · table[row]."""

    items: Lanes
    constant: Lanes
    terms: list[tuple[Lanes, Lanes]]
    weight: Lanes


class Prober:
    """Calls the learner's estimator on stand-ins. `rows[state, action]` is each entry's row."""

    def __init__(self, learner: NStepLearner, world: World, rows: Lanes, allowance: float) -> None:
        self.learner, self.world, self.rows = learner, world, rows
        self._attributes = fingerprint(learner.estimator)
        #: Steps of windows to be probed over again, for each step recorded, before giving up.
        self._allowance, self._credit = allowance, 1000.0

    def probe(self, stretch: Stretch, items: Lanes, steps: int, ends: bool) -> Iterator[Targets]:
        """The targets of `items`, whose windows all have so many `steps` and end alike."""
        self._credit += (1 + self._allowance * len(items)) * steps
        waiting = [items] if len(items) else []
        while waiting:
            self._credit -= steps
            if self._credit < 0:
                raise NoShortcut("the estimator treats too many windows in ways of their own")
            items = waiting.pop()
            tape = Tape(len(items))
            found = self._call(tape, stretch, items, steps, ends)
            if tape.parted.any():
                waiting += [items[tape.parted == k] for k in np.unique(tape.parted) if k]
                found = _only(found, tape.parted == 0)
            yield found

    def _call(self, tape: Tape, stretch: Stretch, items: Lanes, steps: int, ends: bool) -> Targets:
        learner, world, starts = self.learner, self.world, stretch.positions[items]

        def fetch(of_visit: Lanes, k: int) -> Lanes:
            return of_visit.take(stretch.visits[k:].take(starts))

        def recorded(of_visit: Lanes) -> list[Any]:
            return [Recorded(tape, partial(fetch, of_visit, k)) for k in choices]

        def reward(k: int) -> Any:
            if stretch.usual_reward is not None and k + 1 < stretch.left[items[0]]:
                return stretch.usual_reward  # the same in every lane, so it needs no stand-in
            return Recorded(tape, partial(stretch.rewards[k:].take, starts))

        choices = range(steps if ends else steps + 1)
        window = snapshot(
            StandIn(tape),  # type: ignore[arg-type]
            [Label(tape, partial(fetch, world.visit_state, k), True) for k in range(steps + 1)],
            [Label(tape, partial(fetch, world.visit_action, k), False) for k in choices],
            [reward(k) for k in range(steps)],
            recorded(world.visit_b),
            learner.gamma,
            ends,
            _Policy(tape, world),  # type: ignore[arg-type]
            None if learner.on_policy else tuple(recorded(world.visit_ratio)),
        )
        table: Any = _Table(tape, self.rows, learner.values.holds)
        try:
            target = number(tape, learner.estimator.estimate(window, table))
            weight = number(tape, learner.estimator.weight(window))._known()
        except Exception as error:
            tape.look = tape.look or f"the estimator raised {type(error).__name__} when probed"
        if tape.look:
            raise NoShortcut(tape.look)
        if fingerprint(learner.estimator) != self._attributes:
            raise NoShortcut("the estimator keeps state in its attributes")
        constant = target._constant
        return Targets(items, constant if np.any(constant) else 0.0, tape.terms(target), weight)


def _only(targets: Targets, kept: Lanes) -> Targets:
    def keep(lanes: Lanes) -> Lanes:
        return lanes[kept] if np.ndim(lanes) else lanes

    terms = [(keep(coefficient), keep(rows)) for coefficient, rows in targets.terms]
    return Targets(keep(targets.items), keep(targets.constant), terms, keep(targets.weight))


def fingerprint(part: object, *ignored: object) -> bytes:
    """Bytes that change when an attribute of `part`, or of its class, does."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, obj: object) -> int | None:
            by_identity = issubclass(type(obj), _BY_IDENTITY) or any(obj is x for x in ignored)
            return id(obj) if by_identity else None

    shared = [
        value
        for cls in type(part).__mro__[:-1]
        for name, value in vars(cls).items()
        if not name.startswith(("__", "_abc")) and not hasattr(type(value), "__get__")
    ]
    buffer = io.BytesIO()
    try:
        Pickler(buffer).dump((part, shared))
    except Exception:
        raise NoShortcut(f"the attributes of {type(part).__name__} cannot be compared") from None
    return buffer.getvalue()


_BY_IDENTITY = (type, FunctionType, BuiltinFunctionType, ModuleType, StandIn)
