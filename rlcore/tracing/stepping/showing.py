"""Where the step view is shown: in the terminal, in a file, or in a notebook's cell."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from rlcore.display.console import NARROWEST, USUAL, in_notebook
from rlcore.display.documents import Destination
from rlcore.display.lines import Page
from rlcore.environment import Action
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.support.saving import check_destination, save
from rlcore.tracing.stepping.history import History
from rlcore.tracing.stepping.keys import Stepper
from rlcore.tracing.stepping.page import as_page, in_frame
from rlcore.tracing.stepping.screen import Screen
from rlcore.tracing.stepping.terminal import full_screen, require_terminal

ENDLESS = 10**9  # episodes


def step_through(
    learner: NStepLearner,
    episodes: int | None = None,
    *,
    actions: str | Sequence[Action] | None = None,
    episode: int | Iterable[int] | None = None,
    out: Destination = None,
    width: int | None = None,
) -> None:
    """Show the run full screen until q is pressed; or, with `out` or in a notebook, as a page.

    It opens at `episode`, which for a page may be a range. With no `episodes` the run has no end,
    and a page has the episodes chosen, or else the first 1,000 steps.
    """
    chosen = _chosen(episode)
    first = chosen.start if chosen else learner.episodes_begun
    if episodes is not None:
        episodes = validation.whole("episodes", episodes)
    if out is None and not in_notebook():
        if width is not None:
            raise InputError("The step view is as wide as the terminal. --width is for its page.")
        require_terminal()
        screen, history = Screen(learner), History(learner, episodes or ENDLESS, actions)
        with contextlib.closing(history), full_screen() as terminal:
            Stepper(learner, history, screen, terminal).run(first)
        return

    if isinstance(out, str | Path):
        if Path(out).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The step view is saved as a page, so {out} must end in .html.")
        check_destination(out)
    page = Page(validation.whole("width", USUAL if width is None else width, NARROWEST, 1000))
    if chosen:
        episodes = max(1, min(chosen.stop - learner.episodes_begun, episodes or ENDLESS))
    screen = Screen(learner)
    with contextlib.closing(History(learner, episodes or ENDLESS, actions, math.inf)) as history:
        html = as_page(history, screen, page, first, to_the_end=episodes is not None)
    if out is None:
        import_module("IPython.display").display({"text/html": in_frame(html)}, raw=True)
    elif isinstance(out, str | Path):
        save(out, html)
    else:
        out.write(html)


def _chosen(episode: int | Iterable[int] | None) -> range:
    if episode is None:
        return range(0)
    asked = episode if isinstance(episode, Iterable) else [episode]
    numbers = {validation.whole("episode", number, least=0) for number in asked}
    if not numbers or max(numbers) - min(numbers) >= len(numbers):
        raise InputError("The step view takes one episode, or one range such as 300-305.")
    return range(min(numbers), max(numbers) + 1)
