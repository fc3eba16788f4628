"""The pictures of the core's objects, to which support/bridge.py leads."""

from collections.abc import Iterator

from rich.console import RenderableType

from rlcore.display.lines import Drawing, Line, Page
from rlcore.display.tables import TablePicture
from rlcore.display.text import Names, digits_to_tell, number, subscript
from rlcore.display.theme import as_good, as_window, bold, muted
from rlcore.display.timeline import Timeline
from rlcore.environment import Environment
from rlcore.events import Step, Update
from rlcore.value_table import ValueTable
from rlcore.window import Window


def picture_of(thing: Update | Window | ValueTable) -> RenderableType:
    if isinstance(thing, Update):
        return Drawing(lambda page: _update(thing, page))
    if isinstance(thing, Window):
        return Drawing(lambda page: _window(thing, page))
    return Drawing(lambda page: _table(thing, page))


def change(old: float, new: float, page: Page) -> Line:
    """old → new"""
    digits = digits_to_tell(old, new)
    shown = number(new, digits)
    return Line(f"{number(old, digits)} {page.arrow} ", shown if new == old else as_good(shown))


def _table(table: ValueTable, page: Page) -> list[Line]:
    env, holds = getattr(table, "env", None), getattr(table, "holds", "V")
    env = env if isinstance(env, Environment) else None
    drawn = TablePicture(env=env, values=table, holds=holds).lines(page, rows=40)
    return [bold(type(table).__name__), *(drawn or [muted("It lists no entries.")])]


def _window(window: Window, page: Page, with_actions: bool = True) -> Iterator[Line]:
    tau, size, states = window.tau, len(window.rewards), window.states
    steps = {}
    for k, reward in enumerate(window.rewards):
        action, ends = (window.actions or [""] * size)[k], window.terminated and k + 1 == size
        steps[tau + k] = Step(0, tau + k, states[k], action, reward, states[k + 1], ends, False)
    shown = with_actions and bool(window.actions)
    timeline = Timeline(steps[tau + size - 1], steps, window, False, size, shown, Names(window.env))
    yield from timeline.lines(page, context=0)
    facts = [f"τ = {tau}", f"γ = {number(window.gamma)}"]
    if any(ratio != 1 for ratio in window.ratios):
        facts += [f"ρ{subscript(k)} = {number(x)}" for k, x in enumerate(window.ratios[:12], tau)]
        facts += ["…"] * (len(window.ratios) > 12)
    yield from page.flow(map(muted, facts), "   ")


def _update(update: Update, page: Page) -> Iterator[Line]:
    window = update.window
    holds = "V" if update.key == window.states[0] else "Q"
    yield as_window(f"Episode {update.episode}")
    yield from _window(window, page, with_actions=holds == "Q")
    entry = bold(Names(window.env).entry(holds, update.key))
    facts = [f"toward G = {number(update.target)}"]
    facts += [f"with weight {number(update.weight)}"] * bool(update.weight != 1)
    yield from page.flow([Line(entry, " : ", change(update.old, update.new, page), " "), *facts])
