"""Rich's live screen and single keys, on Windows as elsewhere, and the terminal put back after."""

from __future__ import annotations

import _thread
import contextlib
import os
import queue
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence

from rich.live import Live
from rich.segment import Segments

from rlcore.display.console import NARROWEST, as_segments, console
from rlcore.display.lines import Line, Page
from rlcore.errors import InputError

_KEY = re.compile(r"\x1b\[[\d;]*[A-Z~]|\x1bO.|.", re.DOTALL)
_NAMES = {
    **dict.fromkeys(["\x1b[C", "\x1bOC", "\xe0M", "\x00M"], "right"),
    **dict.fromkeys(["\x1b[D", "\x1bOD", "\xe0K", "\x00K"], "left"),
    **dict.fromkeys(["\r", "\n"], "enter"),
    **dict.fromkeys(["\x7f", "\x08"], "backspace"),
    "\x1b": "escape",
    "\x04": "end",
}

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import struct

    _WAKE = "\ue000"  # no keyboard has it

    @contextlib.contextmanager
    def _single_keys() -> Iterator[Iterator[str]]:
        """Each key as it is pressed, until the block ends."""
        os.system("")  # which makes an older console understand ANSI codes
        keys = iter(msvcrt.getwch, _WAKE)
        try:
            yield (key + next(keys, "") if key in "\x00\xe0" else key for key in keys)
        finally:
            # getwch puts the console's input mode back only as it returns, so press a key for it.
            press = struct.pack("HiHHHHI", 1, True, 1, 0, 0, ord(_WAKE), 0)  # an INPUT_RECORD
            with open("CONIN$", "r+b", buffering=0) as keyboard:
                handle = ctypes.c_void_p(msvcrt.get_osfhandle(keyboard.fileno()))
                written = ctypes.byref(ctypes.c_ulong())
                ctypes.windll.kernel32.WriteConsoleInputW(handle, press, 1, written)

else:
    import select
    import termios
    import tty

    @contextlib.contextmanager
    def _single_keys() -> Iterator[Iterator[str]]:
        """Each key as it is pressed, until the block ends."""
        before, done = termios.tcgetattr(sys.stdin), threading.Event()

        def keys() -> Iterator[str]:
            while not done.is_set():
                if select.select([sys.stdin], [], [], 0.02)[0] and not done.is_set():
                    if not (typed := os.read(sys.stdin.fileno(), 1024)):
                        return
                    yield from _KEY.findall(typed.decode(errors="replace"))

        try:
            tty.setraw(sys.stdin, termios.TCSADRAIN)
            raw = termios.tcgetattr(sys.stdin)
            raw[tty.OFLAG] = before[tty.OFLAG]  # a new line still returns to the left
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, raw)
            yield keys()
        finally:
            done.set()
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)


class Terminal:
    """What `full_screen` gives."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._keys: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._typed_ahead: list[str] = []

    def size(self) -> tuple[Page, int]:
        """The page, and how many rows it has."""
        columns, rows = self._live.console.size
        return Page(max(NARROWEST, columns), self._live.console.encoding), rows

    def draw(self, lines: Sequence[Line]) -> None:
        page, _ = self.size()
        fitted = [page.spell(line).clip(page.columns) for line in lines]
        self._live.update(Segments(as_segments(fitted, page)), refresh=True)

    def key(self, seconds: float = float("inf")) -> str:
        """Wait for a key. If the time runs out or the window is resized first, the result is ""."""
        size, deadline = self.size(), time.monotonic() + seconds
        while not self._typed_ahead:
            with contextlib.suppress(queue.Empty):
                return self._keys.get(timeout=max(0, min(0.1, deadline - time.monotonic())))
            if self.size() != size or time.monotonic() >= deadline:
                return ""
        return self._typed_ahead.pop(0)

    def interrupted(self) -> bool:
        """Whether Esc or q has been pressed. Keys other than Esc wait for their turn."""
        while not self._keys.empty():
            self._typed_ahead.append(self._keys.get())
        if "escape" in self._typed_ahead:
            self._typed_ahead.remove("escape")
            return True
        return "q" in self._typed_ahead or "end" in self._typed_ahead

    def listen(self, keys: Iterator[str]) -> None:
        """Read keys in a thread, so that Ctrl-C also stops an estimator that hangs."""
        with contextlib.suppress(OSError):
            for key in keys:
                if key == "\x03":
                    _thread.interrupt_main()
                else:
                    self._keys.put(_NAMES.get(key, key))
        self._keys.put("end")


def require_terminal() -> None:
    """Refuse to wait for keys that cannot come."""
    # A notebook's `!command` runs on a pseudo-terminal, with these two set by its kernel.
    if (os.environ.get("TERM"), os.environ.get("GIT_PAGER")) == ("xterm-color", "cat"):
        raise InputError(
            "--step cannot read keys in a notebook's cell. Call trace(learner, step=True) there, "
            "or add --out run.html for a page that plays."
        )
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        raise InputError(
            "--step needs a terminal, to read single keys and redraw the screen, but its input or "
            "output is not one. Leave out --step for the printed trace, or add --out run.html "
            "for a page that plays."
        )


@contextlib.contextmanager
def full_screen() -> Iterator[Terminal]:
    """The terminal, which is left as it was found however the block ends."""
    on_terminate = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    listener = None
    try:
        with (
            _single_keys() as keys,
            Live(console=console(), screen=True, auto_refresh=False) as live,
        ):
            terminal = Terminal(live)
            listener = threading.Thread(target=terminal.listen, args=[keys], daemon=True)
            listener.start()
            yield terminal
    finally:
        if listener:
            listener.join(1)
        signal.signal(signal.SIGTERM, on_terminate)
