"""The students' folder: the exercises, a README, a copy of rlcore and perhaps a notebook."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from rlcore.classroom.handout.installation import TEMPLATES, build_wheel
from rlcore.classroom.handout.notebook import write_notebook
from rlcore.classroom.handout.requirements import REQUIREMENTS, requirements_file
from rlcore.errors import InputError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course
from rlcore.support.saving import make_folder

NOTEBOOK = "exercises.ipynb"
FORMAT = 1

_MANIFEST = ".handout.json"
_LEFT_ALONE = (".git", ".venv")
# What trying out a handout leaves behind, which may be the bytecode of an answer.
_DISPOSABLE = {_MANIFEST, "__pycache__", ".pytest_cache", ".rlcore-hints.json", ".DS_Store"}


def handout_files(course: Course, *, notebook: bool) -> dict[str, bytes]:
    """The content of each file that students get, by its relative path."""
    texts = course.handout()
    exercises = [Exercise.from_json(texts[f"checks/{stem}.json"]) for stem in course.stems]
    wheel_name, wheel = build_wheel()
    files = {name: text.encode() for name, text in texts.items()} | {wheel_name: wheel}
    files |= requirements_file(course)
    packages = f"{wheel_name} -r {REQUIREMENTS}" if REQUIREMENTS in files else wheel_name

    def filled(template: str) -> str:
        return Template((TEMPLATES / template).read_text(encoding="utf-8")).substitute(
            exercises=_table(exercises),
            grading=_how_it_is_graded(exercises),
            first=course.stems[0],
            packages=packages,
        )

    if notebook:
        starters = {stem: course.stub(stem) for stem in course.stems}
        support = {n: data for n, data in files.items() if n.removesuffix(".py") not in starters}
        files[NOTEBOOK] = write_notebook(filled("notebook.md"), starters, support, packages)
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


def replaceable(folder: Path) -> list[Path]:
    """The files of an earlier handout in `folder`. Anything else there is refused."""
    try:
        written = json.loads((folder / _MANIFEST).read_bytes())["files"]
    except (OSError, ValueError, KeyError):
        written = {}
    files = []
    for path in filter(Path.is_file, folder.rglob("*")):
        name = path.relative_to(folder)
        if name.parts[0].startswith(_LEFT_ALONE):
            continue
        if _DISPOSABLE.isdisjoint(name.parts) and written.get(name.as_posix()) != _digest(path):
            raise InputError(
                f"{path} is not part of an untouched handout. It would be lost, or go out to "
                "students. Move it away, or give --out a new folder."
            )
        files.append(path)
    return files


def write_handout(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put `files` in `folder`, in place of any earlier handout."""
    for path in replaceable(folder):
        path.unlink()
    make_folder(folder)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    manifest = {"format": FORMAT, "files": {name: _digest(folder / name) for name in files}}
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
