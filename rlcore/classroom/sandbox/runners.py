"""Where submissions run: the operating system's guards, and the proof that they hold."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from rlcore.classroom.handout.installation import python_paths
from rlcore.classroom.sandbox.canary import breaches
from rlcore.errors import RunError
from rlcore.grading.process.runner import Runner

# sandbox-exec confines a runner as a whole and not each child, so each student needs their own.
RUNNERS_CAN_BE_SHARED = sys.platform != "darwin"

_ADVICE = {
    "linux": "rlcore needs Linux 5.13 or later with Landlock on, and libseccomp (libseccomp2 on "
    "Debian and Ubuntu). Keep the course and the submissions outside Python's own folders.",
    "darwin": "rlcore needs /usr/bin/sandbox-exec. If it is there, grade on Linux.",
    "win32": "Windows has no such guards. Install WSL 2 (wsl --install), and grade there.",
}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for runners to work in, which goes when the block ends, whatever they left."""
    folder = tempfile.mkdtemp(prefix="rlcore-")
    try:
        yield Path(folder).resolve()
    finally:
        with suppress(RecursionError):
            shutil.rmtree(folder, ignore_errors=True)


def new_runner(guarded: bool, scratch: Path) -> Runner:
    """A runner with this system's guards, if wanted. Only `prove_guards` shows that it has any."""
    own = Path(tempfile.mkdtemp(dir=scratch))
    if guarded and sys.platform == "linux":
        return Runner(confine="rlcore.classroom.sandbox.linux:confine", scratch=own)
    prefix = sandbox_exec(own) if guarded and sys.platform == "darwin" else []
    return Runner(confine=f"{__name__}:no_confinement", prefix=prefix, scratch=own)


def no_confinement(scratch: Path) -> None:
    """A hook that does nothing. Having one still keeps our environment from the runner."""


def sandbox_exec(scratch: Path) -> list[str]:
    """The start of a command that macOS runs with leave to read Python and to write `scratch`."""
    executable = Path(sys.executable)
    readable = [
        *python_paths(),
        *(executable.parent.resolve(), executable.resolve(), Path(sys.prefix, "pyvenv.cfg")),
        *map(Path, (sys.base_prefix, "/opt/homebrew/Cellar", "/usr/local/Cellar")),
    ]
    # Paths go in as parameters, so that no name can change the profile.
    paths = {f"READ{number}": path.resolve() for number, path in enumerate(readable)}
    subpaths = " ".join(f'(subpath (param "{name}"))' for name in paths)
    profile = f"""
        (version 1)
        (deny default)
        (import "system.sb")
        (allow process-fork sysctl-read file-read-metadata)
        (allow signal (target same-sandbox))
        (allow process-exec file-read* file-map-executable {subpaths})
        (allow file-read* file-write* (subpath (param "SCRATCH")))
    """
    parameters = [f"-D{name}={path}" for name, path in {**paths, "SCRATCH": scratch}.items()]
    return ["/usr/bin/sandbox-exec", "-p", profile, *parameters]


def prove_guards(private: Iterable[Path]) -> None:
    """Raise RunError, saying what to do, unless a canary fails at everything it must not do."""
    try:
        if sys.platform == "linux":
            import_module("rlcore.classroom.sandbox.linux")  # here, to name a missing library
        with scratch_folder() as scratch:
            found = breaches(new_runner(True, scratch), private)
    except (ImportError, OSError, RuntimeError) as error:
        problem = f"The guards cannot be set up. {error}"
    else:
        if not found:
            return
        problem = f"A submission could {', '.join(found)}."
    raise RunError(
        f"Nothing was graded, because students' code cannot be run safely here. {problem}\n"
        f"{_ADVICE.get(sys.platform, 'Grade on Linux.')}\n"
        "To run it anyway with all of your rights, as on a throwaway machine, add --unsafe."
    )
