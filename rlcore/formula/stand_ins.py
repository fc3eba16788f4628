"""The states, actions, policy, world and table that a recorded call is given.

Each is known by its place in the window, so one formula serves all the windows of its shape.
"""

from __future__ import annotations

import dis
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import Any

from rlcore.environment import Action, State
from rlcore.formula.formula import Given
from rlcore.formula.tape import StandIn, Tape, forward, pinned
from rlcore.policy import Policy
from rlcore.tables.view import TableView
from rlcore.value_table import Key


class Label(StandIn):
    """The window's state or action at `place`. `kind` is "state" or "action"."""

    __slots__ = ("kind", "place")

    def __init__(self, tape: Tape, kind: str, place: int, value: Any) -> None:
        self.tape, self.kind, self.place, self.value = tape, kind, place, value

    def pin(self) -> Any:
        return self.tape.answer((self.kind, self.place), self.value)

    def __eq__(self, other: object) -> Any:
        name, value = _named(self.kind, other)
        return self.tape.answer((f"same {self.kind}", self.place, name), self.value == value)


forward(Label, hash, bool, int, float, str, repr, format, len, iter, abs, divmod)
forward(Label, operator.index, operator.getitem, operator.contains, operator.neg, operator.mod)
forward(Label, operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv)
forward(Label, operator.lt, operator.le, operator.gt, operator.ge)


@lru_cache(maxsize=256)
def tests_identity(code: CodeType) -> bool:
    """Whether it has an `is`, other than `is None`. That is the one test that no Label can pass."""
    steps = list(dis.get_instructions(code))
    here = any(b.opname == "IS_OP" and a.argrepr != "None" for a, b in pairwise(steps))
    inside = (x for x in code.co_consts if isinstance(x, CodeType))
    return not code.co_name.startswith("__") and (here or any(map(tests_identity, inside)))


def _named(kind: str, thing: Any) -> tuple[int | Given, Any]:
    """What a formula calls a state or an action, and what it is."""
    if type(thing) is Label and thing.kind == kind:
        return thing.place, thing.value
    thing = thing if type(thing) in (str, int) else pinned(thing)
    return Given(thing), thing


class TableStandIn(TableView):
    def __init__(self, tape: Tape, table: Any, holds: str, twin: Callable[[Any], Any]) -> None:
        super().__init__(table)
        self._tape, self._holds, self._twin = tape, holds, twin

    def __getitem__(self, key: Key) -> Any:
        if self._holds == "Q" and type(key) is tuple and len(key) == 2:
            (s, state), (a, action) = _named("state", key[0]), _named("action", key[1])
            return self._tape.number(("value", s, a), self._table[state, action])
        s, state = _named("state", key)
        return self._tape.number(("value", s, None), self._table[state])

    def __iter__(self) -> Iterator[Key]:
        self._tape.doubts("asks which keys the table has")
        return super().__iter__()

    def __contains__(self, key: Key) -> bool:
        self._tape.doubts("asks which keys the table has")
        return super().__contains__(pinned(key))

    def __getattr__(self, name: str) -> Any:
        return self.__iter__ if name == "keys" else self._twin(super().__getattr__(name))


class PartStandIn:
    """Another part of the run, such as the world. `twin(part, name)` gives a safe attribute."""

    def __init__(self, tape: Tape, part: Any, twin: Callable[[Any, str], Any]) -> None:
        self._tape, self._part, self._twin = tape, part, twin

    def actions(self, state: State) -> Any:
        s, state = _named("state", state)
        actions = self._part.actions(state)
        self._tape.answer(("actions", s), tuple(actions))
        return list(actions) if type(actions) is list else actions

    def __getattr__(self, name: str) -> Any:
        self._tape.doubts(f"uses {type(self._part).__name__}.{name}")
        return self._twin(self._part, name)


class PolicyStandIn(PartStandIn, Policy):
    """π, which is asked once about each state."""

    def __init__(self, tape: Tape, part: Policy, twin: Callable[..., Any]) -> None:
        super().__init__(tape, part, twin)
        self._known: dict[State, Mapping[Action, float]] = {}

    def probabilities(self, state: State) -> Mapping[Action, float]:
        s, state = _named("state", state)
        if state not in self._known:
            self._known[state] = self._twin(self._part, "probabilities")(state)
        return _Chances(self._tape, s, self._known[state])


class _Chances(Mapping[Any, Any]):
    """π(·|state)"""

    def __init__(self, tape: Tape, state: int | Given, chances: Mapping[Action, float]) -> None:
        self._tape, self._state, self._chances = tape, state, chances

    def __contains__(self, action: Action) -> Any:
        a, action = _named("action", action)
        return self._tape.answer(("offers", self._state, a), action in self._chances)

    def __getitem__(self, action: Action) -> Any:
        return self.get(action, 0) if action in self else self._chances[pinned(action)]

    def get(self, action: Action, default: Any = None) -> Any:
        if not (type(default) in (int, float) and default == 0) and action not in self:
            return default
        a, action = _named("action", action)
        return self._tape.number(("pi", self._state, a), self._chances.get(action, 0.0))

    def __iter__(self) -> Iterator[Action]:
        self._tape.note(("choices", self._state), tuple(self._chances))
        return iter(self._chances)

    def __len__(self) -> int:
        return len([*iter(self)])

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def copy(self) -> dict[Action, Any]:
        number, chances = self._tape.number, self._chances
        return {a: number(("pi", self._state, Given(a)), chances[a]) for a in self}
