"""Numbers and symbols as people read them, and their spelling in ASCII. It needs no rich."""

import re
import unicodedata
from functools import lru_cache

from rlcore.support.names import Names as Names
from rlcore.support.names import label as label
from rlcore.support.names import printable as printable


def as_cell(text: str) -> str:
    """`text` for a CSV file, where a spreadsheet must not take it for a formula."""
    # A spreadsheet may start a cell after a semicolon too, depending on its user's language.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", printable(text))


@lru_cache(maxsize=4096)
def number(x: float, digits: int = 4) -> str:
    """`x` to that many significant digits, but whole numbers below a million in full.

    >>> number(-0.123456), number(12345.6), number(2.5e-9), number(-0.0)
    ('−0.1235', '12346', '2.5e−9', '0')
    """
    if 10**digits - 1 < abs(x) < 1e6:
        digits = len(f"{abs(x):.0f}")
    shown = f"{x + 0.0:.{digits}g}"
    if "e" in shown:
        shown = re.sub(r"e\+?(-?)0*", r"e\1", shown)
    return shown.replace("-", "−")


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


#: Symbols that draw keep their width in ASCII, so pictures stay aligned. Greek letters do not.
_DRAWN = "─━┄│┊├└┌┬┴┼┐┘╱╲┛→←↑↓●○■□◀▶↔↕✚·−×…█░✓✗"
_DRAWING = dict(zip(_DRAWN, r"-=.|:++++++++/\/><^v@o##<>-|+*-x~#:+x", strict=True))
_WORDS = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεηθκμπρστω"}
_WORDS |= {"λ": "lambda", "Σ": "sum", "∞": "inf", "⋯": "..."}
_WORDS |= {"≤": "<=", "≥": ">=", "≈": "~", "≠": "!=", "±": "+/-"}
_ASCII = str.maketrans({**_DRAWING, **_WORDS}) | str.maketrans(_LOW + _HIGH, "0123456789-" * 2)
_SYMBOLS = "".join([*_DRAWING, *_WORDS, _LOW, _HIGH])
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
