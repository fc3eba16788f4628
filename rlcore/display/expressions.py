"""The terms of an equation, written in symbols or in numbers."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.segment import Segment

from rlcore.display import text
from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import number, operand
from rlcore.display.theme import Ink, as_reward, as_value
from rlcore.formula.equation import Expression

_BREAK = re.compile(r"(?<=[·*])|(?<=[-+−=] )(?<!\(1 . )|(?<=^, )")
as_winner = Ink("bold underline")
_INKS = {"reward": as_reward, "value": as_value}


def symbols(term: Expression, first: bool = True, digits: int = 4) -> Line:
    """γ²·max(Q(C, left), Q(C, right)). Unless it comes `first`, it begins with its sign."""
    return _product(term.parts[0].value, term.parts[1:], _symbol, first, digits)


def numbers(term: Expression, first: bool = True) -> Line:
    """0.81·max(4, [8]), where the brackets mark the winner. A discount of 1 is left out."""
    factors = [x for x in term.parts[1:] if x.value != 1 or x.base.kind != "gamma"]
    return _product(term.parts[0].value, factors, _number, first)


def in_brief(term: Expression) -> Line:
    """As `numbers`, with the whole coefficient worked out."""
    coefficient, last = 1.0, term.parts[-1]
    for x in term.parts[:-1]:
        coefficient *= math.nan if x.has_data else x.value
    if last.kind not in _INKS or math.isnan(coefficient):
        return numbers(term)
    return _times(coefficient, last.kind, last.value)


@lru_cache(maxsize=4096)
def _times(coefficient: float, kind: str, value: float) -> Line:
    size = number(coefficient)
    return Line({"1": "", "−1": "−"}.get(size, size + "·"), _INKS[kind](operand(value)))


def summed(terms: Sequence[Expression], write: Callable[..., Line] = symbols) -> Line:
    return joined(" ", [write(term, not i) for i, term in enumerate(terms)])


def in_symbols(x: Expression) -> Line:
    """A product, a sum of products, or a comparison of two such."""
    if x.kind in ("product", "sum"):
        return symbols(x) if x.kind == "product" else summed(x.parts)
    return joined(f" {x.kind} ", map(in_symbols, x.parts)) or Line("…")


def argument(call: Expression, part: Expression) -> Line:
    return as_winner(in_symbols(part)) if _wins(call, part) else in_symbols(part)


def argument_value(call: Expression, part: Expression) -> Piece:
    return as_winner(f"[{number(part.value)}]") if _wins(call, part) else number(part.value)


def broken(line: Line, page: Page, indent: int) -> list[Line]:
    """The line in as many as it takes, each ending after a "·" or between two terms."""
    if (line := page.spell(line)).width <= page.columns:
        return [line]
    parts = [(x, own.style) for own in line.segments for x in _BREAK.split(own.text)]
    pieces: list[list[Segment]] = [[]]
    for words, style in parts:
        pieces[-1].append(Segment(words, style))
        pieces += [[]] * bool(_BREAK.match(words, len(words)))
    fitted = [x for piece in pieces for x in page.narrowed(indent).wrap(Line.of(piece))]
    return [x.rstrip() for x in page.flow(fitted, "", indent)]


def _wins(call: Expression, part: Expression) -> bool:
    return call.kind in ("max", "min") and part.value == call.value


def _product(
    scale: float,
    factors: Sequence[Expression],
    write: Callable[[Expression, int], Piece],
    first: bool = True,
    digits: int = 4,
) -> Line:
    size = number(abs(scale), digits)
    words = (("", "−") if first else ("+ ", "− "))[scale < 0] + size
    done: list[Piece] = []  # Plain words are kept together, as each piece takes time to draw.
    is_one = size == "1"
    for x in factors:
        k = x.exponent
        piece = write(x, 1) if k == 1 else write(x.base, abs(k))
        words = words + "/" if k < 0 else words[:-1] if is_one else words + "·"
        is_one = False
        if isinstance(piece, str):
            words += piece
        else:
            done += words, piece
            words = ""
    return Line(*done, words) if words else Line(*done)


@lru_cache(maxsize=4096)
def _name(kind: str, name: str, k: int) -> Piece:
    if kind in ("reward", "ratio", "b") and name[1:].isdigit():
        name = name[0] + text.subscript(int(name[1:]))
    return _INKS[kind](text.power(name, k)) if kind in _INKS else text.power(name, k)


def _symbol(x: Expression, k: int) -> Piece:
    """xᵏ"""
    return _compound(x, k) if x.parts else _name(x.kind, x.name, k)


@lru_cache(maxsize=256)
def _compound(x: Expression, k: int) -> Piece:
    if x.kind == "sum":
        inside = Line("(", summed(x.parts), text.power(")", k))
        return inside if any(part.style for part in inside.segments) else str(inside)
    if x.kind == "pow":
        whole = joined("^", map(_bracketed, x.parts))
        return whole if k == 1 else Line("(", whole, text.power(")", k))
    return Line(f"{x.kind}(", joined(", ", [argument(x, y) for y in x.parts]), text.power(")", k))


def _bracketed(x: Expression) -> Line:
    """In brackets, unless it is one symbol or number."""
    line = in_symbols(x)
    is_bare = str(line).replace(".", "").isalnum() and not x.parts[-1].parts
    return line if is_bare else Line("(", line, ")")


def _number(x: Expression, k: int) -> Piece:
    """xᵏ"""
    if x.parts and x.kind not in ("sum", "pow"):
        values = joined(", ", [argument_value(x, part) for part in x.parts])
        return Line(f"{x.kind}(", values, text.power(")", k))
    shown = operand(x.value**k)
    return _INKS[x.kind](shown) if x.kind in _INKS else shown
