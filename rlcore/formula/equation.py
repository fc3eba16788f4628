"""A formula's results as expressions, with the names and the numbers of one window."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from rlcore.formula.algebra import Algebra, Product, TooLong
from rlcore.formula.formula import INPUTS, OPERATIONS, Formula, Given, Op, by_place, key_of
from rlcore.formula.probes import agrees
from rlcore.formula.recording import GREEK
from rlcore.formula.terms import Term
from rlcore.support.names import Names
from rlcore.value_table import Key
from rlcore.window import Window

MOST_CONDITIONS = 3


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
    #: Whether there is a reward or an entry in it.
    has_data: bool = False
    #: k, if it is xᵏ for a whole number k.
    exponent: int = 1

    @property
    def base(self) -> Expression:
        """x in xᵏ."""
        return self if self.exponent == 1 else self.parts[0]

    @property
    def is_reward(self) -> bool:
        if self.parts and self.parts[-1].kind == "reward":  # where it usually is
            return True
        return "reward" in [part.kind for part in self.parts]


#: An Expression from all its fields, in half the time. A long trace makes two for each reward.
_made = partial(tuple.__new__, Expression)


@lru_cache(maxsize=256)
def number(x: float) -> Expression:
    return Expression("number", x)


@lru_cache(maxsize=1024)
def power(x: Expression, k: int) -> Expression:
    return x if k == 1 else Expression("pow", x.value**k, "", (x,), x.place, False, x.has_data, k)


def product(factor: float, *factors: Expression) -> Expression:
    """It stands in the diagram where its last factor does, a divisor apart."""
    value, main = factor, number(factor)
    parts, has_data = (main, *factors), False
    for x in factors:
        value *= x.value
        if x.has_data:
            has_data = True
        if x.exponent > 0:
            main = x
    return _made(("product", value, "", parts, main.place, main.taken, has_data, 1))


def _whole(kind: str, value: float, parts: Sequence[Expression]) -> Expression:
    """A sum or a function of `parts`."""
    place, has_data = max([x.place for x in parts]), any(x.has_data for x in parts)
    return Expression(kind, value, "", tuple(parts), place, False, has_data)


def _sum(terms: Sequence[Expression]) -> Expression:
    if len(terms) <= 1:
        return terms[0] if terms else product(0.0)
    return _whole("sum", sum([x.value for x in terms]), terms)


#: Most windows of a run have one of a few formulas, so each is tidied once.
_algebra = lru_cache(maxsize=256)(Algebra)
#: Few long ones are kept: a flush has one of every length, and they would add up to n².
_long_algebra = lru_cache(maxsize=4)(Algebra)


class Writer:
    """Writes out the target, the weight and the comparisons of one formula."""

    def __init__(self, formula: Formula, window: Window, holds: str) -> None:
        self._formula, self._window, self._holds = formula, window, holds
        self._names = names = Names(window.env)
        self._action = cache(names.action)
        self.states = list(map(cache(names.state), window.states))
        self.actions = list(map(self._action, window.actions)) if holds == "Q" else []
        self._algebra = (_algebra if len(formula.ops) <= 256 else _long_algebra)(tuple(formula.ops))
        self._factors: dict[tuple[int, int], Expression] = {}

    def terms(self, root: int | None) -> list[Expression] | None:
        """The products that op `root` is the sum of. None if too long, or if they do not add up."""
        if root is None or (found := self._algebra.tidied(root)) is None:
            return None
        try:
            terms = list(map(self._product, self._algebra.merged(found, self._aliases())))
        except (
            TooLong,
            ArithmeticError,
            ValueError,
            TypeError,
        ):  # on these numbers, it is no such sum
            return None
        terms.sort(key=lambda term: term.place if term.has_data else len(self.states))
        values = [term.value for term in terms] or [0.0]
        return terms if agrees([1.0] * len(values), values, self._formula.values[root]) else None

    def conditions(self) -> list[Expression]:
        """The first few comparisons that the code went by, as they came out."""
        ops, answers, found = self._formula.ops, self._formula.values, []
        tests = [i for i in self._algebra.comparisons if (ops[i][0], answers[i]) in _SIGNS]
        for i in tests[:MOST_CONDITIONS]:
            sign = _SIGNS[ops[i][0], answers[i]]
            sides = [_sum(terms) for terms in map(self.terms, ops[i][1:]) if terms is not None]
            if len(sides) == 2:
                if len(sides[0].parts) == 1:  # a bare number reads better on the right
                    sign, sides = _FLIPPED[sign], sides[::-1]
                found.append(Expression(sign, 1.0, "", tuple(sides)))
        return found + [Expression("…", 1.0)] * (len(tests) > len(found))

    def used_ratios(
        self, written: bool, powers: list[int] | None
    ) -> list[tuple[int, float | None]]:
        """The place and the b(A|S) of each ratio that has been `written`, or else computed with."""
        if written:
            places = {x.place for x in self._factors.values() if x.kind in ("ratio", "b")}
        else:
            ops = self._formula.ops
            used = [ops[i] for op in ops if op[0] in OPERATIONS for i in op[1:]]
            places = {op[1] for op in used if op[0] in ("ratio", "b")}
        places |= {k for k, times in enumerate(powers or ()) if times}
        probs = self._window.behavior_probs
        return [(k, float(probs[k]) if probs else None) for k in sorted(places)]

    def from_terms(self, terms: list[Term], keys: Mapping[str, Key]) -> list[Expression]:
        """An equation whose coefficients have no symbol but γ."""
        gamma, found = self._symbol(("gamma",), self._window.gamma), []
        for k, term in enumerate(terms):
            op: Op = ("reward", k)
            if term.kind == "value":
                key = keys[term.label]
                s, a = map(Given, key) if self._holds == "Q" else (Given(key), None)
                op = ("value", s, a)
            discount = [power(gamma, term.power)] if term.power else []
            found.append(product(term.factor, *discount, self._symbol(op, term.value)))
        return sorted([x for x in found if x.parts[0].value], key=lambda term: term.place)

    def _aliases(self) -> dict[int, int]:
        """Each factor that names an entry or a π outright, and the one that names it by place."""
        indices, found = self._algebra.indices, {}
        for op, i in indices.items():
            if op[0] in ("value", "pi") and (other := by_place(op, self._window)) is not op:
                found[i] = indices.get(other, i)
        return found

    def _product(self, term: Product) -> Expression:
        known, factors = self._factors, []
        for x in term.powers:
            factors.append(known.get(x) or self._factor(*x))
        return product(term.number, *factors)

    def _factor(self, i: int, k: int) -> Expression:
        op = self._algebra.factors[i]
        if k != 1:
            found = power(self._factors.get((i, 1)) or self._factor(i, 1), k)
        elif op[0] in INPUTS:
            found = self._symbol(op, self._formula.values[self._algebra.inputs[op]])
        else:
            parts = [_sum([*map(self._product, self._algebra.ordered(x))]) for x in op[1:]]
            found = parts[0]
            if op[0] != "bracket":
                found = _whole(op[0], float(OPERATIONS[op[0]](*[x.value for x in parts])), parts)
        self._factors[i, k] = found
        return found

    def _symbol(self, op: Op, value: float) -> Expression:
        kind, window, value = op[0], self._window, float(value)
        if kind in ("value", "pi"):
            return self._of_a_visit(by_place(op, window), value)
        if kind == "reward":
            return _made((kind, value, f"R{window.tau + op[1] + 1}", (), op[1] + 1, False, True, 1))
        if kind in ("ratio", "b"):
            return Expression(kind, value, f"{_LETTERS[kind]}{window.tau + op[1]}", (), op[1])
        return Expression(kind, value, _LETTERS.get(kind) or self._parameter(op[1]))

    def _of_a_visit(self, op: Op, value: float) -> Expression:
        """An entry or a π."""
        (kind, s, a), key = op, key_of(op, self._window)
        in_window = type(s) is int
        if a is None:
            name = self._names.entry(self._holds, key)
        else:
            state = self.states[s] if in_window else self._names.state(key[0])
            action = self._action(key[1])
            name = f"Q({state}, {action})" if kind == "value" else f"π({action}|{state})"
        place, taken = s if in_window else len(self.states) - 1, in_window and a in (None, s)
        return Expression(kind, value, name, (), place, taken, kind == "value")

    def _parameter(self, name: str) -> str:
        """Its Greek letter, unless another parameter would have the same."""
        inputs = self._algebra.inputs
        letters = [GREEK.get(op[1].strip("_")) for op in inputs if op[0] == "parameter"]
        letter = GREEK.get(name.strip("_"))
        return letter if letter and letters.count(letter) == 1 else name


_LETTERS = {"gamma": "γ", "tau": "τ", "ratio": "ρ", "b": "b"}
_SIGNS = {("lt", True): "<", ("lt", False): "≥", ("le", True): "≤", ("le", False): ">"}
_SIGNS["eq", True] = "="
_FLIPPED = dict(zip("<≤>≥=", ">≥<≤=", strict=True))
