"""Tell which exercise a file or a notebook's cell is for, by its name or by its code."""

from __future__ import annotations

import codecs
import functools
import re
from collections.abc import Mapping, Sequence

import attrs

from rlcore.grading.course.folders import Course
from rlcore.grading.course.questions import PLACEHOLDER, Question

_DEFINITION = re.compile(rb"^(?:def|class) +(\w+)", re.MULTILINE)
# What Canvas and browsers add to a name that is taken: "-2", "-" and a UUID, " (1)".
_COPY_MARKS = re.compile(r"(-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|-\d+| ?\(\d+\))+(?=\.)")


@attrs.frozen
class Starters:
    """What students were given, by which their files are told apart."""

    starters: Mapping[str, bytes]  # by exercise
    given: Mapping[str, bytes] = attrs.Factory(dict)  # the course's own files, by path
    questions: Sequence[Question] = ()

    @classmethod
    def of(cls, course: Course) -> Starters:
        stubs = {stem: course.stub(stem).encode() for stem in course.stems}
        return cls(stubs, course.given, course.questions)

    def given_as(self, path: str) -> str | None:
        """The given file of which `path` is a copy, by its name."""
        paths = f"/{path}", f"/{original_name(path)}"
        fitting = (name for name in self.given if any(p.endswith(f"/{name}") for p in paths))
        return max(fitting, key=len, default=None)

    def is_expected(self, path: str) -> bool:
        """Whether a question asks for such a file."""
        return any(is_called(path, question.file) for question in self.questions)

    def is_blank(self, data: bytes) -> bool:
        """Whether a file holds only a question, or the words that stand where its answer goes."""
        texts = [PLACEHOLDER, *(question.text for question in self.questions)]
        return content(data) in [content(text.encode()) for text in texts]

    def exercise_of(self, name: str) -> str | None:
        """The exercise whose name is part of a file's, in any case and with any separators."""
        words = _words(name)
        return max((s for s in self.starters if _words(s) in words), key=len, default=None)

    def supplied(self, path: str) -> bool:
        """Whether a file is one that came with the exercises and is not to be answered."""
        name = path.rpartition("/")[2]
        stem = self.exercise_of(name)
        if stem is None:
            return name.startswith("conftest") or name.endswith(".whl") or "given.zip/" in path
        record = name.endswith(".json") and ".ipynb" not in name.lower()
        return record or _words(name).startswith(_words(f"test_{stem}"))

    def is_work(self, stem: str, source: bytes) -> bool:
        """Whether `source` is neither empty nor the untouched starter."""
        return content(source) not in (content(self.starters[stem]), b"")

    def attempted_in(self, source: bytes, besides: str | None = None) -> list[str]:
        """The exercises of which `source` defines a function or class.

        A name does not count if the starter of the exercise `besides` has it too.
        """
        names = _definitions(source) - _definitions(self.starters[besides] if besides else b"")
        return [stem for stem, starter in self.starters.items() if names & _definitions(starter)]

    def filled_in(self, source: bytes) -> str | None:
        """The one exercise whose starter this is, filled in: all its unindented lines remain."""
        stems = [
            s for s in self.attempted_in(source) if _outline(self.starters[s]) <= _outline(source)
        ]
        return stems[0] if len(stems) == 1 else None


def is_called(path: str, expected: str) -> bool:
    """Whether a file has about the name that a question expects, as a file of any type but code.

    >>> is_called("week 3/My Report (1).docx", "report.pdf"), is_called("plot.py", "plot.png")
    (True, False)
    """
    name = path.rpartition("/")[2]
    code = name.endswith(".py") and not expected.endswith(".py")
    return _words(expected.rpartition(".")[0]) in _words(name) and not code


def original_name(name: str) -> str:
    return _COPY_MARKS.sub("", name)


def content(source: bytes) -> bytes:
    """A file without what saving it in another editor may change."""
    return source.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip()


@functools.lru_cache
def _definitions(source: bytes) -> frozenset[bytes]:
    return frozenset(_DEFINITION.findall(content(source)))


def _outline(source: bytes) -> set[bytes]:
    return {line.rstrip() for line in content(source).splitlines() if line[:1].strip()}


@functools.lru_cache
def _words(name: str) -> str:
    return " " + re.sub(r"[\W_]+", " ", name.casefold()).strip() + " "
