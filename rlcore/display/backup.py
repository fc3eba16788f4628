"""The book's backup diagram, in text: the spine of steps, and each term where it comes from.

○ is a state, ● an action and ■ a terminal state. A leaf is an action that is not followed further.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import cycle, zip_longest
from typing import NamedTuple

import attrs

from rlcore.display.expressions import (
    argument,
    argument_value,
    broken,
    in_brief,
    in_symbols,
    numbers,
    symbols,
)
from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import count, number, subscript
from rlcore.display.theme import as_bad, as_window, bold, muted
from rlcore.formula.equation import Expression, product
from rlcore.formula.explanation import Explanation

LONGEST_NAME = 12  # columns, for a state or an action beside the spine
LONGEST_WEIGHT = 15  # columns. If the steps' factors come to more, their product is given a name.


class Level(NamedTuple):
    """The terms of one state of the window."""

    #: Those of the reward that leads to it.
    rewards: list[Expression]
    #: Those of the state itself, or of the actions that branch off from it.
    leaves: list[Expression]
    #: Those of the action by which the spine goes on. None if it has no such action.
    taken: list[Expression] | None

    def terms(self) -> list[Expression]:
        return self.rewards + self.leaves + (self.taken or [])

    def carried(self) -> tuple[Expression, ...]:
        """The factors that the steps so far have put on its reward: π, ρ and the like."""
        factors = self.rewards[0].parts[1:-1] if len(self.rewards) == 1 else ()
        return tuple([x for x in factors if x.base.kind not in ("gamma", "parameter")])


def levels(explanation: Explanation) -> list[Level]:
    places, actions = range(len(explanation.states)), len(explanation.actions)
    found = [Level([], [], [] if k < actions else None) for k in places]
    for term in explanation.equation or ():
        rewards, leaves, taken = found[term.place]
        if term.is_reward:
            rewards.append(term)
        elif taken is not None and (term.taken or not term.has_data):
            taken.append(term)
        else:
            leaves.append(term)
    rewards, leaves, taken = found[-1]
    if leaves or not taken:  # the last action is then one leaf among the others, or no part of G
        found[-1] = Level(rewards, leaves + (taken or []), None)
    return found


def choice_in(term: Expression) -> Expression | None:
    """The max or min over a state's entries that the term ends in, if it does."""
    if (last := term.parts[-1]).kind not in ("max", "min"):
        return None
    over = {(x.kind, x.place) for part in last.parts for x in part.parts[1:]}
    return last if over == {("value", term.place)} else None


class _Weight(NamedTuple):
    """A `symbol`, such as w₂, for the product of some `factors`."""

    symbol: Expression
    factors: tuple[Expression, ...]

    def within(self, term: Expression) -> Expression:
        """The term, with the symbol in place of the factors if it has them all."""
        if not self.factors or self.factors[0] not in term.parts:
            return term
        i = term.parts.index(self.factors[0])
        j = i + len(self.factors)
        short = Expression(
            "product", term.value, "", (*term.parts[:i], self.symbol, *term.parts[j:])
        )
        return short if term.parts[i:j] == self.factors else term


def _weights(found: list[Level], letter: str) -> list[_Weight]:
    """For each level, what its terms have from the steps before it. Only long ones are named."""
    if sum([len(x.name) or 10 for x in found[-1].carried()]) <= LONGEST_WEIGHT:  # 10 for a bracket
        return [_Weight(product(1.0), ())] * len(found)
    return [
        _Weight(Expression("parameter", product(1.0, *x).value, letter + subscript(k - 1)), x)
        for k, x in enumerate(map(Level.carried, found))
    ]


@attrs.define
class _Row:
    glyph: str
    symbols: Line = Line()
    #: The term whose numbers and value stand beside the symbols.
    term: Expression | None = None
    #: In place of those, the value of one of a max's items.
    item: Piece = ""
    marked: bool = False
    name: str = ""


def _rows(
    glyph: str, terms: list[Expression], weight: _Weight, marked: Collection[Expression]
) -> Iterator[_Row]:
    """A row for each term. A max over leaves has a further row for each of them."""
    for term in terms:
        short, mark = weight.within(term), term in marked
        if glyph != "├─●" or not (choice := choice_in(term)):
            yield _Row(glyph, symbols(short), short, "", mark)
            continue
        head = short._replace(parts=(*short.parts[:-1], Expression("value", choice.value)))
        yield _Row("│", symbols(head) + f"{choice.kind}(", head, "", mark)
        for i, part in enumerate(choice.parts, 1):
            item = Line("  ", argument(choice, part), ")" if i == len(choice.parts) else ",")
            yield _Row(glyph, item, None, argument_value(choice, part), mark)


def _node(name: str, glyph: str, rows: list[_Row], end: bool) -> list[_Row]:
    """The rows, with a state or an action at the first. The spine stops here at its `end`."""
    rows = rows or [_Row("│")]
    if end:
        rows[-1].glyph = rows[-1].glyph.replace("├", "└").replace("│", " ")
    rows[0].name, rows[0].glyph = name, glyph + rows[0].glyph[1:]
    return rows


def _blocks(
    explanation: Explanation,
    hidden: range,
    marked: Collection[Expression] = (),
    letter: str = "w",
    values: bool = True,
) -> Iterator[list[_Row]]:
    """The rows of each reward, state and action in turn. Two diagrams of a window have as many."""
    found, states, actions = levels(explanation), explanation.states, explanation.actions
    weights = _weights(found, letter)

    def definition(k: int) -> list[_Row]:
        """The row that names level k's weight."""
        if k == len(found) or k in hidden or not weights[k].factors:
            return []
        whole = weights[k - 1].within(product(1.0, *weights[k].factors))
        whole = whole.parts[1] if [x.kind for x in whole.parts[1:]] == ["sum"] else whole
        words = Line(as_window(f"let {weights[k].symbol.name} = "), in_symbols(whole))
        return [_Row("│", words + muted(f" = {number(whole.value)}" * values))]

    for k, (rewards, leaves, taken) in enumerate(found):
        if k == hidden.start and hidden:
            terms = [term for j in hidden for term in found[j].terms()]
            words = muted(f"[{count(len(terms), 'term')}, of {count(len(hidden), 'step')}]")
            subtotal = Expression("sum", sum([term.value for term in terms]))
            mark = bool(marked) and any(term in marked for term in terms)
            yield [_Row("┊", words, subtotal, "", mark), *definition(hidden.stop)]
        if k in hidden:
            continue
        last, weight = k == len(found) - 1, weights[k]
        yield [*_rows("│", rewards, weight, marked)] or [_Row("│")] * (k > 0)
        rows = [*_rows("├─●" if actions else "│", leaves, weight, marked)]
        glyph = "■" if last and explanation.terminated else "○"
        yield _node(states[k].replace("■", "end"), glyph, rows, last and taken is None)
        rows = [*_rows("│", taken or [], weight, marked), *definition(k + 1)]
        yield rows if taken is None else _node(actions[k], "●", rows, last)


def _hidden(explanation: Explanation, most: int, keep: int = 0) -> range:
    """The levels to gather into one row, so that about `most` terms show, and level `keep` does."""
    steps, terms = len(explanation.states) - 1, len(explanation.equation or ())
    shown = max(2, min(most // 3, most * steps // max(1, terms)))
    if steps <= shown + 1:
        return range(0)
    hidden = range(shown // 2 + 1, steps + 1 - (shown + 1) // 2)
    return range(keep + 1, hidden.stop) if keep in hidden and keep < most else hidden


def _margin(explanation: Explanation, page: Page) -> int:
    """The columns that the names beside the spine take."""
    names = {*explanation.states, *explanation.actions, "end" * ("■" in explanation.states)}
    return min(max([page.spell(name).width for name in names]), LONGEST_NAME)


@lru_cache(maxsize=1024)
def _spine(name: str, glyph: str, margin: int, page: Page) -> Line:
    return page.spell(name).clip(margin).pad(margin, ">") + page.spell(muted(f" {glyph:5}"))


def _set(
    blocks: Sequence[list[_Row]],
    explanation: Explanation,
    page: Page,
    work: Callable[[Expression], Line] | None = None,
    values: bool = True,
) -> list[list[Line]]:
    """Each block as lines, and then the total. `work` writes a term's numbers before its value."""
    rows = [row for block in blocks for row in block]
    margin, total = _margin(explanation, page), number(explanation.target)
    shown = [number(row.term.value) if row.term and values else "" for row in rows]
    size, gap = max(map(len, [total, *shown])), 2 if work else 0
    cells = []
    for row, value in zip(rows, shown, strict=True):
        middle = (
            work(row.term)
            if work and row.term and row.term.parts
            else " " + row.item
            if values and row.item
            else ""
        )
        value = f" = {value:>{size}}" if value else " " * (size + 3) * bool(work and row.item)
        cells.append((page.spell(row.symbols), page.spell(middle), page.spell(value)))
    longest = max([a.width + gap + b.width + c.width for a, b, c in cells])
    width = min(page.columns - margin - 6, longest)

    def lines(row: _Row, left: Line, middle: Line, value: Line) -> Iterator[Line]:
        spine, room = _spine(row.name, row.glyph, margin, page), width - middle.width - value.width
        left = as_bad(str(left)) if row.marked else left
        if left.width + bool(work) > room:
            parts = broken(left, page.narrowed(page.columns - width), 2)
            left = parts.pop() if parts[-1].width < room or room == width else Line()
            for part in parts:
                yield Line(spine, part)
                spine = _spine("", " " if row is rows[-1] else "│", margin, page)
        if room < width:
            yield Line(spine, left, " " * (room - left.width), middle, value if row.term else "")
        else:
            yield Line(spine, left) if left else spine.rstrip()

    drawn = iter([lines(row, *cell) for row, cell in zip(rows, cells, strict=True)])
    end = page.spell("G = " + bold(total.rjust(size))).pad(margin + 6 + width, ">")
    return [[line for _ in block for line in next(drawn)] for block in blocks] + [[end]]


def diagram(explanation: Explanation, page: Page, most: int = 12) -> list[Line]:
    """The diagram with a row for each term: its symbols, its numbers and what it contributed."""
    # A diagram may run a little over, if it can then be shown whole.
    hidden = _hidden(explanation, most + most // 2) and _hidden(explanation, most)
    blocks = list(_blocks(explanation, hidden))
    rows = [(row.symbols.width, row.term) for block in blocks for row in block if row.term]
    size, term = max([x for x in rows if x[1].parts] or [(0, product(0.0))], key=lambda x: x[0])
    needed = size + numbers(term).width + max([len(number(x.value)) for _, x in rows], default=0)
    work = numbers if _margin(explanation, page) + needed + 11 <= page.columns else in_brief
    return [line for block in _set(blocks, explanation, page, work) for line in block]


def diagrams(
    explanations: Sequence[Explanation],
    labels: Sequence[str],
    page: Page,
    marked: Collection[Expression] = (),
    notes: Sequence[Sequence[str]] | None = None,
) -> list[Line]:
    """Diagrams of one window, as many side by side as fit. ≠ points at the `marked` terms.

    With `notes`, each has those lines under it, and no numbers.
    """
    longest = max(explanations, key=lambda one: len(one.equation or ()))
    hidden = _hidden(longest, 24, min([term.place for term in marked], default=0))
    pairs = zip(explanations, cycle("w" if notes else "wu"))
    blocks = [[*_blocks(one, hidden, marked, letter, not notes)] for one, letter in pairs]
    differs = [any(row.marked for own in x for row in own) for x in zip(*blocks, strict=True)]
    for across in range(len(labels), 0, -1):
        column = Page((page.columns + 4) // across - 4 - 4 * (across == 1), page.encoding)
        if column.columns >= (30 if across <= 2 else 40):
            break
    sides = []
    for i, one in enumerate(explanations):
        *body, total = _set(blocks[i], one, column, values=not notes)
        foot = [x for note in notes[i] for x in column.wrap(muted(note))] if notes else total
        foot = foot if one.equation is not None else column.wrap(muted(one.why_not))
        sides.append([column.wrap(bold(labels[i])), *body, foot])
    spine = _spine("", "│", _margin(longest, page), page)
    rows = [sides[i : i + across] for i in range(0, len(sides), across)]
    return [x for row in rows for x in [Line(), *_level_with(row, differs, spine, page)]][1:]


def _level_with(
    sides: list[list[list[Line]]], differs: list[bool], spine: Line, page: Page
) -> Iterator[Line]:
    """Each side's blocks begin on the same line as the others'. The first block is a heading."""
    widths = [max(line.width for block in side for line in block) for side in sides]
    for i, level in enumerate(zip(*sides, strict=True)):
        fill = [spine if i and any(side[i + 1 : -1]) else Line() for side in sides]
        mark = as_bad(page.spell(" ≠")) if differs[i - 1 : i] == [True] else Line()
        for j, cells in enumerate(zip_longest(*level)):
            left, *right = [(x or y).pad(w) for x, y, w in zip(cells, fill, widths, strict=True)]
            yield Line(left, "    " if j else mark.pad(4), joined("    ", right)).rstrip()
