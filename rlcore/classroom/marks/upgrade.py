"""Take over a marks folder of rlcore 0.1.0, which kept neither a manifest nor the answers."""

from __future__ import annotations

import re
import zipfile
from contextlib import suppress

from rlcore.classroom.intake.answers import Problem
from rlcore.classroom.intake.platforms import Platform, Student
from rlcore.classroom.marks.hand_ins import HandIn
from rlcore.classroom.marks.outputs import MANIFEST, Outputs, page_of
from rlcore.classroom.marks.records import shown
from rlcore.grading.results import Result
from rlcore.support.saving import digest

BACKUP = "before-upgrade"
_COLUMNS = ("student", "id", "total", "late", "status")
_FILES = ("grades.csv", "gradebook.csv", "report.html", "feedback.zip", "seed.txt")


def upgrade(outputs: Outputs) -> bool:
    """Do so if this is one, and say whether it was. Hand edits cannot be told, so all is copied."""
    rows = outputs.earlier_grades()
    signs = [(outputs / name).exists() for name in ("seed.txt", "results", "feedback")]
    if (outputs / MANIFEST).exists() or not all(signs):
        return False
    if (outputs / "grades.csv").exists() and not (rows and set(_COLUMNS) <= set(rows[0])):
        return False
    stems = [title for title in (rows[0] if rows else ()) if title and title not in _COLUMNS]
    uploads = ""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(outputs / "feedback.zip") as file:
        uploads = " ".join(file.namelist())
    pages = [f"feedback/{path.stem}.html" for path in outputs.folder.glob("results/*.json")]
    for row in rows:
        platform: Platform | None = "Canvas" if row["late"] else "Moodle" if row["id"] else None
        student = Student(re.sub(r"^'(?=[=+\-@])", "", row["student"]), row["id"], platform)
        file_id = re.search(rf"_{re.escape(student.id)}_(\d+)_feedback", uploads)
        results = {stem: result for stem, (_, result) in outputs.recall(student).items()}
        answers = {stem: _carried(row, stem, results.get(stem)) for stem in stems}
        late = row["late"] == "yes"
        HandIn(student, late, int(file_id[1]) if file_id else 0, dict(answers)).save(outputs)
        pages.append(page_of(student))
    for name in {*_FILES, *pages}:
        if (outputs / name).is_file():
            outputs.keep(f"{BACKUP}/{name}", (outputs / name).read_bytes())
            outputs.manifest.files[name] = [digest(outputs / name)]
    outputs.manifest.stems = stems
    outputs.save_manifest()
    return True


def _carried(row: dict[str, str], stem: str, result: Result | None) -> Result | Problem:
    """What the row's mark for one exercise rests on. One that was typed in goes to review."""
    if result and shown(result.score) == row[stem]:
        return result
    if row[stem] not in ("", "0") or (result and row[stem] and row["status"] == "ok"):
        return Problem(f"{row[stem]} was typed into grades.csv", review=True)
    status = row["status"].removeprefix("review: ")
    cause = re.search(rf"\b{re.escape(stem)}\b[\w, ]*: ([^|]*)", status)
    return Problem(cause[1].strip() if cause else status, review=not row[stem])
