"""by-hand.csv: the marks and comments that a person gives, which win over the checks."""

from __future__ import annotations

import csv
import difflib
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.records import UNMARKED, Mark, Marks, shown
from rlcore.display.text import as_cell, count
from rlcore.errors import InputError

NAME = "by-hand.csv"
MAX_BYTES = 20_000_000
_COLUMNS = ("student", "exercise", "points", "comment")
_MOST_NAMED = 10


@attrs.frozen
class HandMark:
    line: int
    points: float | None
    comment: str

    def over(self, mark: Mark) -> Mark:
        if self.points is not None:
            cause = "" if mark.cause == UNMARKED else "marked by hand"
            mark = attrs.evolve(mark, score=self.points, cause=cause)
        return attrs.evolve(mark, comment=self.comment)


@attrs.frozen
class Sheet:
    """The instructor's file, in the layout that they saved it in."""

    path: Path
    delimiter: str = ","
    titles: Sequence[str] = _COLUMNS
    rows: Sequence[tuple[int, list[str]]] = ()  # each with the line that it starts on

    @classmethod
    def read(cls, path: Path) -> Sheet:
        if not path.is_file() or not path.stat().st_size:
            return cls(path)
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        data = path.read_bytes()
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f'{path} is not UTF-8, as line {line} shows. Save it as "CSV UTF-8".'
            ) from None
        problem = f"{path} needs a row with the titles {', '.join(_COLUMNS)}, each once."
        for delimiter in ",;\t":
            rows = _rows(path, text, delimiter)
            for _, cells in rows:
                titles = [_key(cell) for cell in cells]
                if all(titles.count(column) == 1 for column in _COLUMNS):
                    return cls(path, delimiter, titles, list(rows))
                if set(_COLUMNS[:2]) <= set(titles):
                    break
        raise InputError(problem)

    def marks(
        self, students: Collection[Student], points: Mapping[str, float], unset: Collection[str]
    ) -> dict[tuple[Student, str], HandMark]:
        """The filled rows, and a blank HandMark for the others. Each wrong row is named.

        `points` has the maximum of each exercise and question. `unset` are the course's others.
        """
        known: dict[str, set[Student]] = defaultdict(set)
        for student in students:
            for name in filter(None, (student.name, student.id)):
                known[_key(name)].add(student)
        known |= {_key(as_cell(str(s))): {s} for s in students if s.id}
        exact = {str(student): {student} for student in students}
        stems = {_key(stem): stem for stem in [*points, *unset]}
        found: dict[tuple[Student, str], HandMark] = {}
        problems = []
        for line, cells in self.rows:
            name, exercise, number, comment = self._fields(cells)
            if _key(name) == "student" and _key(number) == "points":
                continue  # the titles again, where two markers' sheets were pasted together
            who = exact.get(name) or known[_key(name)]
            stem = stems.get(_key(exercise).removesuffix(".py"), "")
            if not (number or comment or (len(who) == 1 and stem)):
                continue  # a blank row can do no harm
            try:
                if len(who) != 1:
                    raise ValueError(_unknown(name, who or students, bool(who)))
                if not stem:
                    raise ValueError(
                        f"there is no exercise {exercise!r}. {_hint(exercise, points)}"
                    )
                if stem in points:
                    mark = HandMark(line, self._points(number, comment, points[stem]), comment)
                    key = min(who, key=str), stem
                    found[key] = _merged(found[key], mark) if key in found else mark
            except ValueError as problem:
                problems.append(f"  line {line}: {problem}".rstrip())
            if len(problems) > _MOST_NAMED:
                problems[-1] = "  and more"
                break
        if problems:
            heading = f"No mark was changed, because {self.path} has rows to mend:"
            raise InputError("\n".join([heading, *problems]))
        return found

    def _fields(self, cells: list[str]) -> list[str]:
        if self.titles[-1] == "comment":  # a typed one may hold commas, and no quotes
            last = len(self.titles) - 1
            cells = [*cells[:last], f"{self.delimiter} ".join(filter(None, cells[last:]))]
        row = dict(zip(self.titles, cells, strict=False))
        return [row.get(column, "").strip() for column in _COLUMNS]

    def _points(self, text: str, comment: str, most: float) -> float | None:
        if not text:
            return None
        if not re.fullmatch(r"(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", text):
            raise ValueError(f"{text!r} is not a number of points from 0 to {shown(most)}.")
        if self.delimiter == "," and text.isdigit() and re.match(r"\d+(,|$)", comment):
            decimals = comment.partition(",")[0]
            raise ValueError(
                f"is that {text}.{decimals} points? Write it so, or reword the comment."
            )
        if (points := float(text.replace(",", "."))) > most:
            raise ValueError(f"{text} points is more than the {shown(most)} that this is worth.")
        return points

    def blank_rows(self, waiting: Iterable[tuple[Student, str]]) -> str:
        """A row for each (student, exercise), in this file's layout."""
        rows = io.StringIO()
        writer = csv.writer(rows, delimiter=self.delimiter)
        for student, stem in waiting:
            row = {"student": as_cell(str(student)), "exercise": stem}
            writer.writerow([row.get(title, "") for title in self.titles])
        return rows.getvalue()


def list_what_waits(
    everyone: Sequence[Marks], sheet: Sheet, rows: Collection[tuple[Student, str]], outputs: Outputs
) -> list[str]:
    """Write by-hand.csv afresh until a person has saved it. Then give a notice of what it lacks."""
    waiting = [
        (marks.student, stem)
        for stem in everyone[0].by_exercise
        for marks in everyone
        if marks.by_exercise[stem].score is None
    ]
    if outputs.is_untouched(NAME):
        text = ",".join(_COLUMNS) + "\r\n" + Sheet(sheet.path).blank_rows(waiting)
        # Without the mark that "-sig" adds, Excel would garble the names.
        outputs.write({NAME: text.encode("utf-8" if text.isascii() else "utf-8-sig")})
    elif new := [row for row in waiting if row not in rows]:
        heading = (
            f"{sheet.path} is yours, so no run changes it. "
            f"Add {count(len(new), 'row')} to it, and fill in the points:"
        )
        return ["\n  ".join([heading, *sheet.blank_rows(new).splitlines()])]
    return []


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    another_row = re.compile(rf"\n.*{delimiter} *\w+{delimiter} *[\d.,]*({delimiter}|\s*$)")
    lines = io.StringIO(text, newline="")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            # A quote that is never closed would swallow the rows below it, marks and all.
            if any(another_row.search(cell) for cell in cells):
                raise csv.Error("a quotation mark is not closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path} cannot be read from line {line} on: {error}.") from None


def _merged(first: HandMark, second: HandMark) -> HandMark:
    """Two rows about one answer."""
    if None not in (first.points, second.points) and first.points != second.points:
        raise ValueError(f"line {first.line} gives the same answer other points. Keep one.")
    comment = "\n".join(dict.fromkeys(filter(None, (first.comment, second.comment))))
    return attrs.evolve(first if second.points is None else second, comment=comment)


def _unknown(name: str, students: Collection[Student], several: bool) -> str:
    if several:
        return f"{name!r} could be {' or '.join(sorted(map(str, students)))}. Write which."
    return f"there is no student {name!r}. {_hint(name, map(str, students))}"


def _hint(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else ""


def _key(text: str) -> str:
    """A name, without what typing it or saving it in a spreadsheet may change."""
    text = " ".join(unicodedata.normalize("NFKC", as_cell(" ".join(text.split()))).split())
    return re.sub(r"^'|^0+(?=\d+$)|(?<=\d)\.0$", "", text.casefold())
