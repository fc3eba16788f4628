"""A table of values, drawn on its grid or with a column for each state."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import attrs

from rlcore.display import text
from rlcore.display.cells import around, fitted, shading
from rlcore.display.text import Page, label, muted, pad, width
from rlcore.environment import Action, Environment, State
from rlcore.environments.grid import GridWorld
from rlcore.environments.random_walk import RandomWalk
from rlcore.support.validation import is_number
from rlcore.value_table import Key, ValueTable

ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
TILES = {"wall": "█", "cliff": "░"}
MOST_ACTIONS = 6  # with more, a Q table shows only the best
LONGEST_LABEL = 18


class _Row(NamedTuple):
    name: str
    #: Its number or word in a state, or None.
    read: Callable[[State], Any]
    #: Whether its entry in a state was updated. None for a row that is not the table's own.
    marked: Callable[[State], bool] | None = None


@attrs.frozen(kw_only=True)
class TablePicture:
    """`values` in `env`, to be drawn by `lines`. A large table shows the part around `focus`.

    >>> from rlcore import StateValues
    >>> env = RandomWalk(3)
    >>> picture = TablePicture(env=env, values=StateValues(env, initial=0.5), before={2: 0.25})
    >>> print(text.plain("\\n".join(picture.lines(Page()))))
    state        1        2        3
      was              0.25
        V      0.5      0.5      0.5
    """

    env: Environment
    #: A ValueTable, or a dict together with `holds`.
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
    #: Where the agent is, and the states that it has come through.
    agent: State = None
    trail: Collection[State] = ()

    def lines(self, page: Page, rows: int = 16) -> list[str]:
        """The picture, in about `rows` lines at most."""
        if isinstance(self.env, GridWorld):
            return self._grid(self.env, page, rows)
        return self._columns(page, rows)

    def _read(self, key: Key) -> float | None:
        known = isinstance(self.values, ValueTable) or key in self.values
        return float(self.values[key]) if known else None

    def _best(self, state: State, read: Callable[[Key], Any]) -> tuple[Any, list[Action]]:
        """V(s), or the largest Q(s, ·) and the actions that have it unless all do."""
        if self.holds == "V":
            return read(state), []
        q = {action: read((state, action)) for action in self.env.actions(state)}
        best = max((x for x in q.values() if x is not None), default=None)
        greedy = [action for action in q if q[action] == best]
        return best, greedy if len(greedy) < len(q) else []

    def _mark(self, state: State) -> str:
        return "●" if state == self.agent is not None else "○" if state in self.trail else ""

    def _grid(self, env: GridWorld, page: Page, rows: int) -> list[str]:
        """Each cell: a mark for the agent, its trail or a change; the value; the greedy arrow."""
        margin, windy = len(str(env.height - 1)) + 1, any(env.wind)
        margin = max(margin, 5 * windy)
        size = max(6, min(8, (page.columns - margin) // env.width))
        row, column = self.focus[0] if self.focus else env.start
        across = around(column, (page.columns - margin) // size, env.width)
        down = around(row, max(1, rows - 1 - windy), env.height)
        floor = [(r, c) for r in down for c in across if env.tiles[r, c].kind == "floor"]
        best = {cell: self._best(cell, self._read) for cell in floor}
        shade = shading(x for x, _ in best.values() if x is not None)
        changed = {key[0] if self.holds == "Q" else key for key in self.updated}

        def draw(cell: tuple[int, int]) -> str:
            tile, (x, greedy) = env.tiles[cell], best.get(cell, (None, []))
            if tile.kind in TILES:
                return muted(TILES[tile.kind] * size)
            mark = "*" if cell in changed and cell != self.agent else self._mark(cell)
            if x is None:
                return text.bold(pad(mark + label(tile.symbol), size - 1, ">")) + " "
            arrow = ARROWS[greedy[0]] if len(greedy) == 1 else "+" if greedy else " "
            shown = pad(mark + fitted(x, min(5, size - 2)), size - 1, ">") + arrow
            return shade(text.bold(shown) if mark else shown if x else muted(shown), x)

        def ruler(name: str, marks: Iterable[object]) -> str:
            return muted(name.ljust(margin) + " ".join(str(m).rjust(size - 1) for m in marks))

        lines = [ruler("", across)]
        for r in down:
            lines.append(muted(f"{r:>{margin - 1}} ") + "".join(draw((r, c)) for c in across))
        if windy:
            lines.append(ruler("wind", (env.wind[c] or "" for c in across)))
        return lines

    def _columns(self, page: Page, height: int) -> list[str]:
        """Bands of states across the page, with a row for V or for each action."""
        known = self._known_states()
        sample = self._chosen(known, 200)
        rows = self._rows(sample, height)
        names = [page.spell(row.name) for row in rows]
        margin = max(5, *map(width, names))
        heads = {s: text.clip(page.spell(self._mark(s) + label(s)), LONGEST_LABEL) for s in sample}
        cells = {state: [row.read(state) for row in rows] for state in sample}
        numbers = [x for column in cells.values() for x in column if is_number(x)]
        words = [x for column in cells.values() for x in column if isinstance(x, str)]
        size = max([7, *map(width, [*heads.values(), *words])]) + 2
        if margin + size * len(known) > page.columns:
            size = max([6, *map(width, [*heads.values(), *words])]) + 1
        across, tall = max(1, (page.columns - margin) // size), len(rows) + 1
        fits = -(-len(known) // across) * tall <= height
        room = len(known) if fits else across * max(1, (height - 1) // tall)
        states, shade = self._chosen(known, min(room, len(sample))), shading(numbers)

        def draw(row: _Row, state: State, x: Any) -> str:
            if not is_number(x):
                return pad(x or "", size, ">")
            if row.marked is None:
                return muted(fitted(x, size - 2).rjust(size))
            star = row.marked(state)
            shown = ("*" * star + fitted(x, size - 2)).rjust(size - 1)
            return " " + shade(text.bold(shown) if star else shown, x)

        lines = []
        for first in range(0, len(states), across):
            band = states[first : first + across]
            heading = "".join(text.bold(pad(heads[state], size, ">")) for state in band)
            lines.append(muted("state".rjust(margin)) + heading)
            for i, row in enumerate(rows):
                drawn = "".join(draw(row, state, cells[state][i]) for state in band)
                if drawn.strip():
                    lines.append(muted(pad(names[i], margin, ">")) + drawn.rstrip())
        if len(states) < len(known):
            lines.append(muted(f"{len(states)} of {len(known):,} states are shown."))
        return lines

    def _rows(self, states: Sequence[State], height: int) -> list[_Row]:
        exact = [_Row(self.truth_name, lambda s: self._best(s, self.truth.get)[0])]
        if self.holds == "V":
            was = [_Row("was", self.before.get)] if self.before else []
            own = _Row("V", self._read, lambda s: s in self.updated and not was)
            return [*was, own, *(exact if self.truth else [])]

        def by_action(action: Action, exactly: bool) -> _Row:
            name = f"{self.truth_name if exactly else 'Q'} {label(action)}"
            read = self.truth.get if exactly else self._read
            return _Row(
                text.clip(name, LONGEST_LABEL),
                lambda s: read((s, action)) if action in self.env.actions(s) else None,
                None if exactly else lambda s: (s, action) in self.updated,
            )

        def greedy(state: State) -> str:
            best = self._best(state, self._read)[1]
            return "tie" if len(best) != 1 else text.clip(label(best[0]), LONGEST_LABEL)

        actions = list(dict.fromkeys(a for state in states for a in self.env.actions(state)))
        if len(actions) > MOST_ACTIONS or len(actions) * (1 + bool(self.truth)) + 2 > height:
            changed = {state for state, _ in self.updated}
            best = _Row("max Q", lambda s: self._best(s, self._read)[0], changed.__contains__)
            return [best, _Row("greedy", greedy), *(exact if self.truth else [])]
        kinds = [False, True] if self.truth else [False]
        return [by_action(action, exactly) for exactly in kinds for action in actions]

    def _known_states(self) -> Sequence[State]:
        """The states that the environment lists, or else those in the table or in focus."""
        if len(self.env.states()):
            return self.env.states()
        keys: list[Key] = []
        with contextlib.suppress(TypeError):  # a table need not list its keys
            keys += self.values
        met = chain((key[0] if self.holds == "Q" else key for key in keys), self.focus)
        states = list(dict.fromkeys(met))
        with contextlib.suppress(TypeError):  # nor need states have an order
            return sorted(states)
        return states

    def _chosen(self, known: Sequence[State], room: int) -> list[State]:
        """All the states if there is room, and otherwise those nearest to the focus."""
        if len(known) <= room:
            return list(known)
        if isinstance(self.env, RandomWalk):
            centre = self.focus[0] if self.focus else self.env.start
            return [known[i] for i in around(centre - 1, room, len(known))]
        states = list(dict.fromkeys(self.focus or islice(known, room)))[:room]
        with contextlib.suppress(TypeError):
            return sorted(states)
        return states
