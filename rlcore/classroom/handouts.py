"""The students' folder: the exercises, a README, a copy of rlcore and perhaps a notebook."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from rlcore.classroom.archives import folder_files
from rlcore.classroom.installation import TEMPLATES, build_wheel
from rlcore.classroom.notebooks import write_notebook
from rlcore.classroom.writing import make_folder
from rlcore.errors import InputError
from rlcore.grading.course import Course
from rlcore.grading.exercise import Exercise

NOTEBOOK = "exercises.ipynb"
FORMAT = 1

_MANIFEST = ".handout.json"


def handout_files(course: Course, *, notebook: bool) -> dict[str, bytes]:
    """The content of each file that students get, by its relative path."""
    texts = course.handout()
    exercises = [Exercise.from_json(texts[f"checks/{stem}.json"]) for stem in course.stems]
    wheel_name, wheel = build_wheel()
    files = {name: text.encode() for name, text in texts.items()} | {wheel_name: wheel}

    def filled(template: str) -> str:
        return Template((TEMPLATES / template).read_text(encoding="utf-8")).substitute(
            exercises=_table(exercises),
            grading=_how_it_is_graded(exercises),
            first=course.stems[0],
            wheel=wheel_name,
        )

    if notebook:
        starters = {stem: course.stub(stem) for stem in course.stems}
        support = {n: data for n, data in files.items() if n.removesuffix(".py") not in starters}
        files[NOTEBOOK] = write_notebook(filled("notebook.md"), starters, support, wheel_name)
    return files | {"README.md": filled("handout.md").encode()}


def _table(exercises: Sequence[Exercise]) -> str:
    rows = ["| File | Topic | Points |", "|---|---|---|"]
    for exercise in exercises:
        hidden = f", and {exercise.hidden_points:g} hidden" if exercise.hidden_points else ""
        title = exercise.title.replace("|", r"\|")
        rows.append(f"| `{exercise.stem}.py` | {title} | {exercise.points:g}{hidden} |")
    return "\n".join(rows)


def _how_it_is_graded(exercises: Sequence[Exercise]) -> str:
    text = "Grading runs the checks that you have, on new cases as well."
    if hidden := sum(exercise.hidden_points for exercise in exercises):
        text += f"\nHidden checks are still to come after that. Their points add up to {hidden:g}."
    return text


def check_replaceable(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier handout, just as it was written."""
    if not folder.exists():
        return
    try:
        written = json.loads((folder / _MANIFEST).read_bytes())["files"]
    except (OSError, ValueError, KeyError):
        written = {}
    for file in folder_files(folder):
        if not file.name.startswith(".") and (
            file.path not in written or written[file.path] != _digest(folder / file.path)
        ):
            raise InputError(
                f"{folder / file.path} is not part of an untouched handout. It would be lost, or "
                "go out to students. Move it away, or give --out a new folder."
            )


def write_handout(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put `files` in `folder`, in place of any earlier handout."""
    check_replaceable(folder)
    make_folder(folder)
    for file in list(folder_files(folder)):
        if not file.name.startswith("."):
            (folder / file.path).unlink()
    for cache in [*folder.glob("__pycache__"), *folder.glob("checks/__pycache__")]:
        shutil.rmtree(cache)  # it may hold the bytecode of an answer that was tried out here
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    manifest = {"format": FORMAT, "files": {name: _digest(folder / name) for name in files}}
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
