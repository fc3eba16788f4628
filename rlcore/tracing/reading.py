"""Reading a learner's table from outside, without disturbing its run."""

from __future__ import annotations

import contextlib
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from rlcore.learner import NStepLearner
from rlcore.support.copies import copy_parts
from rlcore.tables.aggregation import StateAggregation
from rlcore.tables.lookup import ActionValues, StateValues, listed_keys
from rlcore.tables.traces import EligibilityTraces
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

#: In a larger table, an update is checked against the entries met most lately, and not all.
MOST_WATCHED = 2_000


class Reader(Mapping[Key, float]):
    """The entries of a learner's table that can be read with no effect on the run.

    A table may draw an entry's value at its first read, and then one more read would change every
    later draw. Of such a table, only the entries that the run has itself read are here.
    """

    def __init__(self, learner: NStepLearner) -> None:
        self.table, self.holds = learner.values, learner.values.holds
        #: Whether an update moves its own entry and no other.
        self.is_plain = type(self.table) in (StateValues, ActionValues)
        self._is_ours = self.is_plain or type(self.table) in (EligibilityTraces, StateAggregation)
        self._env = learner.env
        self._met: dict[Key, None] = {}  # the latest last
        first = list(islice(listed_keys(self._env, self.holds), MOST_WATCHED + 1))
        self._watched = first if len(first) <= MOST_WATCHED else []
        self._is_steady = self._is_ours or (len(first) > 1 and _reads_alike(learner, first))

    def meet(self, key: Key) -> None:
        """Note that the run has read this entry."""
        self._met.pop(key, None)
        self._met[key] = None

    def __contains__(self, key: object) -> bool:
        return self._is_steady or key in self._met

    def __getitem__(self, key: Key) -> float:
        if key not in self:
            raise KeyError(key)
        return self.table[key]

    def __iter__(self) -> Iterator[Key]:
        listed = listed_keys(self._env, self.holds) if self._is_steady else ()
        return iter(dict.fromkeys(listed) | self._met)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def at_stake(self, window: Window, everything: bool) -> dict[Key, float]:
        """The entries that this window's update may move, or else `everything` that is watched."""
        table, keys = self.table, [window.key(self.holds)]
        if isinstance(table, EligibilityTraces):
            keys += table.z
        if everything or not (self.is_plain or type(table) is EligibilityTraces):
            keys += self._watched if self._is_steady and self._watched else self._lately()
        return {key: table[key] for key in keys if key in self}

    def _lately(self) -> Iterable[Key]:
        return islice(reversed(self._met), 50 if self.is_plain else MOST_WATCHED)


def _reads_alike(learner: NStepLearner, keys: Sequence[Key]) -> bool:
    """Whether two copies of the table give the same values, when read in opposite orders."""
    readings = []
    try:
        with _draws_undone(learner.values):
            for order in (keys, keys[::-1]):
                with _entries_undone(learner.values):
                    twin = copy_parts(learner.values, {id(learner.env): learner.env})
                    readings.append({key: twin[key] for key in order})
        return readings[0] == readings[1]
    except Exception:  # it cannot be copied, or fails in a state that the run may never meet
        return False


def _shared(table: ValueTable) -> list[Any]:
    """What a table has in common with its copies: its classes' attributes, and their globals."""
    own = [c for c in type(table).__mro__ if not c.__module__.startswith(("rlcore.", "builtins"))]
    spaces = [vars(cls) for cls in own]
    spaces += [f.__globals__ for space in spaces for f in space.values() if hasattr(f, "__code__")]
    return [thing for space in spaces for thing in space.values() if thing is not sys.modules]


@contextlib.contextmanager
def _draws_undone(table: ValueTable) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        undo.enter_context(contextlib.redirect_stdout(None))
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        for rng in _shared(table):
            if type(rng) is random.Random:
                undo.callback(rng.setstate, rng.getstate())
            elif isinstance(rng, np.random.RandomState):
                undo.callback(rng.set_state, rng.get_state())
            elif isinstance(rng, np.random.Generator):
                undo.callback(setattr, rng.bit_generator, "state", rng.bit_generator.state)
        yield


@contextlib.contextmanager
def _entries_undone(table: ValueTable) -> Iterator[None]:
    sizes = [(entries, len(entries)) for entries in _shared(table) if isinstance(entries, dict)]
    try:
        yield
    finally:
        for entries, size in sizes:
            while len(entries) > size:
                entries.popitem()
