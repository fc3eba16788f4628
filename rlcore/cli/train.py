"""`rlcore train`: learning curves, and the final values and policy."""

import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from rlcore.cli.options import RunOptions, plot_option, run_options
from rlcore.display.output import Output
from rlcore.display.progress import progress_bar
from rlcore.display.reports import columns, describe
from rlcore.display.tables import TablePicture
from rlcore.display.text import Page, count, number, printable
from rlcore.environments.grid import GridWorld
from rlcore.experiments import plots
from rlcore.experiments.curves import Curves, in_blocks, legends, measures, train
from rlcore.experiments.runs import Floats

BLOCKS = 10


@click.command()
@run_options(lists=("estimator", "n", "alpha"), episodes=100)
@click.option(
    "--runs", type=int, default=10, show_default=True, metavar="N", help="Runs at each setting."
)
@click.option(
    "--actions", metavar="A,B,...", help="The first episode's actions, such as up,up,left or UUL."
)
@plot_option
def command(options: RunOptions, runs: int, actions: str | None, plot: Path | None) -> None:
    """Show how return and error change from episode to episode, and what was learned.

    Lists of estimators, n or alpha are run side by side, on the same seeds.
    """
    recipes, out = options.recipes(), Output(options.out)
    learners = [recipe() for recipe in recipes]
    ns, alphas = (", ".join(f"{x:g}" for x in xs) for xs in (options.ns, options.alphas))
    out.write(describe("Training", learners, out.page))
    size = f"{count(runs, 'run')} of {count(options.episodes, 'episode')}"
    out.write(out.page.wrap(f"n = {ns}; α = {alphas}; {size}; seed {options.recipe.seed}."))

    results = []
    for recipe, n, alpha in itertools.product(recipes, options.ns, options.alphas):
        with progress_bar(f"Training {recipe.estimator}, n = {n}") as progress:
            results.append(
                train(
                    recipe,
                    n=n,
                    alpha=alpha,
                    runs=runs,
                    episodes=options.episodes,
                    seed=recipe.seed,
                    actions=actions,
                    progress=progress,
                )
            )
    out.write(_report(results, out.page))
    if plot:
        plots.plot_curves(results, plot)


def _report(results: Sequence[Curves], page: Page) -> Iterator[str]:
    names, several_runs = list(map(printable, legends(results))), len(results[0].returns) > 1
    shown = measures(results)
    for measure, curves in shown.items():
        yield from ["", page.rule(measure + ", mean ± standard error" * several_runs)]
        blocks, _, _ = in_blocks(results[0].returns, BLOCKS)
        spans = [f"{b[0]}-{b[-1]}" if len(b) > 1 else str(b[0]) for b in blocks]
        table = [["episodes", *spans, "all"]]
        for i, scores in curves.items():
            table.append([names[i], *_means(scores, BLOCKS), *_means(scores, 1)])
        yield from columns([column[:-1] if len(blocks) == 1 else column for column in table], page)
    if "Return per episode" not in shown:
        means = dict.fromkeys(_means(result.returns, 1)[0] for result in results)
        yield from ["", *page.wrap(f"Return per episode: {', '.join(means)}.")]
    for reason in dict.fromkeys(r.why_no_errors for r in results if r.errors is None):
        yield from ["", *page.wrap(f"No RMS error. {printable(reason)}")]

    for name, result in zip(names, results, strict=True):
        env, values = result.learner.env, result.learner.values
        what, rows = str(values.holds), 16
        if isinstance(env, GridWorld):
            what, rows = "V" if what == "V" else "max Q and greedy action", 40
        yield from ["", page.rule(f"Final {what}{' of run 0' * several_runs}: {name}")]
        yield from TablePicture(env=env, values=values, truth=result.truth).lines(page, rows)
    if isinstance(env, GridWorld) and result.truth:  # a grid has no room for them beside the table
        yield from ["", page.rule(f"True {what}")]
        yield from TablePicture(env=env, values=result.truth, holds=values.holds).lines(page, rows)


def _means(scores: Floats, blocks: int) -> list[str]:
    """Each block's mean, to the same number of decimals, with its standard error if it has one."""
    _, means, stderrs = in_blocks(scores, blocks)
    largest = abs(in_blocks(scores, 1)[1][0])
    decimals = 3 if largest < 3 else 1

    def figure(x: float) -> str:
        return f"{x:.{decimals}f}".replace("-", "−") if abs(x) < 1e7 else number(x, 3)

    return [
        figure(mean) + ("" if math.isnan(stderr) else f" ± {figure(stderr)}")
        for mean, stderr in zip(means, stderrs, strict=True)
    ]
