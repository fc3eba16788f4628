"""The results of `sweep`, `train` and `dial` as pictures. They need matplotlib.

Each function saves to `path`, a .png, .svg or .pdf, and returns the figure for further changes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rlcore.environments.grid import GridWorld
from rlcore.environments.random_walk import RandomWalk
from rlcore.errors import InputError
from rlcore.experiments import slides
from rlcore.experiments.curves import Curves, in_blocks, legends, measures
from rlcore.experiments.runs import Floats
from rlcore.experiments.slides import COLOURS, pen, slide
from rlcore.loading import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

    from rlcore.experiments.dials import Dial
    from rlcore.experiments.sweeps import Sweep


MEASURES = {"rms": "RMS error", "return": "Return per episode"}
MOST_POINTS = 100  # longer curves are averaged in blocks of episodes
MOST_GRIDS = 4  # more would be too small to read under the curves


def plot_sweeps(sweeps: Sequence[Sweep], path: str | Path) -> Figure:
    """A panel for each sweep, with a line over α for each n, as in the book's figure 7.2."""
    notes = {
        "Dots mark the best α.": len(sweeps[0].alpha) > 1,
        "Bands are ± one standard error.": any(np.isfinite(s.stderr).any() for s in sweeps),
        "Settings that diverged are left out.": any(np.isnan(s.mean).any() for s in sweeps),
    }
    note = " ".join(text for text, applies in notes.items() if applies)
    what = " and ".join(dict.fromkeys(MEASURES[sweep.metric] for sweep in sweeps))
    with slide(path, f"{what} by n and α", note) as figure:
        alike = len({sweep.metric for sweep in sweeps}) == 1
        panels = _panels(figure, len(sweeps), across=3, sharey=alike)
        for axes, sweep in zip(panels, sweeps, strict=True):
            _draw_sweep(axes, sweep)
            if alike:
                axes.set_ylabel(axes.get_ylabel() if axes in panels[::3] else "")
            _leave_out_extremes(axes, sweeps if alike else [sweep])
        if len(sweeps[0].alpha) > 1:
            figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def _draw_sweep(axes: Axes, sweep: Sweep) -> None:
    axes.set(title=sweep.estimator, ylabel=MEASURES[sweep.metric])
    if len(sweep.alpha) == 1:
        _band(axes, np.arange(len(sweep.n)), sweep.mean[:, 0], sweep.stderr[:, 0], 0)
        axes.set_xticks(range(len(sweep.n)), map(_n, sweep.n))
        axes.set_xlabel(f"n, at α = {sweep.alpha[0]:g}")
        return
    order = np.argsort(sweep.alpha)
    for i, best in enumerate(sweep.best()):
        alphas, name = np.array(sweep.alpha)[order], f"n = {_n(best.n)}"
        _band(axes, alphas, sweep.mean[i, order], sweep.stderr[i, order], i, name)
        axes.plot(best.alpha, best.mean, "o", color=pen(i)["color"], markersize=11, mec="white")
    axes.set_xlabel("α")


def _leave_out_extremes(axes: Axes, sweeps: Sequence[Sweep]) -> None:
    """Let settings that nearly diverge run off the plot, or they would flatten all the others."""
    sign = 1 if sweeps[0].metric == "rms" else -1
    losses = sign * np.concatenate([sweep.mean.ravel() for sweep in sweeps])
    bests = sign * np.array([best.mean for sweep in sweeps for best in sweep.best()])
    if np.isfinite(losses).any():
        least = np.nanmin(losses)
        span = max(2 * (np.nanpercentile(bests, 75) - least), 2 * abs(least))
        if 0 < 3 * span < np.nanmax(losses) - least:
            axes.set_ylim(*sorted([sign * (least - span / 20), sign * (least + span)]))


def plot_curves(results: Sequence[Curves], path: str | Path, names: Sequence[str] = ()) -> Figure:
    """Learning curves, with run 0's final values if the world is a grid or the random walk.

    One episode on a grid makes no curve, so its path is drawn instead, as in the book's figure 7.4.
    `names`, one for each result, replace those in the legend.
    """
    first, names = results[0], list(names) or legends(results)
    if len(names) != len(results):
        raise InputError(f"{len(results)} results need as many names, but there are {len(names)}.")
    env, (runs, episodes) = first.learner.env, first.returns.shape
    estimators = {result.estimator for result in results}
    title = f"{first.estimator} on {label(env)}" if len(estimators) == 1 else label(env)
    if isinstance(env, GridWorld) and episodes == 1:
        with slide(path, f"{title}: after one episode", height=4.8) as figure:
            shared = all(result.path == first.path for result in results)
            _draw_grids(figure, env, results, names, with_path=shared)
        return figure
    note = f"Mean of {runs:,} runs. Bands are ± one standard error." if runs > 1 else "One run."
    with slide(path, title, note) as figure:
        if isinstance(env, GridWorld) and len(results) <= MOST_GRIDS:
            beside = len(results) == 1  # one grid goes beside the curves, and several under them
            halves = figure.add_gridspec(*((1, 2) if beside else (2, 1)))
            curves, grids = (figure.add_subfigure(halves[i], facecolor="none") for i in (0, 1))
            _draw_curves(curves, results, names, across=1 if beside else 3)
            _draw_grids(grids, env, results, names, with_path=False)
        else:
            whole = figure.add_subfigure(figure.add_gridspec()[0], facecolor="none")
            _draw_curves(whole, results, names, across=3)
    return figure


def _draw_curves(
    figure: SubFigure, results: Sequence[Curves], names: list[str], across: int
) -> None:
    env = results[0].learner.env
    shown = measures(results)
    on_a_line = isinstance(env, RandomWalk) and all(r.learner.values.holds == "V" for r in results)
    panels = _panels(figure, len(shown) + on_a_line, across)
    for axes, (measure, curves) in zip(panels, shown.items(), strict=False):
        for i, scores in curves.items():
            blocks, mean, stderr = in_blocks(scores, MOST_POINTS)
            _band(axes, [np.mean(block) for block in blocks], mean, stderr, i)
        averaged = f" (means of {len(blocks[0]):,})" if len(blocks[0]) > 1 else ""
        axes.set(title=measure, xlabel=f"Episode{averaged}")
        axes.locator_params(axis="x", integer=True, nbins=5)
        if measure != "RMS error":
            _fit_scale(axes)
    if on_a_line:
        _draw_walk(panels[-1], results)
    if len(results) > 1:
        lines = [panels[0].plot([], [], **pen(i))[0] for i in range(len(results))]
        abreast = max(1, 100 // (8 + max(map(len, names))))
        figure.legend(lines, names, loc="outside lower center", ncols=abreast)


def _fit_scale(axes: Axes) -> None:
    """The first episodes can be a hundred times longer than the rest. Then use a log scale."""
    y = np.concatenate([line.get_ydata() for line in axes.lines])
    if (y.min() > 0 or y.max() < 0) and abs(y).min() >= 1 and abs(y).max() > 10 * abs(y).min():
        axes.set_yscale("symlog", linthresh=0.5)
        ticks = [np.sign(y[0]) * m * 10**k for k in range(12) for m in (1, 3)]
        axes.set_yticks(ticks, [f"{tick:,.0f}".replace("-", "−") for tick in ticks])
        axes.set_ylim(*sorted(np.sign(y[0]) * np.array([abs(y).min() / 1.3, abs(y).max() * 1.3])))
        axes.set_title(f"{axes.get_title()} (log scale)")


def _draw_walk(axes: Axes, results: Sequence[Curves]) -> None:
    states = results[0].learner.env.states()
    for i, result in enumerate(results):
        axes.plot(states, [result.learner.values[state] for state in states], **pen(i))
    if truth := results[0].truth:
        axes.plot(list(truth), list(truth.values()), "--", color="#777777", label="true", zorder=1)
        axes.legend()
    axes.set(title="Final values of run 0", xlabel="State")
    axes.locator_params(axis="x", integer=True, nbins=5)


def _draw_grids(
    figure: Figure | SubFigure,
    env: GridWorld,
    results: Sequence[Curves],
    names: list[str],
    with_path: bool,
) -> None:
    from matplotlib.colors import Normalize

    panels = _panels(figure, with_path + len(results), across=MOST_GRIDS)
    if with_path:
        slides.draw_world(panels[0], env)
        slides.draw_path(panels[0], results[0].path)
        panels[0].set_title("Path taken")
    tables = [result.learner.values for result in results]
    shown = [value for table in tables for value in slides.best_values(env, table).values()]
    scale = Normalize(min(shown), max(shown))
    for axes, table, name in zip(panels[with_path:], tables, names, strict=True):
        image = slides.draw_values(axes, env, table, scale)
        axes.set_title(name, size=17 if len(name) * len(panels) < 75 else 12)
    what = " or ".join(sorted({"V" if table.holds == "V" else "max Q" for table in tables}))
    run = " of run 0" * (len(results[0].returns) > 1)
    figure.colorbar(image, ax=panels, shrink=0.6, aspect=16, pad=0.02, label=f"Final {what}{run}")


def plot_dial(result: Dial, path: str | Path) -> Figure:
    """One visit's target at each n, and the bias² and variance of all visits' targets."""
    parts = result.key if isinstance(result.key, tuple) else [result.key]
    entry = f"{result.learner.values.holds}({', '.join(map(str, parts))})"
    title = f"From one step to Monte Carlo: the target for {entry}"
    places = np.arange(len(result.n))
    note = "This is the error of one target from a frozen table, and not the speed of learning."
    with slide(path, title, note) as figure:
        one, many = _panels(figure, 2, across=2)
        truth = "true value" if result.exact else "Monte Carlo mean"
        mean, spread = result.bias + result.truth, np.sqrt(result.variance)
        _band(one, places, mean, spread, 0, "mean ± standard deviation")
        one.plot(places, result.targets[0], "o-", color=COLOURS[3], label="one visit")
        one.axhline(result.truth, color="black", linestyle="--", linewidth=1.5, label=truth)
        one.set_title("The target")
        many.bar(places, result.bias**2, color=COLOURS[1], label="bias²")
        many.bar(places, result.variance, bottom=result.bias**2, color=COLOURS[5], label="variance")
        many.set_title(f"Its mean squared error, over {len(result.targets):,} visits")
        many.grid(False, axis="x")
        many.set_ylim(0, 1.2 * result.mse.max() or 1)  # room for the legend
        for axes in (one, many):
            axes.set_xticks(places, map(_n, result.n), size=min(16, 160 / len(places)))
            axes.set_xlabel("n (∞ is Monte Carlo)")
            axes.legend()
    return figure


def _panels(
    figure: Figure | SubFigure, count: int, across: int, sharey: bool = False
) -> list[Axes]:
    grid = figure.subplots(
        math.ceil(count / across), min(count, across), sharey=sharey, squeeze=False
    )
    for spare in grid.flat[count:]:
        spare.remove()
    return list(grid.flat[:count])


def _band(axes: Axes, x: Any, mean: Floats, stderr: Floats, index: int, name: str = "") -> None:
    axes.plot(x, mean, label=name, marker="o" if len(x) <= 12 else "", **pen(index))
    axes.fill_between(x, mean - stderr, mean + stderr, color=pen(index)["color"], alpha=0.2, lw=0)


def _n(n: float) -> str:
    return "∞" if n == math.inf else str(n)
