"""Explanations written out: one in symbols and then in numbers, or two side by side."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from rlcore.display import backup, expressions, text
from rlcore.display.expressions import listed, numbers, symbols
from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import number, operand, subscript
from rlcore.display.theme import as_bad, as_value, bold, muted
from rlcore.formula.equation import Expression, is_reward, power, product
from rlcore.formula.explanation import Explanation, Term

#: A sum with more terms than this has its middle gathered into one.
MOST_TERMS = 12
_HEAD = 9  # columns, for "weight = "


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
        lines += page.flow(["weight = ", *_weight(explanation)], "", _HEAD)
    return lines


def conditions(explanation: Explanation) -> list[str]:
    """A line such as "since ρ₁ > 1", if comparisons chose the equation."""
    tests = [str(Line(*expressions.in_symbols(test))) for test in explanation.conditions]
    return [f"since {', '.join(tests)}"] if tests else []


def weight_in_symbols(explanation: Explanation) -> list[str]:
    """A line such as "weight = ρ₁·ρ₂", if there is a weight."""
    shown = str(Line(*_weight(explanation))).partition(" = ")[0]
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


def _runs(size: int, kept: Collection[int]) -> list[range]:
    """0 … size − 1 in order: each kept index on its own, and the others in runs."""
    runs = [list(run) for _, run in groupby(range(size), lambda i: i if i in kept else None)]
    return [range(run[0], run[-1] + 1) for run in runs]


def _gathered(run: range) -> Line:
    return "+ " + muted(f"[{len(run)} terms]")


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
    terms, result = terms or [product(0.0)], "= " + bold(number(target))
    if len(terms) > most and not all(map(is_reward, terms[:-1])):
        return []
    columns: list[Sequence[Piece]] = [("G =".rjust(_HEAD - 1), "=".rjust(_HEAD - 1))]
    used = _HEAD + result.width
    for run in _runs(len(terms), _ends(terms, most)):
        term, first = terms[run[0]], not run[0]
        if len(run) == 1:
            column = Line(*symbols(term, first)), Line(*numbers(term, first))
        else:
            column = _gathered(run), "+ " + muted(operand(sum(terms[i].value for i in run)))
        columns.append([page.spell(cell) for cell in column])
        used += 1 + max([cell.width for cell in columns[-1]])  # type: ignore[union-attr]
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
    terms = explanation.equation or [product(0.0)]
    for most in (MOST_TERMS, 8, 2):
        runs = _runs(len(terms), _ends(terms, most))
        cells = [
            _gathered(r) if len(r) > 1 else Line(*symbols(terms[r[0]], not r[0])) for r in runs
        ]
        if (line := page.spell(joined(" ", cells))).width <= room:
            break
    return line


def _unexplained(explanation: Explanation, page: Page, head: Piece, most: int) -> list[Line]:
    """The target, why it has no equation, and the entries that were read."""
    first = page.spell(Line(head, " "))
    inside = page.narrowed(first.width)
    read = [[as_value(name) + f" = {number(x)}"] for name, x in explanation.read.items()]
    if len(read) > most:
        read[most - 1 :] = [[Line(f"and {len(read) - most + 1} more")]]
    lines = inside.wrap(muted(explanation.why_not))
    lines += inside.flow([muted("It read"), *listed(read, ",")]) if read else []  # type: ignore[arg-type]
    result = first + page.spell(bold(number(explanation.target)))
    return [result, *(" " * first.width + line for line in lines)]


def _clips(terms: list[Expression], page: Page, most: int) -> list[Line]:
    """Which way each max or min in a coefficient went, as a diagram may have no room to say."""
    factors = dict.fromkeys(x for term in terms for x in term.parts if x.parts)
    clips = list(dict.fromkeys(clip for x in factors for clip in _clips_in(x)))[: most // 2]
    shown: list[list[Piece]] = [[Line(*symbols(x), " = ", *numbers(x))] for x in clips]
    return (
        page.flow([muted("where".rjust(_HEAD - 1)), *listed(shown, ",")], indent=_HEAD)
        if shown
        else []
    )


def _clips_in(x: Expression) -> list[Expression]:
    is_clip = x.kind in ("max", "min") and not expressions.has_data(x)
    return [product(1.0, x)] if is_clip else [y for part in x.parts for y in _clips_in(part)]


def _ratios(explanation: Explanation, page: Page, most: int) -> list[Line]:
    """Each ρ = π/b that was used, and of many the numbers alone."""
    shown: list[list[Piece]] = []
    used = explanation.used_ratios
    for k, b in used if len(used) <= 4 * most else [*used[: 3 * most], *used[-most:]]:
        name, rho = "ρ" + subscript(explanation.tau + k), explanation.ratios[k]
        quotient = f"{number(rho * b)}/{number(b)} = " if b and len(used) <= most // 2 else ""
        shown.append([f"{name} = {quotient}{number(rho)}"])
    if len(used) > len(shown):
        shown.insert(3 * most, ["⋯"])
    return page.flow([page.spell("π/b :").pad(_HEAD - 1, ">"), *listed(shown, ",")], indent=_HEAD)


def _weight(explanation: Explanation, digits: int = 4) -> list[Piece]:
    """ρ₁·ρ₂ = 0.5·3 = 1.5"""

    def of_ratios(factor: Callable[[int], str]) -> list[Piece]:
        powers = enumerate(explanation.ratio_powers or ())
        factors = [text.power(factor(k), times) for k, times in powers if times]
        if len(factors) > 6:
            factors[3:-2] = ["⋯"]
        return listed([[factor] for factor in factors], "·")

    terms = explanation.weight_equation or []
    steps: list[list[Piece]] = [
        of_ratios(lambda k: "ρ" + subscript(explanation.tau + k)),
        of_ratios(lambda k: number(explanation.ratios[k])),
        *(
            listed([write(x, not i) for i, x in enumerate(terms)], " ")
            for write in (symbols, numbers)
        ),
        [number(explanation.weight, digits)],
    ]
    return listed([*{str(Line(*step)): step for step in steps if step}.values()], " = ")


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
    sums = [one.equation if drawable else _from_terms(one.terms) for one in pair]
    lines: list[Line] = []
    if sums[0] is None or sums[1] is None:
        for head, one in zip(heads, pair, strict=True):
            if one.equation is None and one.terms is None:
                lines += _unexplained(one, page, head + "G =", MOST_TERMS)
            else:
                terms = one.equation or _from_terms(one.terms) or []
                pieces = listed(
                    [symbols(x, not i) for i, x in enumerate(terms)]
                    + [["= " + bold(number(one.target))]],
                    " ",
                )
                lines += page.flow([head + "G = ", *pieces], "", size + 4)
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
            lines += page.flow([head + "weight = ", *map(ink, _weight(one, digits))], "", size + 2)
    return lines


def _from_terms(terms: list[Term] | None) -> list[Expression] | None:
    """An equation for an explanation that was written down with its terms alone."""

    def written(term: Term) -> Expression:
        ratio = abs(term.coefficient / term.factor) if term.factor and term.power else 1.0
        gamma = Expression("gamma", ratio ** (1 / (term.power or 1)), "γ")
        discount = [power(gamma, term.power)] if term.power else []
        return product(term.factor, *discount, Expression(term.kind, term.value, term.label))

    return None if terms is None else list(map(written, terms))


Pair = tuple[Expression | None, Expression | None]


def _matched(first: list[Expression], second: list[Expression]) -> list[Pair]:
    """Each term, and the other's term for the same reward or entry."""

    def subject(term: Expression) -> tuple[int, bool, str]:
        data = product(1.0, *filter(expressions.has_data, term.parts))
        return term.place, not is_reward(term), str(Line(*symbols(data)))

    sides = [{subject(term): term for term in terms} for terms in (first, second)]
    subjects = sorted(sides[1] | sides[0], key=lambda x: x[:2])
    return [(sides[0].get(x), sides[1].get(x)) for x in subjects]


def _coefficient(term: Expression | None) -> tuple[float, float]:
    """What the term's reward or entry is multiplied by, and the power of γ in that."""
    factors = [x for x in term.parts if not expressions.has_data(x)] if term else [product(0.0)]
    discounts = [x for x in factors if expressions.base(x).kind == "gamma"]
    return math.prod(x.value for x in factors), sum(
        x.parts[1].value if x.parts else 1 for x in discounts
    )


def _same(a: Expression | None, b: Expression | None) -> bool:
    """Whether they differ in spelling at most. At γ = 1, another power of γ still differs."""
    (x, j), (y, k) = _coefficient(a), _coefficient(b)
    return math.isclose(x, y, rel_tol=1e-9) and (j == k or not (a and b))


def _term_above_term(
    matched: list[Pair], heads: list[Line], targets: list[float], page: Page
) -> list[Line]:
    """Both sums and the marks under them, in as many blocks of three lines as it takes."""
    differing = [i for i, pair in enumerate(matched) if not _same(*pair)]
    kept = {*_ends([a or b for a, b in matched], MOST_TERMS), *differing[:4]}  # type: ignore[misc]
    columns: list[list[Piece]] = []
    for run in _runs(len(matched), kept):
        a, b = matched[run[0]]
        digits = (
            text.digits_to_tell(a.parts[0].value, b.parts[0].value)
            if a and b and not _same(a, b)
            else 4
        )
        cells = [Line(*symbols(x, not columns, digits)) if x else Line() for x in (a, b)]
        cells = [page.spell(cell) for cell in (cells if len(run) == 1 else [_gathered(run)] * 2)]
        sign = 2 if columns else 0
        mark = " " * sign + as_bad("^" * (max(cell.width for cell in cells) - sign))
        columns.append([*cells, mark if any(i in run for i in differing) else ""])
    digits = text.digits_to_tell(*targets)
    columns.append([*("= " + bold(number(x, digits)) for x in targets), ""])

    blocks: list[list[list[Piece]]] = [[[*(head + "G =" for head in heads), ""]]]
    for column in columns:
        too_wide = max(x.width for x in _aligned([*blocks[-1], column], page)) > page.columns
        if too_wide and len(blocks[-1]) > 1:  # each line says whose it is
            blocks.append([[*(muted(head + "   ") for head in heads), ""]])
        blocks[-1].append(column)
    return [line for block in blocks for line in _aligned(block, page) if line]
