"""The `rlcore` command: finds the subcommand, and turns errors into messages and exit statuses."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from rlcore.errors import InputError, RLCoreError, suggest

# The summaries are here so that `rlcore --help` need not import every command.
COMMANDS = {
    "Learn": {
        "trace": "Watch each delayed update, printed or step by step.",
        "compare": "Find the first update where two estimators differ.",
        "diagram": "Draw estimators' backup diagrams (figure 7.5).",
        "quiz": "Predict the next update, or print a worksheet.",
    },
    "Experiment": {
        "sweep": "Error or return over n and alpha (figure 7.2).",
        "train": "Learning curves, final values and policy.",
        "dial": "One visit's return for n = 1, 2, ..., with bias and variance.",
    },
    "Exercises": {
        "start": "Lay out the exercises in a folder.",
        "check": "Check your answers, and have mistakes explained.",
        "hint": "Get the next hint for an exercise.",
    },
    "Teach": {
        "new": "Start a course of your own.",
        "handout": "Write the students' folder, a notebook or a Gradescope zip.",
        "grade": "Grade a class's submissions.",
    },
}


class Commands(click.Group):
    """Imports only the subcommand that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            ctx.fail(f"No such command {cmd_name!r}. {suggest(cmd_name, self.list_commands(ctx))}")
        command: click.Command = import_module(f"rlcore.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(7), text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("RLCORE_DEBUG"):
                raise
            click.echo(_describe(error), err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)


def _describe(error: Exception) -> str:
    """Our own errors speak for themselves. Others are shown with the user's frames only."""
    import traceback

    from rlcore.support.user_code import user_traceback

    if isinstance(error, RLCoreError):
        return f"{user_traceback(error)}Error: {error}"
    return user_traceback(error) + "".join(traceback.format_exception_only(error)).rstrip()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rlcore")
def cli() -> None:
    """Learn and teach n-step reinforcement learning. Begin with: rlcore trace"""


def main() -> None:
    """The entry point of `rlcore` and `python -m rlcore`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that it cannot encode
    # Commands are short. Spare them threads that only small matrices would use, and the garbage
    # collector's passes over every module, while they are imported and again at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    try:
        cli(prog_name="rlcore")
    finally:
        gc.freeze()
