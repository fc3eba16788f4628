"""The options that every command that runs the loop shares."""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TextIO

import attrs
import click
from click.core import ParameterSource

from rlcore import loading
from rlcore.errors import InputError
from rlcore.loading import Recipe
from rlcore.support import validation

#: With one of these as --format, the user's own prints go to standard error.
MACHINE_READABLE = ("json", "jsonl", "csv", "html", "svg")


@attrs.frozen
class RunOptions:
    """The shared options, checked. `recipe` has the first estimator, n and α of each list."""

    recipe: Recipe
    estimators: Sequence[str]
    ns: Sequence[float]
    alphas: Sequence[float]
    episodes: int
    #: The options that the user typed, as opposed to defaults: "env", "n", "max_steps" and so on.
    given: Collection[str]
    #: Where results go. It is standard output, also while the user's prints are being diverted.
    out: TextIO

    def recipes(self, estimators: Sequence[str] = ()) -> list[Recipe]:
        """A recipe for each of `estimators`, or of --estimator. This is what checks --set."""
        names = estimators or self.estimators
        recipes = [attrs.evolve(self.recipe, estimator=name) for name in names]
        loading.check_settings(recipes)
        return recipes


def _check_plot(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path:
        from rlcore.experiments.slides import check_path

        check_path(path)  # now, and not after a long run
    return path


plot_option = click.option(
    "--plot",
    type=Path,
    metavar="FILE",
    callback=_check_plot,
    help="Also draw it, as .png, .svg or .pdf.",
)


def _literal(text: str) -> Any:
    """What was typed as a Python value, such as 5, 0.5, inf or (1, 2); otherwise the text."""
    if text.capitalize() in ("True", "False", "None"):
        text = text.capitalize()
    for parse in (int, float, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            return parse(text)
    return text


def _settings(pairs: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"--set takes NAME=VALUE, such as sigma=0.5, but it got {pair!r}.")
        settings[name] = _literal(value)
    return settings


def _split(name: str, text: str, lists: Collection[str]) -> list[str]:
    items = [item.strip() for item in text.split(",")] if name in lists else [text]
    return list(dict.fromkeys(item for item in items if item)) or [text]


def run_options(
    *, lists: Collection[str] = (), without: Collection[str] = (), **defaults: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the shared options, which it receives as its first argument, a RunOptions.

    `lists` names those of "estimator", "n" and "alpha" that take comma-separated lists, `without`
    the options that the command does not offer, and `defaults` what differs from Recipe's.
    """
    defaults = {**attrs.asdict(Recipe()), "episodes": 1, **defaults}
    described = {
        "env": ("NAME", f"{', '.join(loading.ENVIRONMENTS)}, a text map, gym:ID or FILE.py."),
        "estimator": ("NAME", f"{', '.join(loading.ESTIMATORS)} or FILE.py[:name]."),
        "policy": (
            "NAME",
            f"The policy followed: {', '.join(loading.POLICIES)} or FILE.py. "
            "By default uniform for V, and epsilon-greedy for Q.",
        ),
        "target_policy": ("NAME", "The policy learned about, if it is another one."),
        "values": ("NAME", f"The table: {', '.join(loading.TABLES)} or FILE.py."),
        "n": ("N", "Rewards before bootstrapping; inf is Monte Carlo."),
        "alpha": ("X", "Step size, above 0 and at most 1."),
        "gamma": ("X", "Discount, from 0 to 1."),
        "epsilon": ("X", "Chance that epsilon-greedy acts at random."),
        "episodes": ("N", "Episodes in a run."),
        "max_steps": ("N", "Cut each episode short after this many steps."),
        "seed": ("N", "Fixes every random draw."),
    }

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(settings: Sequence[str], **arguments: Any) -> None:
            context = click.get_current_context()
            typed = {name: arguments.pop(name, defaults[name]) for name in described}
            given = {
                name
                for name in described
                if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
            }
            options = _parse(typed, _settings(settings), lists, given)
            diverted = arguments.get("format") in MACHINE_READABLE
            with contextlib.redirect_stdout(sys.stderr if diverted else sys.stdout):
                command(options, **arguments)

        run = click.option(
            "--set",
            "settings",
            metavar="NAME=VALUE",
            multiple=True,
            help="A part's own parameter, such as sigma=0.5, size=5 or initial=1. Repeatable.",
        )(run)
        for name, (metavar, text) in reversed(described.items()):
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
    typed: dict[str, Any], settings: dict[str, Any], lists: Collection[str], given: Collection[str]
) -> RunOptions:
    def numbers(name: str) -> list[Any]:
        texts = _split(name, str(typed[name]), lists)
        return [text if "," in text else _literal(text) for text in texts]

    def number(name: str) -> Any:
        return None if typed[name] is None else numbers(name)[0]

    estimators = _split("estimator", typed["estimator"], lists)
    ns = [validation.lookahead(n) for n in numbers("n")]
    alphas = [validation.step_size(alpha) for alpha in numbers("alpha")]
    recipe = Recipe(
        env=typed["env"],
        estimator=estimators[0],
        policy=typed["policy"],
        target_policy=typed["target_policy"],
        values=typed["values"],
        n=ns[0],
        alpha=alphas[0],
        gamma=validation.discount(number("gamma")),
        epsilon=validation.fraction("epsilon", number("epsilon")),
        max_steps=number("max_steps"),
        seed=validation.whole("seed", number("seed"), least=0),
        settings=settings,
    )
    episodes = validation.whole("episodes", number("episodes"))
    return RunOptions(recipe, estimators, ns, alphas, episodes, given, sys.stdout)
