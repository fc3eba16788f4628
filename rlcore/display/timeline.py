"""The recent states and rewards in a row, with τ, t and the window marked."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import attrs

from rlcore.display.lines import Line, Page
from rlcore.display.text import Names, number, subscript
from rlcore.display.theme import as_reward, as_window, bold, muted
from rlcore.events import Step
from rlcore.window import Window

CONTEXT = 2  # steps shown from before a full window
LONGEST_LABEL = 14


class _Column(NamedTuple):
    """One cell for each row, all as wide."""

    symbols: str
    move: Line
    action: Line
    bar: Line


@attrs.frozen
class Timeline:
    """An episode up to its latest `step`. A long window loses its middle.

    S₀   R₁   S₁   R₂   S₂
    C ── 0 ─→ D ── 0 ─→ E
    τ ━━━━━━━ t ━━━━━━━━┛ window
    """

    step: Step
    #: By time.
    steps: Sequence[Step] | Mapping[int, Step]
    #: The window that is being learned from, if one is.
    window: Window | None
    in_flush: bool
    n: float
    with_actions: bool
    names: Names

    def lines(self, page: Page, context: int = CONTEXT) -> list[Line]:
        """Three lines, or four with the actions."""
        tau, now = self.window.tau if self.window else 0, self.step.t + 1
        is_full = bool(self.window) or self.step.terminated or self.step.truncated
        caption = page.spell(as_window(" window" if is_full else "┄┄┄ filling"))

        # The two ends are always there. Then come the inside of the window, and what went before.
        columns = {k: self._column(k, tau, page) for k in {tau, now - 1}}
        columns[now] = self._last_column(is_full, page)
        room = page.columns - caption.width - sum(c.move.width for c in columns.values())
        inside = min(now - tau - 2, page.columns)
        wanted = [tau + 1 + i // 2 if i % 2 else now - 2 - i // 2 for i in range(inside)]
        wanted += range(tau - 1, int(max(0, now - self.n - context, tau - page.columns)) - 1, -1)
        for i, k in enumerate(wanted):
            column = self._column(k, tau, page)
            room -= column.move.width
            if room < (4 if i < inside - 1 else 0):
                break
            columns[k] = column

        shown: list[_Column] = []
        for k in sorted(columns):
            if shown and k - 1 not in columns:
                dots = page.spell(muted("⋯")).pad(4)
                shown.append(_Column(" " * 4, dots, Line(" " * 4), as_window("━━━━")))
            shown.append(columns[k])
        symbols, moves, actions, bar = zip(*shown, strict=True)
        return [
            muted("".join(symbols)),
            Line(*moves),
            *([Line(*actions).rstrip()] if self.with_actions else []),
            Line(*bar, caption),
        ]

    def _column(self, k: int, tau: int, page: Page) -> _Column:
        then = self.steps[k]
        state, action = self.names.state(then.state), ""
        if self.with_actions:
            action = self.names.action(then.action)
        now, digits = self.step.t + self.in_flush, (len(str(k)), len(str(k + 1)))
        marks = "=".join(["τ"] * (k == tau) + ["t"] * (k == now))
        drawn = _arrow(
            state, number(then.reward), action, digits, k < tau, marks, k + 1 == now, page
        )
        before, cells = drawn
        symbols = f"S{subscript(k)}".ljust(before) + f"R{subscript(k + 1)}"
        return _Column(symbols.ljust(cells[0].width), *cells)

    def _last_column(self, is_full: bool, page: Page) -> _Column:
        step, window = self.step, self.window
        has_action = window and window.actions and not window.terminated
        drawn = self.names.action(window.actions[-1]) if window and has_action else ""
        ending = " end" if step.terminated else " limit" if step.truncated else ""
        state = Line(_fitted(self.names.state(step.next_state), page), muted(ending))
        end = as_window("T" if self.in_flush else "┛" if is_full else "━")
        return _Column(f"S{subscript(step.t + 1)}", state, _fitted(drawn, page), end)


def _fitted(name: str, page: Page) -> Line:
    return page.spell(name).clip(LONGEST_LABEL)


@lru_cache(maxsize=4096)
def _arrow(
    name: str,
    reward: str,
    action: str,
    digits: tuple[int, int],
    is_past: bool,
    marks: str,
    gap_next: bool,
    page: Page,
) -> tuple[int, tuple[Line, Line, Line]]:
    """A state and the arrow that leads on from it: the reward's column, and the three cells."""
    state, taken = _fitted(name, page), _fitted(action, page)
    before = max(state.width + 4, digits[0] + 2)
    size = max(before + max(len(reward) + 4, digits[1] + 2), taken.width + 1)
    shaft, head = "─" * (before - state.width - 2), "─" * (size - before - len(reward) - 3) + "→"
    if is_past:
        move = muted(state, f" {shaft} {reward} {head} ")
        return before, (move, muted(taken.pad(size)), Line(" " * size))
    mark = str(page.spell(marks + " ")) if marks else ""
    bar = as_window(mark.ljust(size - gap_next, "━") + " " * gap_next)
    state = bold(state) if "τ" in marks else state
    move = Line(state, muted(f" {shaft} "), as_reward(reward), muted(f" {head} "))
    return before, (move, taken.pad(size), bar)
