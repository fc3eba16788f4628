"""What a handout's notebook adds to IPython: `%rlcore`, and a `%%writefile` that loses no work."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from rlcore.errors import InputError
from rlcore.grading.course.exercise import digest
from rlcore.grading.course.folders import load_course
from rlcore.grading.course.questions import PLACEHOLDER
from rlcore.support.saving import check_destination, save
from rlcore.support.shell import command_line


def load_ipython_extension(shell: Any) -> None:
    course = load_course(".")
    starters = {f"{stem}.py": course.exercise(stem).stub for stem in course.stems}
    starters |= {question.file: digest(PLACEHOLDER.encode()) for question in course.questions}
    usual = shell.magics_manager.registry["OSMagics"].writefile
    shell.register_magic_function(partial(write_answer, starters, usual), "cell", "writefile")
    shell.register_magic_function(run_rlcore, "line", "rlcore")
    if as_magic not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(as_magic)


def write_answer(
    starters: dict[str, str], usual: Callable[[str, str], None], line: str, cell: str
) -> None:
    """Save a cell as an answer's file. `starters` has the digest of each file's untouched text."""
    path, new = Path(line.strip()), digest(cell.encode())
    if (starter := starters.get(line.strip())) is None:
        return usual(line, cell)
    if path.exists() and (old := path.read_bytes()) != cell.encode() and digest(old) != starter:
        if new == starter:
            print(f"Kept {path}, which has work in it, while this cell has none. To hand that work")
            print("in with this notebook, paste it here. To start afresh, delete the file.")
            return None
        try:
            check_destination(path)
        except InputError:  # it was not this cell that wrote it
            names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            print(f"{path} held other work, which is now in {kept}.")
    elif path.exists():
        path.unlink()  # it holds nothing that the cell or the starter does not
    save(path, cell)
    print(f"Saved {path}")
    return None


def run_rlcore(line: str) -> None:
    """Run rlcore with the kernel's Python, and with no terminal at which it could wait for keys."""
    with subprocess.Popen(
        f"{command_line(sys.executable)} -m rlcore {line}",
        shell=True,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for output in process.stdout or ():
                print(output, end="")
        finally:
            process.kill()  # if the cell was interrupted


def as_magic(lines: list[str]) -> list[str]:
    r"""A cell in which `!rlcore` means `%rlcore`.

    >>> as_magic(["!rlcore hint\n", "!rlcorex\n"])
    ['%rlcore hint\n', '!rlcorex\n']
    """
    if lines and lines[0].startswith("%%"):
        return lines
    return [re.sub(r"^(\s*)!\s*rlcore(?!\S)", r"\1%rlcore", line) for line in lines]
