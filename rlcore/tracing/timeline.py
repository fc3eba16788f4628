"""The recent states and rewards in a row, with τ, t and the window marked."""

from typing import Any

from rlcore.display import text
from rlcore.display.text import Page, as_window, label, muted, number, pad, subscript, width
from rlcore.tracing.following import Moment

CONTEXT = 2  # steps shown from before a full window
LONGEST_LABEL = 14

#: One cell for each row: the symbol, the state or reward, the action, and the window's bar.
_Column = list[str]


def timeline(moment: Moment[Any], n: float, holds: str, page: Page) -> list[str]:
    """Three lines, or four with the actions that a Q table needs. A long window loses its middle.

    S₀   R₁   S₁   R₂   S₂
    3 ── 0 ─→ 4 ── 0 ─→ 5
    τ ━━━━━━━ t ━━━━━━━━┛ window
    """
    tau, now = moment.tau, moment.step.t + 1
    caption = page.spell(" window" if moment.update or moment.ended else "┄┄┄ filling")
    room = page.columns - len(caption)

    def draw(k: int) -> _Column:
        return _column(moment, k, holds, page)

    # The two ends are always there. Then come the inside of the window, and what went before it.
    columns = {k: draw(k) for k in (tau, now - 1, now)}
    room -= sum(width(column[0]) for column in columns.values())
    inside = min(now - tau - 2, page.columns)
    wanted = [tau + 1 + i // 2 if i % 2 else now - 2 - i // 2 for i in range(inside)]
    wanted += range(tau - 1, int(max(0, now - n - CONTEXT, tau - page.columns)) - 1, -1)
    gap = [pad(cell, 4) for cell in ("", muted(page.spell("⋯")), "", as_window("━━━━"))]
    for i, k in enumerate(wanted):
        column = draw(k)
        room -= width(column[0])
        if room < (width(gap[0]) if i < inside - 1 else 0):
            break
        columns[k] = column

    shown: list[_Column] = []
    for k in sorted(columns):
        shown += [gap, columns[k]] if shown and k - 1 not in columns else [columns[k]]
    symbols, moves, actions, bar = ("".join(row).rstrip() for row in zip(*shown, strict=True))
    return [muted(symbols), moves, *([actions] if holds == "Q" else []), bar + as_window(caption)]


def _column(moment: Moment[Any], k: int, holds: str, page: Page) -> _Column:
    """The state at time k and, unless it is the latest, the arrow that leads on from it."""
    step, tau = moment.step, moment.tau

    def name(thing: Any) -> str:
        return text.clip(page.spell(label(thing)), LONGEST_LABEL)

    symbol = page.spell("S" + subscript(k))
    if k > step.t:
        window = moment.update.window if moment.update else None
        drawn = name(window.actions[-1]) if window and not window.terminated else ""
        ending = " end" if step.terminated else " limit" if step.truncated else ""
        end = "T" if moment.in_flush else "┛" if moment.update or moment.ended else "━"
        state = name(step.next_state) + muted(ending)
        size = max(width(symbol), width(state), width(drawn) * (holds == "Q"))
        return [pad(symbol, size), state, drawn, as_window(end)]

    then = moment.steps[k]
    state, reward = name(then.state), number(then.reward)
    action = name(then.action) if holds == "Q" else ""
    reward_symbol = page.spell("R" + subscript(k + 1))
    before = max(width(state) + 4, len(symbol) + 1)
    size = max(before + max(len(reward) + 4, len(reward_symbol) + 1), width(action) + 1)
    shaft, head = "─" * (before - width(state) - 2), "─" * (size - before - len(reward) - 3) + "→"
    symbols = (symbol.ljust(before) + reward_symbol).ljust(size)
    if k < tau:
        return [
            symbols,
            muted(f"{state} {shaft} {reward} {head} "),
            muted(pad(action, size)),
            " " * size,
        ]
    marks = ["τ"] * (k == tau) + ["t"] * (k == step.t and not moment.in_flush)
    mark = page.spell("=".join(marks) + " ") if marks else ""
    gap_next = k + 1 == (step.t + 1 if moment.in_flush else step.t)
    bar = mark.ljust(size - gap_next, "━") + " " * gap_next
    state = text.bold(state) if k == tau else state
    move = f"{state} {muted(shaft)} {text.as_reward(reward)} {muted(head)} "
    return [symbols, move, pad(action, size), as_window(bar)]
