"""The parent's side of running students' code: start a child, ask it things, and clear up."""

from __future__ import annotations

import json
import os
import pickle
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from rlcore.errors import RunError
from rlcore.grading.observations import Plain, Raised, plain

#: The last resort, by the clock on the wall. The child's own limits are in guards.py.
WALL_SECONDS = 90.0
MOST_BYTES = 16 * 2**20
CAN_FORK = hasattr(os, "fork")

_BOOT = (
    "import sys; control, confine, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from rlcore.grading.process.server import main; main(control, confine)"
)
_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class Stopped(Exception):
    """The child ended before it had replied."""

    def __init__(self, cause: str, detail: str = "", lines: Sequence[int] = ()) -> None:
        self.cause, self.detail, self.lines = cause, detail, tuple(lines)
        #: What it had printed since its last reply.
        self.printed = ""


class Session:
    """A conversation with one child. See `Child` for the requests."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], end: Callable[[], int | None]):
        self._requests, self._replies, self._end = requests, replies, end
        self._room = MOST_BYTES
        self.filename = ""
        self.timed_out = False
        #: What was printed before each reply, and lastly since.
        self.printed = [""]

    def ask(self, *request: Any) -> Plain | Raised:
        """Make a request, and return its first reply."""
        with suppress(OSError):  # if the child has ended, reading will tell why
            self._requests.write(pickle.dumps(request))
            self._requests.flush()
        return self.reply()

    def load(self, stem: str, source: bytes) -> None:
        self.filename = f"{stem}.py"
        self.ask("load", stem, source)

    def reply(self) -> Plain | Raised:
        last_words = ""
        while line := self._replies.readline(self._room):
            self._room -= len(line)
            if not line.startswith(b"{"):
                last_words += line.decode(errors="replace")[:200]
                continue
            try:
                message = json.loads(line)
                lines = [int(number) for number in message.get("lines", [])[:3]]
                if "stop" in message:
                    raise Stopped(str(message["stop"]), str(message["detail"]), lines)
                if "printed" in message:
                    self.printed[-1] += message["printed"]
                    continue
                self.printed.append("")
                if "raised" in message:
                    return Raised(str(message["raised"]), tuple(lines))
                return plain(message["value"])
            except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
                raise Stopped("garbled") from None
        raise self._why_it_ended(last_words)

    def _why_it_ended(self, last_words: str) -> Stopped:
        status = self._end()
        found = re.findall(rf'File "{re.escape(self.filename)}", line (\d{{1,9}})', last_words)
        lines = [int(number) for number in dict.fromkeys(found)][:3][::-1]
        if self.timed_out or self._room <= 0:
            return Stopped("wall" if self.timed_out else "garbled")
        if "Timeout (" in last_words:  # faulthandler's heading
            return Stopped("loop", "", lines)
        if status is not None and -status in set(signal.Signals):
            name = signal.Signals(-status).name
            return Stopped("loop" if name == "SIGPROF" else "crash", name, lines)
        return Stopped("crash", f"exit status {status}", lines)


class Runner:
    """Runs students' code, one child at a time. Use it in a `with` block.

    `confine` names a function, "module:function". It is called in each child with the child's
    scratch folder, before any student's code arrives. Such children get no environment variables.
    `prefix` goes before the command that starts Python. Scratch folders are made in `scratch`.
    """

    def __init__(
        self, confine: str | None = None, prefix: Sequence[str] = (), scratch: Path | None = None
    ) -> None:
        self._confine, self._prefix, self._scratch = confine or "", list(prefix), scratch
        self._server: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Runner:
        if CAN_FORK:
            self._start_server()  # at once, so that it loads while the caller does
        return self

    def __exit__(self, *_: object) -> None:
        if self._server:
            self._control.close()
            self._server.kill()
            self._server.wait()
            self._server = None

    def call(self, source: str, function: str, /, **keywords: Any) -> Plain:
        """What a function in `source` returns, when it is run as a student's code would be."""
        try:
            with self.session() as session:
                session.load("probe", source.encode())
                result = session.ask("call", function, keywords)
        except Stopped as stop:
            raise RunError(f"{function} was stopped ({stop.cause}). {stop.detail}") from None
        if isinstance(result, Raised):
            raise RunError(f"{function} raised {result.text}")
        return result

    @contextmanager
    def session(self, extra_seconds: float = 0) -> Iterator[Session]:
        """A new child in an empty folder. Both are gone when the block ends.

        `extra_seconds` is the processor time that its checks allow beyond the usual.
        """
        with ExitStack() as stack:
            scratch = Path(tempfile.mkdtemp(prefix="rlcore-", dir=self._scratch)).resolve()
            stack.callback(_remove, scratch)
            requests, replies, kill, end = (self._fork if CAN_FORK else self._spawn)(scratch)
            stack.callback(_close, requests, replies)
            stack.callback(end)
            session = Session(requests, replies, end)

            def time_out() -> None:
                session.timed_out = True
                kill()

            timer = threading.Timer(WALL_SECONDS + 4 * extra_seconds, time_out)
            timer.daemon = True
            timer.start()
            stack.callback(timer.cancel)
            try:
                session.reply()
            except Stopped as stop:
                raise RunError(f"A process for the answer cannot start: {stop.detail}") from None
            yield session

    def _popen(self, control: str, **options: Any) -> subprocess.Popen[bytes]:
        # The folder that we were started in is left out, so that an answer stands alone.
        home, here = Path(__file__).resolve().parents[3], Path.cwd().resolve()
        paths = [str(Path(p).resolve()) for p in sys.path if Path(p).resolve() != here]
        keep = ["SYSTEMROOT", "LD_LIBRARY_PATH"] if self._confine or self._prefix else os.environ
        env = {name: os.environ[name] for name in keep if name in os.environ}
        env.pop("PYTHONOPTIMIZE", None)  # checks use assert
        command = [sys.executable, "-c", _BOOT, control, self._confine, *paths, str(home)]
        return subprocess.Popen(
            [*self._prefix, *command], env=env | _SETTINGS, start_new_session=True, **options
        )

    def _start_server(self) -> None:
        self.__exit__()
        self._control, theirs = socket.socketpair()
        with theirs:
            quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            self._server = self._popen(str(theirs.fileno()), pass_fds=[theirs.fileno()], **quiet)

    def _fork(self, scratch: Path) -> _Pipes:
        if self._server is None or self._server.poll() is not None:
            self._start_server()
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        files = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            socket.send_fds(self._control, [os.fsencode(scratch)], [their_input, their_output])
            pid = int(self._control.recv(32))
        except (OSError, ValueError):
            _close(*files)
            raise RunError("The process that runs answers has ended unexpectedly.") from None
        finally:
            os.close(their_input)
            os.close(their_output)
        status: list[int | None] = []

        def end() -> int | None:
            if not status:
                kill(pid)
                status.append(None)
                try:
                    self._control.sendall(b".")
                    status[0] = int(self._control.recv(32))
                except (OSError, ValueError):
                    self.__exit__()
            return status[0]

        return *files, lambda: kill(pid), end

    def _spawn(self, scratch: Path) -> _Pipes:
        child = self._popen("", cwd=scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.stdin and child.stdout

        def end() -> int:
            child.kill()
            return child.wait()

        return child.stdin, child.stdout, child.kill, end


#: Requests, replies, a function that kills the child, and one that also returns its exit status.
_Pipes = tuple[IO[bytes], IO[bytes], Callable[[], None], Callable[[], int | None]]


def kill(pid: int) -> None:
    """End a child, and whatever it has started."""
    for send in (os.killpg, os.kill):
        with suppress(OSError):
            send(pid, signal.SIGKILL)


def _close(*files: IO[bytes]) -> None:
    for file in files:
        with suppress(OSError):
            file.close()


def _remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
