"""`trace`: run a learner, and write down what it does."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence

from rlcore.display.documents import Blocks, Destination, format_for, publish
from rlcore.display.lines import Page, joined
from rlcore.environment import Action, State
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support.scripted import scripted
from rlcore.tracing import narration, styles
from rlcore.tracing.reading import Reader
from rlcore.tracing.selection import Selection

#: For someone who has a loop of their own, and no learner.
AUDIT = "To check a hand-written loop, put `with rlcore.grading.audit(...) as env:` around it."


def trace(
    learner: NStepLearner,
    episodes: int | None = None,
    *,
    actions: str | Sequence[Action] | None = None,
    episode: int | Iterable[int] | None = None,
    state: State = None,
    changed: bool = False,
    brief: bool = False,
    step: bool = False,
    format: str | None = None,
    out: Destination = None,
    width: int | None = None,
) -> None:
    """Train `learner` exactly as `train(episodes)` would, and show each step and update.

    By default that is one episode, or as many as `episode` needs. `actions` replays a given one.
    `episode`, `state` and `changed` choose what is shown, and `brief` gives each update one line.
    `step` opens the step view.

    `format` is "text", "jsonl", "html" or "svg". `out` is a stream, or a file, which is written
    once the run has succeeded and whose suffix can stand for `format`. `width` is in columns.
    """
    if not isinstance(learner, NStepLearner):
        raise InputError(f"trace needs an NStepLearner, but it was given {learner!r}. {AUDIT}")
    if step:
        from rlcore.tracing.stepping import step_through

        given = {"state": state is not None, "changed": changed, "brief": brief}
        given["format"] = format not in (None, "html")
        for option in filter(given.get, given):
            raise InputError(f"--{option} is for the printed trace. Leave it out, or --step.")
        step_through(learner, episodes, actions=actions, episode=episode, out=out, width=width)
        return

    selection = Selection.of(learner, episodes, episode, state, changed)
    format, reader = format_for(out, format), Reader(learner)
    described = copy.copy(learner)  # as it was given, without the script's policy and limit
    with scripted(learner, actions) as checked:
        events = checked(selection.events(learner, reader, as_data=format == "jsonl"))

        def compose(page: Page) -> Blocks:
            if format == "jsonl":
                yield from styles.as_json_lines(events)
                return
            yield narration.heading(described, page)
            if brief:
                yield from styles.in_brief(learner, events, page)
            else:
                yield from styles.in_full(
                    learner, reader, events, page, not selection.picks_updates
                )

        publish(compose, out, format, width, str(joined(" ", narration.title(described))))
