"""Which part of a run a trace shows."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import attrs

from rlcore.display.text import label
from rlcore.environment import Environment, State
from rlcore.errors import InputError
from rlcore.events import EpisodeEnd, Step
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.tracing.following import Call, Moment, follow


def typed_form(state: State) -> str:
    """A label without the brackets, quotes and spaces that people may or may not type.

    >>> typed_form((3, 0)) == typed_form("(3, 0)") == typed_form("3,0") == typed_form("3 0")
    True
    """
    return ",".join(re.findall(r"""[^\s,()'"]+""", label(state))) or label(state)


def find_state(env: Environment, wanted: State) -> str:
    """The typed form of a state, checked against the environment's own if it lists them."""
    form, states = typed_form(wanted), env.states()
    if len(states) == 0 or any(typed_form(state) == form for state in states):
        return form
    alike = [typed_form(s) for s in states if typed_form(s).lower() == form.lower()]
    if len(alike) == 1:
        return alike[0]
    known = ", ".join(map(label, islice(states, 5)))
    known += f" ... {label(states[-1])}" if len(states) > 5 else ""
    raise InputError(
        f"{label(wanted)} is never updated: it is none of the non-terminal states, {known}."
    )


@attrs.frozen
class Selection:
    """The episodes to show, and the updates in them. None means all."""

    episodes: Collection[int] | None = None
    #: In typed form.
    state: str | None = None
    only_changes: bool = False

    @classmethod
    def of(
        cls, learner: NStepLearner, episodes: int, episode: Any, state: State, changed: bool
    ) -> Selection:
        """The selection that `trace` was asked for, checked."""
        chosen, first = None, learner.episodes_begun
        if episode is not None:
            asked = episode if isinstance(episode, Iterable) else [episode]
            chosen = {validation.whole("episode", e, least=0) for e in asked}
            if missed := [e for e in chosen if not first <= e < first + episodes]:
                raise InputError(
                    f"Episode {min(missed)} would not be run: this run has episodes {first} to "
                    f"{first + episodes - 1}. Choose among those, or ask for more episodes."
                )
        return cls(chosen, None if state is None else find_state(learner.env, state), changed)

    @property
    def picks_updates(self) -> bool:
        return self.state is not None or self.only_changes

    def events(
        self, learner: NStepLearner, episodes: int
    ) -> Iterator[Step | Moment[Explanation] | EpisodeEnd]:
        """Run the episodes, and give what is selected of them. Nothing else is explained."""

        def explain(call: Call) -> Explanation | None:
            if self.state is not None and typed_form(call.window.states[0]) != self.state:
                return None
            if self.only_changes and (call.weight == 0 or call.target == learner.values[call.key]):
                return None
            return call.explain(learner.values)

        for shown, amount in self._stretches(learner.episodes_begun, episodes):
            if not shown:
                learner.train(amount)
                continue
            yield from filter(self._keeps, follow(learner, amount, explain))

    def _stretches(self, first: int, episodes: int) -> Iterator[tuple[bool, int]]:
        """Whether each stretch of episodes is shown, and how long it is."""
        if self.episodes is None:
            yield True, episodes
            return
        for shown, stretch in groupby(range(first, first + episodes), self.episodes.__contains__):
            yield shown, sum(1 for _ in stretch)

    def _keeps(self, event: Step | Moment[Explanation] | EpisodeEnd) -> bool:
        if isinstance(event, EpisodeEnd) or not self.picks_updates:
            return True
        if isinstance(event, Step) or not (event.update and event.note):
            return False
        return event.update.new != event.update.old or not self.only_changes
