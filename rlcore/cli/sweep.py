"""`rlcore sweep`: error or return over n × α."""

from pathlib import Path

import click

from rlcore.cli import sweep_report
from rlcore.cli.options import RunOptions, plot_option, run_options
from rlcore.display.progress import progress_bar
from rlcore.experiments.sweeps import ALPHAS, NS, Sweep, choose_metric, sweep
from rlcore.support import validation


@click.command()
@run_options(
    lists=("estimator", "n", "alpha"),
    n=",".join(map(str, NS)),
    alpha=",".join(f"{alpha:g}" for alpha in ALPHAS),
    episodes=10,
)
@click.option(
    "--runs", type=int, default=100, show_default=True, metavar="N", help="Runs at each setting."
)
@click.option(
    "--metric",
    type=click.Choice(["rms", "return"]),
    help="RMS error against the exact values, or return per episode. "
    "By default rms, unless the policy follows the table.",
)
@click.option("--format", type=click.Choice(["text", "json", "csv"]), default="text")
@plot_option
def command(
    options: RunOptions, runs: int, metric: str | None, format: str, plot: Path | None
) -> None:
    """Try every n and alpha on the same seeds, and show which is best.

    With no options, this is the experiment of the book's figure 7.2: n-step TD on the 19-state
    random walk.
    """
    validation.whole("runs", runs)
    recipes = options.recipes()
    learners = [recipe() for recipe in recipes]
    metrics = [choose_metric(learner, metric) for learner in learners]  # refuse before any is run
    if format == "csv":
        sweep_report.write_csv_header(options.out)
    results: list[Sweep] = []
    for recipe, learner, chosen in zip(recipes, learners, metrics, strict=True):
        if format == "text":
            click.echo(file=options.out, nl=bool(results))
            size = runs, options.episodes, recipe.seed
            sweep_report.write_heading(learner, chosen, *size, options.out)
        with progress_bar("Sweeping") as progress:
            result = sweep(
                recipe,
                n=options.ns,
                alpha=options.alphas,
                runs=runs,
                episodes=options.episodes,
                seed=recipe.seed,
                metric=chosen,
                progress=progress,
                note=lambda line: click.echo(line, err=True),
            )
        sweep_report.WRITERS[format](recipe.estimator, result, options.out)
        results.append(result)
    if plot:
        from rlcore.experiments import plots

        plots.plot_sweeps(results, plot)
