"""A course's given/ folder: files that students get as they are, beside the exercises."""

from __future__ import annotations

import io
import sys
import zipfile
from collections.abc import Collection
from pathlib import Path

from rlcore.errors import InputError
from rlcore.grading.course import markers
from rlcore.grading.supplied import module_of

FOLDER = "given"
#: Where a handout keeps the course's copy of them, which the checks use.
ARCHIVE = "checks/given.zip"
#: They are copied for each answer that is graded.
MOST_BYTES = 20 * 10**6

_HANDOUTS_OWN = "checks questions conftest.py readme.md requirements.txt exercises.ipynb"


def is_clutter(path: Path) -> bool:
    """Whether a relative path is something that tools leave behind, and nobody wrote."""
    litter = ("__pycache__", ".DS_Store", ".git", ".ipynb_checkpoints")
    return any(part in litter or part.endswith("_cache") and part[0] == "." for part in path.parts)


def read_folder(folder: Path, answers: Collection[str]) -> dict[str, bytes]:
    """The files in a course's given/. `answers` are the names of the files that students write."""
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = [path.as_posix() for path in paths if not is_clutter(path)]
    if (size := sum((folder / name).stat().st_size for name in names)) > MOST_BYTES:
        raise InputError(f"{folder} holds {size / 1e6:.1f} MB, but the limit is 20 MB.")
    taken = {*_HANDOUTS_OWN.split(), *map(str.lower, answers)}
    modules = {*sys.stdlib_module_names, "rlcore", "numpy", *map(module_of, answers)}
    files = {}
    for name in names:
        path, is_module = folder / name, name.endswith(".py")
        if name.partition("/")[0].lower() in taken:
            raise InputError(
                f"{path} would take the place of one of the handout's own files, or of an answer. "
                "Rename it."
            )
        if is_module and module_of(name) in modules:
            raise InputError(f"{path} would hide the module {module_of(name)}. Rename it.")
        try:
            files[name] = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        if markers.BEGIN.encode() in files[name]:
            raise InputError(
                f"{path} has `{markers.BEGIN}` in it, but students get it as it is. "
                "Move it to the top of the course to make it an exercise."
            )
    return files


def read_archive(path: Path) -> dict[str, bytes]:
    """The files in a handout's copy, if it has one."""
    if not path.exists():
        return {}
    try:
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except Exception as error:  # zipfile has half a dozen kinds
        raise InputError(f"{path}: {error}. Get a new copy of the checks folder.") from None
