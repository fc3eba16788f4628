"""`rlcore quiz`: predict the next update, at the keyboard or on paper."""

import sys
from itertools import islice

import click

from rlcore.cli.options import RunOptions, run_options
from rlcore.cli.trace import actions_option, demonstration, names_a_run
from rlcore.errors import InputError
from rlcore.support import validation

MOST_QUESTIONS = 200
EPISODES = 1000  # that are searched for questions, unless --episodes says otherwise


def _read_line() -> str:
    typed = input()
    if not sys.stdin.isatty():  # no terminal has echoed it
        click.echo(typed if typed.isprintable() else repr(typed))
    return typed


@click.command()
@run_options(without=["frozen"], n=2, alpha=0.5, gamma=0.5)
@actions_option
@click.option("--questions", "amount", default=5, show_default=True, help="Updates to ask about.")
@click.option("--changed", is_flag=True, help="Ask only about updates that change a value.")
@click.option(
    "--worksheet",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Write a sheet to print (.html, .txt or .svg), and its answer key beside it. "
    "By default worksheet-SEED.html.",
)
def command(
    options: RunOptions, actions: str | None, amount: int, changed: bool, worksheet: str | None
) -> None:
    """Stop before each update, and ask which entry moves, toward what target, and to what value.

    With no --env, each --seed makes a small world of its own, with numbers to do by hand.
    """
    from rlcore.display.console import Output
    from rlcore.display.lines import joined
    from rlcore.grading.mistakes.distortions import consistent_mistakes
    from rlcore.quiz.asking import Quiz
    from rlcore.quiz.questions import by_hand, questions
    from rlcore.quiz.worksheet import write_worksheet
    from rlcore.tracing import narration

    amount = validation.whole("--questions", amount, most=MOST_QUESTIONS)
    (recipe,) = options.recipes()
    if names_a_run(options, [recipe], actions):
        learner = demonstration(options, recipe)()
    else:
        learner = by_hand(recipe, amount)
    episodes = options.episodes if actions or "episodes" in options.given else EPISODES
    output = Output(options.out)
    asked = list(islice(questions(learner, episodes, actions, changed), amount))
    if not asked:
        raise InputError("No update of this run changes a value, so there is nothing to ask.")
    if worksheet is None:
        Quiz(learner, output, _read_line, consistent_mistakes).run(asked)
        return
    path = worksheet or f"worksheet-{recipe.seed}.html"
    sheet, key = write_worksheet(learner, asked, path, f"Worksheet {recipe.seed}")
    output.write([joined(" ", narration.title(learner)), f"Wrote {sheet}, and its key {key}."])
