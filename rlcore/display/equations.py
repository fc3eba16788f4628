"""Explanations written out: one in symbols and then in numbers, or two side by side."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import pairwise

from rlcore.display import backup, text
from rlcore.display.expressions import broken, in_symbols, numbers, summed, symbols
from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import number, operand, subscript
from rlcore.display.theme import as_bad, as_value, bold, muted
from rlcore.formula.equation import Expression, product
from rlcore.formula.explanation import Explanation

#: A sum with more terms than this has its middle gathered into one.
MOST_TERMS = 12
_HEAD = 9  # columns, for "weight = "
_ZERO = product(0.0)


def working(explanation: Explanation, page: Page, most: int = MOST_TERMS) -> list[Line]:
    """The target in symbols and in numbers, the ratios that were used, and the weight.

    A sum that does not fit on a line is hung on its backup diagram.

    >>> from rlcore import NStepTD, Window
    >>> from rlcore.tracing import explain
    >>> found = explain(NStepTD(), Window(states="ABC", rewards=[1, 2], gamma=0.5), {"C": 8})
    >>> print(Page().plain(*working(found, Page())))
         G = R₁ + γ·R₂  + γ²·V(C)
           = 1  + 0.5·2 + 0.25·8  = 4
    """
    terms = explanation.equation
    if terms is None:
        lines = _unexplained(explanation, page, "G =".rjust(_HEAD - 1), most)
    else:
        lines = _on_a_line(terms, explanation.target, page, most)
        lines = lines or backup.diagram(explanation, page, most) + _clips(terms, page, most)
    for since in conditions(explanation):
        lines += page.flow([" " * 2, *since.split(" ")], indent=_HEAD)
    if explanation.used_ratios and any(ratio != 1 for ratio in explanation.ratios):
        lines += _ratios(explanation, page, most)
    if is_weighted(explanation):
        lines += broken("weight = " + _weight(explanation), page, _HEAD)
    return lines


def conditions(explanation: Explanation) -> list[str]:
    """A line such as "since ρ₁ > 1", if comparisons chose the equation."""
    tests = [str(in_symbols(test)) for test in explanation.conditions]
    return [f"since {', '.join(tests)}"] if tests else []


def weight_in_symbols(explanation: Explanation) -> list[str]:
    """A line such as "weight = ρ₁·ρ₂", if there is a weight."""
    shown = str(_weight(explanation)).partition(" = ")[0]
    return [f"weight = {shown}"] if is_weighted(explanation) else []


def is_weighted(explanation: Explanation) -> bool:
    """Whether the weight is worth showing: it is not 1, or is 1 only by chance."""
    has_symbols = any(len(term.parts) > 1 for term in explanation.weight_equation or ())
    return explanation.weight != 1 or any(explanation.ratio_powers or ()) or has_symbols


def _ends(terms: Sequence[Expression], most: int) -> set[int]:
    """Which terms to write out: all, or the first and last few."""
    if len(terms) <= most:
        return set(range(len(terms)))
    last = len(terms) - 1
    return set([0, last, last - 1, 1, 2, last - 2][: max(2, most // 2 - 1)])


def _runs(size: int, kept: Collection[int]) -> list[list[int]]:
    """0 … size − 1 in order: each kept index on its own, and the others in runs."""
    edges = sorted({0, size, *kept, *(i + 1 for i in kept)})
    return [list(range(start, stop)) for start, stop in pairwise(edges)]


def _cell(term: Expression, run: list[int], digits: int = 4) -> Line:
    """The symbols of a run's one term, or else how many it has."""
    return (
        symbols(term, not run[0], digits) if len(run) == 1 else "+ " + muted(f"[{len(run)} terms]")
    )


def _aligned(columns: Sequence[Sequence[Piece]], page: Page) -> list[Line]:
    """The rows of these columns, with one space between them."""
    rows: list[list[Piece]] = [[] for _ in columns[0]]
    for column in columns:
        cells = list(map(page.spell, column))
        size = max([cell.width for cell in cells]) + 1
        for row, cell in zip(rows, cells, strict=True):
            row += cell, " " * (size - cell.width)
    return [Line(*row[:-1]).rstrip() for row in rows]


def _on_a_line(terms: list[Expression], target: float, page: Page, most: int) -> list[Line]:
    """The symbols, and under each its number. No lines if they do not fit."""
    terms, result = terms or [_ZERO], "= " + bold(number(target))
    if len(terms) > most and not all(term.is_reward for term in terms[:-1]):
        return []
    columns = [[Line(head.rjust(_HEAD - 1)) for head in ("G =", "=")]]
    used = _HEAD + result.width
    for run in _runs(len(terms), _ends(terms, most)):
        if len(run) == 1:
            below = numbers(terms[run[0]], not run[0])
        else:
            below = "+ " + muted(operand(sum(terms[i].value for i in run)))
        columns.append([page.spell(_cell(terms[run[0]], run)), page.spell(below)])
        used += 1 + max([cell.width for cell in columns[-1]])
        if used > page.columns:
            return []
    if len(terms) == 1 and str(columns[1][1]).strip("()") == str(page.spell(number(target))):
        alone = [column[:1] for column in columns]
        return _aligned([*alone, [result]] if terms[0].parts[1:] else alone, page)
    return _aligned([*columns, ("", result)], page)


def in_one_line(explanation: Explanation, page: Page, room: int) -> Line:
    """The target in symbols, with as many terms gathered as it takes to come near `room`."""
    if explanation.equation is None:
        return muted("no equation")
    terms = explanation.equation or [_ZERO]
    for most in (MOST_TERMS, 8, 2):
        cells = [_cell(terms[run[0]], run) for run in _runs(len(terms), _ends(terms, most))]
        if (line := page.spell(joined(" ", cells))).width <= room:
            break
    return line


def _unexplained(explanation: Explanation, page: Page, head: Piece, most: int) -> list[Line]:
    """The target, why it has no equation, and the entries that were read."""
    first = page.spell(Line(head, " "))
    inside = page.narrowed(first.width)
    read = [as_value(name) + f" = {number(x)}" for name, x in explanation.read.items()]
    if len(read) > most:
        read[most - 1 :] = [Line(f"and {len(read) - most + 1} more")]
    lines = inside.wrap(muted(explanation.why_not)) + _listed(muted("It read"), read, inside, 0)
    result = first + page.spell(bold(number(explanation.target)))
    return [result, *(" " * first.width + line for line in lines)]


def _listed(head: Line, items: Sequence[Piece], page: Page, indent: int = _HEAD) -> list[Line]:
    """The items after `head`, with commas between them. No lines if there are none."""
    pieces = [page.spell(head).pad(indent - 1, ">"), *[x + "," for x in items[:-1]], *items[-1:]]
    return page.flow(pieces, indent=indent) if items else []


def _clips(terms: list[Expression], page: Page, most: int) -> list[Line]:
    """Which way each max or min in a coefficient went, as a diagram may have no room to say."""
    factors = {id(x): x for term in terms for x in term.parts if x.parts and x.base.parts}
    clips = [*dict.fromkeys(clip for x in factors.values() for clip in _clips_in(x))][: most // 2]
    return _listed(muted("where"), [Line(symbols(x), " = ", numbers(x)) for x in clips], page)


@lru_cache(maxsize=256)
def _clips_in(x: Expression) -> list[Expression]:
    is_clip = x.kind in ("max", "min") and not x.has_data
    return [product(1.0, x)] if is_clip else [y for part in x.parts for y in _clips_in(part)]


def _ratios(explanation: Explanation, page: Page, most: int) -> list[Line]:
    """Each ρ = π/b that was used, and of many the numbers alone."""
    shown, used = [], explanation.used_ratios
    for k, b in used if len(used) <= 4 * most else [*used[: 3 * most], *used[-most:]]:
        name, rho = "ρ" + subscript(explanation.tau + k), explanation.ratios[k]
        quotient = f"{number(rho * b)}/{number(b)} = " if b and len(used) <= most // 2 else ""
        shown.append(f"{name} = {quotient}{number(rho)}")
    if len(used) > len(shown):
        shown.insert(3 * most, "⋯")
    return _listed(Line("π/b :"), shown, page)


def _weight(explanation: Explanation, digits: int = 4) -> Line:
    """ρ₁·ρ₂ = 0.5·3 = 1.5"""

    def of_ratios(factor: Callable[[int], str]) -> Line:
        powers = enumerate(explanation.ratio_powers or ())
        factors = [text.power(factor(k), times) for k, times in powers if times]
        return joined("·", [*factors[:3], "⋯", *factors[-2:]] if len(factors) > 6 else factors)

    steps = [
        of_ratios(lambda k: "ρ" + subscript(explanation.tau + k)),
        of_ratios(lambda k: number(explanation.ratios[k])),
        summed(explanation.weight_equation or [], symbols),
        summed(explanation.weight_equation or [], numbers),
        Line(number(explanation.weight, digits)),
    ]
    return joined(" = ", {str(step): step for step in steps if step}.values())


def side_by_side(
    first: Explanation,
    second: Explanation,
    labels: Sequence[str] = ("yours", "expected"),
    page: Page | None = None,
    diagrams: bool = False,
) -> list[Line]:
    """Two explanations of one window, term above term, with ^^^ under those that differ.

    Their backup diagrams follow if `diagrams` is set, and replace sums that do not fit on a line.

    >>> from rlcore import LambdaReturn, NStepTD, Window
    >>> from rlcore.tracing import explain
    >>> case = Window(states="ABC", rewards=[1, 2], gamma=0.5), {"B": 4, "C": 8}
    >>> lines = side_by_side(explain(LambdaReturn(0), *case), explain(NStepTD(), *case))
    >>> print(Page().plain(*lines))
    yours     G = R₁ + γ·(1 − λ)·V(B) + γ·λ·R₂ + γ²·λ·V(C) = 3
    expected  G = R₁                  + γ·R₂   + γ²·V(C)   = 4
                       ^^^^^^^^^^^^^^   ^^^^^^   ^^^^^^^^^
    """
    page, pair = page or Page(), (first, second)
    size = max(page.spell(label).width for label in labels) + 2
    heads = [page.spell(label).pad(size) for label in labels]
    drawable = first.equation is not None and second.equation is not None
    sums = [one.equation if drawable else one.terms_as_equation() for one in pair]
    lines: list[Line] = []
    if sums[0] is None or sums[1] is None:
        for head, one in zip(heads, pair, strict=True):
            if terms := one.equation or one.terms_as_equation():
                whole = Line(head, "G = ", summed(terms), " = ", bold(number(one.target)))
                lines += broken(whole, page, size + 4)
            else:
                lines += _unexplained(one, page, head + "G =", MOST_TERMS)
    else:
        matched = _matched(sums[0], sums[1])
        lines = _term_above_term(matched, heads, [one.target for one in pair], page)
        if drawable and (diagrams or len(lines) > 3):
            marked = {x for both in matched if not _same(*both) for x in both if x}
            lines = [*lines, Line()] if len(lines) <= 3 else []
            lines += backup.diagrams(pair, labels, page, marked)
    if first.weight != 1 or second.weight != 1:
        digits = text.digits_to_tell(first.weight, second.weight)
        ink = Line if math.isclose(first.weight, second.weight) else as_bad
        for head, one in zip(heads, pair, strict=True):
            lines += broken(Line(head, "weight = ", ink(_weight(one, digits))), page, size + 2)
    return lines


Pair = tuple[Expression | None, Expression | None]


def _matched(first: list[Expression], second: list[Expression]) -> list[Pair]:
    """Each term, and the other's term for the same reward or entry."""

    def subject(term: Expression) -> tuple[int, bool, str]:
        data = product(1.0, *[x for x in term.parts if x.has_data])
        return term.place, not term.is_reward, str(symbols(data))

    sides = [{subject(term): term for term in terms} for terms in (first, second)]
    subjects = sorted(sides[1] | sides[0], key=lambda x: x[:2])
    return [(sides[0].get(x), sides[1].get(x)) for x in subjects]


def _same(a: Expression | None, b: Expression | None) -> bool:
    """Whether they differ in spelling at most. At γ = 1, another power of γ still differs."""
    sides = [[x for x in term.parts if not x.has_data] for term in (a or _ZERO, b or _ZERO)]
    x, y = (math.prod(x.value for x in factors) for factors in sides)
    j, k = (sum(x.exponent for x in factors if x.base.kind == "gamma") for factors in sides)
    return math.isclose(x, y, rel_tol=1e-9) and (j == k or not (a and b))


def _term_above_term(
    matched: list[Pair], heads: list[Line], targets: list[float], page: Page
) -> list[Line]:
    """Both sums and the marks under them, in as many blocks of three lines as it takes."""
    differing = [i for i, pair in enumerate(matched) if not _same(*pair)]
    kept = {*_ends([a or b or _ZERO for a, b in matched], MOST_TERMS), *differing[:4]}
    columns: list[list[Piece]] = []
    for run in _runs(len(matched), kept):
        pair = matched[run[0]]
        scales = [(x or _ZERO).parts[0].value for x in pair]
        digits = text.digits_to_tell(scales[0], scales[1]) if run[0] in differing else 4
        cells = [page.spell(_cell(x or _ZERO, run, digits) if x or run[1:] else "") for x in pair]
        sign = 2 if columns else 0
        mark = " " * sign + as_bad("^" * (max(cell.width for cell in cells) - sign))
        columns.append([*cells, mark if any(i in run for i in differing) else ""])
    digits = text.digits_to_tell(targets[0], targets[1])
    columns.append([*("= " + bold(number(x, digits)) for x in targets), ""])

    blocks: list[list[list[Piece]]] = [[[*(head + "G =" for head in heads), ""]]]
    for column in columns:
        too_wide = max(x.width for x in _aligned([*blocks[-1], column], page)) > page.columns
        if too_wide and len(blocks[-1]) > 1:  # each line says whose it is
            blocks.append([[*(muted(head + "   ") for head in heads), ""]])
        blocks[-1].append(column)
    return [line for block in blocks for line in _aligned(block, page) if line]
