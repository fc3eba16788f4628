"""The whole screen and single keys, on Windows as elsewhere, and the terminal put back after."""

from __future__ import annotations

import _thread
import contextlib
import os
import queue
import re
import shutil
import signal
import sys
import threading
from collections.abc import Iterator

import click
from click.termui import raw_terminal

from rlcore.display.output import NARROWEST, Output
from rlcore.display.text import Page, clip
from rlcore.errors import InputError

_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[0m\x1b[?25h\x1b[?1049l"  # second screen, cursor
_KEY = re.compile(r"\x1b\[[\d;]*[A-Z~]|\x1bO.|.", re.DOTALL)
_NAMES = {
    **dict.fromkeys(["\x1b[C", "\x1bOC", "\xe0M", "\x00M"], "right"),
    **dict.fromkeys(["\x1b[D", "\x1bOD", "\xe0K", "\x00K"], "left"),
    **dict.fromkeys(["\r", "\n"], "enter"),
    **dict.fromkeys(["\x7f", "\x08"], "backspace"),
    "\x1b": "escape",
}


class Terminal:
    """What `full_screen` gives."""

    def __init__(self) -> None:
        self._stream, self._output = sys.stdout, Output()
        self._keys: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._typed_ahead: list[str] = []

    def size(self) -> tuple[Page, int]:
        """The page, and how many rows it has."""
        columns, rows = shutil.get_terminal_size()
        return Page(max(NARROWEST, columns), self._output.page.encoding), rows

    def draw(self, lines: list[str]) -> None:
        columns, rows = shutil.get_terminal_size()
        fitted = [clip(self._output.page.spell(line), columns) for line in lines[:rows]]
        screen = self._output.render([f"\x1b[2K{line}" for line in fitted], end="\r\n")
        below = "\r\n\x1b[J" if len(fitted) < rows else ""
        self._stream.write("\x1b[H" + screen.removesuffix("\r\n") + below)
        self._stream.flush()

    def key(self) -> str:
        """Wait for a key. If the window is resized first, the result is ""."""
        size = self.size()
        while not self._typed_ahead and self.size() == size:
            with contextlib.suppress(queue.Empty):
                return self._keys.get(timeout=0.1)
        return self._typed_ahead.pop(0) if self._typed_ahead else ""

    def interrupted(self) -> bool:
        """Whether Esc or q has been pressed. Keys other than Esc wait for their turn."""
        while not self._keys.empty():
            self._typed_ahead.append(self._keys.get())
        if "escape" in self._typed_ahead:
            self._typed_ahead.remove("escape")
            return True
        return "q" in self._typed_ahead

    def listen(self, descriptor: int) -> None:
        """Read keys for ever, in a thread, so that Ctrl-C also stops an estimator that hangs."""
        with contextlib.suppress(OSError, EOFError):
            while keys := self._read(descriptor):
                for key in keys:
                    if key == "\x03":
                        _thread.interrupt_main()
                    else:
                        self._keys.put(_NAMES.get(key, key))
        self._keys.put("\x04")

    def _read(self, descriptor: int) -> list[str]:
        # Except on Windows, click.getchar would drop keys that come while the screen is drawn.
        if sys.platform != "win32":
            return _KEY.findall(os.read(descriptor, 1024).decode(errors="replace"))
        try:
            return [click.getchar()]
        except KeyboardInterrupt:
            return ["\x03"]


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        raise InputError(
            "--step needs a terminal, to read single keys and redraw the screen, but its input or "
            "output is not one. Leave out --step for the printed trace."
        )


@contextlib.contextmanager
def full_screen() -> Iterator[Terminal]:
    """The terminal, which is left as it was found however the block ends."""
    terminal, stream = Terminal(), sys.stdout
    on_terminate = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with raw_terminal() as descriptor:
            stream.write(_ENTER)
            threading.Thread(target=terminal.listen, args=[descriptor], daemon=True).start()
            yield terminal
    finally:
        stream.write(_LEAVE)
        stream.flush()
        signal.signal(signal.SIGTERM, on_terminate)
