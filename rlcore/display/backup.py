"""The book's backup diagram, in text: the spine of steps, and each term where it comes from.

○ is a state, ● an action and ■ a terminal state. A leaf is an action that is not followed further.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rlcore.display import expressions
from rlcore.display.expressions import around
from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import count, number
from rlcore.display.theme import as_bad, bold, muted
from rlcore.formula.equation import Expression, is_reward
from rlcore.formula.explanation import Explanation

LONGEST_NAME = 12  # columns, for a state or an action beside the spine
#: What a row shows: its symbols alone, what they come to as well, or the working too.
SYMBOLS, VALUES, NUMBERS = range(3)


class Level(NamedTuple):
    """The terms of one state of the window."""

    #: Those of the reward that leads to it.
    rewards: list[Expression]
    #: Those of the state itself, or of the actions that branch off from it.
    leaves: list[Expression]
    #: Those of the action by which the spine goes on. None if it has no such action.
    taken: list[Expression] | None


def levels(explanation: Explanation) -> list[Level]:
    places, actions = range(len(explanation.states)), len(explanation.actions)
    found = [Level([], [], [] if k < actions else None) for k in places]
    for term in explanation.equation or ():
        rewards, leaves, taken = found[term.place]
        on_spine = taken is not None and (term.taken or not expressions.has_data(term))
        (rewards if is_reward(term) else taken if on_spine else leaves).append(term)  # type: ignore[union-attr]
    rewards, leaves, taken = found[-1]
    if leaves or not taken:  # the last action is then one leaf among the others, or no part of G
        found[-1] = Level(rewards, leaves + (taken or []), None)
    return found


def choice_in(term: Expression) -> Expression | None:
    """The max or min over a state's entries that the term ends in, if it does."""
    last = term.parts[-1]
    over = {(x.kind, x.place) for part in last.parts for x in part.parts[1:]}
    return last if last.kind in ("max", "min") and over == {("value", term.place)} else None


class _Row(NamedTuple):
    name: str
    glyph: str
    symbols: Sequence[Piece] = ()
    #: The term whose numbers and value stand beside the symbols.
    term: Expression | None = None
    #: In place of those, the value of one of a max's items.
    item: Piece = ""
    marked: bool = False
    #: What is drawn beside its further lines.
    below: str = "│"


def _rows(
    name: str, glyph: str, terms: list[Expression], marked: Collection[Expression], end: bool
) -> list[_Row]:
    """A place on the spine, and its terms. At a glyph with a leaf, each term has a leaf."""
    branch = "├─●" if glyph == "○─●" else " " if end else "│"
    rows = []
    for term in terms:
        row = _Row("", branch, expressions.symbols(term), term, marked=term in marked)
        if branch == "├─●" and (choice := choice_in(term)):
            head = term._replace(parts=(*term.parts[:-1], Expression("value", choice.value)))
            opening = around("", expressions.symbols(head), f"{choice.kind}(")
            rows.append(row._replace(glyph="│", symbols=opening, term=head))
            for i, part in enumerate(choice.parts, 1):
                closing = ")" if i == len(choice.parts) else ","
                item = around("  ", expressions.argument(choice, part), closing)
                value = expressions.argument_value(choice, part)
                rows.append(row._replace(symbols=item, term=None, item=value))
        else:
            rows.append(row)
    rows = rows or [_Row("", "│")]
    if end:
        rows[-1] = rows[-1]._replace(glyph=rows[-1].glyph.replace("├", "└"), below=" ")
    rows[0] = rows[0]._replace(name=name, glyph=glyph if "●" in rows[0].glyph else glyph[0])
    return rows


def _blocks(
    explanation: Explanation, hidden: range, marked: Collection[Expression] = ()
) -> Iterator[list[_Row]]:
    """The rows of each reward, state and action in turn. Two diagrams of a window have as many."""
    found, states, actions = levels(explanation), explanation.states, explanation.actions
    for k, (rewards, leaves, taken) in enumerate(found):
        if k in hidden:
            if k == hidden.start:
                terms = [x for j in hidden for group in found[j] for x in group or ()]
                words = muted(f"[{count(len(terms), 'term')}, of {count(len(hidden), 'step')}]")
                subtotal = Expression("sum", sum(term.value for term in terms))
                mark = any(term in marked for term in terms)
                yield [_Row("", "┊", [words], subtotal, "", mark, "┊")]
            continue
        last = k == len(found) - 1
        yield _rows("", "│", rewards, marked, False) if k else []
        glyph = "■" if last and explanation.terminated else "○─●" if actions else "○"
        yield _rows(states[k], glyph, leaves, marked, last and taken is None)
        yield [] if taken is None else _rows(actions[k], "●", taken, marked, last)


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
    names = {*explanation.states, *explanation.actions}
    return min(max(page.spell(name).width for name in names), LONGEST_NAME)


@lru_cache(maxsize=1024)
def _spine(name: str, glyph: str, margin: int, page: Page) -> Line:
    return page.spell(name).clip(margin).pad(margin, ">") + page.spell(muted(f" {glyph:5}"))


def _broken(pieces: Sequence[Piece], page: Page) -> list[Line]:
    indented = page.narrowed(2)
    return page.flow([part for piece in pieces for part in indented.wrap(piece)], "", 2)


def _set(
    blocks: Sequence[list[_Row]], explanation: Explanation, page: Page, detail: int
) -> list[list[Line]]:
    """Each block as lines, and then the total. Symbols that have no room go on to further lines."""
    rows, numbers = [row for block in blocks for row in block], detail == NUMBERS
    margin, total = _margin(explanation, page), number(explanation.target)
    values = [number(row.term.value) if row.term else "" for row in rows]
    size = max(map(len, [total, *values]))
    symbols = [page.spell(Line(*row.symbols)) for row in rows]
    room, longest = page.columns - margin - 6, max(line.width for line in symbols)

    def result(write: Callable[[Expression], list[Piece]], row: _Row, value: str) -> Line:
        if detail == SYMBOLS or not (row.term or row.item):
            return Line()
        if row.term is None:
            return page.spell(Line(row.item, " " * (size + 3) * numbers))
        working = write(row.term) if row.term.parts and numbers else []
        return page.spell(Line(*working, " = " + value.rjust(size)))

    fullest = max(rows, key=lambda row: len(row.term.parts) if row.term else 0)
    has_room = longest + 2 + result(expressions.numbers, fullest, "").width <= room
    write = expressions.numbers if has_room else expressions.in_brief
    right = [result(write, row, value) for row, value in zip(rows, values, strict=True)]
    edge = margin + 6 + min(room, longest + 2 * numbers + max(line.width for line in right))

    def lines(row: _Row, whole: Line, result: Line) -> Iterator[Line]:
        parts, width = [whole], edge - margin - 6
        if whole.width + numbers + result.width > width:
            inside = page.narrowed(page.columns - width + (size + 3) * numbers)
            parts = [whole] if whole.width <= inside.columns else _broken(row.symbols, inside)
            parts += [Line()] * (parts[-1].width + numbers + result.width > width)
        for i, part in enumerate(parts):
            spine = _spine(*(("", row.below) if i else (row.name, row.glyph)), margin, page)
            written = as_bad(str(part)) if row.marked else part
            if result and part is parts[-1]:
                yield Line(spine, written, " " * (width - part.width - result.width), result)
            else:
                yield Line(spine, written) if part else spine.rstrip()

    drawn = iter(map(lines, rows, symbols, right))
    end = page.spell("G = " + bold(total.rjust(size))).pad(edge, ">")
    return [[line for _ in block for line in next(drawn)] for block in blocks] + [[end]]


def diagram(explanation: Explanation, page: Page, most: int = 12) -> list[Line]:
    """The diagram with a row for each term: its symbols, its numbers and what it contributed."""
    blocks = list(_blocks(explanation, _hidden(explanation, most + most // 2)))
    return [line for block in _set(blocks, explanation, page, NUMBERS) for line in block]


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
    blocks = [list(_blocks(one, hidden, marked)) for one in explanations]
    differs = [
        any(row.marked for own in level for row in own) for level in zip(*blocks, strict=True)
    ]
    for across in range(len(labels), 0, -1):
        column = Page((page.columns + 4) // across - 4 - 4 * (across == 1), page.encoding)
        sides = []
        for i, one in enumerate(explanations):
            *body, total = _set(blocks[i], one, column, SYMBOLS if notes else VALUES)
            foot = [x for note in notes[i] for x in column.wrap(muted(note))] if notes else total
            foot = foot if one.equation is not None else column.wrap(muted(one.why_not))
            sides.append([column.wrap(bold(labels[i])), *body, foot])
        too_wide = any(x.width > column.columns for side in sides for block in side for x in block)
        if not too_wide and column.columns >= (30 if across <= 2 else 40):
            break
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
        for j, cells in enumerate(zip_longest(*level)):
            left, *right = [(x or y).pad(w) for x, y, w in zip(cells, fill, widths, strict=True)]
            mark = (
                as_bad(page.spell(" ≠").pad(4))
                if differs[i - 1 : i] == [True] and not j
                else "    "
            )
            yield Line(left, mark, joined("    ", right)).rstrip()
