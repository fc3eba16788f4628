"""Writing lines to a stream, in as much colour and Unicode as it can take."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from rlcore.tracing.text import Page, plain

NARROWEST, WIDEST = 40, 120


class Output:
    """A stream, by default standard output, and the `page` to lay lines out on for it.

    A terminal or a notebook gets colour, unless NO_COLOR is set. A pipe or a file gets none, unless
    FORCE_COLOR is set, and is 80 columns wide, unless COLUMNS is set.
    """

    def __init__(self, stream: TextIO | None = None, columns: int | None = None) -> None:
        from rich.console import Console

        self._stream = stream = stream or sys.stdout
        console = Console(file=stream)
        in_notebook = console.is_jupyter and stream is sys.stdout
        self.in_colour = not (console.no_color or console.legacy_windows) and (
            in_notebook or console.color_system is not None
        )
        if columns is None:
            sized = stream.isatty() or "COLUMNS" in os.environ
            columns = min(console.width, WIDEST) if sized else 80
        self.page = Page(max(NARROWEST, columns), console.encoding)

    def render(self, lines: Iterable[str], end: str = "\n") -> str:
        """The text that `write` would send."""
        text = self.page.spell("".join([line + end for line in lines]))
        return text if self.in_colour else plain(text)

    def write(self, lines: Iterable[str]) -> None:
        """Write the lines, and let them be seen at once."""
        self._stream.write(self.render(lines))
        self._stream.flush()
