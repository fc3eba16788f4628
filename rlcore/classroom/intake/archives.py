"""List the files of a folder or a zip, and of the zips inside it, within fixed limits.

Nothing is ever extracted under a name that a student chose: a file is only read into memory.
"""

from __future__ import annotations

import io
import os
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path, PureWindowsPath
from typing import IO

import attrs

MB = 1_000_000
MAX_BYTES = 500 * MB  # of one student's zips, once unpacked
MAX_FILES = 50_000  # room for a virtual environment handed in by accident
MAX_NESTING = 3

_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
_IN_AN_ENVIRONMENT = ("bin", "etc", "include", "lib", "share", "Include", "Lib", "Scripts")
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # a zip entry's flag bits
_ENTRY_SIGNATURE = b"PK\x01\x02"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


class Unreadable(Exception):
    """Part of one student's submission is refused. The message names the cause."""


@attrs.frozen
class File:
    """A file in a folder or a zip. `path` has forward slashes and is for showing only."""

    path: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, path: str, data: bytes) -> File:
        return cls(path, len(data), partial(io.BytesIO, data))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def chunks(self) -> Iterator[bytes]:
        try:
            with self.open() as stream:
                yield from iter(partial(stream.read, MB), b"")
        except ZIP_ERRORS as error:
            raise Unreadable(f"{self.path} cannot be read ({error})") from None

    def read(self, limit: int) -> bytes:
        if self.size > limit:
            raise Unreadable(f"{self.path} is larger than the limit of {limit // MB} MB")
        return b"".join(self.chunks())


def is_clutter(path: str) -> bool:
    """Whether a tool made the file, not a person: hidden, a cache, or an installed package."""
    return any(
        part in _CLUTTER or (part.startswith(".") and part not in (".", ".."))
        for part in path.split("/")
    )


def outside_environments(files: Iterable[File]) -> list[File]:
    """`files` without what a virtual environment installs beside its pyvenv.cfg."""
    files = list(files)
    roots = {file.path.removesuffix(file.name) for file in files if file.name == "pyvenv.cfg"}
    installed = {f"{root}{name}/" for root in roots for name in _IN_AN_ENVIRONMENT}

    def folders(file: File) -> Iterator[str]:
        return accumulate(f"{part}/" for part in file.path.split("/"))

    return [file for file in files if not roots or installed.isdisjoint(folders(file))]


def disk_file(path: Path, shown_as: str) -> File:
    """A file on disk. A link is never followed: it could point at the solutions."""
    status = path.lstat()

    def open_regular() -> IO[bytes]:
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(f"{shown_as} is a link or a device, not a file")
        return path.open("rb")

    return File(shown_as, status.st_size, open_regular)


def folder_files(folder: Path) -> Iterator[File]:
    """Every file under `folder`, in name order, without entering clutter."""

    def refuse(error: OSError) -> None:
        raise Unreadable(f"a folder cannot be read ({error.strerror})")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for name in sorted(names):
            path = Path(parent, name)
            yield disk_file(path, path.relative_to(folder).as_posix())


def zip_files(archive: zipfile.ZipFile) -> Iterator[File]:
    """Every entry of an open zip. A folder's path ends in a slash."""
    for entry in archive.infolist():
        path = entry.filename
        if not entry.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 names without saying so
            with suppress(UnicodeError):
                path = path.encode("cp437").decode("utf-8")
        path = path.replace("\\", "/").removeprefix("./")
        yield File(path, entry.file_size, partial(_open_entry, archive, entry, path))


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: str) -> IO[bytes]:
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Unreadable(f"{path} is a link, not a file")
    if entry.flag_bits & _ENCRYPTED:
        raise Unreadable(f"{path} is protected by a password")
    # zipfile bounds its memory for these two methods only.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"{path} is compressed by an unusual method; an ordinary zip is needed")
    return archive.open(entry)


@attrs.define
class Unpacker:
    """Opens the zips of one submission, which share its limits. They stay open until `stack` is."""

    stack: ExitStack
    files_seen: int = 0
    bytes_seen: int = 0

    def unpack(self, files: Iterable[File], parent: str = "", depth: int = 0) -> Iterator[File]:
        """`files` without folders and clutter, each zip being replaced by what it holds."""
        for file in files:
            self._admit(file)
            if not file.name or is_clutter(file.path):
                continue
            file = attrs.evolve(file, path=parent + file.path)
            if not file.name.lower().endswith(".zip"):
                yield file
            elif depth == MAX_NESTING:
                raise Unreadable(f"zips are nested more than {MAX_NESTING} deep")
            else:
                yield from self.unpack(zip_files(self._open(file)), f"{file.path}/", depth + 1)

    def _admit(self, file: File) -> None:
        path = PureWindowsPath(file.path)  # knows drive letters as well as both slashes
        if path.root or ".." in path.parts:
            raise Unreadable(f"the path {file.path} leaves its folder")
        self.files_seen += 1
        self.bytes_seen += file.size
        if self.files_seen > MAX_FILES:
            raise Unreadable(f"more than the limit of {MAX_FILES:,} files")
        if self.bytes_seen > MAX_BYTES:
            raise Unreadable(f"larger than the limit of {MAX_BYTES // MB} MB when unpacked")

    def _open(self, file: File) -> zipfile.ZipFile:
        copy = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        entries = 0
        for chunk in file.chunks():
            copy.write(chunk)
            # Counted here because ZipFile builds its whole index before we can look at it.
            entries += chunk.count(_ENTRY_SIGNATURE)
            if entries > MAX_FILES:
                raise Unreadable(f"{file.path} holds more than the limit of {MAX_FILES:,} files")
        try:
            return self.stack.enter_context(zipfile.ZipFile(copy))
        except ZIP_ERRORS as error:
            raise Unreadable(f"{file.path} is a damaged zip ({error})") from None
