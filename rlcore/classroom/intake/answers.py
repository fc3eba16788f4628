"""Find a student's answer to each exercise among whatever they handed in."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress

import attrs

from rlcore.classroom.intake.archives import MB, File, Unpacker, Unreadable, outside_environments
from rlcore.classroom.intake.assembly import assemble
from rlcore.classroom.intake.notebooks import is_exported, is_notebook, read_cells
from rlcore.classroom.intake.platforms import Tag
from rlcore.classroom.intake.recognition import Starters, content, original_name
from rlcore.classroom.intake.submissions import Upload
from rlcore.grading import supplied

MAX_ANSWER_BYTES = 1 * MB
MAX_NOTEBOOK_BYTES = 50 * MB  # plots are stored inside
MAX_CANDIDATES = 200
MAX_KEPT_FILES, MAX_KEPT_BYTES = 50, 100 * MB

_TOO_MANY = f"more than the limit of {MAX_CANDIDATES} possible answers"
_PYTHON = re.compile(r"\.py([- (][^.]*)?(\.txt)?$", re.IGNORECASE)
_NOTEBOOK = re.compile(r"\.ipynb\b", re.IGNORECASE)
_CODE = re.compile(r"\.(py|rar|7z|tar|tgz)\b", re.IGNORECASE)
_TEXT = re.compile(r"\.(py|txt)$|^[^.]*$", re.IGNORECASE)  # so not an editor's backup


@attrs.frozen
class Answer:
    """A file's exact bytes, and where in the submission they were found."""

    path: str
    source: bytes
    #: The student's own modules that it imports, by their paths from its folder.
    helpers: Mapping[str, bytes] = attrs.Factory(dict)
    #: It is made of loose cells or cut from an export, so it may be our doing if it cannot run.
    loose: bool = False
    #: Other cells of its notebook may belong to it, or some that were joined to it may not.
    doubtful: bool = False


@attrs.frozen
class Problem:
    """Why an exercise has no answer to grade. If `review`, a person must decide on its mark."""

    cause: str
    review: bool = False


@attrs.frozen
class Work:
    """All that one student handed in."""

    answers: dict[str, Answer | Problem]
    #: By path, each file that is not simply an answer. None if it is too much to keep.
    others: dict[str, bytes | None] = attrs.Factory(dict)
    #: The given files of which the student's copy differs.
    altered: list[str] = attrs.Factory(list)


def read_work(uploads: Iterable[Upload], starters: Starters, stems: Collection[str]) -> Work:
    """For each of `stems`, the one answer to grade or why there is none; and the other files."""
    search = _Search(starters, stems)
    with ExitStack() as stack:
        unpacker = Unpacker(stack)
        try:
            for upload in sorted(uploads, key=lambda upload: upload.tag.file_id):
                for file in outside_environments(unpacker.unpack(upload.files())):
                    search.look_at(file, upload.tag)
        except Unreadable as error:
            return Work(dict.fromkeys(stems, Problem(f"refused: {error}", review=True)))
        answers = search.answers()
        return Work(answers, search.others(answers), sorted(search.altered))


_Found = dict[str, list[tuple[Answer, Tag]]]


@attrs.define
class _Search:
    """The candidate answers seen so far in one submission, and the files left unexplained."""

    starters: Starters
    stems: Collection[str]
    found: _Found = attrs.Factory(lambda: defaultdict(list))
    #: Answers in Markdown or raw cells, which count only if there is no other.
    in_text: _Found = attrs.Factory(lambda: defaultdict(list))
    #: Code under no exercise's name that defines what an exercise asks for.
    rivals: dict[str, list[Answer]] = attrs.Factory(lambda: defaultdict(list))
    #: The answers to other exercises that do so. It may be only a helper that was pasted in.
    also_in: dict[str, list[str]] = attrs.Factory(lambda: defaultdict(list))
    unknown_code: list[Answer] = attrs.Factory(list)
    modules: dict[str, bytes] = attrs.Factory(dict)  # by path
    files: list[File] = attrs.Factory(list)
    altered: set[str] = attrs.Factory(set)

    def look_at(self, file: File, tag: Tag) -> None:
        if self.starters.supplied(file.path) or self._is_given(file):
            return
        stem = self.starters.exercise_of(file.name)
        named = stem and _PYTHON.search(file.name)
        needed = (named and stem in self.stems) or _NOTEBOOK.search(file.name)
        data = b""
        if needed or _TEXT.search(file.name):
            with suppress(*([] if needed else [Unreadable])):  # mere data costs nobody a mark
                data = file.read(MAX_NOTEBOOK_BYTES)
        if file.name.endswith(".py"):
            self.modules[original_name(file.path)] = data[: MAX_ANSWER_BYTES + 1]
        if stem and named and not needed:  # not set this time, but an answer may import it
            self.found[stem].append((Answer(file.path, data), tag))
            return
        self.files.append(file)
        if _NOTEBOOK.search(file.name) or is_notebook(data):
            self._look_in_notebook(file, data, tag)
            return
        answer = Answer(file.path, data if named or len(data) <= MAX_ANSWER_BYTES else b"")
        if not named and (stem or _CODE.search(file.name)):
            self.unknown_code.append(answer)
        self._add(stem if named else None, answer, tag)

    def _is_given(self, file: File) -> bool:
        """Whether the file is a copy of a given one. If it differs, that is noted."""
        if name := self.starters.given_as(file.path):
            ours, theirs = self.starters.given[name], b""
            with suppress(Unreadable):
                theirs = file.read(2 * len(ours) + MB)
            if content(theirs) != content(ours):
                self.altered.add(name)
                self.files.append(file)
                self.modules[file.path] = theirs  # it may be a namesake in the student's package
        return bool(name)

    def _look_in_notebook(self, file: File, data: bytes, tag: Tag) -> None:
        try:
            cells = read_cells(data)
        except ValueError:
            self.unknown_code.append(Answer(f"{file.path} (a damaged notebook)", b""))
            return
        if sum(bool(cell.writes) for cell in cells) > MAX_CANDIDATES:
            raise Unreadable(_TOO_MANY)
        parts = assemble(cells, self.starters, self.starters.exercise_of(file.name))
        if not any(stem for stem, *_ in parts):
            self.unknown_code.append(Answer(file.path, b""))
        exported = is_exported(data)
        for stem, cell, doubtful in parts:
            answer = Answer(
                file.path, cell.source, loose=exported or not cell.writes, doubtful=doubtful
            )
            if cell.writes and cell.runs:
                beside = file.path.removesuffix(file.name) + cell.writes
                if self._is_given(written := File.of(beside, cell.source)):
                    continue
                if cell.writes.endswith(".py"):
                    self.modules[beside] = cell.source
                elif self.starters.is_expected(cell.writes):
                    self.files.append(written)
                    continue
            if cell.runs:
                self.unknown_code += [] if stem else [answer]
                self._add(stem, answer, tag)
            elif stem:
                self.in_text[stem].append((attrs.evolve(answer, loose=True), tag))
            else:
                for other in self.starters.attempted_in(cell.source):
                    self.also_in[other].append(file.path)

    def _add(self, stem: str | None, answer: Answer, tag: Tag) -> None:
        """Keep an answer to `stem`, or else code that may be an answer to any exercise."""
        if stem and len(answer.source) > MAX_ANSWER_BYTES:
            limit = f"the limit of {MAX_ANSWER_BYTES // MB} MB"
            raise Unreadable(f"{answer.path} holds an answer that is larger than {limit}")
        if stem:
            self.found[stem].append((answer, tag))
        for other in self.starters.attempted_in(answer.source, besides=stem):
            if stem:
                self.also_in[other].append(answer.path)
            else:
                self.rivals[other].append(answer)
        kept = sum(map(len, self.found.values())) + sum(map(len, self.rivals.values()))
        if kept > MAX_CANDIDATES:
            raise Unreadable(_TOO_MANY)

    def answers(self) -> dict[str, Answer | Problem]:
        drafts = {f"{stem}.py": self._worked(stem) for stem in self.starters.starters}
        worked = {
            s: [self._with_helpers(a, s, drafts) for a in drafts[f"{s}.py"]] for s in self.stems
        }
        imported = {s for found in worked.values() for a in found for s in a.helpers.values() if s}
        unknown = [answer.path for answer in self.unknown_code if answer.source not in imported]
        return {stem: self._choose(stem, worked[stem], unknown) for stem in self.stems}

    def _worked(self, stem: str) -> list[Answer]:
        for found in (self.found[stem], self.in_text[stem]):
            if worked := [x for x in found if self.starters.is_work(stem, x[0].source)]:
                return _not_superseded(worked)
        return []

    def _with_helpers(self, answer: Answer, stem: str, drafts: dict[str, list[Answer]]) -> Answer:
        """It may import the answers to other exercises too, wherever those were found."""
        folder = answer.path[: answer.path.rfind("/") + 1]
        beside = {p[len(folder) :]: x for p, x in self.modules.items() if p.startswith(folder)}
        beside |= {name: found[-1].source for name, found in drafts.items() if found}
        beside.pop(f"{stem}.py", None)
        names = {os.fsencode(supplied.module_of(path)) for path in beside}
        if not any(name in answer.source for name in names):
            return answer  # as most do, which saves parsing them
        helpers = supplied.helpers(answer.source, beside, self.starters.given)
        if len(helpers) > MAX_CANDIDATES or sum(map(len, helpers.values())) > MAX_ANSWER_BYTES:
            helpers = {}  # a whole library: the failed import sends the answer to review
        used = [answer, *(other for name in helpers for other in drafts.get(name, ()))]
        unsure = any(  # of which file is meant
            len({content(other.source) for other in drafts[name]}) > 1 or self.rivals[name[:-3]]
            for name in helpers
            if name in drafts
        )
        doubtful = unsure or any(other.doubtful for other in used)
        return Answer(answer.path, answer.source, helpers, any(x.loose for x in used), doubtful)

    def _choose(self, stem: str, worked: list[Answer], unknown: list[str]) -> Answer | Problem:
        helpers = [source for answer in worked for source in answer.helpers.values()]
        worked = [answer for answer in worked if answer.source not in helpers] or worked
        rivals = [
            rival
            for rival in self.rivals[stem]
            if self.starters.is_work(stem, rival.source) and rival.source not in helpers
        ]
        if worked:
            distinct = {content(answer.source): answer for answer in worked}
            for rival in rivals:
                distinct.setdefault(content(rival.source), rival)
            if len(distinct) == 1:
                return next(iter(distinct.values()))
            paths = some(answer.path for answer in distinct.values())
            return Problem(f"{len(distinct)} different answers, in {paths}", review=True)
        cause = "missing"
        for answer, _ in self.found[stem]:
            cause = "untouched starter" if content(answer.source) else "empty file"
        if places := [*(rival.path for rival in rivals), *self.also_in[stem], *unknown]:
            return Problem(f"{cause}, but may be in {some(places)}", review=True)
        if not any(self.found[s] or self.in_text[s] for s in self.stems):
            instead = f"only {some(f.path for f in self.files)}" if self.files else "no answer"
            return Problem(f"missing: {instead} was handed in", review=True)
        return Problem(cause)

    def others(self, answers: Mapping[str, Answer | Problem]) -> dict[str, bytes | None]:
        """The other files, as far as the limits allow. Those that a question expects come first."""
        graded = {(a.path, a.source) for a in answers.values() if isinstance(a, Answer)}
        others: dict[str, bytes | None] = {}
        room = MAX_KEPT_BYTES
        for file in sorted(self.files, key=lambda file: not self.starters.is_expected(file.name)):
            if len(others) == MAX_KEPT_FILES:
                others["and more"] = None
                break
            try:
                data = file.read(room)
            except Unreadable:
                others[file.path] = None
                continue
            stem = self.starters.exercise_of(file.name)
            ours = self.starters.is_blank(data) or (stem and not self.starters.is_work(stem, data))
            if not ours and (file.path, data) not in graded:
                others[file.path], room = data, room - len(data)
        return others


def _not_superseded(found: list[tuple[Answer, Tag]]) -> list[Answer]:
    """Leave out each answer from a file of which the platform shows a later upload."""

    def name(tag: Tag) -> str:
        return original_name(tag.file_name.lower())

    latest: dict[str, int] = defaultdict(int)
    for _, tag in found:
        latest[name(tag)] = max(latest[name(tag)], tag.file_id)
    return [answer for answer, tag in found if tag.file_id == latest[name(tag)]]


def some(names: Iterable[str], most: int = 3) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
