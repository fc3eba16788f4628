"""Each recorded window's target as a weighted sum of table rows, from the estimator itself."""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterator, Mapping
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from rlcore.experiments.fast.recording import Stretch, World
from rlcore.experiments.fast.stand_ins import (
    Label,
    Lanes,
    NoShortcut,
    Opaque,
    Recorded,
    StandIn,
    Tape,
    number,
)
from rlcore.learner import NStepLearner
from rlcore.window import snapshot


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

        choices = range(steps if ends else steps + 1)
        window = snapshot(
            StandIn(tape),  # type: ignore[arg-type]
            [Label(tape, partial(fetch, world.visit_state, k), True) for k in range(steps + 1)],
            [Label(tape, partial(fetch, world.visit_action, k), False) for k in choices],
            [Recorded(tape, partial(stretch.rewards[k:].take, starts)) for k in range(steps)],  # type: ignore[misc]
            recorded(world.visit_b),
            learner.gamma,
            ends,
            _Policy(tape, world),  # type: ignore[arg-type]
            on_policy=True,
        )
        if not learner.on_policy:
            object.__setattr__(window, "ratios", tuple(recorded(world.visit_ratio)))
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
        return Targets(items, target._constant, tape.terms(target), weight)


def _only(targets: Targets, kept: Lanes) -> Targets:
    def keep(lanes: Lanes) -> Lanes:
        return lanes[kept] if np.ndim(lanes) else lanes

    terms = [(keep(coefficient), keep(rows)) for coefficient, rows in targets.terms]
    return Targets(keep(targets.items), keep(targets.constant), terms, keep(targets.weight))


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
        if not rows.all():
            self._tape.refuse("the estimator reads an entry that the model does not have")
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
        if not self._world.pi_size.take(states).all():
            self._tape.refuse("the estimator asks the policy about a terminal state")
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
