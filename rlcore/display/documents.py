"""Sending lines to a stream or a file, as text, JSON Lines, HTML or SVG."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO, TypeAlias

from rlcore.display.output import Output
from rlcore.display.text import Page, plain
from rlcore.errors import InputError, suggest

FORMATS = ("text", "jsonl", "html", "svg")

#: Lines, in the batches in which they become known.
Blocks: TypeAlias = Iterable[list[str]]
#: A file's name, a stream, or None for standard output.
Destination: TypeAlias = str | Path | TextIO | None


def format_for(out: Destination, format: str | None = None) -> str:
    """`format`, checked; or else what the file's suffix says; or else text."""
    if format is None:
        suffix = Path(out).suffix.lower()[1:] if isinstance(out, str | Path) else ""
        if suffix in ("png", "jpg", "pdf", "docx", "json"):
            raise InputError(f"Cannot write a .{suffix} file. Use .txt, .html, .svg or .jsonl.")
        return suffix if suffix in FORMATS else "html" if suffix == "htm" else "text"
    if format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. {suggest(str(format), FORMATS)}")
    return format


def publish(
    compose: Callable[[Page], Blocks], out: Destination, format: str, width: int | None = None
) -> None:
    """Write the blocks that `compose` lays out on the destination's page, each as it comes."""
    with contextlib.ExitStack() as stack:
        if isinstance(out, str | Path):
            out = stack.enter_context(_saved(out))
        elif format != "text" and out in (None, sys.stdout):  # keep the user's prints out of it
            out = sys.stdout
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        markup = format in ("html", "svg")
        output = Output(out, width, markup)
        blocks = compose(output.page)
        if markup:
            from rlcore.display.export import as_html, as_svg

            lines = chain.from_iterable(blocks)
            blocks = ([line] for line in (as_html if format == "html" else as_svg)(lines))
        for block in blocks:
            output.write(block)


@contextlib.contextmanager
def _saved(path: str | Path) -> Iterator[TextIO]:
    """A stream that becomes the file only if the block succeeds, so a failure loses no old one."""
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
