"""A sweep's results as text, JSON or CSV.

The text is coloured through click and not rich, which takes a fifth as long to import as the whole
default sweep takes to run.
"""

import csv
import json
import math
import os
import shutil
from collections.abc import Iterable, Sequence
from typing import TextIO

import click
import numpy as np

from rlcore.display.reports import describe
from rlcore.display.text import Page, as_cell, count
from rlcore.experiments.sweeps import Sweep
from rlcore.learner import NStepLearner

#: From best to worst. The marks carry the map alone where there is no colour.
SHADES = list(zip("@#*+=-:.", (226, 148, 77, 36, 30, 24, 60, 54), strict=True))
MEASURES = {"rms": "RMS error", "return": "return"}


def write_heading(
    learner: NStepLearner, metric: str, runs: int, episodes: int, seed: int, out: TextIO
) -> None:
    """Say what is being run."""
    page = Page(_columns(), out.encoding or "utf-8")
    measure = "RMS error after each episode" if metric == "rms" else "Return per episode"
    size = f"{count(episodes, 'episode')} and {count(runs, 'run')}"
    lines = describe("Sweep of", [learner], page)
    _echo(map(page.spell, lines + page.wrap(f"{measure}, averaged over {size}; seed {seed}.")), out)


def _echo(lines: Iterable[str], out: TextIO) -> None:
    click.echo("\n".join(lines), out, color=False if os.environ.get("NO_COLOR") else None)


def _columns() -> int:
    return max(40, shutil.get_terminal_size().columns)


def write_text(name: str, result: Sweep, out: TextIO) -> None:
    lines = ["", *_best_table(result)]
    if len(result.alpha) > 1 and np.isfinite(result.mean).any():
        lines += ["", *_heat_map(result)]
    _echo(lines, out)


def _figure(value: float, metric: str) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:.3e}" if abs(value) >= 1e6 else f"{value:.{6 if metric == 'rms' else 3}f}"


def _best_table(result: Sweep) -> list[str]:
    bests, metric = result.best(), result.metric
    means = [best.mean for best in bests if not math.isnan(best.mean)]
    winner = (min if metric == "rms" else max)(means, default=None)
    row = "{:>6}  {:>10}  {:>13}  {:>14}".format
    lines = [click.style(row("n", "best alpha", MEASURES[metric], "standard error"), bold=True)]
    for best in bests:
        if math.isnan(best.mean):
            lines.append(row(best.n, "-", "diverged", "-"))
            continue
        line = row(
            best.n, f"{best.alpha:g}", _figure(best.mean, metric), _figure(best.stderr, metric)
        )
        won = best.mean == winner and len(bests) > 1
        lines.append(click.style(f"{line}  <- best", bold=True) if won else line)
    return lines


def _heat_map(result: Sweep) -> list[str]:
    """A row for each n. Each shade covers as many cells, so that outliers flatten nothing."""
    order = np.argsort(result.alpha)
    alphas, means = [result.alpha[j] for j in order], result.mean[:, order]
    sign = 1 if result.metric == "rms" else -1
    ranked = np.sort(sign * means[np.isfinite(means)])
    limits = sorted(
        {ranked[-(-(k + 1) * len(ranked) // len(SHADES)) - 1] for k in range(len(SHADES))}
    )
    shades = [
        SHADES[round(k * (len(SHADES) - 1) / max(1, len(limits) - 1))] for k in range(len(limits))
    ]

    def paint(shade: tuple[str, int], width: int) -> str:
        mark, colour = shade
        return click.style(mark * width, fg=colour, bg=colour)

    room = _columns() - 9
    width = max(1, min(6, room // len(alphas)))
    lines = [click.style(f"{'n':>6}  {MEASURES[result.metric]} by alpha", bold=True)]
    for start in range(0, len(alphas), room):
        for n, row in zip(result.n, means[:, start : start + room], strict=True):
            cells = [
                "x" * width
                if math.isnan(mean)
                else paint(shades[int(np.searchsorted(limits, sign * mean))], width)
                for mean in row
            ]
            lines.append(f"{n:>6}  {''.join(cells)}")
        lines.append(f"{'alpha':>6}  {_axis(alphas[start : start + room], width)}")
    key = [
        f"{paint(shade, 1)} {sign * limit:.4g}" for shade, limit in zip(shades, limits, strict=True)
    ]
    lines += ["", f"  {'Up' if sign == 1 else 'Down'} to: " + "  ".join(key[:4])]
    lines += [" " * (9 if sign == 1 else 11) + "  ".join(key[4:])] if key[4:] else []
    if np.isnan(means).any():
        lines.append("  x: the values diverged in at least one run.")
    return lines


def _axis(alphas: Sequence[float], width: int) -> str:
    """Labels that each start under their own cell."""
    every = 1 if width >= 5 else 5 if width > 1 or len(alphas) < 20 else 10
    line = ""
    for j, alpha in enumerate(alphas):
        if (j == 0 or (j + 1) % every == 0) and len(line) <= j * width:
            line = line.ljust(j * width) + f"{alpha:g} "
    return line.rstrip()


def _cell(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def write_json(name: str, result: Sweep, out: TextIO) -> None:
    record = {
        "estimator": name,
        "metric": result.metric,
        "n": ["inf" if n == math.inf else n for n in result.n],
        "alpha": result.alpha,
        "mean": [[_cell(value) for value in row] for row in result.mean],
        "stderr": [[_cell(value) for value in row] for row in result.stderr],
    }
    click.echo(json.dumps(record, allow_nan=False), out)


def write_csv_header(out: TextIO) -> None:
    click.echo("estimator,metric,n,alpha,mean,stderr", out)


def write_csv(name: str, result: Sweep, out: TextIO) -> None:
    csv.writer(out, lineterminator="\n").writerows(
        (
            as_cell(name),
            result.metric,
            n,
            alpha,
            _cell(result.mean[i, j]),
            _cell(result.stderr[i, j]),
        )
        for i, n in enumerate(result.n)
        for j, alpha in enumerate(result.alpha)
    )


WRITERS = {"text": write_text, "json": write_json, "csv": write_csv}
