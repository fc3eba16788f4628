"""Find a student's answer to each exercise among whatever they handed in."""

from __future__ import annotations

import codecs
import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack

import attrs

from rlcore.classroom.archives import MB, File, Unpacker, Unreadable
from rlcore.classroom.notebooks import read_notebook
from rlcore.classroom.platforms import Label
from rlcore.classroom.submissions import Upload

MAX_ANSWER_BYTES = 1 * MB
MAX_NOTEBOOK_BYTES = 50 * MB  # plots are stored inside
MAX_CANDIDATES = 200

_TOO_MANY = f"more than the limit of {MAX_CANDIDATES} possible answers"
_PYTHON = re.compile(r"\.py([- (][^.]*)?(\.txt)?$", re.IGNORECASE)
_NOTEBOOK = re.compile(r"\.ipynb\b", re.IGNORECASE)
# What Canvas and browsers add to a name that is taken: "-2", "-" and a UUID, " (1)".
_COPY_MARKS = re.compile(r"(-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|-\d+| ?\(\d+\))+(?=\.)")


@attrs.frozen
class Answer:
    """A file's exact bytes, and where in the submission they were found."""

    path: str
    source: bytes
    label: Label  # of the upload that it came in


@attrs.frozen
class Problem:
    """Why an exercise has no answer to grade. If `review`, a person must decide on its mark."""

    cause: str
    review: bool = False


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
        return _words(name).startswith(_words(f"test_{stem}")) or name.endswith(".json")


def find_answers(
    uploads: Iterable[Upload], handout: Handout, stems: Collection[str]
) -> dict[str, Answer | Problem]:
    """For each of `stems`, the one answer to grade, or the reason why there is none."""
    try:
        with ExitStack() as stack:
            search = _Search(handout, stems)
            unpacker = Unpacker(stack)
            for upload in uploads:
                for file in unpacker.unpack(upload.files()):
                    search.look_at(file, upload.label)
    except Unreadable as error:
        return dict.fromkeys(stems, Problem(f"refused: {error}", review=True))
    return {stem: search.choose(stem) for stem in stems}


@attrs.define
class _Search:
    """The candidate answers seen so far in one submission, and the files left unexplained."""

    handout: Handout
    stems: Collection[str]
    found: dict[str, list[Answer]] = attrs.Factory(lambda: defaultdict(list))
    unknown_code: list[str] = attrs.Factory(list)
    other_files: list[str] = attrs.Factory(list)

    def look_at(self, file: File, label: Label) -> None:
        stem = self.handout.exercise_of(file.name)
        if self.handout.supplied(file.name):
            return
        if _NOTEBOOK.search(file.name):
            self._look_in_notebook(file, label)
        elif stem and _PYTHON.search(file.name):
            if stem in self.stems:
                self._add(stem, Answer(file.path, file.read(MAX_ANSWER_BYTES), label))
        elif stem or re.search(r"\.(py|rar|7z|tar|tgz)\b", file.name, re.IGNORECASE):
            self.unknown_code.append(file.path)
        else:
            self.other_files.append(file.path)

    def _look_in_notebook(self, file: File, label: Label) -> None:
        try:
            written, code = read_notebook(file.read(MAX_NOTEBOOK_BYTES))
        except ValueError:
            self.unknown_code.append(f"{file.path} (a damaged notebook)")
            return
        if len(written) > MAX_CANDIDATES:
            raise Unreadable(_TOO_MANY)
        named = [(self.handout.exercise_of(name), text) for name, text in written]
        answers = [answer for answer in named if answer[0]]
        for stem, text in answers or [(self.handout.exercise_of(file.name), code)]:
            if stem is None:
                self.unknown_code.append(file.path)
            elif stem in self.stems:
                self._add(stem, Answer(file.path, text.encode("utf-8", "replace"), label))

    def _add(self, stem: str, answer: Answer) -> None:
        if len(answer.source) > MAX_ANSWER_BYTES:
            raise Unreadable(f"{answer.path} holds an answer of over {MAX_ANSWER_BYTES // MB} MB")
        if sum(map(len, self.found.values())) >= MAX_CANDIDATES:
            raise Unreadable(_TOO_MANY)
        self.found[stem].append(answer)

    def choose(self, stem: str) -> Answer | Problem:
        starter = _content(self.handout.starters[stem])
        worked = [a for a in self.found[stem] if _content(a.source) not in (starter, b"")]
        distinct = {_content(answer.source): answer for answer in _not_superseded(worked)}
        if len(distinct) == 1:
            return next(iter(distinct.values()))
        if distinct:
            paths = _some([answer.path for answer in distinct.values()])
            return Problem(f"{len(distinct)} different answers, in {paths}", review=True)
        cause = "missing"
        for answer in self.found[stem]:
            cause = "untouched starter" if _content(answer.source) else "empty file"
        if self.unknown_code:
            return Problem(f"{cause}, but may be in {_some(self.unknown_code)}", review=True)
        if not any(self.found.values()):
            instead = f"only {_some(self.other_files)}" if self.other_files else "no answer"
            return Problem(f"missing: {instead} was handed in", review=True)
        return Problem(cause)


def _not_superseded(answers: list[Answer]) -> list[Answer]:
    """Leave out each answer from a file of which the platform shows a later upload."""

    def name(answer: Answer) -> str:
        return _COPY_MARKS.sub("", answer.label.file_name.lower())

    latest: dict[str, int] = defaultdict(int)
    for answer in answers:
        latest[name(answer)] = max(latest[name(answer)], answer.label.file_id)
    return [answer for answer in answers if answer.label.file_id == latest[name(answer)]]


def _content(source: bytes) -> bytes:
    """A file without what saving it in another editor may change."""
    return source.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip()


@functools.lru_cache
def _words(name: str) -> str:
    return " " + re.sub(r"[\W_]+", " ", name.casefold()).strip() + " "


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
