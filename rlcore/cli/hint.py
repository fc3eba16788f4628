"""`rlcore hint`: give an exercise's hints, one more each time."""

import json
import textwrap
from pathlib import Path

import click

from rlcore.display.output import Output
from rlcore.display.text import bold, muted, printable
from rlcore.errors import InputError
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import next_to_work_on
from rlcore.grading.work import find_tasks

#: Beside the exercises: how many hints each has had.
MEMORY = ".rlcore-hints.json"
FORMAT = 1


@click.command()
@click.argument("path", metavar="[EXERCISE]", default=".")
def command(path: str) -> None:
    """Get the next hint for an exercise.

    EXERCISE is its file or its number. By default it is the one that `rlcore check` shows.
    """
    tasks, out = find_tasks(path), Output()
    task = tasks[0]
    if len(tasks) > 1:
        with Runner() as runner:
            results = [grade(task.exercise(), task.read(), runner) for task in tasks]
        unfinished = next_to_work_on(results)
        if unfinished is None:
            out.write(["Every exercise passes. To read a hint anyway, name its exercise."])
            return
        task = tasks[results.index(unfinished)]
    exercise = task.exercise()
    hints = exercise.hints
    lines = [f"{exercise.stem}.py: {printable(exercise.title)}"]
    given = _one_more(task.path.with_name(MEMORY), exercise.stem, len(hints)) if hints else 0
    for number, hint in enumerate(hints[:given], 1):
        lines += ["", bold(f"Hint {number} of {len(hints)}")]
        for line in hint.splitlines():
            lines += textwrap.wrap(
                line, out.page.columns, initial_indent="  ", subsequent_indent="  "
            )
    more = "Ask again for the next one." if given < len(hints) else "There are no more hints."
    out.write([*lines, "", muted(more if hints else "This exercise has no hints.")])


def _one_more(memory: Path, stem: str, most: int) -> int:
    """Count one more hint as given, and return how many that makes."""
    try:
        counts = {key: int(n) for key, n in json.loads(memory.read_bytes())["given"].items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        counts = {}  # at worst, the hints start again
    counts[stem] = min(counts.get(stem, 0) + 1, most)
    try:
        memory.write_text(json.dumps({"format": FORMAT, "given": counts}), encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {memory}, which counts your hints: {error.strerror}. "
            "Work in a folder of your own, made by `rlcore start DIR`."
        ) from None
    return counts[stem]
