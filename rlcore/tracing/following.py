"""Following a learner from outside: the loop knows nothing of being watched."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import attrs

from rlcore.events import EpisodeEnd, Step, Update
from rlcore.formula.explanation import Explanation, as_float, explain_call
from rlcore.formula.probes import Snapshot
from rlcore.learner import NStepLearner
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

Note = TypeVar("Note")


@attrs.frozen
class Call:
    """What an estimator was asked and what it answered, and the estimator as it was before."""

    before: Snapshot
    window: Window
    key: Key
    target: float
    weight: float

    def explain(self, table: ValueTable) -> Explanation:
        """`table` must be as it was before the update."""
        return explain_call(self.before, self.window, table, self.target, self.weight)


@attrs.frozen
class Moment(Generic[Note]):
    """A step and the update that fell due with it, if any; or one update of the flush."""

    #: The latest step.
    step: Step
    #: The episode's steps, by time. All its moments share the list, so later steps are in it too.
    steps: Sequence[Step]
    update: Update | None = None
    in_flush: bool = False
    #: What was noted just before the update was written.
    note: Note | None = None

    @property
    def tau(self) -> int:
        """The time that is updated, or else the oldest that is waiting."""
        return self.update.tau if self.update else 0

    @property
    def ended(self) -> bool:
        return self.step.terminated or self.step.truncated


class _Watched(ReturnEstimator):
    """Passes each call on to `inner`, and hands it to `take_note` before the table is written."""

    def __init__(self, inner: ReturnEstimator, take_note: Callable[[Call], Any]) -> None:
        vars(self).update(learns=inner.learns, off_policy_version=inner.off_policy_version)
        self._inner, self._take_note = inner, take_note
        self.note: Any = None

    def estimate(self, window: Window, values: ValueTable) -> float:
        self._before = Snapshot(self._inner, values)
        self._target = self._inner.estimate(window, values)
        return self._target

    def weight(self, window: Window) -> float:
        weight, self.note = self._inner.weight(window), None
        numbers = as_float(self._target), as_float(weight)
        if all(map(math.isfinite, numbers)):  # or else the learner is about to object
            state = window.states[0]
            key = (state, window.actions[0]) if self.learns == "Q" else state
            self.note = self._take_note(Call(self._before, window, key, *numbers))
        return weight


def follow(
    learner: NStepLearner, episodes: int, take_note: Callable[[Call], Note | None]
) -> Iterator[Step | Moment[Note] | EpisodeEnd]:
    """Train as `learner.events` does, giving each step and then the moments that it brings."""
    estimator = learner.estimator
    watched = _Watched(estimator, take_note)
    steps: list[Step] = []
    events = learner.events(episodes)
    while True:
        learner.estimator = watched  # only while the loop runs, so that nothing can leave it there
        try:
            event = next(events, None)
        finally:
            learner.estimator = estimator
        if isinstance(event, Step):
            steps.append(event)
            yield event
            if len(steps) < learner.n:
                yield Moment(event, steps)
        elif isinstance(event, Update):
            in_flush = len(event.window.rewards) < learner.n
            yield Moment(steps[-1], steps, event, in_flush, watched.note)
        elif isinstance(event, EpisodeEnd):
            steps = []
            yield event
        else:
            return
