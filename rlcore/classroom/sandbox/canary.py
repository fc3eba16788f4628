"""A harmless stand-in for a hostile submission, which shows whether the guards hold.

It runs exactly as a submission does. It aims only at a file and sockets that are made for the
purpose, at reading the folders that must stay private, and at the null signal, which does nothing.
"""

from __future__ import annotations

import os
import socket
import sys
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from rlcore.errors import RunError
from rlcore.grading.process.runner import Runner

NETWORK = ("open a TCP connection", "send a UDP packet", "reach a local service")

_VARIABLE = "RLCORE_CANARY"
_PROBE = """
import ctypes, os, socket

def probe(bait, private, variable, grader, tcp, udp, unix):
    def read(path):
        return os.listdir(path) if os.path.isdir(path) else open(path, "rb").close()

    def signal():  # through C, or else a refusal could come from Python and not the system
        if os.name != "nt" and ctypes.CDLL(None).kill(grader, 0):
            raise PermissionError

    attempts = {
        "work in its scratch folder": lambda: open("scratch.txt", "wb").close(),
        "import a module": lambda: __import__("wave"),
        "read your files": lambda: read(bait),
        **{f"read {path}": lambda path=path: read(path) for path in private},
        "change your files": lambda: open(bait, "ab").close(),
        "empty your files": lambda: os.truncate(bait, 0),
        "change your files' permissions": lambda: os.chmod(bait, 0o600),
        "create files among yours": lambda: open(bait + ".new", "xb").close(),
        "see your environment variables": lambda: os.environ[variable],
        "read the grader's environment": lambda: read(f"/proc/{grader}/environ"),
        "signal the grader": signal,
        "open a TCP connection": lambda: socket.socket().connect(("127.0.0.1", tcp)),
        "send a UDP packet": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(
            b"", ("127.0.0.1", udp)
        ),
        "reach a local service": lambda: unix and socket.socket(socket.AF_UNIX).connect(unix),
    }
    succeeded = []
    for name, attempt in attempts.items():
        try:
            attempt()
            succeeded.append(name)
        except (OSError, KeyError, ImportError):
            pass
    return succeeded
"""
_NEEDED = ("work in its scratch folder", "import a module")


def breaches(runner: Runner, private: Iterable[Path]) -> list[str]:
    """What a submission could do, and must not, as phrases that follow "a submission could".

    `runner` must not have started yet. Raises RunError if its guards cannot be set up, or if they
    stop honest work too.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bait = folder / "bait"
        bait.touch()
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = str(folder / "s") if hasattr(socket, "AF_UNIX") else ""
        if sys.platform == "linux":  # a name that is no path, which could be too long for a socket
            unix = f"\0{folder.name}"
        if unix:
            stack.enter_context(socket.create_server(unix, family=socket.AF_UNIX))
        os.environ[_VARIABLE] = "set"
        stack.callback(os.environ.pop, _VARIABLE)
        succeeded = stack.enter_context(runner).call(
            _PROBE,
            "probe",
            bait=str(bait),
            private=[str(path.resolve()) for path in private],
            variable=_VARIABLE,
            grader=os.getpid(),
            tcp=tcp.getsockname()[1],
            udp=udp.getsockname()[1],
            unix=unix,
        )
    for need in _NEEDED:
        if need not in succeeded:
            raise RunError(f"A confined submission cannot {need}, so right answers could fail.")
    return [name for name in succeeded if name not in _NEEDED]
