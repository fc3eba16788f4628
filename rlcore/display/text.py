"""Lines of text: colour, width, numbers, and the labels of a user's states and actions.

A line is a `str` that may hold ANSI colour codes. A user's text enters one only through `label`
or `printable`, which spell out control characters, so every code in a line is one of ours.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import attrs

from rlcore.support.names import Names as Names
from rlcore.support.names import label as label
from rlcore.support.names import printable as printable

CODE = re.compile(r"\x1b\[([\d;]*)m")


def _style(on: str, off: str) -> Callable[[str], str]:
    return f"\x1b[{on}m{{}}\x1b[{off}m".format


# Mid-tones of the 256-colour palette, which can be read on dark and on light backgrounds.
bold = _style("1", "22")
muted = _style("38;5;244", "39")
as_reward = _style("38;5;166", "39")
as_value = _style("38;5;32", "39")
as_window = _style("38;5;134", "39")
as_good = _style("1;38;5;29", "22;39")
as_bad = _style("1;38;5;197", "22;39")


def shaded(text: str, colour: int) -> str:
    """Black text on a colour of the 256-colour palette."""
    return f"\x1b[38;5;16;48;5;{colour}m{text}\x1b[39;49m"


def plain(line: str) -> str:
    """The line without its colours."""
    return CODE.sub("", line)


def as_cell(text: str) -> str:
    """`text` for a CSV file, where a spreadsheet must not take it for a formula."""
    # A spreadsheet may start a cell after a semicolon too, depending on its user's language.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", printable(text))


def entry(holds: str, key: Any) -> str:
    """A table's entry: V(3), or Q(3, left)."""
    if holds == "Q" and isinstance(key, tuple):
        return f"Q({', '.join(map(label, key))})"
    return f"V{label(key)}" if isinstance(key, tuple) else f"{holds}({label(key)})"


@lru_cache(maxsize=4096)
def number(x: float, digits: int = 4) -> str:
    """`x` to that many significant digits, but whole numbers below a million in full.

    >>> number(-0.123456), number(12345.6), number(2.5e-9), number(-0.0)
    ('−0.1235', '12346', '2.5e−9', '0')
    """
    if 10**digits - 1 < abs(x) < 1e6:
        digits = len(f"{abs(x):.0f}")
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{x + 0.0:.{digits}g}").replace("-", "−")


def operand(x: float, digits: int = 4) -> str:
    """A number that follows an operator: in brackets if it is negative."""
    return f"({number(x, digits)})" if x < 0 else number(x, digits)


def digits_to_tell(a: float, b: float) -> int:
    """How many significant digits it takes to see that two numbers differ."""
    return 4 if a == b else next((d for d in range(4, 13) if number(a, d) != number(b, d)), 4)


def count(amount: float, noun: str) -> str:
    """1 step, 2 steps, 1,000 steps."""
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


_LOW, _HIGH = "₀₁₂₃₄₅₆₇₈₉₋", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_TO_LOW, _TO_HIGH = str.maketrans("0123456789-", _LOW), str.maketrans("0123456789-", _HIGH)


@lru_cache(maxsize=1024)
def subscript(k: int) -> str:
    return str(k).translate(_TO_LOW)


def power(base: str, k: int) -> str:
    """γ, γ², γ³ …"""
    return base if k == 1 else base + str(k).translate(_TO_HIGH)


@lru_cache(maxsize=4096)
def width(line: str) -> int:
    """How many columns of a terminal the line takes."""
    text = plain(line)
    if max(text, default="") < "\u0300" or not _UNUSUAL.search(text):
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) in ("Mn", "Me") for c in text)


def pad(line: str, columns: int, align: str = "<", fill: str = " ") -> str:
    """The line filled out to `columns`: to the left "<", the centre "^" or the right ">"."""
    gap = max(0, columns - width(line))
    left = {"<": 0, "^": gap // 2, ">": gap}[align]
    return fill * left + line + fill * (gap - left)


def clip(line: str, columns: int) -> str:
    """The line cut to `columns`, ending in "…" if anything is lost."""
    if width(line) <= columns:
        return line
    kept, room = [], columns - 1
    for piece in re.findall(r"\x1b\[[\d;]*m|.", line):
        if not CODE.match(piece):
            room -= width(piece)
        if room >= 0 or CODE.match(piece):
            kept.append(piece)
    return "".join(kept) + "…"


#: Symbols that draw keep their width in ASCII, so pictures stay aligned. Greek letters do not.
_DRAWING = dict(
    zip(
        "─━┄│┊├└┌┬┴┼┐┘╱╲┛→←↑↓●○■□◀▶↔↕✚·−×…█░✓✗",
        "-=.|:++++++++/\\/><^v@o##<>-|+*-x~#:+x",
        strict=True,
    )
)
_WORDS = {
    "γ": "gamma",
    "α": "alpha",
    "τ": "tau",
    "ρ": "rho",
    "π": "pi",
    "λ": "lambda",
    "σ": "sigma",
    "β": "beta",
    "δ": "delta",
    "ε": "epsilon",
    "η": "eta",
    "κ": "kappa",
    "μ": "mu",
    "ω": "omega",
    "θ": "theta",
    "Σ": "sum",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "∞": "inf",
    "⋯": "...",
    "≠": "!=",
    "±": "+/-",
}
_ASCII = str.maketrans({**_DRAWING, **_WORDS}) | str.maketrans(_LOW + _HIGH, "0123456789-" * 2)
_SYMBOLS = "".join([*_DRAWING, *_WORDS, _LOW, _HIGH])
_UNUSUAL = re.compile(f"[^\x00-\u02ff{_SYMBOLS}]")
#: Whether each character is sure to take one column.
is_narrow = re.compile(f"[ -~{_SYMBOLS}]*").fullmatch


@lru_cache
def has_symbols(encoding: str) -> bool:
    return _SYMBOLS.encode(encoding, "ignore").decode(encoding) == _SYMBOLS


def spell(words: str, encoding: str) -> str:
    """`words` in characters that the encoding has.

    >>> spell("γ²·R₃", "cp1252")
    'gamma^2*R3'
    """
    if not has_symbols(encoding):
        words = re.sub(f"[{_HIGH}]+", r"^\g<0>", words).translate(_ASCII)
    return words.encode(encoding, "backslashreplace").decode(encoding)


@attrs.frozen
class Page:
    """What lines are laid out for: so many columns, and an encoding that may have no γ."""

    columns: int = 80
    encoding: str = "utf-8"
    _has_symbols: bool = attrs.field(init=False)

    @_has_symbols.default
    def _can_encode(self) -> bool:
        return _SYMBOLS.encode(self.encoding, "ignore").decode(self.encoding) == _SYMBOLS

    def spell(self, line: str) -> str:
        """The line in characters that the encoding has. Spell a text before measuring it.

        >>> Page(encoding="cp1252").spell("γ²·R₃")
        'gamma^2*R3'
        """
        if self._has_symbols:
            return line
        line = re.sub(f"[{_HIGH}]+", r"^\g<0>", line).translate(_ASCII)
        return line.encode(self.encoding, "backslashreplace").decode(self.encoding)

    @property
    def arrow(self) -> str:
        """→ between numbers, where ">" alone would be read as a comparison."""
        return "→" if self._has_symbols else "->"

    def narrowed(self, by: int) -> "Page":
        """The page that is left beside a margin."""
        return attrs.evolve(self, columns=self.columns - by)

    def flow(self, pieces: Iterable[str], gap: str = " ", indent: int = 0) -> list[str]:
        """The pieces in as few lines as fit, each line after the first indented."""
        lines: list[str] = []
        used = 0
        for piece in map(self.spell, pieces):
            used += len(gap) + width(piece)
            if lines and used <= self.columns:
                lines[-1] += gap + piece
            else:
                lines.append(" " * indent * bool(lines) + piece)
                used = width(lines[-1])
        return lines

    def wrap(self, sentence: str, style: Callable[[str], str] = str) -> list[str]:
        """A sentence broken into lines between its words."""
        return [style(line) for line in self.flow(sentence.split(" "))]

    def rule(self, title: str, stroke: str = "━") -> str:
        """A heading that runs across the page."""
        title = self.spell(title)
        rest = max(2, self.columns - width(title) - 4)
        return f"{muted(stroke * 2)} {bold(title)} {muted(stroke * rest)}"
