"""The first trace that a newcomer sees: three steps, on about one screen, with the words told."""

from collections.abc import Iterator

from rlcore.display.lines import Line, Page, Piece, joined
from rlcore.display.text import Names
from rlcore.display.theme import bold, muted, rule
from rlcore.learner import NStepLearner
from rlcore.support.scripted import scripted
from rlcore.tracing import narration
from rlcore.tracing.following import Moment, follow
from rlcore.tracing.reading import Reader
from rlcore.tracing.styles import Tally

#: The shortest episode in which an update waits, one bootstraps, one ends, and one is flushed.
N, ACTIONS = 2, ["right"] * 3

WORLD = "A walk over A to E. Leaving it on the right pays 1. Each value V starts at 0.5."
FLUSH = "Flush: the episode is over, so the visit still waiting is updated now"
WORDS = [
    ("t", "is now, and"),
    ("τ", "is the earlier visit being updated. Its"),
    ("window", "is the steps since then, n at most. The target"),
    ("G", "adds their rewards R, and V of the state reached unless that is the end."),
    ("γ", "discounts, and"),
    ("α", "is how far V moves toward G."),
]
NEXT = "Next, step through a longer run by keyboard: "


def introduce(learner: NStepLearner, page: Page) -> Iterator[list[Piece]]:
    """`learner` is n-step TD with n = N, on the five-state walk."""
    reader, names = Reader(learner), Names(learner.env)
    tally = Tally(learner, reader)
    yield [*page.flow(narration.title(learner)), *page.wrap(muted(WORLD))]
    with scripted(learner, ACTIONS):
        for moment in follow(learner, 1, reader=reader):
            if isinstance(moment, Moment):
                tally.add(moment)
                opening = narration.move(moment.step, page, names)
                if moment.in_flush:
                    opening = [rule(FLUSH, page, "─")]
                yield ["", *opening, *narration.story(moment, learner, page)]
    words = joined(" ", (Line(bold(word), " ", meaning) for word, meaning in WORDS))
    yield [*tally.lines(page)[:-1], "", *page.wrap(words)]
    yield [*page.wrap(NEXT, bold("rlcore trace --step"))]
