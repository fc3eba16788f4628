"""Writing folders, files and zips."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from rlcore.errors import InputError


def make_folder(path: Path, advice: str = "Choose another place.") -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. {advice}") from None


def save(path: Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.write_bytes(data)
    unfinished.replace(path)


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
