"""`trace`: run a learner, and write down what it does."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from rlcore import validation
from rlcore.environment import Action, State
from rlcore.errors import InputError, suggest
from rlcore.experiments.script import scripted
from rlcore.learner import NStepLearner
from rlcore.tracing import narration, styles
from rlcore.tracing.output import Output, saved
from rlcore.tracing.selection import Selection
from rlcore.tracing.text import plain

FORMATS = ("text", "jsonl", "html", "svg")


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
    out: str | Path | TextIO | None = None,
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
    format = _format(format, out)
    with contextlib.ExitStack() as stack:
        stream = (
            stack.enter_context(saved(out)) if isinstance(out, str | Path) else out or sys.stdout
        )
        output = Output(stream, width, markup=format in ("html", "svg"))
        if format != "text" and stream is sys.stdout:  # keep the user's own prints out of it
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        heading = narration.heading(learner, output.page)
        events = stack.enter_context(scripted(learner, actions))(
            selection.events(learner, episodes)
        )
        if format == "jsonl":
            blocks = styles.as_json_lines(events)
        else:
            style = styles.in_brief if brief else styles.in_full
            blocks = _headed(heading, style(learner, events, output.page))
        if format in ("html", "svg"):
            from rlcore.tracing import export

            convert = export.as_html if format == "html" else export.as_svg
            blocks = ([line] for line in convert(chain.from_iterable(blocks), plain(heading[0])))
        for block in blocks:
            output.write(block)


def _headed(heading: list[str], blocks: Iterator[list[str]]) -> Iterator[list[str]]:
    yield heading
    yield from blocks


def _format(format: str | None, out: object) -> str:
    if format is None:
        suffix = Path(out).suffix.lower()[1:] if isinstance(out, str | Path) else ""
        if suffix in ("png", "pdf", "jpg", "json"):
            raise InputError(
                f"A trace cannot be saved as {suffix}. Use .txt, .jsonl, .html or .svg."
            )
        return suffix if suffix in FORMATS else "html" if suffix == "htm" else "text"
    if format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. {suggest(str(format), FORMATS)}")
    return format
