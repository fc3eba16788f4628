"""Write a folder of files: all of them or none, and never over a person's work."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from rlcore.errors import InputError
from rlcore.support.saving import digest, make_folder, save

FORMAT = 1

_MANIFEST = ".handout.json"
_DRAFT = ".rlcore-draft-"
_LEFT_ALONE = (".git", ".venv")
# What trying out a handout leaves behind, which may be the bytecode of an answer.
_DISPOSABLE = {_MANIFEST, "__pycache__", ".pytest_cache", ".rlcore-hints.json", ".DS_Store"}


def write_together(folder: Path, files: Mapping[str, bytes], old: Iterable[Path] = ()) -> None:
    """Put `files` in `folder`, and delete `old`. If the disk fills, the folder stays as it was."""
    make_folder(folder)
    try:
        with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=folder) as drafts:
            for place, (name, data) in enumerate(files.items()):
                make_folder((folder / name).parent)
                try:
                    save(Path(drafts, str(place)), data, overwrite=True)
                except InputError as error:
                    draft = str(Path(drafts, str(place)))
                    raise InputError(str(error).replace(draft, str(folder))) from None
            for path in old:
                path.unlink()
            for place, name in enumerate(files):
                Path(drafts, str(place)).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None


def replaceable(folder: Path) -> list[Path]:
    """The files of an earlier handout in `folder`. Anything else there is refused."""
    try:
        written = json.loads((folder / _MANIFEST).read_bytes())["files"]
    except (OSError, ValueError, KeyError, TypeError):
        written = {}
    files = []
    for path in filter(Path.is_file, folder.rglob("*")):
        name = path.relative_to(folder)
        if name.as_posix() not in written and name.parts[0].startswith(_LEFT_ALONE):
            continue
        disposable = _DISPOSABLE.intersection(name.parts) or name.parts[0].startswith(_DRAFT)
        if not disposable and written.get(name.as_posix()) != digest(path):
            raise InputError(
                f"{path} is not part of an untouched handout. It would be lost, or go out to "
                "students. Move it away, or give --out a new folder."
            )
        files.append(path)
    return files


def write_handout(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put `files` in `folder`, in place of any earlier handout."""
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    manifest = json.dumps({"format": FORMAT, "files": digests}, indent=1).encode()
    write_together(folder, {**files, _MANIFEST: manifest}, old=replaceable(folder))
