"""A matplotlib figure that is fit for a lecture slide, and a table of values drawn in one."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rlcore.display.text import printable
from rlcore.environments.grid import MOVES, GridWorld
from rlcore.environments.maps import Cell
from rlcore.errors import InputError
from rlcore.support.saving import check_destination, saving
from rlcore.value_table import ValueTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure, SubFigure
    from matplotlib.image import AxesImage

#: Okabe and Ito's palette, which readers with any colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
TILE_COLOURS = {"wall": "#555555", "cliff": "#c9c9c9", "pit": "#f3c6a8", "goal": "#b7e4c7"}
MOST_MARKS = 30  # a grid with a longer side has no room for letters and arrows


def check_path(path: str | Path | None) -> None:
    """Refuse a path that no plot could be saved to. Call it before a long run, not after."""
    if path is not None:
        if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"A plot's name must end in .png, .svg or .pdf, but it is {path}.")
        check_destination(Path(path).expanduser())
    if find_spec("matplotlib") is None:
        raise InputError("Plots need matplotlib. Run: pip install matplotlib")


@contextlib.contextmanager
def slide(
    path: str | Path | None, title: str, note: str = "", height: float = 7.2
) -> Iterator[Figure]:
    """A figure to draw on, 16:9 unless `height` is given, which is saved when the block ends."""
    check_path(path)
    import matplotlib

    from rlcore.experiments.figures import STYLE, Slide

    with matplotlib.rc_context(STYLE):
        figure = Slide(figsize=(12.8, height), dpi=150)
        figure.suptitle(printable(title), size=max(11, min(20, 1500 // max(1, len(title)))))
        figure.text(0.99, 0.01, note, ha="right", va="bottom", size=12, color="#666666")
        figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08, rect=(0, 0.04, 1, 0.95))
        yield figure
        if path is not None:
            kind = Path(path).suffix.lower()[1:]
            with saving(Path(path).expanduser()) as file:
                figure.savefig(
                    file, format=kind, metadata={"Date": None} if kind == "svg" else None
                )


def panels(figure: Figure | SubFigure, count: int, across: int, sharey: bool = False) -> list[Axes]:
    grid = figure.subplots(
        math.ceil(count / across), min(count, across), sharey=sharey, squeeze=False
    )
    for spare in grid.flat[count:]:
        spare.remove()
    return list(grid.flat[:count])


def band(axes: Axes, x: Any, mean: Any, stderr: Any, index: int, name: str = "") -> None:
    """Line number `index`, in a band of ± `stderr`."""
    mean, stderr = drawable(mean), drawable(stderr)
    axes.plot(x, mean, label=printable(name), marker="o" if len(x) <= 12 else "", **pen(index))
    axes.fill_between(x, mean - stderr, mean + stderr, color=pen(index)["color"], alpha=0.2, lw=0)


def drawable(numbers: Any) -> Any:
    """Without those so large that the arithmetic of an axis would overflow."""
    return np.where(np.abs(numbers) < 1e250, numbers, np.nan)


def pen(index: int) -> dict[str, Any]:
    """The colour and dashes of a plot's line number `index`."""
    lap, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": ("-", "--", ":")[lap % 3]}


def draw_world(axes: Axes, env: GridWorld) -> None:
    """The cells, with walls, cliffs, pits and goals coloured and lettered."""
    from matplotlib.colors import to_rgba

    colours = [to_rgba(TILE_COLOURS.get(tile.kind, "none")) for tile in env.tiles.values()]
    axes.imshow(np.reshape(colours, (env.height, env.width, 4)), zorder=1, interpolation="none")
    axes.grid(False)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    if max(env.height, env.width) > MOST_MARKS:
        return
    axes.hlines(np.arange(env.height) - 0.5, -0.5, env.width - 0.5, "#999999", linewidth=0.6)
    axes.vlines(np.arange(env.width) - 0.5, -0.5, env.height - 0.5, "#999999", linewidth=0.6)
    size = min(16, 160 / max(env.height, env.width))
    for (row, column), tile in env.tiles.items():
        if tile.kind in ("goal", "pit", "cliff"):
            axes.text(column, row, tile.symbol, ha="center", va="center", size=size)
        elif tile.kind == "floor" and tile.symbol != ".":  # in a corner, clear of the arrows
            axes.text(column - 0.45, row - 0.44, tile.symbol, va="top", size=size * 0.7)
    if any(env.wind):
        axes.set_xticks(range(env.width), map(str, env.wind), size=size * 0.7)
        axes.tick_params(length=0)
        axes.set_xlabel("wind", size=12, labelpad=0)


def draw_path(axes: Axes, path: Sequence[Cell]) -> None:
    """A line through the cells, with an arrow that points into the last one."""
    rows, columns = zip(*path[:-1], strict=True)
    axes.plot(columns, rows, color=COLOURS[3], marker="o", markersize=4)
    style = {"arrowstyle": "-|>", "color": COLOURS[3], "lw": 2.5, "shrinkA": 0, "shrinkB": 7}
    axes.annotate("", path[-1][::-1], path[-2][::-1], arrowprops=style)


def best_values(env: GridWorld, values: ValueTable) -> dict[Cell, float]:
    """V(s) in each cell, or the largest Q(s, ·)."""
    if values.holds == "V":
        return {cell: values[cell] for cell in env.states()}
    return {cell: max(values[cell, action] for action in MOVES) for cell in env.states()}


def draw_values(axes: Axes, env: GridWorld, values: ValueTable, scale: Normalize) -> AxesImage:
    """Each cell shaded by its value, with an arrow for each greedy action unless all are."""
    from matplotlib.colors import LinearSegmentedColormap

    best, grid = best_values(env, values), np.full((env.height, env.width), np.nan)
    for cell, value in best.items():
        grid[cell] = drawable(value)
    shades = LinearSegmentedColormap.from_list("values", ["#ffffff", "#5aa5dc"])
    image = axes.imshow(grid, shades, scale, zorder=0, interpolation="none")
    draw_world(axes, env)
    if values.holds == "Q" and max(env.height, env.width) <= MOST_MARKS:
        for (row, column), value in best.items():
            greedy = [move for a, move in MOVES.items() if values[(row, column), a] == value]
            back = 0.3 if len(greedy) == 1 else 0.0  # several arrows fan out from the centre
            for down, right in greedy if len(greedy) < len(MOVES) else ():
                axes.arrow(
                    *(column - back * right, row - back * down),
                    *((back + 0.34) * right, (back + 0.34) * down),
                    width=0.05,
                    head_width=0.24,
                    head_length=0.2,
                    length_includes_head=True,
                    color="black",
                    linewidth=0,
                )
    return image
