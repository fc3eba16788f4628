"""A formula's result as the book would write it: a sum of products, with nothing that cancels.

It goes backward from the result, as the chain rule does, and so finds what each reward and entry
is multiplied by. A sum such as (1 − λ) stays in its bracket, unless multiplying out shortens it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from heapq import heappop, heappush
from typing import Any, NamedTuple
from weakref import proxy

from rlcore.formula.formula import (
    COMPARISONS,
    INPUTS,
    Op,
    depends_on_data,
    halves,
    total_of,
)

#: The most factors in a product, and terms in a bracket, that anybody would care to read.
MOST = 24
#: The most symbols in one factor. A recursion that names G twice at each step would double them.
MOST_SYMBOLS = 150
_RANKS = {"gamma": 0, "parameter": 1}

#: Factors, each an index into `Algebra.factors`, with their powers.
Powers = tuple[tuple[int, int], ...]


class Product(NamedTuple):
    number: float
    powers: Powers = ()


Sum = tuple[Product, ...]
ONE, ZERO = Product(1.0), Product(0.0)


class _About(NamedTuple):
    """Of a factor: whether a reward or an entry is in it, its latest time, and how many symbols."""

    has_data: bool
    place: int
    size: int


class TooLong(Exception):
    """In symbols, it would be too long to read."""


@lru_cache(maxsize=8192)
def times(a: Product, b: Product) -> Product:
    if not a.number or not b.number:
        return ZERO
    if len(a.powers) == len(b.powers) == 1 and a.powers[0][0] < b.powers[0][0]:  # γᵏ·R, mostly
        return Product(a.number * b.number, a.powers + b.powers)
    powers: dict[int, int] = {}
    for factor, power in a.powers + b.powers:
        powers[factor] = powers.get(factor, 0) + power
    if len(powers) > MOST:
        raise TooLong
    return Product(a.number * b.number, tuple(sorted(x for x in powers.items() if x[1])))


def raised(a: Product, k: int) -> Product:
    return Product(a.number**k, tuple((factor, power * k) for factor, power in a.powers if k))


def collected(terms: Iterable[Product]) -> Sum:
    """Like terms added up, and those that cancel left out."""
    numbers: dict[Powers, float] = {}
    for number, powers in terms:
        numbers[powers] = total_of(numbers.get(powers, 0.0), number)
    if len(numbers) > 8 * MOST:
        raise TooLong
    return tuple(Product(number, powers) for powers, number in numbers.items() if number)


def _shared(terms: Sum) -> Product:
    """The factors that all the terms have."""
    others = [dict(term.powers) for term in terms]
    least = [(factor, min(other.get(factor, 0) for other in others)) for factor in others[0]]
    return Product(1.0, tuple((factor, power) for factor, power in least if power > 0))


class Algebra:
    def __init__(self, ops: Sequence[Op]) -> None:
        self._ops, self._is_data = ops, depends_on_data(ops)
        self.comparisons = [i for i, op in enumerate(ops) if op[0] in COMPARISONS]
        self.inputs = {op: i for i, op in enumerate(ops) if op[0] in INPUTS}
        #: Each is an input's op, ("bracket", a Sum), or a function's name and a Sum per argument.
        self.factors: list[Op] = []
        self._about: list[_About] = []
        self.indices: dict[Op, int] = {}
        # The same questions come up in every window that has these ops. Through a proxy, the
        # answers are freed with the algebra, and do not wait for the garbage collector.
        for name in (
            "tidied",
            "ordered",
            "_product",
            "_plus",
            "_subject",
            "_are_unlike",
            "_joined",
        ):
            setattr(self, name, cache(partial(getattr(Algebra, name), proxy(self))))

    def tidied(self, root: int) -> Sum | None:
        """Op `root`, in the order in which it is written. None if it is too long to read."""
        try:
            return self.ordered(self._sum(root))
        except (TooLong, RecursionError, ArithmeticError):
            return None

    def ordered(self, terms: Sum) -> Sum:
        """In each term γ, the parameters, and the rest by time. Terms go by time, rewards first."""

        def of_factor(x: tuple[int, int]) -> tuple[Any, ...]:
            about = self._about[x[0]]
            return x[1] < 0, about.has_data, _RANKS.get(self.factors[x[0]][0], 2), about.place

        def of_term(term: Product) -> tuple[int, bool]:
            place, is_reward = 0, False
            for i, _ in term.powers:
                place = max(place, self._about[i].place)
                is_reward = is_reward or self.factors[i][0] == "reward"
            return place, not is_reward

        terms = tuple(Product(x, tuple(sorted(powers, key=of_factor))) for x, powers in terms)
        has_data = any(self._about[i].has_data for term in terms for i, _ in term.powers)
        return tuple(sorted(terms, key=of_term)) if has_data else terms

    def merged(self, terms: Sum, same: Mapping[int, int]) -> Sum:
        """The terms, in a window where each factor i is the same as `same[i]`.

        Q(S₁, up) is Q(S₁, A₁) if A₁ was up, and their terms may then cancel.
        """
        if not same and self._are_unlike(terms):
            return terms
        groups: dict[Any, list[Product]] = {}
        for term in terms:
            subject = self._subject(term)
            if subject in same:
                term = Product(term.number, tuple([(same.get(i, i), k) for i, k in term.powers]))
            groups.setdefault(same.get(subject, subject), []).append(term)
        return tuple([x for like in groups.values() for x in self._joined(*like)])

    def _are_unlike(self, terms: Sum) -> bool:
        return len(set(map(self._subject, terms))) == len(terms)

    def _subject(self, term: Product) -> Any:
        """The factor that is the term's reward or entry. Without just one, the term itself."""
        data = [x for x in term.powers if self._about[x[0]].has_data]
        return data[0][0] if len(data) == 1 and data[0][1] == 1 else term

    def _joined(self, *like: Product) -> Sum:
        total = reduce(self._plus, [times(term, ONE) for term in like])
        return self.ordered((total,)) if total.number else ()

    def _sum(self, root: int) -> Sum:
        """Op `root`, with a term for each reward, entry, or function of them such as a max."""
        terms: dict[Product, list[Product]] = {}
        shares, waiting = {root: ONE}, [-root]
        while waiting:
            i = -heappop(waiting)
            if not shares[i].number:
                continue
            parts = self._parts(i) if self._is_data[i] else None
            if parts is None:
                what, share = self._whole(i), shares[i]
                if not self._is_data[i]:
                    what, share = ONE, times(share, what)
                elif what.number != 1:
                    what, share = Product(1.0, what.powers), times(share, Product(what.number))
                terms.setdefault(what, []).append(share)
            for j, factor in parts or ():
                share = shares[i] if factor is ONE else times(shares[i], factor)
                if j not in shares:
                    heappush(waiting, -j)
                shares[j] = self._plus(shares[j], share) if j in shares else share
        found = (times(reduce(self._plus, x), what) for what, x in terms.items())
        return tuple(part for term in found if term.number for part in self._opened(term))[::-1]

    def _parts(self, i: int) -> list[tuple[int, Product]] | None:
        """The ops that op i is a weighted sum of, with their weights. None if it is no such sum."""
        name, *args = self._ops[i]
        if name in INPUTS:
            return None
        if name == "mul" and not self._is_data[args[0]]:  # γ·G, so it has a short cut
            return [(args[1], self._product(args[0]))]
        if name in ("add", "sum", "fsum", "np.sum"):
            return [(j, ONE) for j in args]
        if name in ("sub", "neg"):
            return [(j, ONE) for j in args[:-1]] + [(args[-1], Product(-1.0))]
        if name == "div" and not self._is_data[args[1]]:
            return [(args[0], raised(self._product(args[1]), -1))]
        if name in ("mul", "np.dot"):
            pairs = [sorted(pair, key=self._is_data.__getitem__) for pair in halves(args)]
            if not any(self._is_data[factor] for factor, _ in pairs):
                return [(j, self._product(factor)) for factor, j in pairs]
        return None

    def _product(self, i: int) -> Product:
        """Op i as one product, in which a sum is a bracket."""
        is_sum = self._is_data[i] and self._parts(i) is not None
        return self._bracket(self._sum(i)) if is_sum else self._whole(i)

    def _whole(self, i: int) -> Product:
        if (op := self._ops[i])[0] in INPUTS:
            return Product(op[1]) if op[0] == "const" else self._factor(op)
        name, *args = op
        items, name = [self._product(j) for j in args], name.removeprefix("np.")
        if name in ("sub", "neg"):
            items[-1] = times(items[-1], Product(-1.0))
        if name == "div":
            items[1] = raised(items[1], -1)
        if name in ("mul", "div", "dot"):
            items = [times(a, b) for a, b in halves(items)]
        if name in ("add", "sub", "neg", "sum", "fsum", "mul", "div", "dot"):
            return reduce(self._plus, items)
        if name == "pow" and not items[1].powers and items[1].number.is_integer():
            return raised(items[0], int(items[1].number))
        return self._factor((name, *map(self._opened, items)))

    def _plus(self, a: Product, b: Product) -> Product:
        """What a and b share, times the rest in the shorter of its two forms."""
        if not a.number or not b.number:
            return a if a.number else b
        if a.powers == b.powers:
            return next(iter(collected([a, b])), ZERO)
        shared = _shared((a, b))
        rests = [times(term, raised(shared, -1)) for term in (a, b)]
        as_written = collected(part for rest in rests for part in self._opened(rest))
        try:
            expanded = collected(part for rest in rests for part in self._expanded(rest))
        except TooLong:
            expanded = as_written
        return times(shared, self._bracket(min(as_written, expanded, key=len)))

    def _bracket(self, terms: Sum) -> Product:
        if len(terms) <= 1:
            return terms[0] if terms else ZERO
        if len(terms) > MOST:
            raise TooLong
        shared = _shared(terms)
        terms = tuple(times(term, raised(shared, -1)) for term in terms)
        # (1 − λ), and not −(λ − 1) or (−λ + 1): equal brackets must be spelled alike.
        is_data = self._sum_up(terms).has_data
        if not is_data:
            terms = tuple(sorted(terms, key=lambda x: (bool(x.powers), x.number < 0, x.powers)))
        sign = Product(-1.0 if terms[0].number < 0 and not is_data else 1.0)
        inside = tuple(times(term, sign) for term in terms)
        return times(times(shared, sign), self._factor(("bracket", inside)))

    def _opened(self, term: Product) -> Sum:
        """The terms of a bracket that stands alone."""
        if len(term.powers) == 1 and term.powers[0][1] == 1:
            name, *inside = self.factors[term.powers[0][0]]
            if name == "bracket":
                return tuple(times(part, Product(term.number)) for part in inside[0])
        return (term,)

    def _expanded(self, term: Product) -> Sum:
        """The term with its brackets multiplied out."""
        for factor, power in term.powers:
            name, *inside = self.factors[factor]
            if name == "bracket" and 0 < power <= MOST:
                rest = times(term, Product(1.0, ((factor, -1),)))
                inner = collected(x for part in inside[0] for x in self._expanded(part))
                return collected(times(a, b) for a in self._expanded(rest) for b in inner)
        return (term,)

    def _factor(self, factor: Op) -> Product:
        if factor not in self.indices:
            name, args = factor[0], factor[1:]
            if name in INPUTS:
                place = args[0] + (name == "reward") if args and type(args[0]) is int else 0
                about = _About(name in ("reward", "value"), place, 1)
            elif (about := self._sum_up(sum(args, ()))).size > MOST_SYMBOLS:
                raise TooLong
            self.indices[factor] = len(self.factors)
            self.factors.append(factor)
            self._about.append(about)
        return Product(1.0, ((self.indices[factor], 1),))

    def _sum_up(self, terms: Sum) -> _About:
        abouts = [self._about[factor] for term in terms for factor, _ in term.powers]
        has_data, places, sizes = zip((False, 0, 0), *abouts, strict=True)
        return _About(any(has_data), max(places), sum(sizes))
