"""The one grid world, and the book's four maps for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from rlcore.environment import Outcome
from rlcore.environments.maps import Cell, Tile, parse_map
from rlcore.environments.model import ModelEnvironment
from rlcore.errors import InputError
from rlcore.support import validation

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
ACTIONS = tuple(MOVES)

FIGURE_7_4 = """
    ..........
    ..........
    ..........
    ..........
    .S....G...
    ..........
    ..........
    ..........
"""
CLIFF = """
    ............
    ............
    ............
    SCCCCCCCCCCG
    step = -1
    G = -1
"""
WINDY = """
           . . . . . . . . . .
           . . . . . . . . . .
           . . . . . . . . . .
           S . . . . . . G . .
           . . . . . . . . . .
           . . . . . . . . . .
           . . . . . . . . . .
    wind = 0 0 0 1 1 1 2 2 1 0
    step = -1
    G = -1
"""
MAZE = """
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
"""


class GridWorld(ModelEnvironment):
    """The world that a text map draws; by default figure 7.4's, where only the goal pays.

    States are (row, column), from 0 at the top left. A move into a wall or off the edge stays put.
    Each move pays the reward of the tile that it ends on. A goal or a pit ends the episode, and a
    cliff sends the agent back to the start. With probability `slip`, which overrides the map's own,
    a move veers to one side or the other. `source` names the map in messages.

    >>> GridWorld("S.G").transitions((0, 1), "right")
    [(1.0, Outcome(state=(0, 2), reward=1.0, terminated=True, truncated=False))]
    """

    _shared = ("_moves", "_map", "_floor", "_arrivals")

    def __init__(
        self, text: str = FIGURE_7_4, slip: float | None = None, *, source: str | None = None
    ) -> None:
        super().__init__()
        self.source = source
        self._map = parse_map(text, source or "The map")
        self._slip = self._map.slip if slip is None else validation.fraction("slip", slip)
        self.uses_rng = self._slip > 0
        self.start = self._map.start
        self.height, self.width = len(self._map.lines), len(self._map.wind)
        self._floor = tuple(cell for cell, tile in self.tiles.items() if tile.kind == "floor")
        self._arrivals = {
            cell: Outcome(
                self.start if tile.kind == "cliff" else cell,
                tile.reward,
                terminated=tile.kind in ("goal", "pit"),
            )
            for cell, tile in self.tiles.items()
            if tile.kind != "wall"
        }
        self._check_goals()

    @staticmethod
    def from_file(path: str | Path, slip: float | None = None) -> GridWorld:
        """The world of a map saved as UTF-8 text."""
        try:
            text = Path(path).expanduser().read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"Cannot read the map {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"The map {path} is not UTF-8 text. Save it as UTF-8.") from None
        return GridWorld(text, slip, source=str(path))

    @property
    def tiles(self) -> Mapping[Cell, Tile]:
        """Every cell's symbol, kind and reward, row by row."""
        return self._map.tiles

    @property
    def wind(self) -> Sequence[int]:
        """For each column, how many rows upward it blows a move that leaves from it."""
        return self._map.wind

    @property
    def slip(self) -> float:
        return self._slip

    def states(self) -> Sequence[Cell]:
        return self._floor

    def actions(self, state: Cell) -> Sequence[str]:
        return ACTIONS

    def transitions(self, state: Cell, action: str) -> Sequence[tuple[float, Outcome]]:
        down, right = MOVES[action]
        veer = self._slip / 2
        ways = [(1 - self._slip, down, right), (veer, right, down), (veer, -right, -down)]
        return [(p, self._move(state, down, right)) for p, down, right in ways if p > 0]

    def picture(self, state: Cell) -> str:
        symbols = ["@" if cell == state else tile.symbol for cell, tile in self.tiles.items()]
        rows = range(0, len(symbols), self.width)
        return "\n".join(" ".join(symbols[first : first + self.width]) for first in rows)

    def _move(self, cell: Cell, down: int, right: int) -> Outcome:
        """Go sideways, and then up or down with the wind added, until a wall or the edge."""
        row, column = cell
        down -= self._map.wind[column]
        if (row, column + right) in self._arrivals:
            column += right
        one = 1 if down > 0 else -1
        while down and (row + one, column) in self._arrivals:
            row, down = row + one, down - one
        return self._arrivals[row, column]

    def _check_goals(self) -> None:
        seen, frontier = {self.start}, [self.start]
        while frontier:
            cell = frontier.pop()
            for down, right in MOVES.values():
                outcome = self._move(cell, down, right)
                if outcome.state not in seen and not outcome.terminated:
                    frontier.append(outcome.state)
                seen.add(outcome.state)
        for cell, tile in self.tiles.items():
            if tile.kind == "goal" and cell not in seen:
                raise self._map.lines[cell[0]].error(
                    f"the goal at {cell} cannot be reached from the start at {self.start}. "
                    "Open a way to it that no wall, pit, cliff, wind or other goal cuts off."
                )


class CliffWalking(GridWorld):
    """Example 6.6: each step pays −1, and a fall pays −100 and leads back to the start."""

    def __init__(self, slip: float = 0.0) -> None:
        super().__init__(CLIFF, slip)


class WindyGridWorld(GridWorld):
    """Example 6.5: each step pays −1, and the middle columns blow the agent upward."""

    def __init__(self, slip: float = 0.0) -> None:
        super().__init__(WINDY, slip)


class Maze(GridWorld):
    """Example 8.1: three walls, and only the goal pays."""

    def __init__(self, slip: float = 0.0) -> None:
        super().__init__(MAZE, slip)
