"""Find a student's answer to each exercise among whatever they handed in."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress

import attrs

from rlcore.classroom.intake.archives import MB, File, Unpacker, Unreadable, outside_environments
from rlcore.classroom.intake.notebooks import read_notebook
from rlcore.classroom.intake.platforms import Label
from rlcore.classroom.intake.recognition import Handout, content
from rlcore.classroom.intake.submissions import Upload

MAX_ANSWER_BYTES = 1 * MB
MAX_NOTEBOOK_BYTES = 50 * MB  # plots are stored inside
MAX_CANDIDATES = 200

_TOO_MANY = f"more than the limit of {MAX_CANDIDATES} possible answers"
_PYTHON = re.compile(r"\.py([- (][^.]*)?(\.txt)?$", re.IGNORECASE)
_NOTEBOOK = re.compile(r"\.ipynb\b", re.IGNORECASE)
_CODE = re.compile(r"\.(py|rar|7z|tar|tgz)\b", re.IGNORECASE)
_TEXT = re.compile(r"\.(py|txt)$|^[^.]*$", re.IGNORECASE)  # so not an editor's backup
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


def find_answers(
    uploads: Iterable[Upload], handout: Handout, stems: Collection[str]
) -> dict[str, Answer | Problem]:
    """For each of `stems`, the one answer to grade, or the reason why there is none."""
    try:
        with ExitStack() as stack:
            search = _Search(handout, stems)
            unpacker = Unpacker(stack)
            for upload in uploads:
                for file in outside_environments(unpacker.unpack(upload.files())):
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
    #: Code under no exercise's name that defines what an exercise asks for.
    rivals: dict[str, list[Answer]] = attrs.Factory(lambda: defaultdict(list))
    #: The answers to other exercises that do so. It may be only a helper that was pasted in.
    also_in: dict[str, list[str]] = attrs.Factory(lambda: defaultdict(list))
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
        else:
            code = stem or _CODE.search(file.name)
            (self.unknown_code if code else self.other_files).append(file.path)
            source = b""
            if _TEXT.search(file.name):
                with suppress(Unreadable):  # it may well be data, which costs nobody a mark
                    source = file.read(MAX_ANSWER_BYTES)
            self._add(None, Answer(file.path, source, label))

    def _look_in_notebook(self, file: File, label: Label) -> None:
        handout = self.handout
        try:
            written, cells = read_notebook(file.read(MAX_NOTEBOOK_BYTES))
        except ValueError:
            self.unknown_code.append(f"{file.path} (a damaged notebook)")
            return
        if len(written) > MAX_CANDIDATES:
            raise Unreadable(_TOO_MANY)
        parts = [(handout.exercise_of(name) or handout.filled_in(s), s) for name, s in written]
        if (own := handout.exercise_of(file.name)) and not any(stem for stem, _ in parts):
            parts.append((own, b"\n".join(cells)))
        else:  # Beside a saved answer, a plain cell is only the student trying things out.
            saved = {stem for stem, source in parts if stem and handout.is_work(stem, source)}
            unsaved = [cell for cell in cells if saved.isdisjoint(handout.attempted_in(cell))]
            parts += [(handout.filled_in(cell), cell) for cell in unsaved]
        if not parts or not all(stem for stem, _ in parts):
            self.unknown_code.append(file.path)
        for stem, source in parts:
            self._add(stem, Answer(file.path, source, label))

    def _add(self, stem: str | None, answer: Answer) -> None:
        """Keep an answer to `stem`, or else code that may be an answer to any exercise."""
        if stem and len(answer.source) > MAX_ANSWER_BYTES:
            raise Unreadable(f"{answer.path} holds an answer of over {MAX_ANSWER_BYTES // MB} MB")
        if stem and stem in self.stems:
            self.found[stem].append(answer)
        for other in self.handout.attempted_in(answer.source, besides=stem):
            if stem:
                self.also_in[other].append(answer.path)
            else:
                self.rivals[other].append(answer)
        if sum(map(len, [*self.found.values(), *self.rivals.values()])) > MAX_CANDIDATES:
            raise Unreadable(_TOO_MANY)

    def choose(self, stem: str) -> Answer | Problem:
        worked, rivals = (
            [answer for answer in answers if self.handout.is_work(stem, answer.source)]
            for answers in (self.found[stem], self.rivals[stem])
        )
        if worked:
            distinct = {content(a.source): a for a in _not_superseded(worked)}
            for rival in rivals:
                distinct.setdefault(content(rival.source), rival)
            if len(distinct) == 1:
                return next(iter(distinct.values()))
            paths = _some(answer.path for answer in distinct.values())
            return Problem(f"{len(distinct)} different answers, in {paths}", review=True)
        cause = "missing"
        for answer in self.found[stem]:
            cause = "untouched starter" if content(answer.source) else "empty file"
        if places := [*(rival.path for rival in rivals), *self.also_in[stem], *self.unknown_code]:
            return Problem(f"{cause}, but may be in {_some(places)}", review=True)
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


def _some(paths: Iterable[str]) -> str:
    paths = list(dict.fromkeys(paths))
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
