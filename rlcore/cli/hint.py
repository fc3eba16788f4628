"""`rlcore hint`: give an exercise's hints, one more each time."""

import json
from collections.abc import Sequence

import click
from rich.padding import Padding

from rlcore.display.console import Output
from rlcore.display.lines import Line, Page
from rlcore.display.theme import bold, muted
from rlcore.errors import InputError
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner
from rlcore.grading.results import next_to_work_on
from rlcore.grading.work import AnswerFile, find_answer_files
from rlcore.support.saving import save

#: Beside the exercises: how many hints each has had.
MEMORY = ".rlcore-hints.json"
FORMAT = 1


@click.command()
@click.argument("path", metavar="[EXERCISE]", default=".")
def command(path: str) -> None:
    """Get the next hint for an exercise.

    EXERCISE is its file or its number. By default it is the one that `rlcore check` shows.
    """
    files, out = find_answer_files(path), Output()
    file = files[0]
    if len(files) > 1:
        with Runner() as runner:
            results = [grade(f.exercise(), f.read(), runner, beside=f.beside()) for f in files]
        unfinished = next_to_work_on(results)
        if unfinished is None:
            out.write(["Every exercise passes. To read a hint anyway, name its exercise."])
            return
        file = files[results.index(unfinished)]
    exercise, given = file.exercise(), one_more_hint(file)
    out.write([f"{exercise.stem}.py: {exercise.title}"])
    for block in hint_blocks(exercise.hints, given, out.page):
        out.write(["", *block])
    if exercise.hints:
        left = given < len(exercise.hints)
        out.write(
            ["", muted("Ask again for the next one." if left else "There are no more hints.")]
        )


def hint_blocks(hints: Sequence[str], given: int, page: Page) -> list[list[Line]]:
    """A paragraph for each hint that has been given."""
    blocks = []
    for number, hint in enumerate(hints[:given], 1):
        parts = [Padding(Line(text), (0, 0, 0, 2)) for text in hint.splitlines()]
        lines = [line for part in parts for line in page.lines(part)]
        blocks.append([bold(f"Hint {number} of {len(hints)}"), *lines])
    return blocks or [[muted("This exercise has no hints.")]]


def one_more_hint(file: AnswerFile) -> int:
    """Count one more hint as given, and return how many that makes."""
    memory, stem, most = file.path.with_name(MEMORY), file.path.stem, len(file.exercise().hints)
    if not most:
        return 0
    try:
        counts = {key: int(n) for key, n in json.loads(memory.read_bytes())["given"].items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError, OverflowError):
        counts = {}  # at worst, the hints start again
    counts[stem] = min(max(counts.get(stem, 0), 0) + 1, most)
    try:
        save(memory, json.dumps({"format": FORMAT, "given": counts}), overwrite=True)
    except InputError as error:
        raise InputError(
            f"{error} That file counts your hints. `rlcore start DIR` makes a folder of your own."
        ) from None
    return counts[stem]
