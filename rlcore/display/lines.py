"""A line of styled text, and the page that lines are laid out on.

A `Line` is a row of rich's segments. It stands where rich's `Text` would, which takes several times
as long to draw, and a trace has tens of thousands of lines. A `str` in it is only ever text: it is
not read as markup, and its control characters are spelled out.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

import attrs
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.measure import Measurement
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from rlcore.display import text

Piece: TypeAlias = "str | Line"


class Line:
    """Pieces set end to end, as a rich renderable.

    >>> line = Line("G = ", Line("4", style=Style(bold=True))) + "."
    >>> str(line), line.width, str(line.clip(4)), str(line.pad(8, ">"))
    ('G = 4.', 6, 'G =…', '  G = 4.')
    """

    __slots__ = ("segments", "width")
    segments: list[Segment]
    #: In columns of a terminal.
    width: int

    def __init__(self, *pieces: Piece, style: Style | None = None) -> None:
        segments: list[Segment] = []
        width = 0
        for piece in pieces:
            line = piece if isinstance(piece, Line) else _unstyled(piece)
            segments += line.segments
            width += line.width
        if style:
            segments = [Segment(words, style + own if own else style) for words, own, _ in segments]
        self.segments, self.width = segments, width

    @classmethod
    def of(cls, segments: Iterable[Segment]) -> Line:
        line = cls()
        line.segments = [segment for segment in segments if segment.text]
        line.width = sum([cell_len(segment.text) for segment in line.segments])
        return line

    def __add__(self, other: Piece) -> Line:
        return Line(self, other)

    def __radd__(self, other: str) -> Line:
        return Line(other, self)

    def __bool__(self) -> bool:
        return bool(self.segments)

    def __str__(self) -> str:
        return "".join([segment.text for segment in self.segments])

    def __repr__(self) -> str:
        return f"Line({str(self)!r})"

    def pad(self, columns: int, align: str = "<") -> Line:
        """Filled out to `columns`, standing to the left "<", in the centre "^" or right ">"."""
        gap = columns - self.width
        if gap <= 0:
            return self
        left = 0 if align == "<" else gap if align == ">" else gap // 2
        return Line(" " * left, self, " " * (gap - left))

    def clip(self, columns: int) -> Line:
        """Cut to `columns`, and ending in "…" if anything is lost."""
        if self.width <= columns:
            return self
        return Line.of(Segment.adjust_line_length(self.segments, max(0, columns - 1))) + "…"

    def rstrip(self) -> Line:
        """Without the spaces at its end, unless they are shaded."""
        kept, width = self.segments[:], self.width
        while kept and kept[-1].text[-1] == " " and not (kept[-1].style and kept[-1].style.bgcolor):
            words, style, _ = kept.pop()
            short = words.rstrip(" ")
            width -= len(words) - len(short)
            if short:
                kept.append(Segment(short, style))
        line = Line()
        line.segments, line.width = kept, width
        return line

    def _as_text(self, page: Page) -> Text:
        parts = [(segment.text, segment.style or "") for segment in page.spell(self).segments]
        return Text.assemble(*parts, overflow="fold")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        yield self._as_text(Page.of(options))

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement.get(console, options, self._as_text(Page.of(options)))


@lru_cache(maxsize=4096)
def _unstyled(words: str) -> Line:
    line, words = Line(), text.printable(words)
    if words:  # Rich takes long to measure a text that it has not met, and most are narrow.
        line.segments = [Segment(words)]
        line.width = len(words) if text.is_narrow(words) else cell_len(words)
    return line


def joined(gap: Piece, pieces: Iterable[Piece]) -> Line:
    """As `gap.join(pieces)`."""
    return Line(*[part for piece in pieces for part in (gap, piece)][1:])


class Page(NamedTuple):
    """What lines are laid out for: so many columns, and an encoding that may have no γ."""

    columns: int = 80
    encoding: str = "utf-8"

    @classmethod
    def of(cls, options: ConsoleOptions) -> Page:
        return cls(options.max_width, options.encoding)

    def narrowed(self, by: int) -> Page:
        """The page that is left beside a margin."""
        return Page(self.columns - by, self.encoding)

    @property
    def arrow(self) -> str:
        """→ between numbers, where ">" alone would be read as a comparison."""
        return "→" if text.has_symbols(self.encoding) else "->"

    def spell(self, piece: Piece) -> Line:
        """The piece in characters that the encoding has. Spell a piece before measuring it."""
        line = piece if isinstance(piece, Line) else _unstyled(piece)
        if self.encoding == "utf-8":
            return line
        return Line.of(Segment(text.spell(s.text, self.encoding), s.style) for s in line.segments)

    def flow(self, pieces: Iterable[Piece], gap: str = " ", indent: int = 0) -> list[Line]:
        """The pieces, each whole, in as few lines as fit. Lines after the first are indented."""
        rows: list[list[Piece]] = []
        used = 0
        for piece in map(self.spell, pieces):
            used += len(gap) + piece.width
            if rows and used <= self.columns:
                rows[-1] += gap, piece
            else:
                used = indent * bool(rows) + piece.width
                rows.append([" " * (used - piece.width), piece])
        return [Line(*row) for row in rows]

    def wrap(self, *pieces: Piece) -> list[Line]:
        """A sentence, broken into lines between its words."""
        line = self.spell(Line(*pieces))
        return [line] if line.width <= self.columns else self.lines(line)

    def lines(self, renderable: RenderableType) -> list[Line]:
        """Anything that rich can draw, as it falls on this page."""
        console = _typesetter()
        options = console.options.update_width(self.columns)
        options = dataclasses.replace(options, encoding=self.encoding)
        drawn = console.render_lines(renderable, options, pad=False)
        return [self.spell(Line.of(segments).rstrip()) for segments in drawn]

    def plain(self, *renderables: RenderableType) -> str:
        """What the renderables say on this page, with no styles."""
        return "\n".join(map(str, self.lines(Drawing(lambda page: renderables))))


@cache
def _typesetter() -> Console:
    return Console(markup=False, emoji=False, highlight=False, legacy_windows=False)


@attrs.frozen
class Drawing:
    """A rich renderable made from a function that fills a page with lines or other renderables."""

    draw: Callable[[Page], Iterable[RenderableType]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Any]:
        page = Page.of(options)
        for part in self.draw(page):
            if not isinstance(part, str | Line):
                yield part
                continue
            for line in page.wrap(part):
                yield from line.segments
                yield Segment.line()


def grid(rows: Iterable[Sequence[Piece]], align: str = ">", gap: int = 2) -> RenderableType:
    """A rich table with no borders. `align` has "<", "^" or ">" for each column, the last repeated.

    >>> print(Page().plain(grid([["n", "error"], ["16", "0.3"]], "<>")))
    n   error
    16    0.3
    """
    from rich.table import Table

    table, cells = Table.grid(padding=(0, gap, 0, 0)), [list(map(Line, row)) for row in rows]
    for i in range(max(map(len, cells), default=0)):
        side = {"<": "left", "^": "center", ">": "right"}[align[min(i, len(align) - 1)]]
        table.add_column(justify=side)  # type: ignore[arg-type]
    for row in cells:
        table.add_row(*row)
    return table


def banded(rows: Iterable[Sequence[Piece]], labels: int = 1, together: int = 1) -> Drawing:
    """A `grid`, whose columns that do not fit follow below, beside the first `labels` again.

    The others stay `together` in groups of so many.

    >>> print(Page(columns=13).plain(banded([["n", "1", "2", "4"], ["rms", "0.4", "0.3", "0.2"]])))
      n    1    2
    rms  0.4  0.3
    <BLANKLINE>
      n    4
    rms  0.2
    """
    columns = list(zip_longest(*rows, fillvalue=""))

    def draw(page: Page) -> Iterator[RenderableType]:
        sizes = [2 + max(page.spell(cell).width for cell in column) for column in columns]
        room, start = page.columns + 2 - sum(sizes[:labels]), labels
        for stop in range(labels + together, len(columns) + together, together):
            if stop >= len(columns) or sum(sizes[start : stop + together]) > room:
                yield from [""] * (start > labels)
                yield grid(zip(*columns[:labels], *columns[start:stop], strict=True))
                start = stop

    return Drawing(draw)
