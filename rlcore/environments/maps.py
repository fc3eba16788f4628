"""Reading a grid world's map from the text that somebody typed. The format is in `parse_map`."""

from __future__ import annotations

import re
from itertools import chain, product
from typing import Literal, TypeAlias, cast, get_args

import attrs

from rlcore.errors import InputError, suggest

Cell: TypeAlias = tuple[int, int]
Kind: TypeAlias = Literal["floor", "wall", "goal", "pit", "cliff"]

LARGEST = 250_000  # cells
SYMBOLS: dict[str, Kind] = {
    ".": "floor",
    "S": "floor",
    "#": "wall",
    "G": "goal",
    "P": "pit",
    "C": "cliff",
    "F": "floor",  # FrozenLake's frozen surface
    "H": "pit",  # and its hole, which pays 0
}
KINDS = ("start", *get_args(Kind))  # the start is floor
#: What entering a cell pays unless the map says otherwise. The floor pays the map's `step`.
REWARDS = {"goal": 1.0, "pit": -1.0, "cliff": -100.0}
SETTINGS = ("step", "slip", "wind")


@attrs.frozen
class Tile:
    """What a symbol of the map stands for. `reward` is paid for each move that ends on it."""

    symbol: str
    kind: Kind
    reward: float


@attrs.frozen
class Line:
    """A line of a map, which knows where it came from."""

    source: str
    number: int
    text: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.number}: {cause}")

    def quantity(self, word: str) -> float:
        """A number as people type one: -1, −1, 0.2 or 2/3."""
        top, slash, bottom = word.replace("−", "-").partition("/")
        try:
            value = float(top) / float(bottom if slash else 1)
            if abs(value) < float("inf"):
                return value
        except (ValueError, ZeroDivisionError):
            pass
        raise self.error(f"expected one number, such as -1, 0.2 or 2/3, but found {word[:40]!r}.")


@attrs.frozen
class Map:
    """A map that has been read. `lines[row]` is where that row was typed."""

    tiles: dict[Cell, Tile]
    lines: list[Line]
    start: Cell
    wind: tuple[int, ...]
    slip: float


def parse_map(text: str, source: str = "The map") -> Map:
    """Read rows of symbols, and settings of the form `name = value`, in any order.

    The symbols are those of SYMBOLS, and any that the map defines, as in `M = floor -5` or
    `a = start`. The settings are `step`, `slip` and `wind`. `//` starts a comment, and letter case
    does not matter.

    >>> parse_map("S.G \\n step = -1").tiles[0, 1]
    Tile(symbol='.', kind='floor', reward=-1.0)
    """
    if not isinstance(text, str):
        raise InputError(
            f"A map is text with a row on each line, but this is a {type(text).__name__}. "
            "For a file, use GridWorld.from_file(path)."
        )
    if len(text) > 20 * LARGEST:
        raise InputError(f"{source} is far too long for a map of at most {LARGEST:,} cells.")
    rows: list[Line] = []
    settings: dict[str, Line] = {}
    for number, typed in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        line = Line(source, number, typed.partition("//")[0].strip().rstrip(",; \t"))
        name, *value = (part.strip() for part in re.split("[=:]", line.text, maxsplit=1))
        name = name.upper() if len(name) == 1 else name.lower()
        if not value:
            rows += [line] if line.text else []
        elif len(name) != 1 and name not in SETTINGS:
            advice = suggest(name[:40], [*SETTINGS, "a one-character symbol"])
            raise line.error(f"unknown setting {name[:40]!r}. {advice} Comments start with //.")
        elif name in settings:
            raise line.error(f"{name!r} was already set on line {settings[name].number}.")
        else:
            settings[name] = attrs.evolve(line, text=value[0])
    if not rows:
        raise InputError(f"{source} has no rows. Draw the grid with a row on each line: S..G")

    legend, start_symbols = _legend(settings)
    tiles = _tiles(rows, legend)
    start = _start(rows, tiles, start_symbols)
    if not any(tile.kind == "goal" for tile in tiles.values()):
        raise _missing(rows, "goal", "G")
    wind = _wind(settings.get("wind"), width=len(tiles) // len(rows))
    return Map(tiles, rows, start, wind, _slip(settings.get("slip")))


def _legend(settings: dict[str, Line]) -> tuple[dict[str, Tile], list[str]]:
    """What each symbol stands for, and the symbols that mark the start."""
    step = settings["step"].quantity(settings["step"].text) if "step" in settings else 0.0
    legend = {s: Tile(s, kind, REWARDS.get(kind, step)) for s, kind in SYMBOLS.items()}
    legend["H"] = Tile("H", "pit", 0.0)
    named = [s for s, line in settings.items() if line.text.lower().split()[:1] == ["start"]]
    starts = named if named and "S" in settings else [*named, "S"]
    for symbol, line in settings.items():
        if symbol in SETTINGS:
            continue
        words = line.text.lower().split()
        said = words.pop(0) if words and words[0] in KINDS else SYMBOLS.get(symbol)
        kind = cast(Kind | None, "floor" if said == "start" else said)
        if kind is None or not line.text:
            raise line.error(
                f"say what {symbol!r} is and what it pays, as in `{symbol} = goal 5`. "
                f"The kinds are {', '.join(KINDS)}."
            )
        if symbol in starts and kind != "floor":
            raise line.error(
                f"S is the start, so it cannot be a {kind}. Use another symbol, or name another "
                "start, as in `A = start`."
            )
        if kind == "wall" and words:
            raise line.error("a wall is never entered, so it cannot pay a reward.")
        reward = line.quantity(" ".join(words)) if words else REWARDS.get(kind, step)
        legend[symbol] = Tile(symbol, kind, reward)
    return legend, starts


def _tiles(rows: list[Line], legend: dict[str, Tile]) -> dict[Cell, Tile]:
    grid = [_row(line, legend) for line in rows]
    if sum(map(len, grid)) > LARGEST:
        raise InputError(f"{rows[0].source} has more than the {LARGEST:,} cells that a map may.")
    widths = [len(row) for row in grid]
    usual = max(dict.fromkeys(widths), key=widths.count)
    for line, width in zip(rows, widths, strict=True):
        if width != usual:
            raise line.error(
                f"this row has {width} cell(s), but the row on line "
                f"{rows[widths.index(usual)].number} has {usual}. Make all rows equally long, "
                "with . for an empty cell."
            )
    cells = product(range(len(grid)), range(usual))
    return dict(zip(cells, chain.from_iterable(grid), strict=True))


def _row(line: Line, legend: dict[str, Tile]) -> list[Tile]:
    """A row's symbols stand side by side, or have one separator between every two."""
    words = re.split(r"[,;] ?|\s", line.text.upper())
    symbols = "".join(words)
    for symbol in symbols:
        if symbol not in legend:
            raise line.error(
                f"unknown symbol {symbol!r} in {line.text[:40]!r}. A row is made of "
                f"{' '.join(legend)}. Define another symbol as in `X = pit -5`, "
                "and start a title or comment with //."
            )
    if len(words) > 1 and any(len(word) != 1 for word in words):
        raise line.error(
            "this row is unevenly spaced, and a gap is not a cell. Write . for an empty cell, "
            "and put one space between all the cells or between none."
        )
    return [legend[symbol] for symbol in symbols]


def _start(rows: list[Line], tiles: dict[Cell, Tile], symbols: list[str]) -> Cell:
    starts = [cell for cell, tile in tiles.items() if tile.symbol in symbols]
    if not starts:
        raise _missing(rows, "start", symbols[0])
    if len(starts) > 1:
        first, second = (rows[row] for row, _ in starts[:2])
        raise second.error(f"a second start; the first is on line {first.number}. Keep one.")
    return starts[0]


def _missing(rows: list[Line], what: str, symbol: str) -> InputError:
    return rows[0].error(f"the grid that begins here has no {what}. Mark a cell with {symbol}.")


def _wind(line: Line | None, width: int) -> tuple[int, ...]:
    if line is None:
        return (0,) * width
    wind = [line.quantity(word) for word in line.text.replace(",", " ").split()]
    if len(wind) != width or not all(strength.is_integer() for strength in wind):
        raise line.error(
            f"wind needs a whole number for each of the {width} columns, with spaces between, "
            f"but it is {line.text[:80]!r}."
        )
    return tuple(map(int, wind))


def _slip(line: Line | None) -> float:
    if line is None:
        return 0.0
    slip = line.quantity(line.text)
    if not 0 <= slip <= 1:
        raise line.error(f"slip is a probability, from 0 to 1, but it is {slip:g}.")
    return slip
