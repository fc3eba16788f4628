"""`rlcore diagram`: the backup diagrams of figure 7.5, and of any other estimator beside them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

import rlcore
from rlcore import loading
from rlcore.cli import settings
from rlcore.display import backup, backup_figure, equations
from rlcore.display.console import Output
from rlcore.display.text import subscript
from rlcore.errors import InputError, suggest
from rlcore.formula.explanation import Explanation, explain
from rlcore.support import validation

FIGURE_7_5 = ("off-policy-sarsa", "tree-backup", "expected-sarsa", "q-sigma")
MOST_STEPS, MOST_ESTIMATORS = 6, 7


@click.command()
@click.argument("estimators", nargs=-1, metavar="[ESTIMATOR]...")
@click.option("-n", "n", type=int, default=4, show_default=True, help="Steps in the window.")
@click.option("--only", is_flag=True, help="Leave out the four estimators of figure 7.5.")
@click.option(
    "--set", "pairs", metavar="NAME=VALUE", multiple=True, help="An estimator's parameter."
)
@click.option("--plot", type=Path, metavar="FILE", help="Draw a slide: .png, .svg or .pdf.")
def command(
    estimators: Sequence[str], n: int, only: bool, pairs: Sequence[str], plot: Path | None
) -> None:
    """Draw the backup diagrams of figure 7.5, and beside them those of the estimators named.

    Each is drawn from what the estimator's code does with one window.

    \b
    rlcore diagram my_estimator.py --plot figure.png
    rlcore diagram td lambda --only -n 3
    """
    specs = [*dict.fromkeys([*(() if only else FIGURE_7_5), *estimators])]
    if not 1 <= len(specs) <= MOST_ESTIMATORS:
        raise InputError(f"A figure has 1 to {MOST_ESTIMATORS} estimators, not {len(specs)}.")
    n = validation.whole("n", n, 1, MOST_STEPS)
    given = {name: values[0] for name, values in settings.named("--set", pairs, False).items()}
    known = [name for spec in specs for name in loading.parameters(loading.find("estimator", spec))]
    for name in given.keys() - known:
        raise InputError(f"No estimator here has a parameter {name!r}. {suggest(name, known)}")
    names, found = zip(*(_example(spec, n, given) for spec in specs), strict=True)
    if plot:
        _slide(plot, names, found, n)
        click.echo(f"Saved {plot}")
    else:
        output = Output()
        notes = [[*equations.conditions(x), *equations.weight_in_symbols(x)] for x in found]
        output.write(backup.diagrams(found, names, output.page, notes=notes))


def _example(spec: str, n: int, given: Mapping[str, Any]) -> tuple[str, Explanation]:
    """The estimator's name, and its explanation of a window where no two numbers are alike."""
    states = [f"S{subscript(k)}" for k in range(n + 1)]
    choices = {s: ("a", f"A{subscript(k)}", "a′") for k, s in enumerate(states)}
    moves = zip(states, [*states[1:], "end"], strict=True)
    env = rlcore.TableEnvironment([(s, a, to, 0) for s, to in moves for a in choices[s]])
    learns = getattr(loading.find("estimator", spec), "learns", "Q")
    values = rlcore.StateValues(env) if learns == "V" else rlcore.ActionValues(env)
    estimator = loading.load("estimator", spec, **given, env=env, values=values)
    if estimator.learns != values.holds:  # it came from a function, which did not say beforehand
        values = rlcore.StateValues(env)
    for i, key in enumerate(list(values)):
        values[key] = 1 + i / 8
    pi = {s: dict(zip(choices[s], (0.2, 0.5, 0.3), strict=True)) for s in states}
    window = rlcore.Window(
        states=states,
        actions=[choices[s][1] for s in states],
        rewards=[0.1 + k for k in range(n)],
        gamma=0.9,
        target_policy=rlcore.FixedPolicy(pi),
        behavior_probs=[0.6 + k / 20 for k in range(n + 1)],
        env=env,
    )
    return type(estimator).__name__, explain(estimator, window, values)


def _slide(path: Path, names: Sequence[str], found: Sequence[Explanation], n: int) -> None:
    from rlcore.experiments.slides import slide

    note = "○ state    ● action    blue: backed up    ρ: importance sampling    πₖ = π(Aₖ|Sₖ)"
    widths = list(map(backup_figure.width, found))
    size = min(15, 64 / n, 1650 / sum(widths))
    with slide(path, f"{n}-step backup diagrams", note) as figure:
        row = figure.subplots(1, len(found), squeeze=False, width_ratios=widths)[0]
        for axes, name, one in zip(row, names, found, strict=True):
            axes.set_title(name, loc="left", size=min(17, size * 1.4))
            backup_figure.draw(axes, one, size)
