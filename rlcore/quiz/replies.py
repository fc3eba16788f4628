"""What is typed in answer to a question: a number, or a sum to be worked out."""

from __future__ import annotations

import ast
import math
import operator
import re
from fractions import Fraction

import attrs

LONGEST = 200  # characters
_SPELLINGS = str.maketrans(
    {"−": "-", ",": ".", "·": "*", "×": "*", "^": "**", "²": "**2", "³": "**3"}
)
_OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@attrs.frozen
class Reply:
    """A number as it was typed."""

    value: float
    #: Half a unit of its last decimal if it has two or more, since it may have been rounded.
    rounding: float

    @classmethod
    def read(cls, typed: str) -> Reply | None:
        """None if it is neither a number nor arithmetic.

        >>> {Reply.read(typed).value for typed in ("0.25", "0,25", "1/4", "1 + 0.5^2 * (1 - 4)")}
        {0.25}
        """
        typed = re.sub(r"(?<![\d.])0+(?=\d)", "", typed.translate(_SPELLINGS).strip())
        if len(typed) > LONGEST:
            return None
        try:
            value = float(_worked_out(ast.parse(typed, mode="eval").body))
        except (SyntaxError, ValueError, ArithmeticError, MemoryError):
            return None
        decimals = re.fullmatch(r"[-+]?\s*\d*\.(\d\d+)", typed)
        rounding = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
        return cls(value, min(rounding, 0.05 * abs(value)))


def _worked_out(node: ast.expr) -> Fraction:
    """Exactly, so that 0.1 + 0.2 is 0.3."""
    match node:
        case ast.Constant(value=int() | float() as x) if not isinstance(x, bool):
            return Fraction(str(x))
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _worked_out(operand) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            return Fraction(str(math.pow(_worked_out(left), _worked_out(right))))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
            return Fraction(_OPERATIONS[type(op)](_worked_out(left), _worked_out(right)))
    raise ValueError("This is not arithmetic.")
