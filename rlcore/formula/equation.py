"""A formula's results as expressions, with the names and the numbers of one window."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rlcore.formula.algebra import Algebra, Product, Sum, TooLong
from rlcore.formula.formula import INPUTS, OPERATIONS, Formula, Given, Op, by_name
from rlcore.formula.recording import GREEK
from rlcore.support.names import Names
from rlcore.window import Window

MOST_CONDITIONS = 3
#: The most symbols in one term. A recursion that names G twice at each step would double it.
MOST_SYMBOLS = 400


class Expression(NamedTuple):
    """A piece of an equation, with its value. It is plain data, which JSON can hold.

    `kind` is "number"; an input's kind ("reward", "value", "gamma", "pi", "ratio", "b", "tau",
    "parameter"), which has a `name`; or "sum", "product", "pow", a function ("max", "abs" …) or a
    comparison ("<", "≥" …) of its `parts`. A product's first part is a number.
    """

    kind: str
    value: float
    name: str = ""
    parts: tuple[Expression, ...] = ()
    #: The latest state of the window that it is about, or that a reward in it leads to. 0 is S_τ.
    place: int = 0
    #: Whether it is about the action that was taken there.
    taken: bool = False

    @classmethod
    def from_data(cls, data: Sequence[Any]) -> Expression:
        kind, value, name, parts, place, taken = data
        return cls(kind, value, name, tuple(map(cls.from_data, parts)), place, taken)

    def inputs(self) -> list[Expression]:
        """The symbols in it."""
        return [x for part in self.parts for x in part.inputs()] if self.parts else [self]


def number(x: float) -> Expression:
    return Expression("number", x)


def power(base: Expression, k: int) -> Expression:
    if k == 1:
        return base
    return Expression("pow", base.value**k, "", (base, number(k)), base.place)


def product(factor: float, *factors: Expression) -> Expression:
    """It stands in the diagram where its last factor does."""
    value = math.prod([part.value for part in factors], start=factor)
    place, taken = (factors[-1].place, factors[-1].taken) if factors else (0, False)
    return Expression("product", value, "", (number(factor), *factors), place, taken)


@lru_cache(maxsize=256)
def _tidied(ops: tuple[Op, ...], roots: tuple[int, ...]) -> tuple[Algebra, list[Sum | None]]:
    """Most windows of a run have one of a few formulas, so each is tidied once."""
    algebra = Algebra(ops)

    def tidy(root: int) -> Sum | None:
        try:
            return algebra.sum(root)
        except (TooLong, RecursionError, ArithmeticError):
            return None

    return algebra, list(map(tidy, roots))


class Writer:
    """Writes out the target, the weight and the comparisons of one formula."""

    def __init__(self, formula: Formula, window: Window, holds: str) -> None:
        self._formula, self._window, self._holds = formula, window, holds
        self._names = Names(window.env)
        ops = list(formula.ops)
        self._tests = []
        for i, op in enumerate(ops):
            if op[0] in ("value", "pi"):
                ops[i] = by_name(op, window)
            elif op[0] in ("lt", "le") or (op[0] == "eq" and formula.values[i]):
                self._tests.append(i)
        self._values = dict(zip(ops, formula.values, strict=True))
        sides = [j for i in self._tests[:MOST_CONDITIONS] for j in ops[i][1:]]
        roots = tuple(i for i in (formula.target, formula.weight, *sides) if i is not None)
        self._algebra, sums = _tidied(tuple(ops), roots)
        self._sums = dict(zip(roots, sums, strict=True))
        self._factors: dict[int, tuple[Expression, int]] = {}

    def terms(self, root: int | None) -> list[Expression] | None:
        """The products that op `root` is the sum of, in time order. None if it is too long."""
        if root is None or (found := self._sums[root]) is None:
            return None
        try:
            terms = [self._product(term)[0] for term in found]
        except (TooLong, RecursionError, ArithmeticError, ValueError, TypeError):
            return None
        return in_time_order(terms)

    def conditions(self) -> list[Expression]:
        """The first few comparisons that the code went by, as they came out."""
        found = []
        for i in self._tests[:MOST_CONDITIONS]:
            name, *args = self._formula.ops[i]
            sign = _SIGNS[name, bool(self._formula.values[i])]
            sides = [_sum(terms) for terms in map(self.terms, args) if terms is not None]
            if len(sides) == 2:
                flip = len(sides[0].inputs()) == 1  # a bare number reads better on the right
                sign, sides = (_FLIPPED[sign], sides[::-1]) if flip else (sign, sides)
                found.append(Expression(sign, 1.0, "", tuple(sides)))
        return found + [Expression("…", 1.0)] * (len(self._tests) > len(found))

    def _product(self, term: Product) -> tuple[Expression, int]:
        """The expression, and how many symbols it has."""
        factors, size, has_data = [], 0, self._algebra.has_data
        for i, k in term.powers:
            factor, symbols = self._factors.get(i) or self._factor(i)
            factors.append((k < 0, has_data[i], factor.kind != "gamma", factor.place, i, k, factor))
            size += symbols
        if size > MOST_SYMBOLS:
            raise TooLong
        factors.sort(key=lambda x: x[:5])
        found = product(term.number, *[power(x[-1], x[-2]) for x in factors])
        if factors and factors[-1][0]:  # it ends in a divisor
            main = max(factors, key=lambda x: (x[1], x[3]))[-1]
            found = found._replace(place=main.place, taken=main.taken)
        return found, size

    def _factor(self, i: int) -> tuple[Expression, int]:
        name, *args = op = self._algebra.factors[i]
        if name in INPUTS:
            self._factors[i] = self.symbol(op, self._values[op]), 1
            return self._factors[i]
        sums = [[self._product(term) for term in terms] for terms in args]
        parts = [_sum(_in_order([term for term, _ in terms])) for terms in sums]
        found = parts[0]
        if name != "bracket":
            value = float(OPERATIONS[name](*[part.value for part in parts]))
            found = Expression(name, value, "", tuple(parts), max(part.place for part in parts))
        self._factors[i] = found, sum(size for terms in sums for _, size in terms)
        return self._factors[i]

    def symbol(self, op: Op, value: float) -> Expression:
        kind, window, names, value = op[0], self._window, self._names, float(value)
        if kind == "reward":
            return Expression(kind, value, f"R{window.tau + op[1] + 1}", (), op[1] + 1)
        if kind == "ratio" or (kind == "b" and not window.actions):
            return Expression(kind, value, f"{_LETTERS[kind]}{window.tau + op[1]}", (), op[1])
        if kind == "parameter":
            return Expression(kind, value, self._parameter(op[1]))
        if kind in ("gamma", "tau"):
            return Expression(kind, value, _LETTERS[kind])
        _, s, a = by_name(("b", op[1], op[1]) if kind == "b" else op, window)
        state, place = (s.thing, len(window.rewards)) if type(s) is Given else (window.states[s], s)
        if kind == "value":
            name = names.entry(self._holds, state if a is None else (state, a.thing))
        else:
            name = f"{_LETTERS[kind]}({names.action(a.thing)}|{names.state(state)})"
        taken = type(s) is int and (a is None or window.actions[s : s + 1] == (a.thing,))
        return Expression(kind, value, name, (), place, taken)

    def _parameter(self, name: str) -> str:
        """Its Greek letter, unless another parameter would have the same."""
        letters = [GREEK.get(op[1].strip("_")) for op in self._values if op[0] == "parameter"]
        letter = GREEK.get(name.strip("_"))
        return letter if letter and letters.count(letter) == 1 else name


_LETTERS = {"gamma": "γ", "tau": "τ", "ratio": "ρ", "pi": "π", "b": "b"}
_SIGNS = {("lt", True): "<", ("lt", False): "≥", ("le", True): "≤", ("le", False): ">"}
_SIGNS["eq", True] = "="
_FLIPPED = dict(zip("<≤>≥=", ">≥<≤=", strict=True))


def in_time_order(terms: list[Expression]) -> list[Expression]:
    """At each time come the reward, the actions not taken, and then the one taken."""
    return sorted(terms, key=lambda term: (term.place, not is_reward(term), term.taken))


def is_reward(term: Expression) -> bool:
    return any(part.kind == "reward" for part in term.parts)


def _in_order(terms: list[Expression]) -> list[Expression]:
    return in_time_order(terms) if any(map(is_reward, terms)) else terms


def _sum(terms: Sequence[Expression]) -> Expression:
    if len(terms) == 1:
        return terms[0]
    value, place = sum([x.value for x in terms]), max([x.place for x in terms], default=0)
    return Expression("sum", value, "", tuple(terms), place) if terms else product(0.0)
