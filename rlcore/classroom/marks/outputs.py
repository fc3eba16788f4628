"""The folder that `rlcore grade` writes. It replaces or deletes only what it wrote itself."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.records import Marks, shown
from rlcore.display.text import as_cell
from rlcore.errors import InputError
from rlcore.grading.results import Result
from rlcore.support.saving import digest, make_folder, save

FORMAT = 1
MANIFEST = ".marks.json"

#: By exercise: a digest of the answer and all else that decided its result, and that result.
Saved = dict[str, tuple[str, Result]]


@attrs.define
class Manifest:
    """What a folder remembers of its runs. It lies in the folder, and so moves with it."""

    #: The digests that each file may have, if nobody has changed it. Two, if a run was cut short.
    files: dict[str, list[str]] = attrs.Factory(dict)
    #: The exercises and questions of the last run.
    stems: list[str] = attrs.Factory(list)
    #: For a Moodle submission, by its `file_stem`, the participants that the worksheet gave it to.
    members: dict[str, list[str]] = attrs.Factory(dict)


@attrs.frozen
class Outputs:
    folder: Path
    manifest: Manifest = attrs.Factory(Manifest)

    @classmethod
    def at(cls, folder: Path) -> Outputs:
        path = folder / MANIFEST
        if not path.is_file():
            return cls(folder)
        try:
            data = json.loads(path.read_bytes())
            if data.pop("format") > FORMAT:
                raise InputError(f"{folder} was written by a newer rlcore. Upgrade to use it.")
            return cls(folder, Manifest(**data))
        except (OSError, json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{path} is damaged. Restore it, or give --out a new folder."
            ) from None

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def is_untouched(self, name: str) -> bool:
        """Whether there is no such file, or it is just as a run left it."""
        path = self / name
        return not path.exists() or (
            path.is_file() and digest(path) in self.manifest.files.get(name, ())
        )

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on, if writing these files would lose anything that a person wrote."""
        for name in names:
            if self.is_untouched(name):
                continue
            if name in self.manifest.files:
                raise InputError(
                    f"{self / name} has been changed since rlcore wrote it, and would be replaced. "
                    f"Put marks and comments in {self / 'by-hand.csv'}, which every run follows. "
                    "Then move the changed file away, and run this again."
                )
            raise InputError(
                f"{self / name} is not from an earlier run, and would be replaced. "
                "Move it away, or give --out another folder."
            )

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write `files`. The manifest goes first, so a run that is cut short disowns none."""
        self.check(files)
        known = self.manifest.files
        new = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        known |= {name: [*known.get(name, ()), new[name]] for name in files}
        self.save_manifest()
        for name, data in files.items():
            if not (self / name).exists() or digest(self / name) != new[name]:
                self.keep(name, data)
            known[name] = [new[name]]
        self.save_manifest()

    def prune(self, current: Iterable[str]) -> None:
        """Delete the pages and answers of earlier runs that are not current, unless edited."""
        for name in set(self.manifest.files) - set(current):
            if re.match("(feedback|answers)/", name) and ".." not in name.split("/"):
                if self.is_untouched(name):
                    (self / name).unlink(missing_ok=True)
                    with suppress(OSError):
                        (self / name).parent.rmdir()  # if that has left it empty
                del self.manifest.files[name]
        self.save_manifest()

    def keep(self, name: str, data: bytes | str) -> None:
        """Save one of the folder's own records."""
        make_folder((self / name).parent)
        save(self / name, data, overwrite=True)

    def save_manifest(self) -> None:
        self.keep(MANIFEST, json.dumps({"format": FORMAT, **attrs.asdict(self.manifest)}))

    def recall(self, student: Student) -> Saved:
        """What `remember` last saved. Anything unusable is simply graded anew."""
        try:
            saved = json.loads((self / _results_of(student)).read_bytes())
            results = saved["results"] if saved["format"] == FORMAT else {}
            return {stem: (key, Result.from_json(text)) for stem, (key, text) in results.items()}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def remember(self, student: Student, saved: Saved) -> None:
        results = {stem: (key, result.to_json()) for stem, (key, result) in saved.items()}
        self.keep(_results_of(student), json.dumps({"format": FORMAT, "results": results}))

    def earlier_grades(self) -> list[dict[str, str]]:
        """The rows of the grades.csv that is there now."""
        try:
            text = (self / "grades.csv").read_text(encoding="utf-8-sig", errors="replace")
            return list(csv.DictReader(io.StringIO(text), restval=""))
        except (OSError, csv.Error):
            return []


def grades_csv(everyone: Sequence[Marks], stems: Sequence[str]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["student", "id", *stems, "total", "late", "status"])
    for marks in everyone:
        student = marks.student
        scores = map(shown, [*(marks.by_exercise[stem].score for stem in stems), marks.total])
        late = "yes" if marks.late else "no" if student.platform == "Canvas" else ""
        writer.writerow([as_cell(student.name), student.id, *scores, late, as_cell(marks.status)])
    return table.getvalue().encode()


def page_of(student: Student) -> str:
    return f"feedback/{file_stem(student)}.html"


def _results_of(student: Student) -> str:
    return f"results/{file_stem(student)}.json"


def file_stem(student: Student) -> str:
    """A name that any file system takes, and that no two students share in any letter case."""
    name = f"{student.name}_{student.id}" if student.id else student.name
    if re.fullmatch(r"[a-z0-9][a-z0-9_]{0,59}", name):
        return name
    unique = hashlib.sha256(ascii(student).encode()).hexdigest()[:8]
    return re.sub(r"\W+", "_", name)[:50] + f"-{unique}"
