"""Explanations written out: one in symbols and then in numbers, or two side by side."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from rlcore.display import text
from rlcore.display.text import Page, muted, number, operand, pad, width
from rlcore.formula.explanation import Explanation, Term

#: A sum with more terms than this has its middle gathered into one.
MOST_TERMS = 12


def _name(term: Term) -> str:
    return "R" + text.subscript(int(term.label[1:])) if term.kind == "reward" else term.label


def _styled(term: Term, shown: str) -> str:
    return text.as_reward(shown) if term.kind == "reward" else text.as_value(shown)


@lru_cache(maxsize=1024)
def _multiplier(factor: float, power: int, digits: int) -> str:
    """What stands before a term's name, its sign included: "+ 0.5·γ²·"."""
    size = "" if (shown := number(abs(factor), digits)) == "1" else f"{shown}·"
    return f"{'−' if factor < 0 else '+'} {size}{text.power('γ', power) + '·' if power else ''}"


def in_symbols(term: Term, digits: int = 4) -> str:
    """+ γ²·R₃"""
    return _multiplier(term.factor, term.power, digits) + _styled(term, _name(term))


def in_numbers(term: Term) -> str:
    """+ 0.81·(−1)"""
    return _multiplier(term.coefficient, 0, 4) + _styled(term, operand(term.value))


def _leading(cell: str) -> str:
    """The first term of a sum has no plus sign."""
    return cell.removeprefix("+ ")


def _aligned(heads: Sequence[str], columns: Iterable[Sequence[str]], page: Page) -> list[list[str]]:
    """For each head, the lines of its row. All rows break after the same columns."""
    heads = [page.spell(head) for head in heads]
    margin = used = max(map(width, heads))
    rows = [[pad(head, margin, ">")] for head in heads]
    for column in columns:
        cells = [page.spell(cell) for cell in column]
        size = max(map(width, cells))
        if used > margin and used + 1 + size > page.columns:
            used = margin
            for row in rows:
                row.append(" " * margin)
        used += 1 + size
        for row, cell in zip(rows, cells, strict=True):
            row[-1] += f" {cell}{' ' * (size - width(cell))}"
    return [[line.rstrip() for line in row] for row in rows]


def _ends(terms: Sequence[Term], most: int) -> set[int]:
    """Which terms to write out: all, or the first and last few of each kind."""
    if len(terms) <= most:
        return set(range(len(terms)))
    steps, last = sum(term.kind == "reward" for term in terms), len(terms) - 1
    ends = [0, last, steps - 1, 1, min(steps, last), last - 1, 2]
    return set(ends[: max(2, most // 2)])


def _runs(size: int, kept: Collection[int]) -> list[range]:
    """0 … size − 1 in order: each kept index on its own, and the others in runs."""
    runs = [list(run) for _, run in groupby(range(size), lambda i: i if i in kept else None)]
    return [range(run[0], run[-1] + 1) for run in runs]


def _gathered(amount: int) -> str:
    return "+ " + muted(f"[{amount} terms]")


def _columns(terms: Sequence[Term], most: int) -> list[list[str]]:
    """Each term in symbols and in numbers. Those that are gathered give their subtotal."""
    columns = []
    for run in _runs(len(terms), _ends(terms, most)):
        if len(run) == 1:
            columns.append([in_symbols(terms[run[0]]), in_numbers(terms[run[0]])])
        else:
            subtotal = sum(terms[i].coefficient * terms[i].value for i in run)
            columns.append([_gathered(len(run)), "+ " + muted(operand(subtotal))])
    columns[0] = [_leading(cell) for cell in columns[0]]
    return columns


def in_one_line(explanation: Explanation, page: Page, room: int) -> str:
    """The target in symbols, with as many terms gathered as it takes to come near `room`."""
    if explanation.terms is None:
        return muted("not a weighted sum")
    for most in (MOST_TERMS, 8, 6, 4):
        line = page.spell(" ".join(symbols for symbols, _ in _columns(explanation.terms, most)))
        if width(line) <= room:
            break
    return line


def target_lines(
    explanation: Explanation, page: Page, head: str = "G =", most: int = MOST_TERMS
) -> list[str]:
    """The target in symbols, and under each symbol its number."""
    terms, result = explanation.terms, text.bold(number(explanation.target))
    if terms is None:
        return [f"{head} {result}", *_unexplained(explanation, page, width(head) + 1, most)]
    columns = _columns(terms, most)
    if len(terms) == 1 and terms[0].coefficient == 1:
        return [page.spell(f"{head} {columns[0][0]} = {result}")]
    symbols, numbers = _aligned([head, "="], [*columns, ["", f"= {result}"]], page)
    return [*filter(None, symbols), *numbers]


def _unexplained(explanation: Explanation, page: Page, indent: int, most: int) -> list[str]:
    """Why there is no formula, and the entries that were read."""
    page = page.narrowed(indent)
    read = [f"{text.as_value(name)} = {number(v)}," for name, v in explanation.entries.items()]
    if len(read) > most:
        read[most - 1 :] = [f"and {len(read) - most + 1} more,"]
    lines = page.wrap(explanation.why_not, muted)
    if read:
        lines += page.flow([muted("It read"), *read[:-1], read[-1][:-1]])
    return [" " * indent + line for line in lines]


def _product(explanation: Explanation, factor: Callable[[int], str]) -> str:
    powers = enumerate(explanation.ratio_powers or ())
    factors = [text.power(factor(k), power) for k, power in powers if power]
    if len(factors) > 6:
        factors[3:-2] = ["⋯"]
    return "·".join(factors)


def weight_formula(explanation: Explanation, digits: int = 4) -> str:
    """ρ₁·ρ₂ = 0.5·3 = 1.5, or the number alone if the weight is no product of ratios."""
    symbols = _product(explanation, lambda k: "ρ" + text.subscript(explanation.tau + k))
    numbers = _product(explanation, lambda k: number(explanation.ratios[k]))
    steps = dict.fromkeys([symbols, numbers, number(explanation.weight, digits)])
    return " = ".join(filter(None, steps))


def side_by_side(
    first: Explanation,
    second: Explanation,
    names: Sequence[str] = ("yours", "expected"),
    page: Page | None = None,
) -> list[str]:
    """Two explanations of one window, term above term, with ^^^ under those that differ.

    >>> from rlcore import LambdaReturn, NStepTD, Window
    >>> from rlcore.tracing import explain
    >>> case = Window(states="ABC", rewards=[1, 2], gamma=0.5), {"B": 4, "C": 8}
    >>> lines = side_by_side(explain(LambdaReturn(0), *case), explain(NStepTD(), *case))
    >>> print(text.plain("\\n".join(lines)))
    yours     G = R₁ + 0·R₂           + γ·V(B) = 3
    expected  G = R₁ + γ·R₂ + γ²·V(C)          = 4
                       ^^^^   ^^^^^^^   ^^^^^^
    """
    page = page or Page()
    names = [page.spell(text.printable(name)) for name in names]
    names = [pad(name, max(map(width, names)) + 2) for name in names]
    pair = list(zip(names, (first, second), strict=True))
    if first.terms is None or second.terms is None:
        lines = [line for name, one in pair for line in target_lines(one, page, f"{name}G =")]
    else:
        digits = text.digits_to_tell(first.target, second.target)
        columns = _paired(first.terms, second.terms, page)
        columns.append([*(f"= {text.bold(number(one.target, digits))}" for _, one in pair), ""])
        rows = _aligned([*(f"{name}G =" for name in names), ""], columns, page)
        for name, row in zip(names, rows, strict=False):  # each line says whose it is
            row[1:] = [muted(name) + line[width(name) :] for line in row[1:]]
        lines = [line for block in zip(*rows, strict=True) for line in block if line]
    if first.weight != 1 or second.weight != 1:
        digits = text.digits_to_tell(first.weight, second.weight)
        same = math.isclose(first.weight, second.weight)
        style = str if same else text.as_bad
        lines += [f"{name}weight = {style(weight_formula(one, digits))}" for name, one in pair]
    return [page.spell(line) for line in lines]


def _paired(first: Sequence[Term], second: Sequence[Term], page: Page) -> list[list[str]]:
    """A column for each term that either has: the first's, the second's, and the mark."""
    sides = [{term.label: term for term in terms} for terms in (first, second)]
    terms = list((sides[1] | sides[0]).values())
    pairs = [[side.get(term.label) for side in sides] for term in terms]
    differing = [i for i, (a, b) in enumerate(pairs) if not (a and b and _same(a, b))]
    columns: list[list[str]] = []
    for run in _runs(len(terms), {*_ends(terms, MOST_TERMS), *differing[:4]}):
        a, b = pairs[run[0]]
        digits = text.digits_to_tell(a.factor, b.factor) if a and b and not _same(a, b) else 4
        cells = [in_symbols(term, digits) if term else "" for term in (a, b)]
        if len(run) > 1:
            cells = [_gathered(len(run))] * 2
        sign = 2 if columns else 0
        cells = [page.spell(cell if columns else _leading(cell)) for cell in cells]
        mark = " " * sign + text.as_bad("^" * (max(map(width, cells)) - sign))
        columns.append([*cells, mark if any(i in run for i in differing) else ""])
    return columns


def _same(a: Term, b: Term) -> bool:
    return a.power == b.power and math.isclose(a.factor, b.factor, rel_tol=1e-9)
