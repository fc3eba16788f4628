"""`rlcore compare`: two estimators, or two n, on the same experience."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import click

from rlcore import loading
from rlcore.cli.options import RunOptions, run_options
from rlcore.cli.trace import DEFAULTS, actions_option, demonstration, names_a_run
from rlcore.environment import Environment
from rlcore.errors import InputError
from rlcore.value_table import ValueTable


def _estimator(recipe: loading.Recipe, env: Environment, values: ValueTable) -> Any:
    offered = {"epsilon": recipe.epsilon, **recipe.settings, "env": env, "values": values}
    return loading.load("estimator", recipe.estimator, **offered)


@click.command()
@click.argument("estimators", nargs=-1, metavar="A B")
@run_options(lists=["n"], without=["frozen"], **DEFAULTS)
@actions_option
def command(options: RunOptions, estimators: Sequence[str], actions: str | None) -> None:
    """Give estimators A and B the same experience, and stop at the first update that differs.

    With no --env, the experience is made to expose mistakes: many n and gamma, rewards and values
    that all differ, short episodes and time limits. The exit status is 1 if they differ.
    With several n, it shows what each learns from one episode.

    \b
    rlcore compare my_estimator.py td
    rlcore compare td -n 1,4
    """
    if "estimator" in options.given or not estimators:
        estimators = [*options.estimators, *estimators]
    recipes = options.recipes(estimators)
    if len(options.ns) > 1:
        from rlcore.tracing.lookaheads import compare_n

        if len(recipes) not in (1, len(options.ns)):
            raise InputError("With several n, name one estimator, or one for each n.")
        pairs = zip(recipes * len(options.ns), options.ns, strict=False)
        learners = [demonstration(options, attrs.evolve(recipe, n=n))() for recipe, n in pairs]
        compare_n(learners, options.episodes, actions=actions, out=options.out)
        return
    if len(recipes) != 2:
        raise InputError(
            "Name two estimators, as in `rlcore compare my_estimator.py td`, "
            "or two n, as in `rlcore compare td -n 1,4`."
        )

    from rlcore.tracing.comparison import SETTINGS, compare

    recipe = recipes[1]
    first, second = (partial(_estimator, one) for one in recipes)
    learner = demonstration(options, recipe)() if names_a_run(options, recipes, actions) else None
    given = {} if learner else {s: getattr(recipe, s) for s in SETTINGS if s in options.given}
    if actions or "episodes" in options.given:
        given["episodes"] = options.episodes
    if not compare(first, second, learner, actions=actions, out=options.out, **given).agree:
        raise click.exceptions.Exit(1)
