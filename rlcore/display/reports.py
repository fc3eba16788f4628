"""The heading and the tables that `train` and `dial` print."""

from collections.abc import Iterable, Sequence

from rlcore.display.text import Page, bold, pad, printable, width
from rlcore.learner import NStepLearner
from rlcore.loading import label

GAP = 2


def describe(verb: str, learners: Sequence[NStepLearner], page: Page) -> list[str]:
    """What is being run, by learners that share a world."""
    first = learners[0]

    def named(parts: Iterable[object]) -> str:
        return printable(", ".join(dict.fromkeys(map(label, parts))))

    title = f"{verb} {named(x.estimator for x in learners)} on {named([first.env])}"
    target = "" if first.on_policy else f", learning about {named(x.pi for x in learners)}"
    limit = f"; at most {first.max_steps:,} steps an episode" if first.max_steps else ""
    return page.wrap(title, bold) + page.wrap(
        f"Following {named(x.policy for x in learners)}{target}, with "
        f"{named(x.values for x in learners)}; γ = {first.gamma:g}{limit}."
    )


def columns(table: Sequence[Sequence[str]], page: Page) -> list[str]:
    """Columns, each a heading and its cells. Those that do not fit follow, beside the first."""
    padded = []
    for column in table:
        cells = list(map(page.spell, column))
        size = GAP + max(map(width, cells))
        padded.append([pad(cell, size, ">") for cell in cells])
    labels, *rest = padded
    bands = [labels]
    for column in rest:
        if bands[-1] is not labels and width(bands[-1][0] + column[0]) > page.columns:
            bands.append(labels)
        bands[-1] = [left + right for left, right in zip(bands[-1], column, strict=True)]
    return [
        line
        for heading, *rows in bands
        for line in ("", bold(heading.rstrip()), *map(str.rstrip, rows))
    ][1:]
