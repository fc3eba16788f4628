"""Put a notebook's cells together into the files that the student meant."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rlcore.classroom.intake.notebooks import Cell, compiles
from rlcore.classroom.intake.recognition import Starters

_MOST_JOINED = 10
_BOUND = re.compile(rb"^(?:(?:def|class) +(\w+)|(\w+) *=|(?:from +\S+ +)?import (.*))", re.M)


class Part(NamedTuple):
    """Code from a notebook, and the exercise that it answers, if that is known."""

    stem: str | None
    cell: Cell
    #: Whether other cells may belong to it, so that a failure may be ours and not the student's.
    doubtful: bool = False


def assemble(cells: Sequence[Cell], starters: Starters, own: str | None) -> list[Part]:
    """A notebook's answers and other code. `own` is the exercise that it is named after."""
    parts = list(_rejoined(cells, starters))
    loose = [part.cell.source for part in parts if part.cell.runs and not part.cell.writes]
    if own and not any(part.stem and part.cell.writes for part in parts):
        # It is one program. A cell that cannot run, such as a command, would spoil the others.
        sound = [source for source in loose if compiles(source) or starters.attempted_in(source)]
        apart = [part for part in parts if part.cell.writes or not part.cell.runs]
        doubtful = sound != loose or any(part.doubtful for part in parts)
        doubtful |= any(own in starters.attempted_in(part.cell.source) for part in apart)
        return [Part(own, Cell(b"\n".join(sound)), doubtful), *apart]
    saved = {
        stem
        for stem, cell, _ in parts
        if stem and cell.writes and cell.runs and starters.is_work(stem, cell.source)
    }
    # Beside a saved answer, a loose cell is probably only the student trying things out.
    parts = [
        part
        for part in parts
        if part.cell.writes or saved.isdisjoint(starters.attempted_in(part.cell.source))
    ]
    binders = [(name, source) for source in loose for name in _bound_in(source)]

    def leans_on_others(part: Part) -> bool:
        words = set(re.findall(rb"\w+", part.cell.source))
        return any(name in words and source is not part.cell.source for name, source in binders)

    return [p._replace(doubtful=True) if p.stem and leans_on_others(p) else p for p in parts]


def _rejoined(cells: Sequence[Cell], starters: Starters) -> Iterator[Part]:
    """The cells, with each one that was split in two made whole again."""
    waiting = list(reversed(cells))
    while waiting:
        cell, doubtful = waiting.pop(), False
        named = None if starters.given_as(cell.writes) else starters.exercise_of(cell.writes)
        is_code = cell.writes.endswith(".py") or starters.attempted_in(cell.source)
        for _ in range(_MOST_JOINED if is_code else 0):
            if not waiting or waiting[-1].writes:
                break
            rest = waiting[-1].source
            joined = cell.source.removesuffix(b"\n") + b"\n" + rest + b"\n"
            indented = rest.lstrip(b"\n")[:1].isspace()
            if not (waiting[-1].runs or indented or starters.attempted_in(rest)):
                waiting.pop()  # prose
            elif (compiles(joined) and (indented or not compiles(cell.source))) or (
                named in set(starters.attempted_in(rest)) - set(starters.attempted_in(cell.source))
            ):
                waiting.pop()
                cell, doubtful = cell._replace(source=joined), True
            else:
                doubtful = doubtful or not compiles(rest)
                break
        yield Part(named or starters.filled_in(cell.source), cell, doubtful)


def _bound_in(source: bytes) -> set[bytes]:
    """The names that a cell defines, assigns or imports."""
    return set(re.findall(rb"\w+", b" ".join(map(b"".join, _BOUND.findall(source))))) - {b"as"}
