"""Writing lines to a stream, in as much colour and Unicode as it can take."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from rlcore.display.text import Page, plain
from rlcore.support import validation

NARROWEST, USUAL, WIDEST = 40, 80, 120


class Output:
    """A stream, by default standard output, and the `page` to lay lines out on for it.

    A terminal or a notebook gets colour, unless NO_COLOR is set. A pipe or a file gets none, unless
    FORCE_COLOR is set, and is 80 columns wide, unless COLUMNS is set. With `markup`, the lines are
    to become HTML or SVG, which can write any character in ASCII.
    """

    def __init__(
        self, stream: TextIO | None = None, columns: int | None = None, markup: bool = False
    ) -> None:
        from rich.console import Console

        self._stream = stream = stream or sys.stdout
        if sys.platform == "win32" and stream.isatty():
            os.system("")  # which makes an older Windows console understand ANSI codes
        console = Console(file=stream)
        in_notebook = console.is_jupyter and stream is sys.stdout
        self._in_colour = not (console.no_color or console.legacy_windows) and (
            in_notebook or (console.color_system is not None and not console.is_jupyter)
        )
        if columns is None:
            sized = not markup and (stream.isatty() or "COLUMNS" in os.environ)
            columns = max(NARROWEST, min(console.width, WIDEST)) if sized else USUAL
        columns = validation.whole("width", columns, least=NARROWEST, most=1000)
        self.page = Page(columns, "utf-8" if markup else console.encoding)

    def render(self, lines: Iterable[str], end: str = "\n") -> str:
        """The text that `write` would send."""
        text = self.page.spell("".join([line + end for line in lines]))
        return text if self._in_colour else plain(text)

    def write(self, lines: Iterable[str], end: str = "\n") -> None:
        """Write the lines, and let them be seen at once."""
        self._stream.write(self.render(lines, end))
        self._stream.flush()
