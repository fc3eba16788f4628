"""Following a learner from outside: the loop knows nothing of being watched."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs

from rlcore.events import EpisodeEnd, Step, Update
from rlcore.formula.explanation import Explanation, as_float, explain_call
from rlcore.formula.recording import Snapshot
from rlcore.learner import NStepLearner
from rlcore.return_estimator import ReturnEstimator
from rlcore.tables.frozen import FrozenTable
from rlcore.tables.traces import EligibilityTraces
from rlcore.tracing.reading import Reader
from rlcore.value_table import Key, ValueTable, moved
from rlcore.window import Window

#: The old and the new value of each entry that moved.
Changes: TypeAlias = Mapping[Key, tuple[float, float]]


class Call:
    """One real call of an estimator, made here, before the table is updated."""

    def __init__(self, estimator: ReturnEstimator, window: Window, reader: Reader) -> None:
        self.window, self.key, self._reader = window, window.key(reader.holds), reader
        wary = not type(estimator).__module__.startswith("rlcore.estimators.")
        #: The entries that the update may move, as they were before the call.
        self.before = reader.at_stake(window, wary)
        self._snapshot = Snapshot(estimator, reader.table)
        #: The target and the weight, just as the estimator gave them.
        self.results = estimator.estimate(window, reader.table), estimator.weight(window)
        self.target, self.weight = map(as_float, self.results)
        #: What the estimator itself wrote to the table, as it never should.
        self.wrote = self.changes() if wary else {}

    def changes(self) -> dict[Key, tuple[float, float]]:
        """What has moved since just before the call."""
        table = self._reader.table
        return {k: (old, new) for k, old in self.before.items() if (new := table[k]) != old}

    @property
    def is_idle(self) -> bool:
        """Whether the update is sure to change nothing."""
        no_step = self.weight == 0 or self.target == self.before[self.key]
        return no_step and self._reader.is_plain and not self.wrote

    def explain(self, terms: bool = False, equation: bool = True) -> Explanation:
        """Call it before the update. People read the `equation`, and programs the `terms`."""
        call = self._snapshot, self.window, self._reader.table, self.target, self.weight
        return explain_call(*call, terms=terms, equation=equation)


Explain: TypeAlias = Callable[[Call], Explanation | None] | None


@attrs.frozen
class Moment:
    """A step and the update that fell due with it, if any; or one update of the flush."""

    #: The latest step.
    step: Step
    #: The episode's steps, by time. All its moments share the list, so later steps are in it too.
    steps: Sequence[Step]
    update: Update | None = None
    in_flush: bool = False
    explanation: Explanation | None = None
    #: The step size of this update.
    alpha: float = math.nan
    #: Every entry that the update moved, as read from the table.
    changes: Changes = attrs.field(factory=dict)
    #: Those of them that the estimator wrote to.
    written: Changes = attrs.field(factory=dict)
    #: In a table of eligibility traces, each z that is not 0.
    eligibility: Mapping[Key, float] = attrs.field(factory=dict)
    #: False for an agent that only acts.
    learning: bool = True

    @property
    def tau(self) -> int:
        """The time that is updated, or else the oldest that is waiting."""
        return self.update.tau if self.update else 0

    @property
    def ended(self) -> bool:
        return self.step.terminated or self.step.truncated

    @property
    def others(self) -> Changes:
        """The entries that moved along with the one that was updated."""
        return {k: both for k, both in self.changes.items() if self.update and k != self.update.key}

    @property
    def is_usual(self) -> bool:
        """Whether the updated entry moved by α · weight · error. A table may have another rule."""
        if (update := self.update) is None:
            return False
        usual = moved(update.old, update.target, self.alpha, update.weight)
        return math.isclose(update.new, usual, rel_tol=1e-6, abs_tol=1e-12 * abs(update.old))


class _Watched(ReturnEstimator):
    """Stands in for `inner` in the loop, and keeps its latest call."""

    def __init__(self, inner: ReturnEstimator, reader: Reader, explain: Explain) -> None:
        vars(self).update(learns=inner.learns, off_policy_version=inner.off_policy_version)
        self._inner, self._reader, self._explain = inner, reader, explain

    def estimate(self, window: Window, values: ValueTable) -> Any:
        call = self.call = Call(self._inner, window, self._reader)
        self.explanation = None
        if math.isfinite(call.target) and math.isfinite(call.weight):  # or the learner objects
            self._reader.meet(call.key)  # which the learner is about to read
            call.before.setdefault(call.key, values[call.key])
            self.explanation = self._explain(call) if self._explain else None
        return call.results[0]

    def weight(self, window: Window) -> Any:
        return self.call.results[1]


def learns(learner: NStepLearner) -> bool:
    """False if its table is frozen. Then only its moves are told."""
    return not isinstance(learner.values, FrozenTable)


def follow(
    learner: NStepLearner,
    episodes: int,
    explain: Explain = Call.explain,
    reader: Reader | None = None,
) -> Iterator[Step | Moment | EpisodeEnd]:
    """Train as `learner.events` does, giving each step and then the moments that it brings.

    `explain` sees each call before its update, and gives that moment's explanation, if any.
    """
    estimator, table = learner.estimator, learner.values
    reader = Reader(learner) if reader is None else reader
    watched = _Watched(estimator, reader, explain)
    learning = learns(learner)
    steps: list[Step] = []
    events = learner.events(episodes)
    while True:
        learner.estimator = watched if learning else estimator  # only while the loop runs
        try:
            event = next(events, None)
        finally:
            learner.estimator = estimator
        if isinstance(event, Step):
            steps.append(event)
            yield event
            if len(steps) < learner.n or not learning:
                yield Moment(event, steps, learning=learning)
        elif isinstance(event, Update) and learning:
            call, in_flush = watched.call, len(event.window.rewards) < learner.n
            z = dict(table.z) if isinstance(table, EligibilityTraces) else {}
            made = watched.explanation, learner.alpha, call.changes(), call.wrote, z
            yield Moment(steps[-1], steps, event, in_flush, *made)
        elif isinstance(event, EpisodeEnd):
            steps = []
            yield event
        elif event is None:
            return
