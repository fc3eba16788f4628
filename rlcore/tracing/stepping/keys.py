"""`trace --step`: going through a run by single keys."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Sequence

from rlcore.display import text
from rlcore.display.text import bold, muted
from rlcore.environment import Action
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support.scripted import scripted
from rlcore.tracing import narration
from rlcore.tracing.following import Call, Moment, follow
from rlcore.tracing.selection import find_state, typed_form
from rlcore.tracing.stepping.history import History
from rlcore.tracing.stepping.screen import Screen
from rlcore.tracing.stepping.terminal import Terminal, full_screen, require_terminal

FOOTER = "n next  p previous  u update  f flush  e episode  g go to state  ? help  q quit"
HELP = {
    "n  →  space": "next step; in the flush, next update",
    "p  ←": "previous step, with the table as it was then",
    "u  U": "next or previous update",
    "c  C": "next or previous update that changes a value",
    "f  F": "next or previous flush",
    "e  E": "next or previous start of an episode",
    "g": "run until a state that you type is updated",
    "t": "on a grid, swap the table and the exact values",
    "Esc": "stop a long run",
    "q": "quit",
    "": "",
    "●  ○": "the agent, and the states of its window",
    "*": "the value that was just updated",
    "↑ ↓ ← →  +": "on a grid, the greedy action, or a tie between some",
    "τ  t  T": "the time updated, the latest step, and the episode's end",
}
ENDLESS = 10**9  # episodes
#: Every moment is kept, so one key runs no further than this.
FARTHEST = 250_000

Test = Callable[[Moment[Call]], bool]


def step_through(
    learner: NStepLearner,
    episodes: int | None = None,
    *,
    actions: str | Sequence[Action] | None = None,
) -> None:
    """Show the run full screen until q is pressed. With no `episodes`, it has no end."""
    require_terminal()
    screen = Screen(learner)
    with scripted(learner, actions) as checked:
        history = History(learner, checked(follow(learner, episodes or ENDLESS, lambda call: call)))
        history.reaches(0)
        with full_screen() as terminal:
            Stepper(learner, history, screen, terminal).run()


class Stepper:
    """A place in a history, and the keys that move it."""

    def __init__(
        self, learner: NStepLearner, history: History, screen: Screen, terminal: Terminal
    ) -> None:
        self._learner, self._history = learner, history
        self._screen, self._terminal = screen, terminal
        self._index, self._message = 0, ""

    def run(self) -> None:
        while True:
            self._draw(bold(self._message) if self._message else muted(FOOTER))
            self._message = ""
            gc.freeze()  # or the collector goes through the whole history, and a key has to wait
            key = self._terminal.key()
            if key in ("q", "Q", "\x04"):
                return
            self._obey(key)

    def _draw(self, footer: str) -> None:
        page, rows = self._terminal.size()
        lines = self._screen.lines(self._history, self._index, page, rows - 1)
        self._terminal.draw([*lines, footer])

    def _obey(self, key: str) -> None:
        n = self._learner.n
        jumps: dict[str, Test] = {
            "u": lambda m: m.update is not None,
            "c": lambda m: m.update is not None and m.update.new != m.update.old,
            "f": lambda m: m.in_flush and m.tau == max(0, m.step.t + 2 - n),
            "e": lambda m: m.step.t == 0 and not m.in_flush,
        }
        if key in ("n", "right", " ", "enter"):
            self._seek(lambda moment: True, +1)
        elif key in ("p", "left", "backspace"):
            self._seek(lambda moment: True, -1)
        elif key in ("f", "F") and n == 1:
            self._message = "With n = 1 no update has to wait, so there is no flush."
        elif key.lower() in jumps:
            self._seek(jumps[key.lower()], +1 if key.islower() else -1)
        elif key == "g":
            self._go_to_state()
        elif key == "t":
            self._screen.shows_truth = not self._screen.shows_truth
            self._message = "" if self._screen.truth else "The exact values are not known here."
        elif key in ("?", "h"):
            self._help()
        elif key not in ("", "escape"):
            self._message = "That key does nothing. Press ? for help, or q to quit."

    def _seek(self, wanted: Test, direction: int) -> None:
        """Move to the nearest moment in that direction that is wanted."""
        history, index, shown = self._history, self._index + direction, time.monotonic()
        while history.reaches(index):
            if wanted(history.moments[index]):
                self._index = index
                return
            if time.monotonic() > shown + 0.1:
                if self._terminal.interrupted() or index - self._index > FARTHEST:
                    self._index, self._message = index, "Stopped before getting there."
                    return
                page, rows = self._terminal.size()
                lines = self._screen.lines(history, index, page, rows - 1)
                self._terminal.draw([*lines, bold("Running. Press Esc to stop.")])
                shown = time.monotonic()
            index += direction
        self._message = f"There is none {'later' if direction > 0 else 'earlier'} in this run."

    def _go_to_state(self) -> None:
        typed = ""
        while True:
            self._draw(f"Run until this state is updated (Enter, or Esc): {bold(typed)}█")
            key = self._terminal.key()
            if key in ("escape", "\x04") or (key == "enter" and not typed):
                return
            if key == "enter":
                break
            if key == "backspace":
                typed = typed[:-1]
            elif len(key) == 1:
                typed += text.printable(key)
        try:
            state = find_state(self._learner.env, typed)
        except InputError as error:
            self._message = str(error)
            return
        self._seek(lambda m: bool(m.update) and typed_form(m.steps[m.tau].state) == state, +1)

    def _help(self) -> None:
        page, _ = self._terminal.size()
        keys = [f"  {bold(text.pad(page.spell(key), 14))}{what}" for key, what in HELP.items()]
        heading = narration.heading(self._learner, page)
        self._terminal.draw([*heading, "", *keys, "", muted("Press any key to go back.")])
        self._terminal.key()
