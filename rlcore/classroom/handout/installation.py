"""This installation of rlcore: what it needs to run, and a copy of it that pip can install."""

from __future__ import annotations

import base64
import hashlib
import os
import site
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.support.saving import zipped

PACKAGE = Path(__file__).resolve().parents[2]
TEMPLATES = PACKAGE / "classroom" / "templates"
EXAMPLE_COURSE = TEMPLATES / "course"

_SYSTEM_PATHS = "/lib /lib64 /usr/lib /usr/lib64 /etc/ld.so.cache /dev/urandom"


def python_paths() -> list[Path]:
    """What must be readable for imports to work.

    Not `sys.path`: that may hold the instructor's folders, or a checkout with its solutions.
    """
    paths: list[str | Path] = [
        PACKAGE,
        *map(sysconfig.get_path, ("stdlib", "platstdlib")),
        *site.getsitepackages(),
        *([site.getusersitepackages()] if site.ENABLE_USER_SITE else []),
        Path(sys.base_prefix, "lib"),
        *_SYSTEM_PATHS.split(),
    ]
    return sorted({Path(path).resolve() for path in paths if os.path.exists(path)})


def package_files() -> dict[str, bytes]:
    """The library, by each file's path in a wheel. The example course has solutions: not that."""
    return {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.rglob("[!.]*"))
        if path.is_file()
        and path.parent.name != "__pycache__"
        and not path.is_relative_to(EXAMPLE_COURSE)
        and not path.is_relative_to(PACKAGE / "exercises")
    }


def _our_exercises() -> dict[str, bytes]:
    """The stubs are made afresh, since someone may have answered those in a checkout."""
    ours = load_course()
    files = load_course(OUR_HANDOUT).handout()
    files |= {f"{stem}.py": ours.stub(stem).encode() for stem in ours.stems}
    return {f"rlcore/exercises/{name}": data for name, data in files.items()}


def build_wheel() -> tuple[str, bytes]:
    """The file name and content of a wheel of the running rlcore. It needs no build tools."""
    installed = distribution("rlcore")
    fields = ("Name", "Version", "Summary", "Requires-Python", "Provides-Extra", "Requires-Dist")
    metadata = "Metadata-Version: 2.1\n" + "".join(
        f"{field}: {value}\n" for field in fields for value in installed.metadata.get_all(field, [])
    )
    info = f"rlcore-{installed.version}.dist-info"
    files = package_files() | _our_exercises()
    files[f"{info}/METADATA"] = metadata.encode()
    files[f"{info}/entry_points.txt"] = (installed.read_text("entry_points.txt") or "").encode()
    files[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: rlcore\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return f"rlcore-{installed.version}-py3-none-any.whl", zipped(files)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
