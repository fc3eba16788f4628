"""Reading a learner's table from outside, without disturbing its run."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice

from rlcore.learner import NStepLearner
from rlcore.support.copies import copy_parts
from rlcore.support.isolation import Outside
from rlcore.tables.aggregation import StateAggregation
from rlcore.tables.frozen import FrozenTable
from rlcore.tables.lookup import ActionValues, StateValues, listed_keys
from rlcore.tables.traces import EligibilityTraces
from rlcore.value_table import Key
from rlcore.window import Window

#: Where an update may move any entry, each is read before and after it: at most so many.
MOST_WATCHED, MOST_CONTINUOUS = 20_000, 12
#: In a lookup table up to this size, a user's estimator is watched for writes to any entry.
MOST_GUARDED = 500


class Reader(Mapping[Key, float]):
    """The entries of a learner's table that can be followed with no effect on the run.

    A table may draw an entry's value at its first read, and then one more read would change every
    later draw. Of such a table, and of a very large one in which any entry may move, only entries
    that the run has itself updated are here.
    """

    def __init__(self, learner: NStepLearner) -> None:
        table, self.holds, self._env = learner.values, learner.values.holds, learner.env
        self.table = table.table if isinstance(table, FrozenTable) else table
        #: Whether an update moves its own entry and no other.
        self.is_plain = type(self.table) in (StateValues, ActionValues)
        self._is_lookup = self.is_plain or type(self.table) is EligibilityTraces
        self._met: dict[Key, None] = {}  # the latest last
        self._groups: dict[Hashable, list[Key]] = {}
        most = MOST_GUARDED if self._is_lookup else MOST_WATCHED
        listed = list(islice(listed_keys(self._env, self.holds), most + 1))
        self._listed = listed if len(listed) <= most else []
        #: Whether every entry is here.
        self.is_whole = self._is_lookup or _reads_alike(learner, self._listed)

    def meet(self, key: Key) -> None:
        """Note that the run has read this entry."""
        self._met.pop(key, None)
        self._met[key] = None
        most = MOST_CONTINUOUS if self._env.continuous else MOST_WATCHED
        if len(self._met) > most and not self._is_lookup:
            del self._met[next(iter(self._met))]

    def __contains__(self, key: object) -> bool:
        return self.is_whole or key in self._met

    def __getitem__(self, key: Key) -> float:
        if key not in self:
            raise KeyError(key)
        return self.table[key]

    def __iter__(self) -> Iterator[Key]:
        if self._is_lookup:
            return iter(self.table)
        return iter(dict.fromkeys(self._listed if self.is_whole else ()) | self._met)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def at_stake(self, window: Window, wary: bool) -> dict[Key, float]:
        """The entries that this window's update may move, and if `wary`, that its estimator may."""
        table, keys = self.table, [window.key(self.holds)]
        if type(table) is StateAggregation and self.is_whole and not wary:
            return dict.fromkeys(self._group(table.cell(keys[0])), table[keys[0]])
        if not self._is_lookup:
            return {key: table[key] for key in self}
        if isinstance(table, EligibilityTraces):
            keys += table.z
        if wary:
            pairs = zip(window.states, window.actions, strict=False)
            keys += self._listed or (pairs if self.holds == "Q" else window.states)
        return {key: table[key] for key in keys}

    def _group(self, cell: Hashable) -> list[Key]:
        if cell not in self._groups and isinstance(self.table, StateAggregation):
            self._groups[cell] = [key for key in self._listed if self.table.cell(key) == cell]
        return self._groups[cell]


def _reads_alike(learner: NStepLearner, keys: Sequence[Key]) -> bool:
    """Whether two copies of the table give the same values, when read in opposite orders."""
    if type(learner.values) is StateAggregation or len(keys) < 2:
        return len(keys) > 1
    readings, shared = [], Outside([learner.values])
    for order in (keys, keys[::-1]):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                twin = copy_parts(learner.values, {id(learner.env): learner.env})
                readings.append({key: twin[key] for key in order})
        except Exception:  # it cannot be copied, or fails in a state that the run may never meet
            return False
        finally:
            shared.restore()
    return readings[0] == readings[1]
