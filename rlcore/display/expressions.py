"""One term of an equation, written in symbols or in numbers.

Each is a list of pieces, and a line may break between any two of them.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from rlcore.display import text
from rlcore.display.lines import Line, Piece
from rlcore.display.text import number, operand
from rlcore.display.theme import Ink, as_reward, as_value
from rlcore.formula.equation import Expression, product

as_winner = Ink("bold underline")
_INKS = {"reward": as_reward, "value": as_value}
_BRACKETED = ("sum", "product", "pow")


def symbols(term: Expression, first: bool = True, digits: int = 4) -> list[Piece]:
    """γ²·max(Q(C, left), Q(C, right)). Unless it comes `first`, it begins with its sign."""
    return _product(term.parts, _symbol, first, digits)


def numbers(term: Expression, first: bool = True) -> list[Piece]:
    """0.81·max(4, [8]), where the brackets mark the winner. A discount of 1 is left out."""
    return _product(term.parts, _number, first, 4)


def in_brief(term: Expression) -> list[Piece]:
    """As `numbers`, with the whole coefficient worked out."""
    *others, last = term.parts
    if last.kind not in _INKS or any(map(has_data, others)):
        return numbers(term)
    return numbers(product(math.prod([x.value for x in others]), last))


def in_symbols(expression: Expression) -> list[Piece]:
    """A product, a sum of products, or a comparison of two such."""
    if expression.kind == "product":
        return symbols(expression)
    if expression.kind == "sum":
        return listed([symbols(x, not i) for i, x in enumerate(expression.parts)], " ")
    return listed(list(map(in_symbols, expression.parts)), f" {expression.kind} ") or ["…"]


def listed(items: Sequence[list[Piece]], gap: str) -> list[Piece]:
    """The items, with `gap` after each but the last."""
    return [x for item in items[:-1] for x in around("", item, gap)] + (items[-1] if items else [])


def around(before: str, pieces: list[Piece], after: str = "") -> list[Piece]:
    pieces = [before + pieces[0] if before else pieces[0], *pieces[1:]]
    return [*pieces[:-1], pieces[-1] + after if after else pieces[-1]]


def base(factor: Expression) -> Expression:
    """x in xᵏ."""
    return factor.parts[0] if exponent(factor) != 1 else factor


@lru_cache(maxsize=4096)
def has_data(expression: Expression) -> bool:
    """Whether there is a reward or an entry in it."""
    return expression.kind in _INKS or any(map(has_data, expression.parts))


def wins(choice: Expression, part: Expression) -> bool:
    """Whether a max or a min chose this part."""
    return choice.kind in ("max", "min") and part.value == choice.value


def argument(call: Expression, part: Expression) -> list[Piece]:
    pieces = in_symbols(part)
    return [as_winner(piece) for piece in pieces] if wins(call, part) else pieces


def argument_value(call: Expression, part: Expression) -> Piece:
    shown = number(part.value)
    return as_winner(f"[{shown}]") if wins(call, part) else shown


def exponent(factor: Expression) -> int:
    is_power = factor.kind == "pow" and factor.parts[1].kind == "number"
    return int(factor.parts[1].value) if is_power else 1


Write = Callable[[Expression, int], list[Piece]]


def _product(parts: tuple[Expression, ...], write: Write, first: bool, digits: int) -> list[Piece]:
    last = parts[-1]
    if last.kind in _INKS:  # the usual term: a coefficient that comes up again and again, times x
        return [*_factors(parts[:-1], write, first, digits, True), *write(last, 1)]
    return [*_factors(parts, write, first, digits, False)]


@lru_cache(maxsize=4096)
def _factors(
    parts: tuple[Expression, ...], write: Write, first: bool, digits: int, more: bool
) -> list[Piece]:
    """The sign, the number and the factors; and a last "·" if `more` is to follow."""
    scale, size = parts[0].value, number(abs(parts[0].value), digits)
    factors = [x for x in parts[1:] if write is _symbol or x.value != 1 or base(x).kind != "gamma"]
    needed = size != "1" or (exponent(factors[0]) < 0 if factors else not more)
    pieces: list[Piece] = [size] if needed else []
    for factor in factors:
        k = exponent(factor)
        if pieces:
            pieces[-1] += "·" if k > 0 else "/"
        written = write(base(factor), abs(k))
        pieces += [Line(*written)] if 1 < len(written) <= 4 and not has_data(factor) else written
    pieces = around("", pieces, "·") if more and pieces else pieces
    sign = ("−" if first else "− ") if scale < 0 else "" if first else "+ "
    return around(sign, pieces or [""]) if sign else pieces


@lru_cache(maxsize=1024)
def _name(kind: str, name: str) -> Piece:
    if kind in ("reward", "ratio", "b") and name[1:].isdigit():
        name = name[0] + text.subscript(int(name[1:]))
    return _INKS[kind](name) if kind in _INKS else name


def _symbol(x: Expression, k: int) -> list[Piece]:
    """xᵏ"""
    if not x.parts:
        pieces = [_name(x.kind, x.name)]
    elif x.kind == "sum":
        pieces = around("(", in_symbols(x), ")")
    elif x.kind == "pow":
        pieces = listed([_whole(part) for part in x.parts], "^")
        pieces = around("(", pieces, ")") if k != 1 else pieces
    else:
        pieces = around(f"{x.kind}(", listed([argument(x, part) for part in x.parts], ", "), ")")
    return around("", pieces, text.power("", k)) if k != 1 else pieces


def _whole(x: Expression) -> list[Piece]:
    """In brackets, unless it is one symbol or number."""
    pieces = in_symbols(x)
    is_bare = x.kind == "product" and x.value >= 0 and (len(x.parts) == 1 or _is_symbol(x))
    return pieces if is_bare else around("(", pieces, ")")


def _is_symbol(term: Expression) -> bool:
    return len(term.parts) == 2 and term.parts[0].value == 1 and not term.parts[1].parts


def _number(x: Expression, k: int) -> list[Piece]:
    """xᵏ"""
    if x.parts and x.kind not in _BRACKETED:
        values = listed([[argument_value(x, part)] for part in x.parts], ", ")
        return around(f"{x.kind}(", values, text.power(")", k))
    shown = operand(x.value**k)
    return [_INKS[x.kind](shown) if x.kind in _INKS else shown]
