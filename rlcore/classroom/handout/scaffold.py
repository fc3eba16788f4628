"""Start an instructor's own course from a working example."""

from __future__ import annotations

import shutil
from pathlib import Path

from rlcore.classroom.handout.installation import EXAMPLE_COURSE
from rlcore.classroom.seeds import COURSE_SEED, find_seed
from rlcore.errors import InputError
from rlcore.support.saving import make_folder


def new_course(folder: Path) -> None:
    """Write the example course, with a seed of its own, into a new or empty folder."""
    if not EXAMPLE_COURSE.is_dir():
        raise InputError(
            "This copy of rlcore came with a handout, and has no example course. "
            "Install rlcore from its source to write a course."
        )
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give a new folder, so that nothing is replaced.")
    make_folder(folder)
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(EXAMPLE_COURSE, folder, ignore=ignore, dirs_exist_ok=True)
    find_seed(folder / COURSE_SEED)
