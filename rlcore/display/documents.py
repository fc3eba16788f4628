"""Sending what was drawn to a stream, a notebook or a file, as text, JSON Lines, HTML or SVG."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO, TypeAlias

from rich.console import RenderableType

from rlcore.display import export
from rlcore.display.console import NARROWEST, USUAL, Output, in_notebook
from rlcore.display.lines import Page
from rlcore.errors import InputError, suggest
from rlcore.support import validation
from rlcore.support.saving import saving_text

FORMATS = ("text", "jsonl", "html", "svg")
SUFFIXES = {"": "text", ".txt": "text", ".log": "text", ".htm": "html"}
SUFFIXES |= {f".{format}": format for format in FORMATS}

#: Lines and other renderables, in the batches in which they become known.
Blocks: TypeAlias = Iterable[Sequence[RenderableType]]
#: A file's name, a stream, or None for standard output.
Destination: TypeAlias = str | Path | TextIO | None


def format_for(out: Destination, format: str | None = None) -> str:
    """`format`, checked; or else what the file's suffix says; or else text."""
    if format is None:
        suffix = Path(out).suffix.lower() if isinstance(out, str | Path) else ""
        if suffix not in SUFFIXES:
            raise InputError(f"Cannot write a {suffix} file. Name it .txt, .html, .svg or .jsonl.")
        return SUFFIXES[suffix]
    if format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. {suggest(str(format), FORMATS)}")
    return format


def publish(
    compose: Callable[[Page], Blocks],
    out: Destination,
    format: str,
    width: int | None = None,
    title: str = "rlcore",
) -> None:
    """Write the blocks that `compose` lays out on the destination's page, each as it comes."""
    page = Page(validation.whole("width", USUAL if width is None else width, NARROWEST, 1000))
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(saving_text(out)) if isinstance(out, str | Path) else out
        stream = stream or sys.stdout
        if format != "text" and stream is sys.stdout:  # keep the user's prints out of it
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        if format == "html":
            stream.writelines(export.as_html(compose(page), page, title))
        elif format == "svg":
            stream.write(export.as_svg(chain.from_iterable(compose(page)), page, title))
        elif format == "jsonl":
            for block in compose(page):
                print(*block, sep="\n", file=stream, flush=True)
        elif out is None and in_notebook():
            parts: list[RenderableType] = []
            stack.callback(lambda: export.show(*parts, columns=page.columns))  # also on an error
            for block in compose(page):
                parts += block
        else:
            output = Output(stream, width)
            for block in compose(output.page):
                output.write(block)
