"""The files of one exercise, as its author wrote them, and running them in this process."""

from __future__ import annotations

import pickle
import sys
from pathlib import Path
from types import ModuleType

import attrs

from rlcore.errors import InputError
from rlcore.grading.checks import Case, Check
from rlcore.grading.course import markers
from rlcore.grading.observations import Plain, plain


@attrs.frozen
class Source:
    """Their texts. Those that are absent are ""."""

    stem: str
    solution: str
    stub: str
    visible: str
    hidden: str
    feedback: str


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


def read_source(path: Path) -> Source:
    solution, stub = markers.split(read_text(path), str(path))
    files = [path.parent / name for name in companions(path.stem)]
    texts = [read_text(file) if file.exists() else "" for file in files]
    try:
        compile(solution, path.name, "exec", dont_inherit=True)
        compile(stub, f"the stub of {path.name}", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(
            f"Line {error.lineno} of {error.filename} is not valid Python: {error.msg}. "
            "Markers must stand around whole statements."
        ) from None
    return Source(path.stem, solution, stub, *texts)


def as_module(text: str, name: str) -> ModuleType:
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    exec(compile(text, f"{name}.py", "exec", dont_inherit=True), vars(module))
    return module


def observe(check: Check, answer: ModuleType, case: Case) -> Plain:
    return plain(check.observe(answer, **pickle.loads(pickle.dumps(case))))  # it may change a case
