"""`rlcore dial`: one visit's return at each n, then the bias and variance of each n's target."""

import ast
import math
from collections.abc import Container, Iterator
from pathlib import Path

import attrs
import click

from rlcore.cli.options import RunOptions, plot_option, run_options
from rlcore.display.output import Output
from rlcore.display.progress import progress_bar
from rlcore.display.reports import columns, describe
from rlcore.display.text import Page, count, entry, label, number
from rlcore.experiments import plots
from rlcore.experiments.dials import NS, Dial, dial

WARMUP_N = 4


@click.command()
@run_options(lists=("n",), n=",".join(map(str, NS)), episodes=1000)
@click.option(
    "--state",
    metavar="STATE",
    help="The state to study, such as 15 or 2,3. By default three quarters of the way along a "
    "random walk, and elsewhere the start.",
)
@click.option("--action", metavar="ACTION", help="For Q, its action. By default the likeliest.")
@click.option(
    "--warmup",
    type=int,
    default=3,
    show_default=True,
    metavar="N",
    help=f"Episodes of learning, at n = {WARMUP_N}, before the table is frozen.",
)
@plot_option
def command(
    options: RunOptions, state: str | None, action: str | None, warmup: int, plot: Path | None
) -> None:
    """Turn the dial from one step to Monte Carlo, and see bias traded for variance.

    The table is partly learned, and then frozen. This shows how far each n's target is from the
    truth; `rlcore sweep` shows how fast each n learns.
    """
    recipe, out = attrs.evolve(options.recipes()[0], n=WARMUP_N), Output(options.out)
    learner = recipe()
    out.write(describe("Dial of", [learner], out.page))
    out.write(
        out.page.wrap(
            f"The table is frozen after {count(warmup, 'episode')} at n = {WARMUP_N} and "
            f"α = {recipe.alpha:g}; seed {recipe.seed}."
        )
    )
    with progress_bar("Playing episodes") as progress:
        result = dial(
            recipe,
            state=_meant(state, learner.env.states()),
            action=_meant(action, ()),
            n=options.ns,
            warmup=warmup,
            episodes=options.episodes,
            seed=recipe.seed,
            progress=progress,
        )
    out.write(_one_visit(result, out.page))
    out.write(_all_visits(result, options.episodes, out.page))
    if plot:
        plots.plot_dial(result, plot)


def _meant(typed: str | None, names: Container[object]) -> object:
    """What was typed as a number or a tuple, if it is one and is not among `names`."""
    try:
        return typed if typed is None or typed in names else ast.literal_eval(typed.strip())
    except (ValueError, SyntaxError):
        return typed


def _one_visit(result: Dial, page: Page) -> Iterator[str]:
    values, whole = result.learner.values, result.windows[-1]
    truth = "its true value" if result.exact else "with no model, the mean Monte Carlo target"
    yield from page.wrap(
        f"{entry(values.holds, result.key)} is now {number(values[result.key], 3)}; "
        f"{truth} is {number(result.truth, 3)}."
    )
    ending = "the end" if whole.terminated else "the time limit"
    where = f"t = {whole.tau} of episode {result.episode}"
    yield from [
        "",
        page.rule(f"One visit: {where}, {count(len(whole.rewards), 'step')} from {ending}"),
    ]
    reached, worth = ["reaches"], ["table there"]
    for window in result.windows:
        state = window.states[-1]
        if window.terminated:
            reached.append("the end")
            worth.append("-")
        else:
            key = state if values.holds == "V" else (state, window.actions[-1])
            reached.append(label(key))
            worth.append(_figure(values[key]))
    table = [
        _ns(result),
        ["discounted rewards", *map(_figure, result.rewards)],
        reached,
        worth,
        ["target", *map(_figure, result.targets[0])],
    ]
    yield from columns(table, page)


def _all_visits(result: Dial, episodes: int, page: Page) -> Iterator[str]:
    visits = f"{count(len(result.targets), 'first visit')} in {count(episodes, 'episode')}"
    yield from ["", page.rule(f"Bias and variance: {visits}")]
    biases = zip(result.bias, result.stderr, strict=True)
    table = [
        _ns(result),
        ["mean target", *map(_figure, result.bias + result.truth)],
        ["bias", *(f"{_figure(bias)} ± {_figure(stderr)}" for bias, stderr in biases)],
        ["variance", *map(_figure, result.variance)],
        [
            "bias² + variance",
            *(("least: " if mse == result.mse.min() else "") + _figure(mse) for mse in result.mse),
        ],
    ]
    yield from columns(table, page)
    yield ""
    yield from page.wrap(
        "This is the error of one target, read from a frozen table. It is not the speed of "
        "learning: for that, use rlcore sweep. ± gives a standard error."
    )


def _ns(result: Dial) -> list[str]:
    return ["n", *("Monte Carlo" if n == math.inf else str(n) for n in result.n)]


def _figure(x: float) -> str:
    return f"{x:.3f}".replace("-", "−") if abs(x) < 1000 else number(x)
