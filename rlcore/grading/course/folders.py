"""A course: an author's source folder, or the handout that was built from one."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import attrs

from rlcore.errors import InputError, suggest
from rlcore.grading.course import given, questions
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.questions import Question
from rlcore.grading.course.recording import record
from rlcore.grading.course.source import Source, companions, read_source, read_text
from rlcore.support.saving import zipped

_PACKAGE = Path(__file__).resolve().parents[2]
_INSTALLED = (_PACKAGE / "exercises" / "checks").is_dir()
#: rlcore's own fifteen exercises: package data in a wheel, and a top-level folder in a checkout.
OUR_HANDOUT = (_PACKAGE if _INSTALLED else _PACKAGE.parent) / "exercises"
OUR_SOURCE = None if _INSTALLED else _PACKAGE.parent / "solutions"

_CONFTEST = '''\
"""Lets `pytest` run the checks and add up their points."""

from rlcore.grading.pytest_support import (  # noqa: F401
    pytest_ignore_collect,
    pytest_terminal_summary,
)
'''
SOURCE_CONFTEST = '''\
"""Lets `pytest` run the checks on the solutions, with the files in given/."""

from rlcore.grading.pytest_support import pytest_make_collect_report  # noqa: F401
'''


class Course(ABC):
    """Exercises, each known by the stem of its file's name."""

    has_solutions: ClassVar[bool]

    def __init__(self, folder: Path, stems: Sequence[str]) -> None:
        self.folder = folder
        #: Those that are graded by their checks. The rest are the questions, which a person marks.
        written = _questions_in(folder)
        self.stems = [stem for stem in stems if stem not in written]
        self.questions = [
            Question.from_text(stem, read_text(folder / questions.FOLDER / f"{stem}.md"))
            for stem in stems
            if stem in written
        ]
        self.given: dict[str, bytes] = {}

    @abstractmethod
    def stub(self, stem: str) -> str:
        """The file that a student starts from."""

    @abstractmethod
    def exercise(self, stem: str, seed: str | None = None) -> Exercise:
        """As students have it or, given a secret seed, with hidden checks and fresh cases."""

    def handout(self) -> dict[str, bytes]:
        """The content of each file that students get, by its relative path."""
        texts = {"conftest.py": _CONFTEST}
        for stem in self.stems:
            exercise = self.exercise(stem)
            texts[f"{stem}.py"] = self.stub(stem)
            texts[f"checks/test_{stem}.py"] = exercise.visible_code
            texts[f"checks/{stem}.json"] = attrs.evolve(exercise, visible_code="").to_json()
        texts |= {question.path: question.text for question in self.questions}
        copy = {given.ARCHIVE: zipped(self.given)} if self.given else {}
        return {name: text.encode() for name, text in texts.items()} | self.given | copy


class SourceCourse(Course):
    has_solutions = True

    def __init__(self, folder: Path, stems: Sequence[str]) -> None:
        super().__init__(folder, stems)
        names = [f"{stem}.py" for stem in _solutions_in(folder)]
        solutions = {name: read_text(folder / name).encode() for name in names}
        answers = [*names, *(question.file for question in self.questions)]
        self.given = given.read_folder(folder / given.FOLDER, answers)
        self.sources: dict[str, Source] = {
            stem: read_source(folder / f"{stem}.py", self.given, solutions) for stem in self.stems
        }
        # A misnamed file would be ignored, and with it the hidden checks or the hints.
        known = [name for stem in _solutions_in(folder) for name in companions(stem)]
        for path in folder.glob("*/[!_.]*.py"):
            name = path.relative_to(folder).as_posix()
            secret = ("test_hidden" if name.startswith("given/") else "hidden") in path.name.lower()
            ours = path.parent.name.lower() in ("checks", "private")
            if name not in known and (ours or (secret and path.parent.name[0] not in "_.")):
                likely = [k for k in known if k.startswith("private/") or not secret]
                raise InputError(f"{path} belongs to no exercise. {suggest(name, likely)}")

    def left_out(self) -> list[str]:
        """The files and folders here that play no part in the course, so that none is forgotten."""
        used = {f"{given.FOLDER}/{name}" for name in self.given}
        used |= {name for s in _solutions_in(self.folder) for name in (f"{s}.py", *companions(s))}
        used |= {f"{questions.FOLDER}/{stem}.md" for stem in _questions_in(self.folder)}
        used |= {"requirements.txt", "private/seed.txt"}
        if (path := self.folder / "conftest.py").is_file() and read_text(path) == SOURCE_CONFTEST:
            used.add(path.name)
        folders = {parent.as_posix() for name in used for parent in Path(name).parents}

        def unused(folder: Path) -> Iterator[str]:
            for path in sorted(folder.iterdir()):
                name = path.relative_to(self.folder)
                if name.as_posix() in folders and path.is_dir():
                    yield from unused(path)
                elif name.as_posix() not in used and not given.is_clutter(name):
                    yield name.as_posix() + "/" * path.is_dir()

        return list(unused(self.folder))

    def stub(self, stem: str) -> str:
        return self.sources[stem].stub

    def exercise(self, stem: str, seed: str | None = None) -> Exercise:
        return record(self.sources[stem], seed)


class Handout(Course):
    """It has no solutions to run, so a seed only picks among the cases that were recorded."""

    has_solutions = False

    def __init__(self, folder: Path, stems: Sequence[str]) -> None:
        super().__init__(folder, stems)
        self.given = given.read_archive(folder / given.ARCHIVE)

    def stub(self, stem: str) -> str:
        return read_text(self.folder / f"{stem}.py")

    def exercise(self, stem: str, seed: str | None = None) -> Exercise:
        path = self.folder / "checks" / f"{stem}.json"
        try:
            recorded = Exercise.from_json(read_text(path))
        except InputError as error:
            raise InputError(f"{path}: {error} Get a new copy of the checks folder.") from None
        return attrs.evolve(
            recorded,
            visible_code=read_text(path.with_name(f"test_{stem}.py")),
            given=self.given,
            salt="" if seed is None else hashlib.sha256(seed.encode()).hexdigest(),
        )


def recorded_in(folder: Path) -> list[str]:
    """The stems of the exercises in a handout. Any other folder has none."""
    paths = folder.glob("checks/*.json")
    return sorted(p.stem for p in paths if p.with_name(f"test_{p.stem}.py").exists())


def _solutions_in(folder: Path) -> list[str]:
    return sorted(p.stem for p in folder.glob("[!_.]*.py") if p.stem != "conftest")


def _questions_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob(f"{questions.FOLDER}/[!_.]*.md"))


def load_course(folder: str | Path | None = None, only: Iterable[str] = ()) -> Course:
    """The course in `folder`, or rlcore's own, with all its exercises or `only` those named."""
    if folder is None:
        folder = OUR_SOURCE if OUR_SOURCE and OUR_SOURCE.is_dir() else OUR_HANDOUT
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"A course is a folder, but there is no folder {folder}.")
    stems = (recorded_in(folder) or _solutions_in(folder)) + _questions_in(folder)
    if twice := sorted({stem for stem in stems if stems.count(stem) > 1}):
        raise InputError(f"{twice[0]} is both an exercise and a question. Rename one of them.")
    if not stems:
        raise InputError(f"{folder} holds no exercises. `rlcore new DIR` makes an example course.")
    chosen = {find_stem(name, stems) for name in only} or stems
    kind = Handout if recorded_in(folder) else SourceCourse
    return kind(folder, [stem for stem in stems if stem in chosen])


def find_stem(name: str, stems: list[str]) -> str:
    """The stem that `name` stands for.

    >>> [find_stem(name, ["ex03_td", "ex13_q"]) for name in ("3", "EX03", "ex03_td.py")]
    ['ex03_td', 'ex03_td', 'ex03_td']
    """
    wanted = name.strip().lower().removesuffix(".py")
    for spellings in (_exactly, _by_prefix):
        found = [stem for stem in stems if wanted in spellings(stem.lower())]
        if len(found) == 1:
            return found[0]
    raise InputError(f"There is no exercise {name!r}. {suggest(wanted, stems)}")


def _exactly(stem: str) -> list[str]:
    return [stem]


def _by_prefix(stem: str) -> list[str]:
    prefix = stem.partition("_")[0]
    number = "".join(filter(str.isdigit, prefix))
    return [prefix, number, number.lstrip("0")] if number else [prefix]
