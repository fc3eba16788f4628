"""`trace --step` in a terminal: going through a run by single keys, or letting it play."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from rlcore.display import text
from rlcore.display.lines import Line
from rlcore.display.theme import bold, muted
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.tracing import narration
from rlcore.tracing.following import Moment
from rlcore.tracing.selection import find_state, typed_form
from rlcore.tracing.stepping.history import History, OutOfReach
from rlcore.tracing.stepping.screen import SPEEDS, Screen
from rlcore.tracing.stepping.terminal import Terminal

FOOTER = "n next  p previous  r play  u update  e episode  j jump  ? help  q quit"
HELP = {
    "n  →  space": "next step; in the flush, next update",
    "p  ←": "previous step, with the table as it was then",
    "r  +  -": "play or pause; faster; slower",
    "u  U": "next or previous update",
    "c  C": "next or previous update that changes a value",
    "f  F": "next or previous flush: the updates left at an episode's end",
    "e  E": "next or previous start of an episode",
    "j": "jump to an episode that you type",
    "g": "run until a state that you type is updated",
    "d": "the update in detail, with its backup diagram",
    "t": "on a grid, swap the table and the exact values",
    "Esc  q": "stop a long run; quit",
    "": "",
    "●  ○  *": "the agent; its path; a value that this update moved",
    "↑ ↓ ← →": "on a grid, the greedy action; none where several tie",
    "colours": "blue above 0, orange below; purple is an eligibility trace",
    "τ  t  T": "the time updated, the latest step, and the episode's end",
}
FRAMES = 25  # a second, at most
DIFFERED = "Run again, it went differently: a part has state or randomness of its own."

Test = Callable[[Moment], bool]


class Stepper:
    """The keys that move through a history."""

    def __init__(
        self, learner: NStepLearner, history: History, screen: Screen, terminal: Terminal
    ) -> None:
        self._learner, self._history = learner, history
        self._screen, self._terminal = screen, terminal
        self._message, self._speed, self._playing = "", 1, False
        self._shown: list[Line] = []
        self._drawn_at, self._stopped = time.monotonic(), False
        history.interrupted = self._interrupted

    def run(self, episode: int) -> None:
        """Open at that episode, and obey keys until q."""
        self._history.go_to((episode, 0))
        while True:
            speed, began = SPEEDS[self._speed], time.monotonic()
            stride = math.ceil(speed / FRAMES)
            self._draw(self._footer())
            due = began + stride / speed if self._playing else math.inf
            key = self._terminal.key(due - time.monotonic())
            if key in ("q", "Q", "end"):
                return
            self._message, self._stopped, self._drawn_at = "", False, time.monotonic()
            try:
                if key:
                    self._obey(key)
                elif self._playing:
                    self._play(stride)
            except OutOfReach as error:
                self._message = str(error)

    def _footer(self) -> Line:
        if self._history.differed:
            self._history.differed = False
            return bold(DIFFERED)
        if self._stopped or self._message:
            return bold("Stopped before getting there." if self._stopped else self._message)
        if self._playing:
            pace = text.count(SPEEDS[self._speed], "step")
            return bold(f"Playing, up to {pace} a second.") + muted("  r pause  + faster  - slower")
        return muted(FOOTER)

    def _draw(self, footer: Line) -> None:
        page, rows = self._terminal.size()
        self._shown = self._screen.lines(self._history, page, rows - 1)
        self._show(self._shown, footer)

    def _show(self, lines: list[Line], footer: Line) -> None:
        gap = [Line()] * (self._terminal.size()[1] - 1 - len(lines))
        self._terminal.draw([*lines, *gap, footer])

    def _interrupted(self, episode: int) -> bool:
        """On a long way: say how far it has got, and whether a key has stopped it."""
        if not self._stopped and time.monotonic() > self._drawn_at + 0.1:
            self._show(self._shown, bold(f"In episode {episode}. Press Esc to stop."))
            self._drawn_at, self._stopped = time.monotonic(), self._terminal.interrupted()
        return self._stopped

    def _play(self, stride: int) -> None:
        if not all(self._history.forward() for _ in range(stride)):
            self._playing, self._message = False, "That is the end of this run."

    def _obey(self, key: str) -> None:
        n, history = self._learner.n, self._history
        jumps: dict[str, Test] = {
            "u": lambda m: m.update is not None,
            "c": lambda m: bool(m.changes),
            "f": lambda m: m.in_flush and m.tau == max(0, m.step.t + 2 - n),
            "e": lambda m: m.step.t == 0 and not m.in_flush,
        }
        was_playing, self._playing = self._playing, False
        if key in ("+", "=", "-"):
            self._speed = max(0, min(len(SPEEDS) - 1, self._speed + (-1 if key == "-" else 1)))
            self._playing = True
        elif key == "r" or (was_playing and key in (" ", "escape")):
            self._playing = not was_playing
        elif key in ("n", "right", " ", "enter"):
            self._seek(lambda moment: True, history.forward)
        elif key in ("p", "left", "backspace"):
            self._seek(lambda moment: True, history.back)
        elif key in ("f", "F") and n == 1:
            self._message = "With n = 1 no update has to wait, so there is no flush."
        elif key.lower() in jumps:
            self._seek(jumps[key.lower()], history.forward if key.islower() else history.back)
        elif key == "j":
            self._jump()
        elif key == "g":
            self._go_to_state()
        elif key == "t":
            self._screen.shows_truth, self._playing = not self._screen.shows_truth, was_playing
            self._message = "" if self._screen.truth else "The exact values are not known here."
        elif key == "d":
            self._read(self._screen.story(history.scene, self._terminal.size()[0], most=24))
        elif key in ("?", "h"):
            self._help()
        elif key != "escape":
            self._message = "That key does nothing. Press ? for help, or q to quit."

    def _seek(self, wanted: Test, move: Callable[[], bool]) -> None:
        """Move until a moment is wanted. If none is, come back."""
        history, start = self._history, self._history.scene.place
        while move():
            if wanted(history.scene.moment) or self._interrupted(history.scene.place[0]):
                return
        history.go_to(start)
        self._message = (
            f"There is none {'later' if move == history.forward else 'earlier'} in this run."
        )

    def _jump(self) -> None:
        if typed := self._ask("Jump to this episode"):
            if not (typed.isdecimal() and len(typed) < 10):
                raise OutOfReach(f"An episode is a number from 0, such as 300, and not {typed!r}.")
            self._history.go_to((int(typed), 0))

    def _go_to_state(self) -> None:
        if typed := self._ask("Run until this state is updated"):
            try:
                state = find_state(self._learner.env, typed)
            except InputError as error:
                raise OutOfReach(str(error)) from None
            self._seek(
                lambda m: bool(m.update) and typed_form(m.steps[m.tau].state) == state,
                self._history.forward,
            )

    def _ask(self, question: str) -> str:
        """What is typed before Enter. Esc gives ""."""
        typed = ""
        while True:
            self._draw(Line(f"{question} (Enter, or Esc): ", bold(typed), "█"))
            key = self._terminal.key()
            if key in ("enter", "escape", "end"):
                return typed.strip() if key == "enter" else ""
            if key == "backspace":
                typed = typed[:-1]
            elif len(key) == 1:
                typed += key

    def _help(self) -> None:
        page, _ = self._terminal.size()
        keys = ["  " + bold(page.spell(key).pad(14)) + what for key, what in HELP.items()]
        self._read([*narration.heading(self._learner, page), Line(), *keys])

    def _read(self, lines: list[Line]) -> None:
        """Show the lines, a screenful at a time."""
        while lines:
            rows = max(1, self._terminal.size()[1] - 1)
            shown, lines = lines[:rows], lines[rows:]
            self._show(shown, muted(f"Press any key {'for more' if lines else 'to go back'}."))
            if self._terminal.key() in ("escape", "q", "end"):
                return
