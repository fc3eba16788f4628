"""Split a class's folder or zip into one submission for each student."""

from __future__ import annotations

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import attrs

from rlcore.classroom.intake.archives import (
    ZIP_ERRORS,
    File,
    disk_file,
    folder_files,
    is_clutter,
    zip_files,
)
from rlcore.classroom.intake.platforms import (
    Student,
    Tag,
    canvas_tags,
    impossible,
    moodle_tag,
)
from rlcore.errors import InputError

_EXPECTED = "Give a folder with a subfolder for each student, or the zip from Canvas or Moodle."
_KEPT_APART = (
    "{} files named like {} were taken for a student each, not for one Canvas user's uploads. "
    "If they are one student's, put them in one folder and run again."
)
_PUT_TOGETHER = (
    "{} files named like {} were taken for the uploads of one Canvas user, {}. "
    "If they are several students', give each student a folder and run again."
)

_WHOLE_HAND_IN = re.compile(r"\.(zip|ipynb)$", re.IGNORECASE)
_TOOLS = re.compile(
    r"\.(_.*|git|github|hg|svn|venv.*|idea|vscode|ipynb_checkpoints|.*cache|Trash.*)"
)

# One item at the top of the class's folder or zip: a file, a folder on disk or a zipped folder.
Item = File | Path | list[File]


@attrs.frozen
class Upload:
    """One of the files or folders that a student handed in."""

    tag: Tag
    item: Item

    def files(self) -> Iterable[File]:
        if isinstance(self.item, File):
            return [attrs.evolve(self.item, path=self.tag.file_name.lstrip("."))]
        return folder_files(self.item) if isinstance(self.item, Path) else self.item


@attrs.frozen
class Submission:
    student: Student
    uploads: list[Upload]
    #: What the instructor should know, if it was not certain whose files these are.
    notice: str = ""

    @property
    def late(self) -> bool:
        return any(upload.tag.late for upload in self.uploads)

    @property
    def latest_file_id(self) -> int:
        return max(upload.tag.file_id for upload in self.uploads)


@contextmanager
def open_class(path: Path, ignore: Collection[Path] = ()) -> Iterator[list[Submission]]:
    """The submissions in `path`, in name order. No student's file is read yet.

    `ignore` lists the instructor's own files and folders, which may lie among them.
    """
    with ExitStack() as stack:
        try:
            if path.is_dir():
                items = _folder_items(path, {own.resolve() for own in ignore})
            else:
                items = _zip_items(zip_files(stack.enter_context(zipfile.ZipFile(path))))
        except ZIP_ERRORS as error:
            raise InputError(f"Cannot read {path} ({error}). {_EXPECTED}") from None
        if not items:
            raise InputError(f"There are no submissions in {path}. {_EXPECTED}")
        yield _by_student(items)


def _is_nobodys(name: str, is_folder: bool) -> bool:
    """Whether an item at the top is clutter. Here a leading dot may be part of a person's name."""
    if name.startswith(".") and (is_folder or _WHOLE_HAND_IN.search(name) or moodle_tag(name)):
        return bool(_TOOLS.fullmatch(name))
    return is_clutter(name)


def _folder_items(folder: Path, ignore: set[Path]) -> dict[str, Item]:
    return {
        path.name: path if path.is_dir() else disk_file(path, path.name)
        for path in folder.iterdir()
        if not _is_nobodys(path.name, path.is_dir()) and path.resolve() not in ignore
    }


def _zip_items(files: Iterable[File]) -> dict[str, Item]:
    items: dict[str, Item] = {}
    folders: dict[str, list[File]] = defaultdict(list)
    for file in files:
        top, slash, rest = file.path.partition("/")
        if not file.path or _is_nobodys(top, bool(slash)):
            continue
        if top in ("", ".."):  # keep the whole path, so that it is refused
            folders[file.path].append(file)
        elif slash:
            folders[top].append(attrs.evolve(file, path=rest))
        else:
            items[top] = file
    if not items and len(folders) == 1:  # one student, or the class's folder zipped by hand?
        [(top, inside)] = folders.items()
        if not moodle_tag(top) and _is_a_class(inner := _zip_items(inside)):
            return inner
    return {**items, **folders}


def _is_a_class(items: dict[str, Item]) -> bool:
    if canvas_tags(items) or any(map(moodle_tag, items)):
        return True
    return len(items) > 1 and not any(name.lower().endswith(".py") for name in items)


def _by_student(items: dict[str, Item]) -> list[Submission]:
    canvas = canvas_tags([name for name, item in items.items() if isinstance(item, File)])
    canvas, notices = _believable(canvas)
    stems = Counter(Path(name).stem if isinstance(items[name], File) else name for name in items)
    uploads: dict[Student, list[Upload]] = defaultdict(list)
    said: dict[Student, str] = {}
    for name in sorted(items, key=lambda name: (name.casefold(), name)):
        # A loose file such as student_a.zip is named after its student too.
        loose = isinstance(items[name], File) and stems[Path(name).stem] == 1
        untagged = Tag(Student(Path(name).stem if loose else name), name)
        tag = moodle_tag(name) or canvas.get(name) or untagged
        uploads[tag.student].append(Upload(tag, items[name]))
        said[tag.student] = notices.get(name, "")
    return [Submission(student, theirs, said[student]) for student, theirs in uploads.items()]


def _believable(tags: dict[str, Tag]) -> tuple[dict[str, Tag], dict[str, str]]:
    """Those Canvas tags that can be believed, and a notice for each file that is in doubt.

    An instructor's own names, such as lab_7_1001_student_a.zip, can look like Canvas's. Then one
    "student" has most of the class's files, and believing it would merge real ones.
    """
    files: dict[Student, list[str]] = defaultdict(list)
    for name in sorted(tags):
        files[tags[name].student].append(name)
    shares = Counter(tag.student.name.casefold() for tag in tags.values())
    ruled_out = impossible(tags.values())
    believed = dict(tags)
    notices: dict[str, str] = {}
    for student, names in files.items():
        most = student.name != "anon" and shares[student.name.casefold()] > len(tags) / 2
        late = any(tags[name].late for name in names)  # which only Canvas writes
        doubted = most and len(names) > 1 and not late
        if student in ruled_out or (doubted and all(map(_WHOLE_HAND_IN.search, names))):
            for name in names:
                del believed[name]
            if len(names) > 1:
                notices |= dict.fromkeys(names, _KEPT_APART.format(len(names), names[0]))
        elif doubted:
            notices |= dict.fromkeys(names, _PUT_TOGETHER.format(len(names), names[0], student))
    return believed, notices
