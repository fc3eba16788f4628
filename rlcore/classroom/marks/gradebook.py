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
from rlcore.classroom.marks.records import shown
from rlcore.display.text import count
from rlcore.errors import InputError

MAX_BYTES = 20_000_000

_BOM = "\ufeff"
_NOT_SET = {"EX", "N/A"}  # on Canvas: excused, or not assigned to this student
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # its title, then its id
_CANVAS_ID = re.compile(r"(\d+)([.,]0+)?")  # a spreadsheet may have saved 1000 as 1000.0
_CANVAS_WHO = re.compile(r"student|(last|first)name|(.* )?id|root account|section")
_PARTICIPANT = re.compile(r"\D+(\d+)")  # "Participant 4711", in the site's language
_DECIMAL = re.compile(r"\d[\d.,\s]*[.,]\d+")
_NUMBER = re.compile(r"(?P<whole>\d+|\d{1,3}([.,\s']\d{3})+)((?P<point>[.,])(?P<part>\d+))?")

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
        number = _NUMBER.fullmatch(text)
        if not number or (self.platform == "Canvas" and re.fullmatch(r"\d+[.,]\d{3}", text)):
            return None  # Canvas writes two decimals, so 2,000 has been through a spreadsheet
        return float(re.sub(r"\D", "", number["whole"]) + "." + (number["part"] or "0"))

    def _maximum_cell(self) -> str:
        if self.platform == "Moodle":
            titles = _titles(self.header)
            column = titles.index("maximum grade") if "maximum grade" in titles else self.column + 1
            return _cell(self.rows[min(self.ids)], column)
        points = (row for row in self.rows if "points possible" in _titles(row))
        return _cell(next(points, []), self.column)

    def find(self, students: Collection[Student]) -> dict[Student, list[int]]:
        """The row of each student, or the rows of each team, where nobody else has a claim.

        A platform's submission is found by its id, and a Moodle team by its name. A plain folder
        is found by its name, in any of the columns that say who a student is.
        """
        titles = _titles(self.header)
        identifying = titles.index("section") if "section" in titles else self.column
        teams = self._team_column(students)
        rows: dict[object, set[int]] = defaultdict(set)
        for index, id_ in self.ids.items():
            rows[self.platform, id_].add(index)
            for cell in [id_, *self.rows[index][:identifying]]:
                rows[None, cell.strip().casefold()].add(index)
            if teams is not None:
                rows[_words(_cell(self.rows[index], teams))].add(index)

        def rows_of(student: Student) -> set[int]:
            name = _words(student.name)
            if student.platform == "Moodle" and teams is not None:
                return rows[name] if name else set()
            matches = rows[student.platform, student.id or student.name.casefold()]
            if student.platform == "Moodle":  # the number may be a team's, so the name must fit too
                return {i for i in matches if set(name) & set(_words(" ".join(self.rows[i])))}
            return matches if len(matches) == 1 else set()

        found = {student: sorted(matches) for student in students if (matches := rows_of(student))}
        if not found:
            raise InputError(
                f"None of the {len(students)} submissions matches a row of {self.path}, which is "
                f"a {self.platform} sheet. Export the sheet of the same course and assignment, "
                "and download the submissions with anonymous grading off."
            )
        claims = Counter(index for matches in found.values() for index in matches)
        return {s: matches for s, matches in found.items() if all(claims[i] == 1 for i in matches)}

    def _team_column(self, students: Collection[Student]) -> int | None:
        """Where a Moodle sheet names each student's team, if the assignment is for teams."""
        titles = _titles(self.header)
        if self.platform != "Moodle" or "identifier" in titles:
            return titles.index("group") if "group" in titles else None
        # In any language, people's names are in the second column, and teams' in a later one.
        names = {_words(student.name) for student in students if student.platform}

        def named_in(column: int) -> int:
            return len(names & {_words(_cell(self.rows[row], column)) for row in self.ids})

        column = max(range(1, self.column), key=named_in, default=1)
        return column if column > 1 else None

    def filled(self, marks: Mapping[Student, float | None]) -> tuple[bytes, list[str]]:
        """The copy, without any mark of None, and what the instructor needs to be told."""
        rows = [row.copy() for row in self.rows]
        found = self.find(marks)
        maximum = _NUMBER.fullmatch(self._maximum_cell())
        point = (self.maximum and maximum and maximum["point"]) or "."
        notices, replaced = [], 0
        for student, mark in marks.items():
            if student not in found:
                notices.append(f"{student} has no row of their own, so enter this mark by hand.")
            for row in (rows[index] for index in found.get(student, ())):
                earlier = _cell(row, self.column)
                if mark is not None and earlier.upper() not in _NOT_SET:
                    replaced += bool(earlier)
                    row += [""] * (self.column + 1 - len(row))
                    row[self.column] = shown(mark).replace(".", point)
                elif earlier:
                    notices.append(f"{student} keeps the {earlier} that the sheet already had.")
        if replaced:
            notices.append(
                f"The copy replaces {count(replaced, 'mark')} that {self.title!r} already had."
            )
        if self.platform == "Canvas":  # which would set other columns back to what they were
            who = [
                i for i, title in enumerate(_titles(self.header)) if _CANVAS_WHO.fullmatch(title)
            ]
            rows = [[x for i, x in enumerate(row) if i in (*who, self.column)] for row in rows]
        copy = io.StringIO()
        copy.write(_BOM if self.text.startswith(_BOM) else "")
        newline = "\r\n" if "\r" in self.text else "\n"
        csv.writer(copy, delimiter=self.delimiter, lineterminator=newline).writerows(rows)
        return copy.getvalue().encode("utf-8", "surrogateescape"), notices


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
            _refuse_a_scale(path, rows, layout)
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


def _refuse_a_scale(path: Path, rows: list[Row], layout: _Layout) -> None:
    """In any language, such a sheet has no maximum, and lists the scale's lines in every row."""
    columns = [{_cell(rows[row], i) for row in layout.ids} for i in range(len(layout.header))]
    listed = not layout.likely and any(len(c) == 1 and "\n" in min(c) for c in columns)
    if layout.platform == "Moodle" and ("scale" in _titles(layout.header) or listed):
        raise InputError(
            f"{path} is for an assignment that is graded on a scale, which takes no points. Set "
            'its grade type to "Point" on Moodle, and download the worksheet again.'
        )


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
    elif not title and {_cell(rows[row], chosen[0]).upper() for row in ids} - {"", *_NOT_SET}:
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


def _words(text: str) -> tuple[str, ...]:
    """A name as it is both in a sheet and in a file's name, from which Moodle drops some signs."""
    return tuple(re.sub(r"[^\w\s]", "", text.replace("_", " ")).casefold().split())


def _cell(row: Row, index: int) -> str:
    return row[index].strip() if index < len(row) else ""
