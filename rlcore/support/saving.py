"""The one way of saving a file: whole or not at all, and never over a person's work.

A file is written under another name, and renamed when it is complete. Its digest is then noted in
the user's cache folder. That is how a rerun tells its own earlier output, which it may replace,
from a map, a script, or an output that somebody has edited since.
"""

from __future__ import annotations

import errno
import hashlib
import io
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from rlcore.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def save(path: str | Path, data: bytes | str, *, overwrite: bool = False) -> None:
    """Make `data` the file at `path`, as `saving` does. Text is written as UTF-8."""
    with saving(path, overwrite=overwrite) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def saving(path: str | Path, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A stream that becomes the file at `path` if the block succeeds, and else leaves no trace.

    `overwrite` is for rlcore's own records, and for callers that know what is there already.
    """
    check_destination(path, overwrite=overwrite)
    target = Path(path).expanduser()
    device = target.exists() and not target.is_file()  # such as /dev/stdout: nothing to replace
    if not device:
        target = target.resolve()  # a link stays a link
    draft = target if device else target.with_name(f".rlcore-{os.urandom(6).hex()}.part")
    in_block = False
    try:
        with draft.open("wb") as file:
            in_block = True
            yield file
            in_block = False
        if not device:
            check_destination(path, overwrite=overwrite)  # the block may have taken an hour
            with suppress(OSError):
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        if in_block and error.errno not in _NO_ROOM:
            raise  # from the caller's own work, and not about this file
        raise _cannot_save(path, error) from None
    finally:
        if not device:
            with suppress(OSError):
                draft.unlink()
    if not (overwrite or device):
        with suppress(OSError, RuntimeError):  # with no home for the receipt, a rerun refuses
            receipt = _receipt(target)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()


@contextmanager
def saving_text(path: str | Path, *, overwrite: bool = False) -> Iterator[TextIO]:
    """`saving`, for text: UTF-8, with the line ends that you write."""
    with saving(path, overwrite=overwrite) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        yield text
        text.detach()  # flushes


def check_destination(path: str | Path, *, overwrite: bool = False) -> None:
    """Refuse a place where `saving` would fail, or lose work. Call it before a long run."""
    target = Path(path).expanduser()
    try:
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: name a file in a folder that exists.")
        if not target.is_file():
            return
        if not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not overwrite and target.stat().st_size and not _receipt(target).exists():
            raise InputError(
                f"{path} will not be written over: rlcore has no record of writing it, or it has "
                "been changed since. Choose another name, or delete it first."
            )
    except OSError as error:
        raise _cannot_save(path, error) from None


def digest(path: Path) -> str:
    """The SHA-256 of a file of any size."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total.update(block)
    return total.hexdigest()


def _receipt(path: Path) -> Path:
    """An empty file that exists if rlcore has saved exactly what `path` holds."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "rlcore", "saved", digest(path))


def _cannot_save(path: str | Path, error: OSError) -> InputError:
    advice = "Choose another place."
    if error.errno in _NO_ROOM:
        advice = "Free some space, and try again."
    elif isinstance(error, PermissionError):  # as on Windows, while Excel shows the file
        advice = "Close any program that has it open, or choose another place."
    return InputError(f"Cannot write {path}: {error.strerror}. It is left as it was. {advice}")


def make_folder(path: Path, advice: str = "Choose another place.") -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. {advice}") from None


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of `files`, the same every time. Scripts that start with #! are made executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the mode is ignored
            entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
