"""Writing lines to a stream, in as much colour and Unicode as it can take."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from rlcore import validation
from rlcore.errors import InputError
from rlcore.tracing.text import Page, plain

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

    def write(self, lines: Iterable[str]) -> None:
        """Write the lines, and let them be seen at once."""
        self._stream.write(self.render(lines))
        self._stream.flush()


@contextlib.contextmanager
def saved(path: str | Path) -> Iterator[TextIO]:
    """A stream that is saved as `path`, without colour, if the block succeeds.

    So a run that fails leaves an older file as it was.
    """
    import tempfile

    file = Path(path).expanduser()
    if file.suffix.lower() == ".py":
        raise InputError(f"{path} is named like a program, and will not be written over.")
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
    with io.TextIOWrapper(tempfile.TemporaryFile(), encoding="utf-8") as draft:
        yield draft
        draft.seek(0)
        try:
            with file.open("w", encoding="utf-8") as target:
                target.writelines(map(plain, draft))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
