"""The folder that `rlcore grade` writes, which also lets an interrupted run resume."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import attrs

from rlcore.classroom.intake.platforms import Student, feedback_name
from rlcore.classroom.intake.submissions import Submission
from rlcore.classroom.marks.records import Marks, number
from rlcore.display.text import as_cell
from rlcore.errors import InputError
from rlcore.grading.results import Result
from rlcore.support.saving import make_folder, save

FORMAT = 1

#: By exercise: a digest of the answer and all else that decided its result, and that result.
Saved = dict[str, tuple[str, Result]]


@attrs.frozen
class Outputs:
    folder: Path

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def prepare(self, seed: str) -> None:
        """Make the folder, unless that would replace files which are not from an earlier run."""
        names = (
            "grades.csv",
            "gradebook.csv",
            "report.html",
            "feedback",
            "feedback.zip",
            "results",
        )
        taken = [name for name in names if (self / name).exists()]
        if taken and not (self / "seed.txt").exists():
            raise InputError(
                f"{self / taken[0]} is not from an earlier run, and would be replaced. "
                "Give --out another folder."
            )
        make_folder(self.folder)
        save(self / "seed.txt", f"{seed}\n".encode(), overwrite=True)
        for name in ("feedback", "results"):
            make_folder(self / name)

    def page(self, student: Student) -> Path:
        return self / "feedback" / f"{_file_stem(student)}.html"

    def recall(self, student: Student) -> Saved:
        """What `remember` last saved. Anything unusable is simply graded anew."""
        try:
            saved = json.loads(self._results(student).read_bytes())
            results = saved["results"] if saved["format"] == FORMAT else {}
            return {stem: (key, Result.from_json(text)) for stem, (key, text) in results.items()}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def remember(self, student: Student, saved: Saved) -> None:
        results = {stem: (key, result.to_json()) for stem, (key, result) in saved.items()}
        save(
            self._results(student),
            json.dumps({"format": FORMAT, "results": results}).encode(),
            overwrite=True,
        )

    def _results(self, student: Student) -> Path:
        return self / "results" / f"{_file_stem(student)}.json"

    def write_grades(self, everyone: Sequence[Marks], stems: Sequence[str]) -> None:
        table = io.StringIO()
        writer = csv.writer(table)
        writer.writerow(["student", "id", *stems, "total", "late", "status"])
        for marks in everyone:
            student = marks.student
            scores = [*(marks.by_exercise[stem].score for stem in stems), marks.total]
            late = "yes" if marks.late else "no" if student.platform == "Canvas" else ""
            writer.writerow(
                [
                    as_cell(student.name),
                    student.id,
                    *map(number, scores),
                    late,
                    as_cell(marks.status),
                ]
            )
        save(self / "grades.csv", table.getvalue().encode(), overwrite=True)

    def zip_feedback(self, submissions: Sequence[Submission]) -> list[Student]:
        """Zip the pages for uploading. Returns the students whose platform would not take one."""
        current = {self.page(submission.student) for submission in submissions}
        for stale in set((self / "feedback").glob("*.html")) - current:
            stale.unlink()
        left_out = []
        with zipfile.ZipFile(self / "feedback.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for submission in submissions:
                student, page = submission.student, self.page(submission.student)
                if not student.platform:
                    archive.write(page, page.name)
                elif name := feedback_name(student, submission.latest_file_id):
                    archive.write(page, name)
                else:
                    left_out.append(student)
        return left_out


def _file_stem(student: Student) -> str:
    """A name that any file system takes, and that no two students share in any letter case."""
    label = f"{student.name}_{student.id}" if student.id else student.name
    if re.fullmatch(r"[a-z0-9][a-z0-9_]{0,59}", label):
        return label
    digest = hashlib.sha256(ascii(student).encode()).hexdigest()[:8]
    return re.sub(r"\W+", "_", label)[:50] + f"-{digest}"
