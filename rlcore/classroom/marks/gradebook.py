"""Fill one column of a copy of the instructor's own Canvas or Moodle sheet."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import attrs

from rlcore.classroom.intake.platforms import Platform, Student
from rlcore.errors import InputError

MAX_BYTES = 20_000_000

_BOM = "\ufeff"
_EXCUSED = "EX"  # on Canvas
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # its title, then its id
_CANVAS_ID = re.compile(r"(\d+)([.,]0+)?")  # a spreadsheet may have saved 1000 as 1000.0
_CANVAS_WHO = re.compile(r"student|(last|first)name|(.* )?id|root account|section")
_PARTICIPANT = re.compile(r"\D+(\d+)")  # "Participant 4711", in the site's language
_DECIMAL = re.compile(r"\d+[.,]\d+")
_NUMBER = re.compile(r"\d+([.,]\d+)?")

Row = list[str]


@attrs.frozen
class Gradebook:
    """An exported sheet, and the column that is to take the marks."""

    path: Path
    text: str
    delimiter: str
    platform: Platform
    rows: list[Row]
    header: Row
    ids: dict[int, str]  # the platform's id of the student in each row that has one
    column: int

    @property
    def title(self) -> str:
        return self.header[self.column].strip()

    @property
    def maximum(self) -> float | None:
        """What the platform takes the column to be out of, if the sheet says."""
        text = self._maximum_cell()
        return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None

    def _maximum_cell(self) -> str:
        if self.platform == "Moodle":
            titles = _titles(self.header)
            column = titles.index("maximum grade") if "maximum grade" in titles else self.column + 1
            return _cell(self.rows[min(self.ids)], column)
        points = (row for row in self.rows if "points possible" in _titles(row))
        return _cell(next(points, []), self.column)

    def find(self, students: Collection[Student]) -> dict[Student, int]:
        """The row of each student who has exactly one, and shares it with nobody.

        A platform's submission is found by its id. A plain folder is found by its name, in any
        of the columns that say who a student is: name, id, login or email.
        """
        titles = _titles(self.header)
        identifying = titles.index("section") if "section" in titles else self.column
        rows: dict[tuple[Platform | None, str], set[int]] = defaultdict(set)
        for index, id_ in self.ids.items():
            rows[self.platform, id_].add(index)
            for cell in [id_, *self.rows[index][:identifying]]:
                rows[None, cell.strip().casefold()].add(index)
        found = {
            student: min(matches)
            for student in students
            if len(matches := rows[student.platform, student.id or student.name.casefold()]) == 1
        }
        if not found:
            raise InputError(
                f"None of the {len(students)} submissions matches a row of {self.path}, which is "
                f"a {self.platform} sheet. Export the sheet of the same course and assignment, "
                "and download the submissions with anonymous grading off."
            )
        claims = Counter(found.values())
        return {student: index for student, index in found.items() if claims[index] == 1}

    def write(self, path: Path, marks: Mapping[Student, float | None]) -> list[str]:
        """Write the copy, skipping a mark of None. Returns what the instructor needs to be told."""
        rows = [row.copy() for row in self.rows]
        found = self.find(marks)
        point = "," if "," in self._maximum_cell() else "."
        notices, replaced = [], 0
        for student, mark in marks.items():
            if student not in found:
                notices.append(f"{student} has no row of their own, so enter this mark by hand.")
                continue
            row = rows[found[student]]
            earlier = _cell(row, self.column)
            if mark is not None and earlier.upper() != _EXCUSED:
                replaced += bool(earlier)
                row += [""] * (self.column + 1 - len(row))
                row[self.column] = f"{round(mark, 2):.10g}".replace(".", point)
            elif earlier:
                notices.append(f"{student} keeps the {earlier} that the sheet already had.")
        if replaced:
            count = f"{replaced} mark{'s' * (replaced > 1)}"
            notices.append(f"The copy replaces {count} that {self.title!r} already had.")
        with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.write(_BOM if self.text.startswith(_BOM) else "")
            newline = "\r\n" if "\r" in self.text else "\n"
            csv.writer(file, delimiter=self.delimiter, lineterminator=newline).writerows(rows)
        return notices


def read_gradebook(path: Path, title: str | None = None) -> Gradebook:
    """Read an export. `title` names the column to fill, unless there is just one, with no marks."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes for a gradebook.")
    # Bytes that are not UTF-8 only pass through, and reach the copy as they were.
    text = path.read_bytes().decode("utf-8", errors="surrogateescape")
    for delimiter in ",;\t":
        try:
            lines = io.StringIO(text.removeprefix(_BOM), newline="")
            rows = list(csv.reader(lines, delimiter=delimiter, strict=True))
        except csv.Error:
            continue
        if layout := _canvas_layout(rows) or _moodle_layout(rows):
            column = _choose_column(path, rows, layout, title)
            platform, header, ids, *_ = layout
            return Gradebook(path, text, delimiter, platform, rows, header, ids, column)
    raise InputError(
        f"{path} is not a sheet that rlcore knows. Expected, as CSV in UTF-8, Canvas's gradebook "
        'export (with the columns "Student" and "ID") or Moodle\'s grading worksheet (whose rows '
        'start like "Participant 4711"). Export it again, and do not edit it.'
    )


class _Layout(NamedTuple):
    platform: Platform
    header: Row
    ids: dict[int, str]  # by row
    likely: list[int]  # the columns that look like an assignment's
    allowed: list[int]  # those that could take marks at all


def _canvas_layout(rows: list[Row]) -> _Layout | None:
    for header in rows:
        titles = _titles(header)
        if "id" in titles and {"student", "lastname"} & set(titles):
            cells = (_CANVAS_ID.fullmatch(_cell(row, titles.index("id"))) for row in rows)
            ids = {index: id_[1] for index, id_ in enumerate(cells) if id_}
            likely = [i for i, title in enumerate(titles) if _CANVAS_ASSIGNMENT.fullmatch(title)]
            allowed = [  # Canvas makes a new assignment from a column that was added by hand
                index
                for index, title in enumerate(titles)
                if not _CANVAS_WHO.fullmatch(title)
                and not any(_cell(row, index) == "(read only)" for row in rows)
            ]
            return _Layout("Canvas", header, ids, likely, allowed)
    return None


def _moodle_layout(rows: list[Row]) -> _Layout | None:
    full = [index for index, row in enumerate(rows) if sum(map(bool, row)) > 2]
    column = next((t.index("identifier") for t in map(_titles, rows) if "identifier" in t), 0)
    ids = {i: m[1] for i in full[1:] if (m := _PARTICIPANT.fullmatch(_cell(rows[i], column)))}
    if not ids:
        return None
    header = rows[full[full.index(min(ids)) - 1]]
    likely = [index for index, title in enumerate(_titles(header)) if title == "grade"]
    if not likely:  # In any language, the grade stands just before the maximum, which never varies.
        for index in range(1, len(header)):
            first, *others = {_cell(rows[row], index) for row in ids}
            if not others and _DECIMAL.fullmatch(first):
                likely.append(index - 1)
    allowed = likely or [index for index in range(len(header)) if index != column]
    return _Layout("Moodle", header, ids, likely, allowed)


def _choose_column(path: Path, rows: list[Row], layout: _Layout, title: str | None) -> int:
    def is_called(cell: str, title: str) -> bool:
        cell = cell.strip().casefold()
        return title.strip().casefold() in (cell, _CANVAS_ASSIGNMENT.sub(r"\1", cell))

    _, header, ids, likely, allowed = layout
    chosen = [i for i, cell in enumerate(header) if is_called(cell, title)] if title else likely
    if len(chosen) != 1:
        problem = (
            f"has {len(chosen)} columns called {title!r}" if title else "needs a column chosen"
        )
    elif chosen[0] not in allowed:
        problem = f"cannot take marks in its column {header[chosen[0]]!r}"
    elif not title and {_cell(rows[row], chosen[0]).upper() for row in ids} - {"", _EXCUSED}:
        raise InputError(
            f"{header[chosen[0]]!r} in {path} already has marks, so it may be another assignment. "
            "Export a sheet that has this one, or name that column with --column to replace them."
        )
    else:
        return chosen[0]
    titles = ", ".join(repr(header[index]) for index in likely or allowed)
    advice = f"Give --column one of: {titles}" if titles else "Export a sheet with the assignment"
    raise InputError(f"{path} {problem}. {advice}.")


def _titles(row: Row) -> list[str]:
    return [" ".join(cell.lower().split()) for cell in row]


def _cell(row: Row, index: int) -> str:
    return row[index].strip() if index < len(row) else ""
