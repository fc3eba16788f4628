"""The results of `sweep`, `train` and `dial` as pictures. They need matplotlib.

Each function returns the figure, which a notebook shows, and which can be changed further. If there
is a `path`, a .png, .svg or .pdf, it is saved there too.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rlcore.display.text import Names, printable
from rlcore.environments.grid import GridWorld
from rlcore.environments.random_walk import RandomWalk
from rlcore.errors import InputError
from rlcore.experiments import slides
from rlcore.experiments.curves import ERROR, FINISHED, Curves, blocks, legends, measures
from rlcore.experiments.slides import COLOURS, band, drawable, panels, pen, slide
from rlcore.experiments.sweeps import METRICS, Sweep
from rlcore.experiments.variants import caption, captions, telling, value_text
from rlcore.loading import part_name
from rlcore.support import validation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

    from rlcore.experiments.dials import Dial


MOST_POINTS = 100  # longer curves are averaged in blocks, unless they are smoothed
MOST_GRIDS = 4  # more would be too small to read under the curves
MOST_LINES = 10  # on one pair of axes, if they can be shared out


def plot_sweeps(
    sweeps: Sweep | Sequence[Sweep], path: str | Path | None = None, title: str | None = None
) -> Figure:
    """A line over α for each n and setting, as in the book's figures 7.2 and 12.6."""
    sweeps = [sweeps] if isinstance(sweeps, Sweep) else sweeps
    notes = {
        "Dots mark the best α.": len(sweeps[0].alpha) > 1,
        "Bands are ± one standard error.": any(np.isfinite(s.stderr).any() for s in sweeps),
        "Settings with no score are left out.": any(np.isnan(s.mean).any() for s in sweeps),
    }
    note = " ".join(text for text, applies in notes.items() if applies)
    groups, alike = _share_out(sweeps), len({sweep.metric for sweep in sweeps}) == 1
    what = " and ".join(dict.fromkeys(METRICS[sweep.metric] for sweep in sweeps))
    methods = {_traits(sweep)["method"] for sweep in sweeps}
    title = title or (f"{what} of {methods.pop()}" if len(methods) == 1 else what)
    with slide(path, title, note) as figure:
        every = panels(figure, len(groups), across=3, sharey=alike)
        for axes, (name, group) in zip(every, groups.items(), strict=True):
            _draw_sweeps(axes, group)
            named = not alike or axes in every[::3]
            axes.set(title=printable(name), ylabel=METRICS[group[0].metric] * named)
            _leave_out_extremes(axes, sweeps if alike else group)
        keys = [axes.get_legend_handles_labels() for axes in every]
        if any(names != keys[0][1] for _, names in keys):
            for axes in every:
                axes.legend(fontsize=12)
        elif len(keys[0][1]) > 1:
            figure.legend(*keys[0], loc="outside right center")
    return figure


def _traits(sweep: Sweep) -> dict[str, Any]:
    return {"method": sweep.estimator, **sweep.traits}


def _share_out(sweeps: Sequence[Sweep]) -> dict[str, list[Sweep]]:
    """One panel if the lines are few enough. Or else one for each method, or for each sweep."""
    many = list(map(_traits, sweeps))
    differing = telling(many)
    words = [name for name in differing if all(isinstance(t.get(name, ""), str) for t in many)]
    groups: dict[str, list[Sweep]] = {}
    for names in ([], words, differing):
        groups = {}
        for one, sweep in zip(many, sweeps, strict=True):
            groups.setdefault(caption(one, names), []).append(sweep)
        lines = [sum(len(s.n) if len(s.alpha) > 1 else 1 for s in g) for g in groups.values()]
        mixed = any(len({(s.metric, len(s.alpha) > 1) for s in g}) > 1 for g in groups.values())
        if not mixed and (max(lines) <= MOST_LINES or (names == words and len(sweeps[0].n) == 1)):
            break
    return groups


def _draw_sweeps(axes: Axes, sweeps: Sequence[Sweep]) -> None:
    first, many = sweeps[0], list(map(_traits, sweeps))
    if len(first.alpha) > 1:
        rows = [(sweep, i, best) for sweep in sweeps for i, best in enumerate(sweep.best())]
        names = captions([{**_traits(sweep), "n": best.n} for sweep, _, best in rows], ["n"])
        for k, (sweep, i, best) in enumerate(rows):
            order = np.argsort(sweep.alpha)
            alphas, colour = np.array(sweep.alpha)[order], pen(k)["color"]
            band(axes, alphas, sweep.mean[i, order], sweep.stderr[i, order], k, names[k])
            axes.plot(best.alpha, drawable(best.mean), "o", color=colour, ms=11, mec="white")
        axes.set_xlabel("α")
        return
    ns = sorted({n for sweep in sweeps for n in sweep.n})
    if len(ns) > 1 or len(sweeps) == 1:
        for k, (sweep, name) in enumerate(zip(sweeps, captions(many, ["method"]), strict=True)):
            order = np.argsort(sweep.n)
            places = np.searchsorted(ns, sorted(sweep.n))
            band(axes, places, sweep.mean[order, 0], sweep.stderr[order, 0], k, name)
        axes.set_xticks(range(len(ns)), map(value_text, ns))
        axes.set_xlabel(f"n, at α = {first.alpha[0]:g}")
    else:
        means, stderrs = np.transpose([(sweep.mean[0, 0], sweep.stderr[0, 0]) for sweep in sweeps])
        band(axes, range(len(sweeps)), means, stderrs, 0)
        names = list(map(printable, captions(many, ["method"])))
        slanted: Any = {"rotation": 25, "ha": "right"} if len("".join(names)) > 70 else {}
        axes.set_xticks(range(len(sweeps)), names, **slanted)
        axes.set_xlabel(f"At n = {value_text(ns[0])} and α = {first.alpha[0]:g}")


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


def plot_curves(
    results: Curves | Sequence[Curves],
    path: str | Path | None = None,
    names: Sequence[str] = (),
    title: str | None = None,
    smooth: int | None = None,
) -> Figure:
    """Learning curves, with run 0's final values if the world is a grid or the random walk.

    One episode on a grid makes no curve, so its path is drawn instead, as in the book's figure 7.4.
    `names`, one for each result, replace those in the legend. `smooth` asks for a moving average of
    so many episodes, or of so many steps under a budget.
    """
    results = [results] if isinstance(results, Curves) else results
    first, names = results[0], list(map(printable, names or legends(results)))
    if len(names) != len(results):
        raise InputError(f"{len(results)} results need as many names, but there are {len(names)}.")
    if len({bool(result.steps) for result in results}) > 1:
        raise InputError("Results by steps and results by episodes need a plot each.")
    env, runs = first.learner.env, len(first.returns)
    worlds = {part_name(result.learner.env) for result in results}
    world = worlds.pop() if (one_world := len(worlds) == 1) else type(env).__name__
    methods = {result.traits["method"] for result in results}
    usual = f"{methods.pop()} on {world}" if len(methods) == 1 else world
    if isinstance(env, GridWorld) and one_world and first.extent == 1:
        with slide(path, title or f"{usual}: after one episode", height=4.8) as figure:
            shared = all(result.path == first.path for result in results)
            _draw_grids(figure, env, results, names, with_path=shared)
        return figure
    note = f"Mean of {runs:,} runs. Bands are ± one standard error." if runs > 1 else "One run."
    with slide(path, title or usual, note) as figure:
        if isinstance(env, GridWorld) and one_world and len(results) <= MOST_GRIDS:
            beside = len(results) == 1  # one grid goes beside the curves, and several under them
            halves = (
                figure.add_gridspec(1, 2)
                if beside
                else figure.add_gridspec(2, 1, height_ratios=[3, 2])
            )
            curves, grids = (figure.add_subfigure(halves[i], facecolor="none") for i in (0, 1))
            _draw_curves(curves, results, names, smooth, across=1 if beside else 3)
            _draw_grids(grids, env, results, names, with_path=False)
        else:
            whole = figure.add_subfigure(figure.add_gridspec()[0], facecolor="none")
            _draw_curves(whole, results, names, smooth, across=3)
    return figure


def _spans(extent: int, smooth: int | None) -> list[range]:
    """What each point of a curve is the mean of."""
    if smooth is None:
        return blocks(extent, MOST_POINTS)
    smooth = min(extent, validation.whole("smooth", smooth))
    starts = blocks(extent - smooth + 1, 10 * MOST_POINTS)
    return [range(block.start, block.start + smooth) for block in starts]


def _draw_curves(
    figure: SubFigure, results: Sequence[Curves], names: list[str], smooth: int | None, across: int
) -> None:
    shown, learners = measures(results), [result.learner for result in results]
    on_a_line = all(isinstance(x.env, RandomWalk) and x.values.holds == "V" for x in learners)
    every = panels(figure, len(shown) + on_a_line, across)
    for axes, (measure, indexes) in zip(every, shown.items(), strict=False):
        counted = measure == FINISHED
        for i in indexes:
            spans = _spans(results[i].extent, None if counted else smooth)
            places = [span.stop if counted else (span[0] + span[-1]) / 2 for span in spans]
            _, mean, stderr = results[i].series(measure, spans)
            known = ~np.isnan(mean) if results[i].steps else slice(None)
            band(axes, np.array(places)[known], mean[known], stderr[known], i)
        averaged = f" (means of {len(spans[0]):,})" * (len(spans[0]) > 1 and not counted)
        axes.set(title=measure, xlabel=("Time step" if results[0].steps else "Episode") + averaged)
        axes.locator_params(axis="x", integer=True, nbins=5)
        if measure not in (ERROR, FINISHED):
            _fit_scale(axes)
    if on_a_line:
        _draw_walk(every[-1], results)
    if len(results) > 1:
        lines = [every[0].plot([], [], **pen(i))[0] for i in range(len(results))]
        abreast = max(1, 100 // (8 + max(map(len, names))))
        figure.legend(lines, names, loc="outside lower center", ncols=abreast)


def _fit_scale(axes: Axes) -> None:
    """The first episodes can be a hundred times longer than the rest. Then use a log scale."""
    y = np.concatenate([line.get_ydata() for line in axes.lines])
    if (
        len(y)
        and (y.min() > 0 or y.max() < 0)
        and abs(y).min() >= 1
        and abs(y).max() > 10 * abs(y).min()
    ):
        axes.set_yscale("symlog", linthresh=0.5)
        ticks = [np.sign(y[0]) * m * 10**k for k in range(12) for m in (1, 3)]
        axes.set_yticks(ticks, [f"{tick:,.0f}".replace("-", "−") for tick in ticks])
        axes.set_ylim(*sorted(np.sign(y[0]) * np.array([abs(y).min() / 1.3, abs(y).max() * 1.3])))
        axes.set_title(f"{axes.get_title()} (log scale)")


def _draw_walk(axes: Axes, results: Sequence[Curves]) -> None:
    for i, result in enumerate(results):
        states = result.learner.env.states()
        axes.plot(states, drawable([result.learner.values[state] for state in states]), **pen(i))
    truths = dict.fromkeys(tuple(result.truth.items()) for result in results if result.truth)
    for k, truth in enumerate(truths):
        states, values = zip(*truth, strict=True)
        axes.plot(states, drawable(values), "--", c="#777777", label="true" * (k == 0), zorder=1)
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

    every = panels(figure, with_path + len(results), across=MOST_GRIDS)
    if with_path:
        slides.draw_world(every[0], env)
        slides.draw_path(every[0], results[0].path)
        every[0].set_title("Path taken")
    tables = [result.learner.values for result in results]
    shown = [value for table in tables for value in slides.best_values(env, table).values()]
    scale = Normalize(*np.clip([min(shown), max(shown)], -1e250, 1e250))
    for axes, table, name in zip(every[with_path:], tables, names, strict=True):
        image = slides.draw_values(axes, env, table, scale)
        axes.set_title(name, size=17 if len(name) * len(every) < 75 else 12)
    what = " or ".join(sorted({"V" if table.holds == "V" else "max Q" for table in tables}))
    run = " of run 0" * (len(results[0].returns) > 1)
    figure.colorbar(image, ax=every, shrink=0.6, aspect=16, pad=0.02, label=f"Final {what}{run}")


def plot_dial(result: Dial, path: str | Path | None = None, title: str | None = None) -> Figure:
    """One visit's target at each n, and the bias² and variance of all visits' targets."""
    entry = Names().entry(result.learner.values.holds, result.key)
    title = title or f"From one step to Monte Carlo: the target for {entry}"
    places = np.arange(len(result.n))
    note = "This is the error of one target from a frozen table, and not the speed of learning."
    with slide(path, title, note) as figure:
        one, many = panels(figure, 2, across=2)
        truth = "true value" if result.exact else "Monte Carlo mean"
        mean, spread = result.bias + result.truth, np.sqrt(result.variance)
        band(one, places, mean, spread, 0, "mean ± standard deviation")
        one.plot(places, result.targets[0], "o-", color=COLOURS[3], label="one visit")
        one.axhline(result.truth, color="black", linestyle="--", linewidth=1.5, label=truth)
        one.set_title("The target")
        many.bar(places, result.bias**2, color=COLOURS[1], label="bias²")
        many.bar(places, result.variance, bottom=result.bias**2, color=COLOURS[5], label="variance")
        many.set_title(f"Its mean squared error, over {len(result.targets):,} visits")
        many.grid(False, axis="x")
        many.set_ylim(0, 1.2 * result.mse.max() or 1)  # room for the legend
        for axes in (one, many):
            axes.set_xticks(places, map(value_text, result.n), size=min(16, 160 / len(places)))
            axes.set_xlabel("n (∞ is Monte Carlo)")
            axes.legend()
    return figure
