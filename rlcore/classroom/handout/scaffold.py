"""Start an instructor's own course from a working example."""

from __future__ import annotations

from pathlib import Path

from rlcore.classroom.handout.installation import EXAMPLE_COURSE
from rlcore.classroom.handout.writing import write_together
from rlcore.classroom.seeds import COURSE_SEED, find_seed
from rlcore.errors import InputError
from rlcore.grading.course.folders import SOURCE_CONFTEST
from rlcore.grading.course.given import is_clutter


def new_course(folder: Path) -> None:
    """Write the example course, with a seed of its own, into a new or empty folder."""
    if not EXAMPLE_COURSE.is_dir():
        raise InputError(
            "This copy of rlcore came with a handout, and has no example course. "
            "Install rlcore from its source to write a course."
        )
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give a new folder, so that nothing is replaced.")
    paths = (path for path in EXAMPLE_COURSE.rglob("*") if path.is_file())
    names = [path.relative_to(EXAMPLE_COURSE) for path in paths]
    files = {x.as_posix(): (EXAMPLE_COURSE / x).read_bytes() for x in names if not is_clutter(x)}
    write_together(folder, files | {"conftest.py": SOURCE_CONFTEST.encode()})
    find_seed(folder / COURSE_SEED)
