"""A warm process that forks one clean child for each answer.

It has numpy and rlcore loaded, and nothing else: it passes each child its pipes, and never sees
what goes through them. So a child inherits no solution, check, seed or other student's work.
"""

import gc
import os
import socket
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from rlcore.grading.process.child import Child
from rlcore.grading.process.runner import kill

_OFTEN_NEEDED = "numpy.random numpy.typing rlcore.formula.explanation dataclasses fractions logging"


def main(control_fd: str, confine: str) -> None:
    """Serve the Runner at the other end of a socket. Without one, be the child (on Windows)."""
    for name in _OFTEN_NEEDED.split():
        import_module(name)  # once here, rather than in every child
    module, _, function = confine.partition(":")
    child = Child(getattr(import_module(module), function) if confine else None)
    if not control_fd:
        child.run(Path.cwd())
    control = socket.socket(fileno=int(control_fd))
    gc.freeze()  # or else a child's first collection would copy every page
    with suppress(OSError):  # the Runner has ended in mid-conversation
        while True:
            scratch, pipes, _, _ = socket.recv_fds(control, 4096, 2)
            if not scratch:
                return
            pid = os.fork()
            if pid == 0:
                _become(child, Path(os.fsdecode(scratch)), pipes, control)
            try:
                for pipe in pipes:
                    os.close(pipe)
                control.sendall(b"%d" % pid)
                control.recv(1)  # until the Runner has finished with the child, or has ended
            finally:
                kill(pid)
            control.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _become(child: Child, scratch: Path, pipes: list[int], control: socket.socket) -> NoReturn:
    try:
        control.close()
        os.setsid()
        for target, pipe in enumerate(pipes):
            os.dup2(pipe, target)
            os.close(pipe)
        child.run(scratch)
    finally:
        os._exit(1)
