"""The terms of an equation, written in symbols or in numbers."""

import math
from collections.abc import Callable, Sequence

from rlcore.display import text
from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import number, operand
from rlcore.display.theme import Ink, as_reward, as_value
from rlcore.formula.equation import Expression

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
    *others, last = term.parts
    if last.kind not in _INKS or any([x.has_data for x in others]):
        return numbers(term)
    return _product(math.prod([x.value for x in others]), [last], _number)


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
    parts, times, room = line.segments, str(page.spell("·")), page.narrowed(indent)
    cuts = [i for i, part in enumerate(parts, 1) if part.text.endswith((times, " "))]
    pieces = [Line.of(parts[i:j]) for i, j in zip([0, *cuts], [*cuts, len(parts)], strict=True)]
    return [x.rstrip() for x in page.flow([y for x in pieces for y in room.wrap(x)], "", indent)]


def _wins(call: Expression, part: Expression) -> bool:
    return call.kind in ("max", "min") and part.value == call.value


def _product(
    scale: float,
    factors: Sequence[Expression],
    write: Callable[[Expression, int], Piece],
    first: bool = True,
    digits: int = 4,
) -> Line:
    pieces: list[Piece] = [number(abs(scale), digits)]
    for factor in factors:
        k = factor.exponent
        pieces += ("·", write(factor, 1)) if k == 1 else ("·/"[k < 0], write(factor.base, abs(k)))
    if pieces[:2] == ["1", "·"]:
        del pieces[:2]
    if first:
        return Line("−", *pieces) if scale < 0 else Line(*pieces)
    return Line("−" if scale < 0 else "+", " ", *pieces)


def _symbol(x: Expression, k: int) -> Piece:
    """xᵏ"""
    if not x.parts:
        name = x.name
        if x.kind in ("reward", "ratio", "b") and name[1:].isdigit():
            name = name[0] + text.subscript(int(name[1:]))
        name = text.power(name, k)
        return _INKS[x.kind](name) if x.kind in _INKS else name
    if x.kind == "sum":
        return Line("(", summed(x.parts), text.power(")", k))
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
