"""The outside packages that a course needs, which its requirements.txt declares."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata

from rlcore.errors import InputError
from rlcore.grading.course.folders import Course, SourceCourse
from rlcore.grading.course.source import companions, read_text
from rlcore.grading.supplied import imports, module_of

REQUIREMENTS = "requirements.txt"

_PACKAGE = re.compile(r"(\w[\w.-]*) *(?:[\[(<>=!~;@#].*)?")


def requirements_file(course: Course) -> dict[str, bytes]:
    """The course's requirements.txt by name, to go with a handout. Empty if there is none."""
    path = course.folder / REQUIREMENTS
    return {REQUIREMENTS: read_text(path).encode()} if path.exists() else {}


def refuse_undeclared_imports(course: Course) -> None:
    """The course may work here only because of a package that students will not have."""
    if not isinstance(course, SourceCourse):
        return
    ours = [line for line in metadata.requires("rlcore") or [] if "extra ==" not in line]
    theirs = requirements_file(course).get(REQUIREMENTS, b"").decode().splitlines()
    installed = {"rlcore", *sys.stdlib_module_names}
    installed.update(module for line in ours + theirs for module in _modules_of(line.strip()))
    installed.update(map(module_of, course.given), course.stems)
    texts: dict[str, str | bytes] = {
        f"given/{name}": data for name, data in course.given.items() if name.endswith(".py")
    }
    for stem, source in course.sources.items():
        visible, hidden, _ = companions(stem)
        texts |= {
            f"{stem}.py": source.solution,
            f"The stub of {stem}.py": source.stub,
            visible: source.visible,
            hidden: source.hidden,
        }
    for name, text in texts.items():
        if missing := sorted(set(imports(text)) - installed):
            raise InputError(
                f"{name} imports {', '.join(missing)}, which students and Gradescope would not "
                f"have. Name each package, as pip knows it, on a line of "
                f"{course.folder / REQUIREMENTS}."
            )


def _modules_of(line: str) -> Iterator[str]:
    """The names that can be imported once this line of requirements is installed."""
    if not line or line.startswith("#"):
        return
    if not (package := _PACKAGE.fullmatch(line)):
        raise InputError(
            f"Each line of {REQUIREMENTS} must name a package, such as gymnasium>=1.0, but one "
            f"is {line!r}. Options and local files cannot go out with a handout."
        )
    yield package[1].replace("-", "_")
    with suppress(metadata.PackageNotFoundError):
        yield from (path.parts[0].partition(".")[0] for path in metadata.files(package[1]) or [])
