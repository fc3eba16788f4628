"""`rlcore dial`: one visit's return at each n, then the bias and variance of each n's target."""

from collections.abc import Container
from pathlib import Path

import attrs
import click

from rlcore.cli import experiment, settings
from rlcore.cli.options import RunOptions, run_options
from rlcore.display.console import Output
from rlcore.display.progress import progress_bar
from rlcore.display.reports import describe
from rlcore.display.text import count
from rlcore.experiments import plots
from rlcore.experiments.dials import NS, dial

WARMUP_N = 4


@click.command()
@run_options(lists=["n"], without=["frozen"], n=",".join(map(str, NS)), episodes=1000)
@click.option(
    "--state",
    metavar="STATE",
    help="The state to study, such as 15 or 2,3. By default three quarters of the way along a "
    "random walk, and elsewhere the start.",
)
@click.option("--action", metavar="ACTION", help="For Q, its action. By default the likeliest.")
@click.option(
    "--warmup",
    metavar="N",
    help=f"Episodes of learning, at n = {WARMUP_N}, before the table is frozen. "
    "By default 3, and none after --load.",
)
@experiment.plot_options
def command(
    options: RunOptions,
    state: str | None,
    action: str | None,
    warmup: str | None,
    plot: Path | None,
    title: str | None,
) -> None:
    """Turn the dial from one step to Monte Carlo, and see bias traded for variance.

    The table is partly learned, and then frozen. This shows how far each n's target is from the
    truth; `rlcore sweep` shows how fast each n learns.
    """
    experiment.need_a_plot(plot, title=title)
    (recipe,) = options.recipes()
    recipe = attrs.evolve(recipe, n=1 if recipe.has_traces else WARMUP_N)
    learner, out = recipe(), Output(options.out)
    first = settings.amount(warmup or ("0" if recipe.load else "3"))
    with progress_bar("Playing episodes") as progress:
        result = dial(
            learner,
            state=_meant(state, learner.env.states()),
            action=_meant(action, ()),
            n=options.ns,
            warmup=first,
            episodes=options.episodes,
            seed=recipe.seed,
            progress=progress,
        )
    frozen = (
        f"The table is frozen after {count(first, 'episode')} at n = {recipe.n} and "
        f"α = {recipe.alpha:g}; seed {recipe.seed}."
    )
    out.write([*describe("Dial of", [learner], out.page), *out.page.wrap(frozen), result])
    if plot:
        plots.plot_dial(result, plot, title=title)


def _meant(typed: str | None, names: Container[object]) -> object:
    """What was typed as a number or a tuple, if it is one and is not among `names`."""
    return typed if typed is None or typed in names else settings.literal(typed.strip())
