"""The one rich console, and writing to it in as much colour and Unicode as it can take."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from rich.console import COLOR_SYSTEMS, Console, RenderableType
from rich.segment import Segment, Segments

from rlcore.display.lines import Line, Page
from rlcore.support import validation

NARROWEST, USUAL, WIDEST = 40, 80, 120


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise  # and leave it to the caller, where rich would end the program


def console(stream: TextIO | None = None, **options: Any) -> Console:
    """A rich console on a stream, by default standard output, that reads no markup in a `str`.

    A terminal or a notebook gets colour, unless NO_COLOR is set. A pipe or a file gets none, unless
    FORCE_COLOR is set.
    """
    stream = stream or sys.stdout
    if os.environ.get("NO_COLOR"):
        options.setdefault("color_system", None)
    elif stream is sys.stdout and in_notebook():
        options = {"color_system": "256", **options}
    return _Console(
        file=stream, markup=False, emoji=False, highlight=False, force_jupyter=False, **options
    )


def in_notebook() -> bool:
    return Console().is_jupyter


class Output:
    """A stream's `console`, and its `page`: a terminal's width, or COLUMNS, or else 80 columns."""

    def __init__(self, stream: TextIO | None = None, columns: int | None = None) -> None:
        self.console = console(stream)
        if columns is None:
            sized = self.console.file.isatty() or "COLUMNS" in os.environ
            columns = max(NARROWEST, min(self.console.width, WIDEST)) if sized else USUAL
        columns = validation.whole("width", columns, least=NARROWEST, most=1000)
        self.console.size = columns + self.console.legacy_windows, self.console.height
        self.page = Page(columns, self.console.encoding)

    def write(self, parts: Iterable[RenderableType], end: str = "\n") -> None:
        """Write lines as they are and other renderables as they fit, to be seen at once."""
        segments, stream = as_segments(parts, self.page, end), self.console.file
        if self.console.legacy_windows:  # whose colours are calls to the system, and not codes
            self.console.print(Segments(segments), crop=False)
            return
        # This is what `console.print` would send, in a fraction of its time.
        colours = COLOR_SYSTEMS.get(self.console.color_system or "")
        coded = [
            style.render(words, color_system=colours) if colours and style else words
            for words, style, _ in segments
        ]
        stream.write("".join(coded))
        stream.flush()


def as_lines(parts: Iterable[RenderableType], page: Page) -> Iterator[Line]:
    """The parts, one under another: lines as they are, and other renderables as they fit."""
    for part in parts:
        yield from [page.spell(part)] if isinstance(part, (str, Line)) else page.lines(part)


def as_segments(parts: Iterable[RenderableType], page: Page, end: str = "\n") -> list[Segment]:
    segments, ending = [], Segment(end)
    for line in as_lines(parts, page):
        segments += line.segments
        segments.append(ending)
    return segments
