"""`trace`: run a learner, and write down what it does."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence

from rlcore.display.documents import Blocks, Destination, format_for, publish
from rlcore.display.text import Page
from rlcore.environment import Action, State
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.support.scripted import scripted
from rlcore.tracing import narration, styles
from rlcore.tracing.selection import Selection


def trace(
    learner: NStepLearner,
    episodes: int = 1,
    *,
    actions: str | Sequence[Action] | None = None,
    episode: int | Iterable[int] | None = None,
    state: State = None,
    changed: bool = False,
    brief: bool = False,
    format: str | None = None,
    out: Destination = None,
    width: int | None = None,
) -> None:
    """Train `learner` exactly as `train(episodes)` would, and show each step and update.

    `actions` replays one given episode. `episode`, `state` and `changed` choose what is shown, and
    `brief` gives each update one line. `format` is "text", "jsonl", "html" or "svg". `out` is a
    stream, or a file, which is written once the run has succeeded and whose suffix can stand for
    `format`. `width` is in columns.
    """
    if not isinstance(learner, NStepLearner):
        raise InputError(f"trace needs an NStepLearner, but it was given {learner!r}.")
    episodes = validation.whole("episodes", episodes, least=0)
    selection = Selection.of(learner, episodes, episode, state, changed)
    format = format_for(out, format)
    described = copy.copy(learner)  # as it was given, without the script's policy and limit
    with scripted(learner, actions) as checked:
        events = checked(selection.events(learner, episodes))

        def compose(page: Page) -> Blocks:
            if format == "jsonl":
                yield from styles.as_json_lines(events)
                return
            yield narration.heading(described, page)
            if brief:
                yield from styles.in_brief(learner, events, page)
            else:
                yield from styles.in_full(learner, events, page, not selection.picks_updates)

        publish(compose, out, format, width)
