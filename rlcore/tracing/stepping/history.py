"""A run that can be gone through in both directions."""

from __future__ import annotations

import contextlib
import copy
import io
from collections.abc import Iterable

from rlcore.events import EpisodeEnd, Step
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.tracing.following import Call, Moment
from rlcore.value_table import ValueTable


class History:
    """The moments of a run, numbered from 0. The learner goes on only when a new one is asked for.

    Each update holds its old and new value, so a copy of the table can be wound back and forth.
    """

    def __init__(
        self, learner: NStepLearner, events: Iterable[Step | Moment[Call] | EpisodeEnd]
    ) -> None:
        self.moments: list[Moment[Call]] = []
        #: What the user's code printed on the way to a moment, by the moment's number.
        self.printed: dict[int, str] = {}
        self._coming = (event for event in events if isinstance(event, Moment))
        self._wound_to = 0  # the table holds the updates of this many moments
        try:
            self._table = copy.deepcopy(learner.values, {id(learner.env): learner.env})
        except TypeError:  # then wind the learner's own: it is put back before the run goes on
            self._table = learner.values

    def reaches(self, index: int) -> bool:
        """Whether there is such a moment, after running as far as it if need be."""
        while index >= len(self.moments):
            self.table_after(len(self.moments) - 1)
            prints = io.StringIO()
            with contextlib.redirect_stdout(prints), contextlib.redirect_stderr(prints):
                moment = next(self._coming, None)
            if moment is None:
                return False
            if prints.tell():
                self.printed[len(self.moments)] = prints.getvalue()[-500:]
            self.moments.append(moment)
        return index >= 0

    def table_after(self, index: int) -> ValueTable:
        """The table as that moment left it. It stays so until the history is next used."""
        for moment in self.moments[self._wound_to : index + 1]:
            if moment.update:
                self._table[moment.update.key] = moment.update.new
        for moment in reversed(self.moments[index + 1 : self._wound_to]):
            if moment.update:
                self._table[moment.update.key] = moment.update.old
        self._wound_to = index + 1
        return self._table

    def explanation(self, index: int) -> Explanation | None:
        """The explanation of that moment's update, if it has one."""
        call = self.moments[index].note
        return call.explain(self.table_after(index - 1)) if call else None
