"""The secret from which fresh cases are drawn. It is kept, so that regrading changes no mark."""

from __future__ import annotations

import secrets
from pathlib import Path

from rlcore.errors import InputError
from rlcore.support.saving import make_folder, save

COURSE_SEED = Path("private", "seed.txt")


def find_seed(*files: Path) -> str:
    """The seed in the first of `files` that exists. If none does, the last is given a new one."""
    file = next((file for file in files if file.is_file()), files[-1])
    if not file.exists():
        make_folder(file.parent, "It is for a secret seed; you can give one with --seed instead.")
        save(file, secrets.token_hex(16) + "\n", overwrite=True)
    return read_seed(file)


def read_seed(file: Path) -> str:
    seed = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not seed:
        raise InputError(f"{file} is empty. Put a secret word in it, or delete it.")
    return seed
