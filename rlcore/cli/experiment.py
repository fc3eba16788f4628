"""What `sweep` and `train` share: their options, and the settings that the lists make."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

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
from rlcore.support import validation

LISTS = ("estimator", "values", "n", "alpha", "epsilon", "set")
MOST_SETTINGS = 1000

#: The value that a parameter starts from, alone in a tuple unless it is left as it is; its decay.
Choice: TypeAlias = tuple[tuple[Any, ...], float]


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
            help="Multiply alpha, epsilon or a part's parameter by FACTOR after each episode. "
            "NAME=START:FACTOR is one more setting, beside the values that stay fixed.",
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
    rules = {name: _rules(name, x) for name, x in settings.named("--decay", decay, True).items()}
    found = []
    for recipe in options.recipes(names=rules.keys() - {"alpha"}):
        taken = recipe.settable()
        names = [name for name in options.listed if name in taken]
        names += [name for name in rules if name in ("alpha", *taken)]
        lists = {name: _choices(options, name, rules.get(name, [])) for name in names}
        if math.prod(map(len, lists.values())) > MOST_SETTINGS:
            raise InputError(
                f"These lists make more than {MOST_SETTINGS:,} settings. Shorten them."
            )
        table = {"values": recipe.values} if "values" in options.listed else {}
        for chosen in combinations(**lists):
            own = {k: understood(x[0], taken[k]) for k, (x, _) in chosen.items() if x}
            factors = {k: factor for k, (_, factor) in chosen.items() if k in rules}
            varied = (k for k in factors if len({factor for _, factor in lists[k]}) > 1)
            listed = {**table, **own, **{f"{k} decay": factors[k] for k in varied}}
            found.append(Variant(recipe, own, factors, listed))
    return found


def _rules(name: str, items: Sequence[Any]) -> list[Choice]:
    """What --decay gave for `name`: each item is FACTOR or START:FACTOR."""
    rules = []
    for item in items:
        *start, factor = map(settings.literal, str(item).split(":", 1))
        if start and name == "alpha":
            raise InputError("alpha starts from --alpha, so its --decay takes only a factor.")
        rules.append((tuple(start), validation.fraction(f"{name}'s decay", factor)))
    return rules


def _choices(options: RunOptions, name: str, rules: Sequence[Choice]) -> list[Choice]:
    """Each value given for `name` under each plain factor, and then the rules with a start."""
    factors = [factor for start, factor in rules if not start]
    started = [(start, factor) for start, factor in rules if start]
    values: list[tuple[Any, ...]] = [(value,) for value in options.listed.get(name, [])]
    if started and not values:  # one value that was given stands beside them too
        given = {"epsilon": options.recipe.epsilon} if "epsilon" in options.given else {}
        values = [(x,) for k, x in {**given, **options.recipe.settings}.items() if k == name]
        if not (values or factors):
            return started
    return [
        (value, factor)
        for value in values or [()]
        for factor in factors or [1.0]
        if value != (0,) or factor == max(factors, default=1)  # 0 stays 0 under any factor
    ] + started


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
