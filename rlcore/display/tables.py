"""A table of values, drawn on its grid or with a column for each state."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import attrs

from rlcore.display.cells import FAINTEST, around, eligible, fitted, shading
from rlcore.display.lines import Drawing, Line, Page
from rlcore.display.text import Names
from rlcore.display.theme import bold, muted
from rlcore.environment import Action, Environment, State
from rlcore.environments.grid import GridWorld
from rlcore.environments.maps import Cell
from rlcore.environments.random_walk import RandomWalk
from rlcore.support.validation import is_number
from rlcore.value_table import Key

ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
TILES = {"wall": "█", "cliff": "░"}
MOST_ACTIONS = 6  # with more, a Q table shows only the best
MOST_STATES = 200  # in columns
LONGEST_LABEL = 22


class _Row(NamedTuple):
    name: str
    #: Its number or word in a state, or None.
    read: Callable[[State], Any]
    #: Whether its entry in a state was updated. None for a row that is not the table's own.
    marked: Callable[[State], bool] | None = None


@attrs.frozen(kw_only=True, slots=False)
class TablePicture:
    """`values` in `env`, as a rich renderable. A large table shows the part around `focus`.

    >>> from rlcore import StateValues
    >>> env = RandomWalk(3)
    >>> picture = TablePicture(env=env, values=StateValues(env, initial=0.5), before={2: 0.25})
    >>> print(Page().plain(picture))
    state        1        2        3
      was              0.25
        V      0.5      0.5      0.5
    """

    #: With none, the states and actions are those among the keys of `values`.
    env: Environment | None
    #: A ValueTable, or anything else that is read by key, together with `holds`.
    values: Any
    holds: str = attrs.field(default=attrs.Factory(lambda self: self.values.holds, takes_self=True))
    #: The states that matter most, the first of them most of all.
    focus: Sequence[State] = ()
    #: The entries to mark with a *.
    updated: Collection[Key] = ()
    #: Earlier values, which a V table shows in a row of their own.
    before: Mapping[Key, float] = attrs.field(factory=dict)
    #: Exact values, keyed like the table, and what to call them.
    truth: Mapping[Key, float] = attrs.field(factory=dict)
    truth_name: str = "true"
    #: Each entry's trace z. A state is shaded by the largest of its entries'.
    eligibility: Mapping[Key, float] = attrs.field(factory=dict)
    #: Where the agent is, and the states that it has come through.
    agent: State = None
    trail: Collection[State] = ()

    def __rich_console__(self, console: Any, options: Any) -> Iterator[Drawing]:
        yield Drawing(lambda page: self.lines(page, rows=40))

    def lines(self, page: Page, rows: int = 16) -> list[Line]:
        """The picture, in about `rows` lines at most."""
        if isinstance(self.env, GridWorld):
            return self._grid(self.env, page, rows)
        return self._columns(page, rows)

    def read(self, key: Key) -> float | None:
        """The entry's value, or None if it is not known."""
        try:
            return float(self.values[key])
        except KeyError:
            return None

    @cached_property
    def _keys(self) -> list[Key]:
        with contextlib.suppress(TypeError):  # a table need not list its keys
            return list(self.values)
        return []

    @cached_property
    def _z(self) -> dict[State, float]:
        rising = sorted(self.eligibility, key=self.eligibility.__getitem__)
        return {self._state_of(key): self.eligibility[key] for key in rising}

    def _state_of(self, key: Key) -> State:
        return key[0] if self.holds == "Q" else key

    def _actions(self, state: State) -> Sequence[Action]:
        if self.env is None:
            return [action for other, action in self._keys if other == state]
        return self.env.actions(state)

    def _best(self, state: State, read: Callable[[Key], Any]) -> tuple[Any, list[Action]]:
        """V(s), or the largest Q(s, ·) and the actions that have it."""
        if self.holds == "V":
            return read(state), []
        q = {action: read((state, action)) for action in self._actions(state)}
        if not q or None in q.values():  # the largest of some is not the largest
            return None, []
        best = max(q.values())
        return best, [action for action in q if q[action] == best]

    def _mark(self, state: State) -> str:
        return "●" if state == self.agent is not None else "○" if state in self.trail else ""

    def _grid(self, env: GridWorld, page: Page, rows: int) -> list[Line]:
        """Each cell: a mark for the agent, its trail or a change; the value; the greedy arrow."""
        margin, windy = len(str(env.height - 1)) + 1, any(env.wind)
        margin = max(margin, 5 * windy)
        size = max(6, min(8, (page.columns - margin) // env.width))
        row, column = self.focus[0] if self.focus else env.start
        across = around(column, (page.columns - margin) // size, env.width)
        down = around(row, max(1, rows - 1 - windy), env.height)
        floor = [(r, c) for r in down for c in across if env.tiles[r, c].kind == "floor"]
        best = {cell: self._best(cell, self.read) for cell in floor}
        shade = shading(x for x, _ in best.values() if x is not None)
        changed = set(map(self._state_of, self.updated))

        def draw(cell: Cell) -> Line:
            tile, (x, greedy) = env.tiles[cell], best.get(cell, (None, []))
            if tile.kind in TILES:
                return muted(TILES[tile.kind] * size)
            mark = "*" if cell in changed and cell != self.agent else self._mark(cell)
            if x is None:
                return bold(mark + tile.symbol).pad(size - 1, ">") + " "
            arrow = ARROWS.get(greedy[0], " ") if len(greedy) == 1 else " "
            words = (mark + fitted(x, min(5, size - 2))).rjust(size - 1) + arrow
            shown = bold(words) if mark in ("*", "●") else Line(words)
            if self._z.get(cell, 0) >= FAINTEST:
                return eligible(shown, self._z[cell])
            return shade(shown, x) if x or mark else muted(words)

        def ruler(name: str, marks: Iterable[object]) -> Line:
            return muted(name.ljust(margin) + " ".join(str(m).rjust(size - 1) for m in marks))

        lines = [ruler("", across)]
        lines += [Line(muted(f"{r:>{margin - 1}} "), *[draw((r, c)) for c in across]) for r in down]
        if windy:
            lines.append(ruler("wind", (env.wind[c] or "" for c in across)))
        return [line.rstrip() for line in lines]

    def _columns(self, page: Page, height: int) -> list[Line]:
        """Bands of states across the page, with a row for V or for each action."""
        known, name = self._known_states(), Names(self.env).state
        sample = self._chosen(known, MOST_STATES)
        rows = self._rows(sample, height)
        names = [page.spell(row.name).clip(LONGEST_LABEL) for row in rows]
        margin = max([5, *(line.width for line in names)])
        heads = {s: page.spell(self._mark(s) + name(s)).clip(LONGEST_LABEL) for s in sample}
        cells = {state: [row.read(state) for row in rows] for state in sample}
        words = [Line(x) for column in cells.values() for x in column if isinstance(x, str)]
        widest = max([6, *(line.width for line in [*heads.values(), *words])])
        size = max(7, widest) + 2
        if margin + size * len(known) > page.columns:
            size = widest + 1
        across, tall = max(1, (page.columns - margin) // size), len(rows) + 1
        fits = -(-len(known) // across) * tall <= height
        room = len(known) if fits else across * max(1, (height - 1) // tall)
        states = self._chosen(known, min(room, len(sample)))
        own = [i for i, row in enumerate(rows) if row.marked]
        shade = shading(cells[s][i] for s in sample for i in own if cells[s][i] is not None)

        def draw(row: _Row, state: State, x: Any) -> Line:
            if not is_number(x):
                return Line(x or "").pad(size, ">")
            star = "*" if row.marked and row.marked(state) else ""
            shown = (star + fitted(x, size - 2)).rjust(size - 1)
            if row.marked:
                return " " + shade(bold(shown) if star else Line(shown), x)
            return " " + (eligible(Line(shown), x) if row.name in ("z", "max z") else muted(shown))

        lines = []
        for first in range(0, len(states), across):
            band = states[first : first + across]
            heading = [bold(heads[state].pad(size, ">")) for state in band]
            lines.append(Line(muted("state".rjust(margin)), *heading))
            for i, row in enumerate(rows):
                if drawn := Line(*[draw(row, s, cells[s][i]) for s in band]).rstrip():
                    lines.append(muted(names[i].pad(margin, ">")) + drawn)
        if len(states) < len(known):
            lines.append(muted(f"{len(states)} of {len(known):,} states are shown."))
        return lines

    def _rows(self, states: Sequence[State], height: int) -> list[_Row]:
        def exactly(name: str) -> list[_Row]:
            return [_Row(name, lambda s: self._best(s, self.truth.get)[0])] * bool(self.truth)

        z = [_Row("z" if self.holds == "V" else "max z", lambda s: self._z.get(s, 0))]
        z *= bool(self.eligibility)
        if self.holds == "V":
            was = [_Row("was", self.before.get)] if self.before else []
            own = _Row("V", self.read, lambda s: s in self.updated and not was)
            return [*was, own, *z, *exactly(self.truth_name)]
        name = Names(self.env).action

        def by_action(action: Action, exact: bool) -> _Row:
            read = self.truth.get if exact else self.read
            return _Row(
                f"{self.truth_name} " * exact + f"Q {name(action)}",
                lambda s: read((s, action)) if action in self._actions(s) else None,
                None if exact else lambda s: (s, action) in self.updated,
            )

        def greedy(state: State) -> str:
            best = self._best(state, self.read)[1]
            word = name(best[0]) if len(best) == 1 else "tie" if best else ""
            return str(Line(word).clip(LONGEST_LABEL))

        actions = list(dict.fromkeys(a for state in states for a in self._actions(state)))
        summary = [*z, *exactly(f"{self.truth_name} max Q")]
        if len(actions) > MOST_ACTIONS or len(actions) + len(summary) + 2 > height:
            changed = {state for state, _ in self.updated}
            best = _Row("max Q", lambda s: self._best(s, self.read)[0], changed.__contains__)
            return [best, _Row("greedy", greedy), *summary]
        rows = [by_action(action, exact=False) for action in actions]
        if self.truth and 2 * len(actions) + len(z) + 2 <= height:
            return [*rows, *z, *(by_action(action, exact=True) for action in actions)]
        return [*rows, *summary]

    def _known_states(self) -> Sequence[State]:
        """The states that the environment lists, or else those in the table or in focus."""
        if self.env is not None and len(self.env.states()):
            return self.env.states()
        return _in_order(dict.fromkeys([*map(self._state_of, self._keys), *self.focus]))

    def _chosen(self, known: Sequence[State], room: int) -> list[State]:
        """All the states if there is room, and otherwise those nearest to the focus."""
        if len(known) <= room:
            return list(known)
        if isinstance(self.env, RandomWalk):
            centre = self.focus[0] if self.focus else self.env.start
            return [known[i] for i in around(centre - 1, room, len(known))]
        others = islice(known, room) if len(known) <= MOST_STATES or not self.focus else ()
        return _in_order(islice(dict.fromkeys([*self.focus, *others]), room))


def _in_order(states: Iterable[State]) -> list[State]:
    states = list(states)
    with contextlib.suppress(TypeError):  # states need not have an order
        return sorted(states)
    return states
