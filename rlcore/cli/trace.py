"""`rlcore trace`: each delayed update, printed or stepped through."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import click

from rlcore.cli.options import RunOptions, run_options
from rlcore.display.console import Output
from rlcore.display.documents import FORMATS, format_for, publish
from rlcore.errors import InputError
from rlcore.loading import Recipe, find, parameters
from rlcore.tracing import introduction
from rlcore.tracing.printing import AUDIT, trace

#: Settings under which both discounting and bootstrapping can be seen.
DEFAULTS: dict[str, Any] = {"n": 3, "alpha": 0.5, "gamma": 0.9}
DEMONSTRATION = {"size": 5, "initial": 0.5}
MOST_EPISODES = 1_000_000
#: An agent that learns nothing may go round in a circle, so by default it is stopped.
FROZEN_STEPS = 200

actions_option = click.option(
    "--actions",
    metavar="A,B,...",
    help="Replay this episode, such as right,right,left or RRL. If it does not reach a terminal "
    "state, it ends as at a time limit.",
)


def demonstration(options: RunOptions, recipe: Recipe) -> Recipe:
    """With no --env, a short walk and a table that is not 0, as far as the parts take those."""
    if "env" in options.given:
        return recipe
    settable = recipe.settable()
    settings = {name: value for name, value in DEMONSTRATION.items() if name in settable}
    return attrs.evolve(recipe, settings={**settings, **recipe.settings})


def names_a_run(options: RunOptions, recipes: Sequence[Recipe], actions: str | None) -> bool:
    """Whether the options say anything about the world, the policies or the table."""
    own = {name for r in recipes for name in parameters(find("estimator", r.estimator))}
    parts = {"env", "policy", "target_policy", "values", "epsilon"} & {*options.given}
    return bool(parts or actions or options.recipe.settings.keys() - own)


def _episode_numbers(typed: str) -> set[int]:
    numbers: set[int] = set()
    for item in typed.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", item)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= MOST_EPISODES:
            raise InputError(
                f"--episode takes numbers from 0 and ranges of up to {MOST_EPISODES:,}, "
                f"such as 0,10-12, but it got {typed!r}."
            )
        numbers.update(span)
    return numbers


@click.command()
@run_options(**DEFAULTS)
@actions_option
@click.option(
    "--step", is_flag=True, help="Step and play, full screen; or with --out FILE.html, as a page."
)
@click.option("--episode", metavar="N,N-N", help="Show only these episodes. They count from 0.")
@click.option("--state", metavar="STATE", help="Show only this state's updates.")
@click.option("--changed", is_flag=True, help="Show only updates that change a value.")
@click.option("--brief", is_flag=True, help="One line for each update.")
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="By default text, or what the suffix of --out says.",
)
@click.option("--out", metavar="FILE", help="Write to this file.")
@click.option("--width", type=int, metavar="N", help="Columns. By default the terminal's, or 80.")
@click.argument("script", required=False, metavar="")
def command(
    options: RunOptions,
    script: str | None,
    format: str | None,
    out: str | None,
    width: int | None,
    **choices: Any,
) -> None:
    """Watch each delayed update, with the sum that the estimator's own code computed.

    With no --env, the world is a 5-state walk and the table starts at 0.5. With no options at all,
    it shows a first episode of three steps, and explains its words.
    """
    if script is not None:
        raise InputError(f"trace takes a part by its option, as in --estimator {script}. {AUDIT}")
    (recipe,) = options.recipes()
    if recipe.frozen and not (recipe.max_steps or choices["actions"]):
        recipe = attrs.evolve(recipe, max_steps=FROZEN_STEPS)
    asked = options.given or recipe.settings or any(choices.values())
    if asked or format_for(out, format) == "jsonl":
        learner = demonstration(options, recipe)()
        if choices["episode"] is not None:
            choices["episode"] = _episode_numbers(choices["episode"])
        episodes = options.episodes if "episodes" in options.given else None
        where = options.out if out is None and not choices["step"] else out
        trace(learner, episodes, format=format, out=where, width=width, **choices)
    else:
        learner = demonstration(options, attrs.evolve(recipe, n=introduction.N))()
        where = options.out if out is None else out
        publish(partial(introduction.introduce, learner), where, format_for(out, format), width)
    if out:
        Output(options.out).write([f"Wrote {out}."])
