"""Coloured lines as a web page or a picture that needs no other file."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain, islice

from rich.color import Color

from rlcore.display.text import CODE, plain, width
from rlcore.errors import InputError

FONTS = "'DejaVu Sans Mono', Menlo, 'Cascadia Mono', Consolas, monospace"
FONT_SIZE, COLUMN, ROW = 15, 9, 19  # pixels
MOST_SVG_LINES = 2_000


def _runs(line: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The stretches of a line, each with its style as CSS properties."""
    style: dict[str, str] = {}
    pieces = CODE.split(line)
    for codes, run in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        for code, colour in re.findall(r"([34]8(?=;5;)|\d+)(?:;5;(\d+))?", codes):
            name = {"3": "color", "4": "background"}.get(code[0], "font-weight")
            if colour:
                style[name] = Color.from_ansi(int(colour)).get_truecolor().hex
            elif code == "1":
                style[name] = "bold"
            else:
                style.pop(name, None)
        if run:
            yield run, style


def _html_line(line: str) -> str:
    spans = []
    for run, style in _runs(line):
        css = ";".join(f"{name}:{value}" for name, value in style.items())
        spans.append(f'<span style="{css}">{escape(run)}</span>' if css else escape(run))
    return "".join(spans)


def as_html(lines: Iterable[str]) -> Iterator[str]:
    """The lines of a page that follows the reader's light or dark theme. It is pure ASCII."""
    lines = iter(lines)
    first = next(lines)
    yield '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">'
    yield f'<meta name="color-scheme" content="light dark">\n<title>{_title(first)}</title>'
    yield '<body style="background: Canvas; color: CanvasText">'
    yield f'<pre style="font: {FONT_SIZE}px/{ROW}px {FONTS}; margin: 1em">'
    yield from (_ascii(_html_line(line)) for line in chain([first], lines))
    yield "</pre>\n</body>\n</html>"


def as_svg(lines: Iterable[str]) -> Iterator[str]:
    """The lines of a picture on white. Each word is pinned to its columns, whatever the font."""
    rows = list(islice(lines, MOST_SVG_LINES + 1))
    if len(rows) > MOST_SVG_LINES:
        raise InputError(
            f"This trace is too long for a picture: it has over {MOST_SVG_LINES:,} lines. "
            "Use html, or show less with --max-steps, --episode, --state or --changed."
        )
    across, down = (max(map(width, rows)) + 4) * COLUMN, (len(rows) + 2) * ROW
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" '
        f'viewBox="0 0 {across} {down}" font-family="{FONTS}" font-size="{FONT_SIZE}">'
    )
    yield f'<title>{_title(rows[0])}</title>\n<rect width="100%" height="100%" fill="#fff"/>'
    for row, line in enumerate(rows, start=1):
        x, y = 2 * COLUMN, row * ROW
        for run, style in _runs(line):
            if "background" in style:
                size = f'width="{width(run) * COLUMN}" height="{ROW}"'
                yield f'<rect x="{x}" y="{y}" {size} fill="{style["background"]}"/>'
            look = f'fill="{style.get("color", "#111")}"'
            look += ' font-weight="bold"' * ("font-weight" in style)
            for words in re.finditer(r"\S+(?: \S+)*", run):
                place = f'x="{x + width(run[: words.start()]) * COLUMN}" y="{y + FONT_SIZE - 1}"'
                place += f' textLength="{width(words[0]) * COLUMN}"'
                yield f"<text {place} {look}>{_ascii(escape(words[0]))}</text>"
            x += width(run) * COLUMN
    yield "</svg>"


def _title(line: str) -> str:
    return _ascii(escape(plain(line)))


def _ascii(markup: str) -> str:
    return markup.encode("ascii", "xmlcharrefreplace").decode()
