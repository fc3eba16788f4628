"""`rlcore train`: learning curves, and the final values and policy."""

from collections.abc import Sequence
from pathlib import Path

import click

from rlcore.cli import experiment, settings
from rlcore.cli.options import RunOptions, run_options
from rlcore.display.console import Output
from rlcore.display.reports import describe
from rlcore.display.text import count
from rlcore.errors import InputError
from rlcore.experiments import plots
from rlcore.experiments.curves import picture
from rlcore.experiments.training import TrainingPlan
from rlcore.support.saving import check_destination
from rlcore.tables.stored import keys_to_save, save_table


@click.command()
@run_options(lists=experiment.LISTS, episodes=100)
@experiment.experiment_options(runs=10)
@click.option(
    "--actions", metavar="A,B,...", help="The first episode's actions, such as up,up,left or UUL."
)
@click.option("--save", type=Path, metavar="FILE.json", help="Write run 0's table, for --load.")
@experiment.plot_options
@click.option(
    "--smooth",
    type=click.IntRange(min=1),
    metavar="N",
    help="Plot a moving average of this many episodes, or of steps with --steps.",
)
def command(
    options: RunOptions,
    runs: str,
    steps: str | None,
    decay: Sequence[str],
    format: str,
    actions: str | None,
    save: Path | None,
    plot: Path | None,
    title: str | None,
    smooth: int | None,
) -> None:
    """Show how return and error change from episode to episode, and what was learned.

    Lists of estimators, n, alpha or any other parameter are run side by side, on the same seeds.
    """
    experiment.need_a_plot(plot, title=title, smooth=smooth)
    variants, length = experiment.variants(options, decay), experiment.lengths(options, steps)
    cells = [(v, n, a) for v in variants for n in options.ns_for(v.recipe) for a in options.alphas]
    seed, amount = options.recipe.seed, settings.amount(runs)
    fields = {**length, "seed": seed, "actions": actions, "repeats": len(cells)}
    plans = [  # all that can be refused is, before any is run
        TrainingPlan.of(v.recipe, n, a, amount, v.settings, v.decay, **fields) for v, n, a in cells
    ]
    learners = [plan.job.learner for plan in plans]
    if save:
        if len(plans) > 1:
            raise InputError(f"--save writes one table, but these lists make {len(plans)}.")
        check_destination(save)
        keys_to_save(learners[0].values, learners[0].env)

    out, write = Output(options.out), experiment.writer(format, options, variants)
    if format == "text":
        ns = ", ".join(dict.fromkeys(f"{n:g}" for _, n, _ in cells))
        alphas = ", ".join(f"{alpha:g}" for alpha in options.alphas)
        size = f"{count(plans[0].runs, 'run')} of {experiment.size(length)}"
        decays = "".join(f"; decay {pair}" for pair in decay)
        out.write(describe("Training", learners, out.page))
        out.write(out.page.wrap(f"n = {ns}; α = {alphas}{decays}; {size}; seed {seed}."))
    told: set[str] = set()
    with experiment.crews("Training", len(plans), told) as crews:
        results = [plan.run(crew) for plan, crew in zip(plans, crews, strict=True)]
    for (variant, _, _), result in zip(cells, results, strict=True):
        write(variant, result)
    if save:
        save_table(results[0].learner.values, results[0].learner.env, save)
    if format == "text":
        with experiment.crews("Scoring", 1, told) as (crew,), crew.solving(learners[0].env):
            report = picture(results)
        out.write([report])
    if plot:
        plots.plot_curves(results, plot, title=title, smooth=smooth)
