"""What `sweep` and `train` share: their options, and the settings that the lists make."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import click

from rlcore.cli import settings
from rlcore.cli.options import Command, RunOptions
from rlcore.display.progress import progress_bar
from rlcore.display.text import count
from rlcore.errors import InputError
from rlcore.experiments import records
from rlcore.experiments.curves import Curves
from rlcore.experiments.playing import Crew, run_length
from rlcore.experiments.slides import check_path
from rlcore.experiments.sweeps import Sweep
from rlcore.experiments.variants import combinations
from rlcore.loading import Recipe, understood

LISTS = ("estimator", "values", "n", "alpha", "epsilon", "set")
MOST_SETTINGS = 1000


def _check_plot(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path:
        check_path(path)  # now, and not after a long run
    return path


def plot_options(command: Command) -> Command:
    command = click.option("--title", metavar="TEXT", help="The plot's title.")(command)
    text = "Also draw it, as .png, .svg or .pdf."
    return click.option("--plot", type=Path, metavar="FILE", callback=_check_plot, help=text)(
        command
    )


def experiment_options(runs: int) -> Callable[[Command], Command]:
    options = [
        click.option(
            "--runs",
            default=str(runs),
            show_default=True,
            metavar="N",
            help="Runs at each setting.",
        ),
        click.option("--steps", metavar="N", help="End each run after this many time steps."),
        click.option(
            "--decay",
            metavar="NAME=FACTOR,...",
            multiple=True,
            help="Multiply alpha, epsilon or a part's parameter by FACTOR after each episode.",
        ),
        click.option("--format", type=click.Choice(["text", "json", "csv"]), default="text"),
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def need_a_plot(plot: Path | None, **given: object) -> None:
    for name in (name for name, value in given.items() if value is not None and not plot):
        raise InputError(f"--{name} is for the plot. Add --plot FILE.png, or leave it out.")


@attrs.frozen
class Variant:
    """One combination of what was listed, as far as its parts take it."""

    recipe: Recipe
    settings: Mapping[str, Any]
    decay: Mapping[str, float]
    #: The listed settings that it has, decays among them.
    listed: Mapping[str, Any]


def variants(options: RunOptions, decay: Sequence[str]) -> list[Variant]:
    factors = settings.named("--decay", decay, lists=True)
    found = []
    for recipe in options.recipes(names=factors.keys() - {"alpha"}):
        taken = recipe.settable()
        lists = {
            name: [understood(value, taken[name]) for value in values]
            for name, values in options.listed.items()
            if name in taken
        }
        decays = {name: values for name, values in factors.items() if name in ("alpha", *taken)}
        if math.prod(map(len, [*lists.values(), *decays.values()])) > MOST_SETTINGS:
            raise InputError(
                f"These lists make more than {MOST_SETTINGS:,} settings. Shorten them."
            )
        table = {"values": recipe.values} if "values" in options.listed else {}
        for own, rule in itertools.product(combinations(**lists), combinations(**decays)):
            listed = {f"{name} decay": x for name, x in rule.items() if len(factors[name]) > 1}
            found.append(Variant(recipe, own, rule, {**table, **own, **listed}))
    return found


def lengths(options: RunOptions, steps: str | None) -> dict[str, Any]:
    episodes = options.episodes if "episodes" in options.given else None
    return run_length(episodes, None if steps is None else settings.amount(steps), options.episodes)


def size(length: Mapping[str, int]) -> str:
    """How long a run is, in words."""
    if "steps" not in length:
        return count(length["episodes"], "episode")
    sooner = f" or {count(length['episodes'], 'episode')}" * (length["episodes"] < length["steps"])
    return count(length["steps"], "step") + sooner


@contextlib.contextmanager
def crews(doing: str, amount: int, told: set[str]) -> Iterator[list[Crew]]:
    """One for each of so many jobs. They share a progress bar, and repeat nothing `told`."""

    def note(line: str) -> None:
        if (gist := line.rpartition(":")[2]) not in told:
            told.add(gist)
            click.echo(line, err=True)

    def share(before: int, done: int, total: int) -> None:
        progress(before * total + done, amount * total)

    with progress_bar(doing) as progress:
        yield [Crew(progress=partial(share, before), note=note) for before in range(amount)]


def writer(
    format: str, options: RunOptions, every: Sequence[Variant]
) -> Callable[[Variant, Sweep | Curves], None]:
    """What writes each result as it comes, if the format is for machines."""
    rows = records.CsvWriter(options.out, [*dict.fromkeys(k for one in every for k in one.listed)])

    def write(variant: Variant, result: Sweep | Curves) -> None:
        name, result = variant.recipe.estimator, attrs.evolve(result, settings=variant.listed)
        if format == "json":
            click.echo(records.json_line(name, result), options.out)
        elif format == "csv":
            rows.write(name, result)

    return write
