"""`rlcore sweep`: a score for every n and α."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from rlcore.cli import experiment, settings
from rlcore.cli.options import RunOptions, run_options
from rlcore.display.console import Output
from rlcore.display.reports import describe
from rlcore.display.text import count
from rlcore.experiments import plots
from rlcore.experiments.sweeps import ALPHAS, METRICS, NS, Sweep, SweepPlan, picture

MEASURES = {
    "rms": "RMS error after each episode, averaged over {} and {}",
    "return": "Return per episode, averaged over {} and {}",
    "greedy": "The greedy policy's return after {}, averaged over {}",
}


@click.command()
@run_options(
    lists=experiment.LISTS,
    without=["frozen"],
    n=",".join(map(str, NS)),
    alpha=",".join(f"{alpha:g}" for alpha in ALPHAS),
    episodes=10,
)
@experiment.experiment_options(runs=100)
@click.option(
    "--metric",
    type=click.Choice(list(METRICS)),
    help="RMS error against the exact values, return per episode, or the greedy policy's return "
    "at the end. By default rms, unless the policy follows the table.",
)
@experiment.plot_options
def command(
    options: RunOptions,
    runs: str,
    steps: str | None,
    decay: Sequence[str],
    format: str,
    metric: str | None,
    plot: Path | None,
    title: str | None,
) -> None:
    """Try every n and alpha on the same seeds, and show which is best.

    With no options, this is the experiment of the book's figure 7.2: n-step TD on the 19-state
    random walk. Any other parameter can be listed too, as in --set sigma=0,0.5,1.
    """
    experiment.need_a_plot(plot, title=title)
    variants, length = experiment.variants(options, decay), experiment.lengths(options, steps)
    seed, amount = options.recipe.seed, settings.amount(runs)
    fields = {**length, "seed": seed, "repeats": len(variants)}
    plans = {}  # all that can be refused is, before any is run
    for i, v in enumerate(variants):
        ns, alphas = options.ns_for(v.recipe), options.alphas
        plans[i] = SweepPlan.of(v.recipe, ns, alphas, amount, v.settings, v.decay, metric, **fields)
    out, write = Output(options.out), experiment.writer(format, options, variants)
    results: list[Sweep] = []
    told: set[str] = set()
    for _, alike in groupby(plans, lambda i: (variants[i].recipe, plans[i].metric)):
        group = {i: plans[i] for i in alike}
        first = plans[min(group)]
        if format == "text":
            what = MEASURES[first.metric].format(experiment.size(length), count(first.runs, "run"))
            heading = describe("Sweep of", [plan.job.learner for plan in group.values()], out.page)
            out.write([*[""] * bool(results), *heading, *out.page.wrap(f"{what}; seed {seed}.")])
        with experiment.crews("Sweeping", len(group), told) as crews:
            results += [plan.run(crew) for plan, crew in zip(group.values(), crews, strict=True)]
        for i in group:
            write(variants[i], results[i])
        if format == "text":
            out.write(["", picture(results[-len(group) :])])
    if plot:
        plots.plot_sweeps(results, plot, title=title)
