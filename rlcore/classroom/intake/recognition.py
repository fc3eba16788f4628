"""Tell which exercise a file or a notebook's cell is for, by its name or by its code."""

from __future__ import annotations

import codecs
import functools
import re
from collections.abc import Mapping

import attrs

_DEFINITION = re.compile(rb"^(?:def|class) +(\w+)", re.MULTILINE)


@attrs.frozen
class Handout:
    """What students were given, by which their files are told apart."""

    starters: Mapping[str, bytes]  # by exercise

    def exercise_of(self, name: str) -> str | None:
        """The exercise whose name is part of a file's, in any case and with any separators."""
        words = _words(name)
        return max((s for s in self.starters if _words(s) in words), key=len, default=None)

    def supplied(self, name: str) -> bool:
        """Whether a file is one that came with the exercises and is not to be answered."""
        stem = self.exercise_of(name)
        if stem is None:
            return name.startswith("conftest")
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
