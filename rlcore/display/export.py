"""Renderables as HTML or SVG that needs no other file, exported by rich. Both are pure ASCII."""

import io
from collections.abc import Callable, Iterable, Iterator
from html import escape
from importlib import import_module
from itertools import chain, islice

from rich.console import Console, RenderableType
from rich.segment import Segments
from rich.terminal_theme import DEFAULT_TERMINAL_THEME

from rlcore.display.console import as_lines, as_segments
from rlcore.display.lines import Line, Page
from rlcore.errors import InputError

FONTS = "'DejaVu Sans Mono', Menlo, 'Cascadia Mono', Consolas, monospace"
MOST_SVG_LINES = 2_000
#: A notebook shows up to the first number of lines whole. Of more, it shows the second, and folds.
FOLD_OVER, FOLD_AFTER = 60, 40

# Rich's own template draws a terminal's window around the text, and fetches a font.
_SVG = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" \
viewBox="0 0 {width} {height}" font-family="FONTS" font-size="{char_height}">
<title>TITLE</title>
<style>{styles}</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" fill="#fff"/>
<g transform="translate({terminal_x}, 24)">{backgrounds}
{matrix}</g>
</svg>"""


def _recorded(lines: Iterable[RenderableType], page: Page) -> Console:
    console = Console(
        file=io.StringIO(),
        record=True,
        width=page.columns,
        height=25,
        color_system=None,
        force_jupyter=False,
        legacy_windows=False,
    )
    console.print(Segments(as_segments(lines, page)), crop=False)
    return console


def html_spans(parts: Iterable[RenderableType], page: Page) -> str:
    """The parts as what goes inside a <pre>."""
    return _ascii(_recorded(parts, page).export_html(code_format="{code}", inline_styles=True))


def as_html(blocks: Iterable[Iterable[RenderableType]], page: Page, title: str) -> Iterator[str]:
    """A web page, block by block, that follows the reader's light or dark theme."""
    yield (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta name="color-scheme" content="light dark">\n<title>{_ascii(escape(title))}</title>\n'
        '<body style="background: Canvas; color: CanvasText">\n'
        f'<pre style="font: 15px/19px {FONTS}; margin: 1em">\n'
    )
    parts = chain.from_iterable(blocks)
    while batch := list(islice(parts, 500)):
        yield html_spans(batch, page)
    yield "</pre>\n</body>\n</html>\n"


def as_svg(parts: Iterable[RenderableType], page: Page, title: str) -> str:
    """A picture on white, as wide as its longest line."""
    lines = list(islice(as_lines(parts, page), MOST_SVG_LINES + 1))
    if len(lines) > MOST_SVG_LINES:
        raise InputError(
            f"This is too long for a picture: it has over {MOST_SVG_LINES:,} lines. "
            "Use html, or show less with --max-steps, --episode, --state or --changed."
        )
    title = escape(title).replace("{", "{{").replace("}", "}}")
    template = _SVG.replace("FONTS", FONTS).replace("TITLE", title)
    console = _recorded(lines, Page(1 + max([0, *(line.width for line in lines)])))
    return _ascii(console.export_svg(theme=DEFAULT_TERMINAL_THEME, code_format=template)) + "\n"


def for_notebook(*parts: RenderableType, columns: int = 100) -> dict[str, str]:
    """What a notebook shows for the parts, by media type. Of a long picture, the rest is folded."""
    page = Page(columns)
    lines = list(as_lines(parts, page))

    def pre(shown: list[Line]) -> str:
        look = f"font-family: {FONTS}; line-height: 1.25; white-space: pre; overflow-x: auto"
        return f'<pre style="{look}">\n{html_spans(shown, page)}</pre>'

    html = pre(lines if len(lines) <= FOLD_OVER else lines[:FOLD_AFTER])
    if len(lines) > FOLD_OVER:
        more = f'<summary style="cursor: pointer">{len(lines) - FOLD_AFTER:,} more lines</summary>'
        html += f"<details>{more}{pre(lines[FOLD_AFTER:])}</details>"
    return {"text/plain": "\n".join(map(str, lines)), "text/html": html}


def show(*parts: RenderableType, columns: int = 100) -> Callable[[], None]:
    """Show the parts in a notebook. Returns a function that erases them, while their cell runs."""
    ipython = import_module("IPython")
    cell = ipython.get_ipython().execution_count
    shown = ipython.display.display(
        for_notebook(*parts, columns=columns), raw=True, display_id=True
    )

    def erase() -> None:
        if ipython.get_ipython().execution_count == cell:
            shown.update({"text/plain": "", "text/html": ""}, raw=True)

    return erase


def _ascii(markup: str) -> str:
    return markup.encode("ascii", "xmlcharrefreplace").decode()
