"""The secret from which fresh cases are drawn. It is kept, so that regrading changes no mark."""

from __future__ import annotations

import secrets
from pathlib import Path

from rlcore.errors import InputError

COURSE_SEED = Path("private", "seed.txt")


def new_seed() -> str:
    return secrets.token_hex(16)


def find_seed(*files: Path) -> str:
    """The seed in the first of `files` that exists. If none does, the last is given a new one."""
    file = next((file for file in files if file.is_file()), files[-1])
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(new_seed() + "\n", encoding="utf-8")
    seed = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not seed:
        raise InputError(f"{file} is empty. Put a secret word in it, or delete it.")
    return seed
