"""Which part of a run a trace shows."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import groupby, islice
from typing import Any, TypeAlias

import attrs

from rlcore.display.text import Names, label
from rlcore.environment import Environment, State
from rlcore.errors import InputError, RunError
from rlcore.events import EpisodeEnd, Step
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.tracing.following import Call, Moment, follow
from rlcore.tracing.reading import Reader

#: An episode is written as it goes for this many steps. The rest waits until it is seen to end.
PATIENCE = 1_000
#: With no time limit, it is taken to be endless after so many, without and with a model that ends.
MOST_STEPS, MOST_STEPS_TO_AN_END = 10_000, 50_000

Events: TypeAlias = Iterator[Step | Moment | EpisodeEnd]


def typed_form(state: State) -> str:
    """A label without the brackets, quotes and spaces that people may or may not type.

    >>> typed_form((3, 0)) == typed_form("(3, 0)") == typed_form("3,0") == typed_form("3 0")
    True
    """
    return ",".join(re.findall(r"""[^\s,()'"]+""", label(state))) or label(state)


def find_state(env: Environment, wanted: State) -> str:
    """The typed form of a state, given by its value or its name, and checked if `env` lists any."""
    form, states, names = typed_form(wanted), env.states(), Names(env)
    if len(states) == 0 or any(typed_form(state) == form for state in states):
        return form
    for fold in (str, str.lower):
        alike = [s for s in states if fold(typed_form(names.state(s))) == fold(form)]
        if len(alike) == 1:
            return typed_form(alike[0])
    known = ", ".join(map(names.state, islice(states, 5)))
    known += f" ... {names.state(states[-1])}" if len(states) > 5 else ""
    raise InputError(
        f"{label(wanted)} is never updated: it is none of the non-terminal states, {known}."
    )


@attrs.frozen
class Selection:
    """The episodes to run, those to show, and the updates in them. None means all."""

    run: range
    episodes: Collection[int] | None = None
    #: In typed form.
    state: str | None = None
    only_changes: bool = False

    @classmethod
    def of(
        cls, learner: NStepLearner, episodes: int | None, episode: Any, state: State, changed: bool
    ) -> Selection:
        """The selection that `trace` was asked for, checked."""
        chosen, first = None, learner.episodes_begun
        if episode is not None:
            asked = episode if isinstance(episode, Iterable) else [episode]
            chosen = {validation.whole("episode", e, least=0) for e in asked}
        if episodes is None:
            episodes = max([first, *(chosen or ())]) + 1 - first
        run = range(first, first + validation.whole("episodes", episodes, least=0))
        if missed := [e for e in chosen or () if e not in run]:
            raise InputError(
                f"Episode {min(missed)} would not be run: this run has episodes {first} to "
                f"{run.stop - 1}. Choose among those, or ask for more episodes."
            )
        return cls(run, chosen, None if state is None else find_state(learner.env, state), changed)

    @property
    def picks_updates(self) -> bool:
        return self.state is not None or self.only_changes

    def events(self, learner: NStepLearner, reader: Reader, as_data: bool) -> Events:
        """Run the episodes, and give what is selected of them. Nothing else is explained."""

        def explain(call: Call) -> Explanation | None:
            other = self.state is not None and typed_form(call.window.states[0]) != self.state
            if other or (self.only_changes and call.is_idle):
                return None
            return call.explain(terms=as_data, equation=not as_data)

        for shown, amount in self._stretches():
            if shown:
                events = filter(self._keeps, follow(learner, amount, explain, reader))
                yield from unless_endless(events, learner)
            else:
                learner.train(amount)

    def _stretches(self) -> Iterator[tuple[bool, int]]:
        """Whether each stretch of episodes is shown, and how long it is."""
        if self.episodes is None:
            yield True, self.run.stop - self.run.start
            return
        for shown, stretch in groupby(self.run, self.episodes.__contains__):
            yield shown, sum(1 for _ in stretch)

    def _keeps(self, event: Step | Moment | EpisodeEnd) -> bool:
        if isinstance(event, EpisodeEnd) or not self.picks_updates:
            return True
        if isinstance(event, Step) or not event.explanation:
            return False
        return bool(event.changes) or not self.only_changes


def unless_endless(events: Events, learner: NStepLearner) -> Events:
    """The events, but that an episode which never ends is refused before it floods the screen."""
    held: list[Step | Moment | EpisodeEnd] = []
    moments, check = 0, ending_check(learner)
    for event in events:
        held.append(event)
        moments = 0 if isinstance(event, EpisodeEnd) else moments + isinstance(event, Moment)
        if moments <= PATIENCE or learner.max_steps:
            yield from held
            held.clear()
        elif isinstance(event, Moment):
            check(event, moments)


def ending_check(learner: NStepLearner) -> Callable[[Moment, int], None]:
    """What refuses an episode that is taken to be endless, given its latest moment and its age."""
    limit = cache(partial(_limit, learner.env))

    def check(moment: Moment, age: int) -> None:
        if age > PATIENCE and not (learner.max_steps or moment.ended) and age > limit():
            why = "the policy may never reach a" if limit() else "the world has no"
            raise RunError(
                f"Episode {moment.step.episode} has not ended after {moment.step.t:,} steps: {why} "
                "terminal state. Set max_steps (--max-steps) to limit each episode."
            )

    return check


def _limit(env: Environment) -> int:
    """How many steps an episode is given to end in. 0 if the model shows that it cannot."""
    if not (env.has_model and len(env.states())):
        return MOST_STEPS
    moves = ((state, action) for state in env.states() for action in env.actions(state))
    outcomes = (outcome for move in moves for _, outcome in env.transitions(*move))
    return MOST_STEPS_TO_AN_END * any(x.terminated or x.truncated for x in outcomes)
