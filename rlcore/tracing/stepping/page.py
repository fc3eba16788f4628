"""The step view as one web page. It holds the frames that `Screen` drew, and only shows them."""

from __future__ import annotations

import base64
import gzip
import json
from html import escape
from importlib.resources import files
from string import Template

from rlcore.display.export import FONTS, html_spans
from rlcore.display.lines import Line, Page
from rlcore.errors import InputError
from rlcore.tracing.stepping.history import History
from rlcore.tracing.stepping.screen import SPEEDS, Screen

ROWS, TALLEST = 32, 44  # the letters shrink for a taller frame, up to a point, and then it scrolls
USUAL_STEPS, MOST_STEPS = 1_000, 5_000


def as_page(history: History, screen: Screen, page: Page, first: int, to_the_end: bool) -> str:
    """The run from episode `first`: all of it, or else its usual number of steps.

    `history` must have room for all of them, since they are counted before any is drawn.
    """
    history.go_to((first, 0))
    count = steps = 1
    while (to_the_end or steps < USUAL_STEPS) and history.forward():
        count, steps = count + 1, steps + (not history.scene.moment.in_flush)
        if steps > MOST_STEPS:
            raise InputError(
                f"A page holds at most {MOST_STEPS:,} steps, which this run passes in episode "
                f"{history.scene.place[0]}. Show less with --episodes, --episode or --max-steps."
            )
    history.go_to((first, 0))

    numbers: dict[object, int] = {}  # of each different line
    lines: list[Line] = []
    frames: list[list[int]] = []
    episodes: dict[int, int] = {}  # each one's first frame
    for index in range(count):
        if index:
            history.forward()
        episodes.setdefault(history.scene.place[0], index)
        frames.append([])
        for line in screen.lines(history, page, ROWS, scrolls=True):
            frames[-1].append(numbers.setdefault(tuple(line.segments), len(lines)))
            if len(numbers) > len(lines):
                lines.append(line.clip(page.columns))

    drawn = html_spans(lines, page).split("\n")
    run = {"lines": drawn, "frames": frames, "episodes": list(episodes.items()), "speeds": SPEEDS}
    template = files(__package__).joinpath("player.html").read_text(encoding="utf-8")
    return Template(template).substitute(
        title=escape(str(screen.title)).encode("ascii", "xmlcharrefreplace").decode(),
        run=base64.b64encode(gzip.compress(json.dumps(run).encode(), 6, mtime=0)).decode(),
        fonts=FONTS,
        columns=page.columns,
        rows=min(TALLEST, max(map(len, frames))),
    )


def in_frame(page: str) -> str:
    """The page inside a notebook's, with its own keys and styles."""
    look = "width: 100%; height: 640px; border: 0"
    return f'<iframe title="Step view" style="{look}" srcdoc="{escape(page)}"></iframe>'
