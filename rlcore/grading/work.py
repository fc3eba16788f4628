"""A student's files: which exercise each one answers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rlcore.errors import InputError, suggest
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import OUR_HANDOUT, Course, find_stem, load_course, recorded_in
from rlcore.grading.judge import MOST_SOURCE_BYTES
from rlcore.grading.supplied import imports


class AnswerFile(NamedTuple):
    """An exercise, and where the answer to it is, or should be."""

    course: Course
    path: Path

    def exercise(self) -> Exercise:
        return self.course.exercise(self.path.stem)

    def read(self) -> bytes | None:
        """The answer, or None if there is no such file."""
        try:
            with self.path.open("rb") as file:
                return file.read(MOST_SOURCE_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None

    def beside(self) -> dict[str, bytes]:
        """The student's modules that the answer imports, and their copies of the given files."""
        folder = self.path.parent
        files, seen, waiting = {}, {self.path}, [self.read() or b""]
        paths = [folder / name for name in self.course.given]
        while waiting:
            for module in imports(waiting.pop()):
                paths += [folder / f"{module}.py", *(folder / module).rglob("*.py")]
            for path in set(paths) - seen:
                seen.add(path)
                with suppress(OSError):
                    files[path.relative_to(folder).as_posix()] = data = path.read_bytes()
                    waiting += [data] * (path.suffix == ".py")
        return files


def find_answer_files(name: str, course: str | Path | None = None) -> list[AnswerFile]:
    """The exercises in a folder, or the one that a file's path or a name such as "3" stands for.

    They belong to `course` if it is given, or else to the handout that they lie in, to rlcore's own
    course, or to the course whose source they are. Only a handout's folder must hold them all.
    """
    path = Path(name)
    folder = path if path.is_dir() else path.parent
    known: list[str] = []
    for candidate in [load_course(course)] if course else _courses(folder):
        files = [AnswerFile(candidate, folder / f"{stem}.py") for stem in candidate.stems]
        if not path.is_dir():
            with suppress(InputError):
                stem = path.stem if path.exists() else find_stem(path.name, candidate.stems)
                path = path.with_name(f"{stem}{path.suffix or '.py'}")
            files = [task for task in files if task.path == path]
        elif candidate.folder != folder:
            files = [task for task in files if task.path.exists()]
        if files:
            return files
        known += candidate.stems
    if path.is_dir():
        inner = sorted(p.parents[1] for p in path.glob("*/checks/*.json"))
        advice = f"Did you mean {inner[0]}?" if inner else "`rlcore start DIR` lays them out."
        raise InputError(f"There are no exercises in {path.resolve()}. {advice}")
    problem = "is not named as an exercise" if path.exists() else "is no file, folder or exercise"
    names = dict.fromkeys(f"{stem}.py" for stem in known)
    raise InputError(f"{name} {problem}. {suggest(path.name, names)}")


def _courses(folder: Path) -> Iterator[Course]:
    if recorded_in(folder):
        yield load_course(folder)
    yield load_course(OUR_HANDOUT)
    if not recorded_in(folder) and any(folder.glob("checks/test_*.py")):
        yield load_course(folder)
