"""Inside the child: stop unruly code, and say which kind it was and on what line.

These guards are for accidents. They are no defence against an attacker, who can at worst lose
the marks for this exercise. Keeping code away from files and the network is `confine`'s job.
"""

from __future__ import annotations

import faulthandler
import io
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from json import dumps
from os import _exit
from types import FrameType
from typing import Any, NoReturn

if sys.platform != "win32":
    import resource

#: For loading the answer, and for each check. It is processor time, so a busy machine does not
#: count against an answer. A slow one gets more.
CPU_SECONDS, MOST_CPU_SECONDS = 3.0, 15.0
WAIT_SECONDS = 4.0
#: Once an answer has had to be stopped, one case gets this share of those at most.
HURRIED = 1 / 6
#: The watchdog stops slow growth at the first, while it can still tell the line. The system refuses
#: anything past the second.
MEMORY_BYTES, MOST_MEMORY_BYTES = 384 * 2**20, 512 * 2**20
#: Printing more than either of these is a flood.
FLOOD_BYTES, FLOOD_LINES = 10 * 2**20, 100_000
#: How much of what is printed during one call, and in all, is sent to the parent.
KEPT_BYTES, ALL_KEPT_BYTES = 2_000, 200_000

_TICK = 0.1
_NEW_PROCESS = {
    *("os.fork", "os.forkpty", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile"),
    *("os.system", "subprocess.Popen", "_winapi.CreateProcess", "_posixsubprocess.fork_exec"),
}


class Guards:
    def __init__(self) -> None:
        #: The name under which the student's file was compiled.
        self.filename = ""
        start = time.process_time()
        sum(i * i for i in range(300_000))  # the limit is at least 150 times this much work
        slow = 150 * (time.process_time() - start)
        self._cpu_seconds = min(max(CPU_SECONDS, slow), MOST_CPU_SECONDS)
        self._lock = threading.RLock()
        self._running = False
        self.hurried = False

    def connect(self, pipe: int) -> None:
        """Send replies and prints down `pipe`, and Python's last words if it crashes."""
        self._pipe = pipe
        self._prints = _Prints(self)
        self._stdout = io.TextIOWrapper(
            io.BufferedWriter(self._prints), "utf-8", "backslashreplace", "\n", line_buffering=True
        )
        sys.stdout = sys.stderr = self._stdout
        faulthandler.enable(pipe)

    def send(self, **message: Any) -> None:
        if "printed" not in message:
            with suppress(ValueError, RuntimeError):  # it was closed, or is being written to
                if "stop" not in message:
                    self._stdout.flush()
            self._prints.room = KEPT_BYTES
        line = f"\n{dumps(message)}\n".encode()
        with self._lock:
            while line:
                line = line[os.write(self._pipe, line) :]

    def stop(self, cause: str, detail: str, lines: list[int] | None = None) -> NoReturn:
        """End the process. This is not an exception, so the student's code cannot catch it."""
        try:
            self.send(stop=cause, detail=detail[:1000], lines=lines or self.lines())
        finally:
            _exit(1)

    def stop_for(self, error: BaseException) -> NoReturn:
        self._reserve = b""  # room in which to report a MemoryError
        lines = self.lines(error)
        if isinstance(error, MemoryError):
            self.stop("memory", "", lines)
        if isinstance(error, SystemExit):
            self.stop("exit", "sys.exit()", lines)
        if isinstance(error, SyntaxError) and error.filename == self.filename:
            self.stop("syntax", error.msg, [error.lineno or 1])
        self.stop("error", self.describe(error), lines)

    def describe(self, error: BaseException) -> str:
        """The error's last line, and where it arose if that is in a module beside the answer."""
        text = "".join(traceback.format_exception_only(error)).strip()
        frames = [
            (x.f_code.co_filename, line) for x, line in traceback.walk_tb(error.__traceback__)
        ]
        if isinstance(error, SyntaxError) and str(error.filename).startswith(self._scratch):
            text = f"{type(error).__name__}: {error.msg}"
            frames.append((str(error.filename), error.lineno or 1))
        for path, line in reversed(frames):
            if path == self.filename:
                break
            if path.startswith(self._scratch):
                return f"In {path.removeprefix(self._scratch)}, line {line}: {text}"
        return text

    def lines(self, error: BaseException | None = None) -> list[int]:
        """The student's lines that `error` came through, or that are running now."""
        frames: Iterable[tuple[FrameType, int]]
        if error is None:
            frames = reversed(list(traceback.walk_stack(_main_frame())))
        else:
            frames = traceback.walk_tb(error.__traceback__)
        own = [line for frame, line in frames if frame.f_code.co_filename == self.filename]
        return list(dict.fromkeys(reversed([line for line in own if line])))[:3][::-1]

    def set_limits(self) -> None:
        """The part that must be done before the process is confined."""
        self._reserve = bytes(8 * 2**20)
        self._scratch = os.getcwd() + os.sep
        if sys.platform != "win32":
            limits = {resource.RLIMIT_DATA: MOST_MEMORY_BYTES, resource.RLIMIT_CORE: 0}
            for kind, limit in {**limits, resource.RLIMIT_FSIZE: 64 * 2**20}.items():
                with suppress(ValueError, OSError):  # it is lower already, or macOS refuses
                    resource.setrlimit(kind, (limit, limit))
            # For a loop inside C code, which never lets the watchdog run: print the stack and die.
            faulthandler.register(signal.SIGPROF, self._pipe, chain=True)
        self.allow()

    def allow(self, seconds: float | None = None, spent: float = 0.0) -> None:
        """Give what runs next `seconds`, or else what is left of the usual time after `spent`."""
        share = HURRIED if self.hurried and seconds is None else 1
        if seconds is None:
            seconds = max(0.0, min(self._cpu_seconds - spent, self._cpu_seconds * share))
        self._deadline, self._patience = time.process_time() + seconds, WAIT_SECONDS * share
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, seconds + 1)

    def watch(self) -> None:
        sys.stdin = _Keyboard(self)
        sys.breakpointhook = lambda *_, **__: print("(breakpoint() needs rlcore check --debug)")
        os._exit = lambda status: self.stop("exit", "os._exit()")
        os.environ["MPLBACKEND"] = "module://rlcore.grading.process.plot_backend"
        sys.addaudithook(_refuse_other_processes)
        threading.Thread(target=self._watchdog, daemon=True).start()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Outside this, the child is waiting for the parent, which is not the student's doing."""
        self.allow()
        self._running = True
        yield
        self._running = False

    def _watchdog(self) -> None:
        used = time.process_time()
        waited, place, memory = 0.0, None, _peak_memory()
        while True:
            if sys.platform == "win32":  # no SIGPROF: die if C code keeps this thread from running
                left = max(0.0, self._deadline - time.process_time())
                faulthandler.dump_traceback_later(left + 2, exit=True, file=self._pipe)
            time.sleep(_TICK)
            frame, before, was = _main_frame(), used, place
            used, place = time.process_time(), (frame.f_code, frame.f_lasti)
            # Code that is only starved of processor time still moves on. Code that waits does not.
            ours = not self._running or frame.f_code is Guards.send.__code__
            if place == was and used - before < _TICK / 4 and not ours:
                waited += _TICK
            if waited > self._patience:
                self.stop("wait", "")
            if used > self._deadline:
                self.stop("loop", "")
            if _peak_memory() - memory > MEMORY_BYTES:
                self.stop("memory", "")


def _main_frame() -> FrameType:
    return sys._current_frames()[threading.main_thread().ident or 0]


def _peak_memory() -> int:
    if sys.platform != "win32":
        unit = 1 if sys.platform == "darwin" else 1024
        return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0  # Windows has no such call


def _refuse_other_processes(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _NEW_PROCESS or event in ("os.kill", "os.killpg") and arguments[0] != os.getpid():
        raise PermissionError("An answer may not start or signal other processes.")


class _Keyboard(io.TextIOBase):
    def __init__(self, guards: Guards) -> None:
        self._guards = guards

    def read(self, *_: Any) -> NoReturn:
        self._guards.stop("input", "")

    readline = read


class _Prints(io.RawIOBase):
    """Passes on the start of what each call prints, and counts the rest."""

    def __init__(self, guards: Guards) -> None:
        self._guards = guards
        self._bytes = self._lines = self._sent = 0
        self.room = KEPT_BYTES

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        self._bytes += len(data)
        self._lines += 1
        if self.room > 0 and self._sent < ALL_KEPT_BYTES:
            kept = bytes(data[: self.room])
            self.room -= len(kept)
            self._sent += len(kept)
            self._guards.send(printed=kept.decode(errors="replace"))
        if self._bytes > FLOOD_BYTES or self._lines > FLOOD_LINES:
            self._guards.stop("flood", "")
        return len(data)
