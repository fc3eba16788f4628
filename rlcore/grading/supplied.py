"""The files around an answer: those that the course gives, and the student's own modules."""

from __future__ import annotations

import ast
import codecs
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

#: The content of each file, by its relative path with `/` between the parts.
Files: TypeAlias = Mapping[str, bytes]


def helpers(source: bytes, beside: Files, given: Files) -> dict[str, bytes]:
    """The student's modules that an answer imports, directly or through one another.

    None can stand in for a module that the course gives.

    >>> list(helpers(b"import mine, env", {"mine.py": b"", "env.py": b""}, {"env.py": b""}))
    ['mine.py']
    """
    found: dict[str, bytes] = {}
    seen, waiting = set(map(module_of, given)), [source] if beside else []
    while waiting:
        for module in sorted(set(imports(waiting.pop())) - seen):
            seen.add(module)
            files = {n: x for n, x in beside.items() if module_of(n) == module and _is_module(n)}
            found |= files
            waiting += files.values()
    return found


def changed(given: Files, beside: Files) -> list[str]:
    """A sentence for each given file of which the student's copy is not the course's."""
    names = (name for name in given if name in beside)
    return [differs(name) for name in names if _content(beside[name]) != _content(given[name])]


def differs(name: str) -> str:
    return f"Your {name} differs from the one that was handed out. The course's copy was used."


def lay_out(files: Files, scratch: Path) -> None:
    for name, data in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(data)


@contextmanager
def importable(files: Files) -> Iterator[None]:
    """Within the block, this process can import and open `files`, as an answer's child can."""
    if not files:
        yield
        return
    modules, here = {module_of(name) for name in files if name.endswith(".py")}, os.getcwd()

    def unload() -> dict[str, Any]:
        names = [name for name in sys.modules if name.partition(".")[0] in modules]
        return {name: sys.modules.pop(name) for name in names}

    with tempfile.TemporaryDirectory(prefix="rlcore-") as scratch:
        lay_out(files, Path(scratch))
        namesakes = unload()
        sys.path.insert(0, scratch)
        os.chdir(scratch)
        try:
            yield
        finally:
            os.chdir(here)
            sys.path.remove(scratch)
            unload()
            sys.modules.update(namesakes)


def imports(source: str | bytes) -> Iterator[str]:
    """The top-level modules that some code imports. Code that cannot be read imports none."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def module_of(path: str) -> str:
    """The top-level module or package that a file would belong to."""
    return path.partition("/")[0].removesuffix(".py")


def _is_module(path: str) -> bool:
    return path.endswith(".py") and all(map(str.isidentifier, path[:-3].split("/")))


def _content(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip()
