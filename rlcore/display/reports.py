"""The heading, the numbers and the tables that `sweep`, `train` and `dial` print."""

import math
from collections.abc import Iterable, Sequence

from rlcore.display.lines import Line, Page, Piece, banded
from rlcore.display.text import number
from rlcore.display.theme import bold
from rlcore.learner import NStepLearner
from rlcore.loading import part_name


def describe(verb: str, learners: Sequence[NStepLearner], page: Page) -> list[Line]:
    """What is being run."""
    first = learners[0]

    def named(parts: Iterable[object]) -> str:
        """Parts of one class whose settings differ go by its name alone."""
        kinds: dict[str, set[str]] = {}
        for part in parts:
            kinds.setdefault(type(part).__name__, set()).add(part_name(part))
        return ", ".join(kind if len(names) > 1 else names.pop() for kind, names in kinds.items())

    title = f"{verb} {named(x.estimator for x in learners)} on {named(x.env for x in learners)}"
    target = "" if first.on_policy else f", learning about {named(x.pi for x in learners)}"
    limit = f"; at most {first.max_steps:,} steps an episode" if first.max_steps else ""
    return page.wrap(bold(title)) + page.wrap(
        f"Following {named(x.policy for x in learners)}{target}, with "
        f"{named(x.values for x in learners)}; γ = {first.gamma:g}{limit}."
    )


def figure(x: float, decimals: int = 3) -> str:
    """`x` to so many decimals, unless it is huge; a dash if it is no number."""
    if not math.isfinite(x):
        return "-"
    return f"{x:.{decimals}f}".replace("-", "−") if abs(x) < 1e6 else number(x)


def with_error(mean: float, stderr: float, decimals: int = 3) -> str:
    return figure(mean, decimals) + ("" if math.isnan(stderr) else f" ± {figure(stderr, decimals)}")


def columns(table: Sequence[Sequence[Piece]], page: Page) -> list[Line]:
    """Columns, each a heading and its cells. Those that do not fit follow, beside the first."""
    rows = zip(*([bold(head), *cells] for head, *cells in table), strict=True)
    return [line and "  " + line for line in page.narrowed(2).lines(banded(rows))]
