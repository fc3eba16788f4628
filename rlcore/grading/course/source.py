"""The files of one exercise, as its author wrote them, and running them in this process."""

from __future__ import annotations

import ast
import io
import os
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from rlcore.errors import InputError
from rlcore.grading.checks import Case, Check
from rlcore.grading.course import markers
from rlcore.grading.observations import Plain, plain
from rlcore.grading.process.seeding import seeded
from rlcore.grading.supplied import Files, helpers, importable


@attrs.frozen
class Source:
    """Their texts. Those that are absent are ""."""

    stem: str
    solution: str
    stub: str
    visible: str
    hidden: str
    feedback: str
    given: Files
    #: The solutions to other exercises that this one imports.
    others: Files


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def companions(stem: str) -> list[str]:
    """Where an exercise's visible checks, hidden checks and feedback are, in a course's source."""
    return [
        f"checks/test_{stem}.py",
        f"private/test_hidden_{stem}.py",
        f"private/feedback_{stem}.py",
    ]


def read_source(path: Path, given: Files, solutions: Files) -> Source:
    solution, stub = markers.split(read_text(path), str(path))
    files = [path.parent / name for name in companions(path.stem)]
    visible, hidden, feedback = (read_text(file) if file.exists() else "" for file in files)
    try:
        compile(solution, path.name, "exec", dont_inherit=True)
        compile(stub, f"the stub of {path.name}", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(
            f"Line {error.lineno} of {error.filename} is not valid Python: {error.msg}. "
            "Markers must stand around whole statements."
        ) from None
    others = helpers(solution.encode(), solutions, given)
    return Source(path.stem, solution, stub, visible, hidden, feedback, given, others)


@contextmanager
def as_the_author(source: Source) -> Iterator[None]:
    """Run the course's code quietly, with its given files, and say where in it any error arose."""
    try:
        with importable({**source.others, **source.given}), redirect_stdout(io.StringIO()):
            yield
    except (Exception, SystemExit) as error:
        own = [
            f"{frame.filename}, line {frame.lineno}"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename.endswith(f"{source.stem}.py")
        ]
        if isinstance(error, InputError) and not own:
            raise
        text = "".join(traceback.format_exception_only(error)).strip()
        if isinstance(error, InputError):
            text = str(error)
        elif isinstance(error, ModuleNotFoundError | FileNotFoundError):
            text += ". Of the course's own files, only given/ and the exercises can be used."
        raise InputError(f"{(own or [source.stem])[-1]}: {text}") from None


def as_module(code: str | ast.Module, name: str, names: dict[str, Any] | None = None) -> ModuleType:
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    vars(module).update(names or {}, __file__=os.path.abspath(f"{name}.py"))
    with seeded(name):
        exec(compile(code, f"{name}.py", "exec", dont_inherit=True), vars(module))
    return module


def observe(check: Check, answer: ModuleType, case: Case, attempt: int | None = None) -> Plain:
    """What the check sees, as in a child. Each `attempt` has other unseeded random numbers."""
    with seeded((case, attempt)):
        copy = pickle.loads(pickle.dumps(case))  # the answer may change it
        observed = plain(check.observe(answer, **copy))
    return check.concluded(observed, case)
