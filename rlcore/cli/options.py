"""The options that every command that runs the loop shares."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TextIO, TypeAlias

import attrs
import click
from click.core import ParameterSource

from rlcore import loading
from rlcore.cli import settings
from rlcore.errors import InputError
from rlcore.loading import Recipe
from rlcore.support import validation

Command: TypeAlias = Callable[..., None]

#: With one of these as --format, the user's own prints go to standard error.
MACHINE_READABLE = ("json", "jsonl", "csv", "html", "svg")
DESCRIBED = {
    "env": ("NAME", f"{', '.join(loading.ENVIRONMENTS)}, a text map, gym:ID or FILE.py."),
    "estimator": ("NAME", f"{', '.join(loading.ESTIMATORS)} or FILE.py[:name]."),
    "policy": (
        "NAME",
        f"The policy followed: {', '.join(loading.POLICIES)} or FILE.py. "
        "By default uniform for V, and epsilon-greedy for Q.",
    ),
    "target_policy": ("NAME", "The policy learned about, if it is another one."),
    "values": ("NAME", f"The table: {', '.join(loading.TABLES)} or FILE.py."),
    "load": ("FILE.json", "Start from the table that train --save wrote."),
    "n": ("N", "Rewards before bootstrapping; inf is Monte Carlo. With traces, 1."),
    "alpha": ("X", "Step size, above 0; at most 1, unless the table has its own update."),
    "gamma": ("X", "Discount, from 0 to 1."),
    "epsilon": ("X", "Chance that epsilon-greedy acts at random."),
    "episodes": ("N", "Episodes in a run."),
    "max_steps": ("N", "Cut each episode short after this many steps."),
    "seed": ("N", "Fixes every random draw."),
}


@attrs.frozen
class RunOptions:
    """The shared options, checked. `recipe` has the first item of each list."""

    recipe: Recipe
    estimators: Sequence[str]
    ns: Sequence[float]
    alphas: Sequence[float]
    episodes: int
    #: The options that the user typed, as opposed to defaults: "env", "n", "max_steps" and so on.
    given: Collection[str]
    #: Where results go. It is standard output, also while the user's prints are being diverted.
    out: TextIO
    #: What was given several values: "values", "epsilon", or a name after --set.
    listed: Mapping[str, Sequence[Any]] = attrs.field(factory=dict)

    def recipes(self, estimators: Sequence[str] = (), names: Collection[str] = ()) -> list[Recipe]:
        """A recipe for each of `estimators`, or of --estimator, and for each of --values.

        This is what refuses a --set, an --epsilon or one of `names` that no part takes.
        """
        recipes = [
            attrs.evolve(self.recipe, estimator=name, values=values)
            for name in estimators or self.estimators
            for values in self.listed.get("values", [self.recipe.values])
        ]
        loading.check_settings(recipes, [*{"epsilon"} & {*self.given}, *sorted(names)])
        for recipe in recipes:
            recipe.check_estimator()
        return [attrs.evolve(recipe, n=self.ns_for(recipe)[0]) for recipe in recipes]

    def ns_for(self, recipe: Recipe) -> Sequence[float]:
        return [1] if "n" not in self.given and recipe.has_traces else self.ns


def run_options(
    *, lists: Collection[str] = (), without: Collection[str] = (), **defaults: Any
) -> Callable[[Command], Command]:
    """Give a command the shared options, which it receives as its first argument, a RunOptions.

    `lists` names those of "estimator", "values", "n", "alpha", "epsilon" and "set" that take lists,
    `without` the options that it does not offer, and `defaults` what differs from Recipe's.
    """
    defaults = {**attrs.asdict(Recipe()), "episodes": 1, **defaults}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(pairs: Sequence[str], frozen: bool = False, **arguments: Any) -> None:
            source = click.get_current_context().get_parameter_source
            typed = {name: arguments.pop(name, defaults[name]) for name in DESCRIBED}
            given = {name for name in DESCRIBED if source(name) is ParameterSource.COMMANDLINE}
            options = _parse(typed, pairs, frozen, lists, given)
            diverted = arguments.get("format") in MACHINE_READABLE
            with contextlib.redirect_stdout(sys.stderr if diverted else sys.stdout):
                command(options, **arguments)

        run = click.option(
            "--set",
            "pairs",
            metavar="NAME=VALUE" + ",..." * ("set" in lists),
            multiple=True,
            help="A part's own parameter, such as sigma=0.5, size=5 or initial=1. Repeatable.",
        )(run)
        if "frozen" not in without:
            run = click.option(
                "--frozen",
                is_flag=True,
                help="Learn nothing. The policy for a Q table is then greedy by default.",
            )(run)
        for name, (metavar, text) in reversed(DESCRIBED.items()):
            if name not in without:
                run = click.option(
                    "-n" if name == "n" else "--" + name.replace("_", "-"),
                    name,
                    type=str,
                    metavar=f"{metavar},..." if name in lists else metavar,
                    default=defaults[name],
                    show_default=_abridged(defaults[name]),
                    help=text,
                )(run)
        return run

    return decorate


def _abridged(default: object) -> str | bool:
    items = str(default).split(",")
    return f"{items[0]},{items[1]},...,{items[-1]}" if len(items) > 8 else True


def _parse(
    typed: dict[str, Any],
    pairs: Sequence[str],
    frozen: bool,
    lists: Collection[str],
    given: Collection[str],
) -> RunOptions:
    def items(name: str) -> list[Any]:
        if typed[name] is None:
            return [None]
        return settings.split(str(typed[name])) if name in lists else [str(typed[name])]

    def numbers(name: str, read: Callable[[str], Any] = settings.literal) -> list[Any]:
        return [text if text is None or "," in text else read(text) for text in items(name)]

    own = settings.named("--set", pairs, "set" in lists)
    if "epsilon" in own and "epsilon" in given:
        raise InputError("--epsilon and --set both give epsilon. Keep one.")
    ns = list(map(validation.lookahead, numbers("n", settings.amount)))
    alphas = list(map(validation.step_size, numbers("alpha")))
    epsilons = [validation.fraction("epsilon", epsilon) for epsilon in numbers("epsilon")]
    recipe = Recipe(
        env=typed["env"],
        estimator=items("estimator")[0],
        policy=typed["policy"],
        target_policy=typed["target_policy"],
        values=items("values")[0],
        n=ns[0],
        alpha=alphas[0],
        gamma=validation.discount(numbers("gamma")[0]),
        epsilon=epsilons[0],
        max_steps=numbers("max_steps", settings.amount)[0],
        seed=validation.whole("seed", numbers("seed")[0], least=0),
        settings={name: values[0] for name, values in own.items()},
        load=typed["load"],
        frozen=frozen,
    )
    episodes = validation.whole("episodes", numbers("episodes", settings.amount)[0])
    choices = {"values": items("values"), "epsilon": epsilons, **own}
    listed = {name: values for name, values in choices.items() if len(values) > 1}
    # A loaded or frozen table is a table of the user's choosing, as one that is named is.
    given = {*given, *["values"] * bool(frozen or recipe.load)}
    return RunOptions(recipe, items("estimator"), ns, alphas, episodes, given, sys.stdout, listed)
