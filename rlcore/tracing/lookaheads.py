"""`compare -n 1,4`: what different n learn from the very same episode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TextIO

from rich.console import RenderableType

from rlcore.display.console import Output
from rlcore.display.lines import Piece, banded, joined
from rlcore.display.text import Names, count, number
from rlcore.display.theme import as_good, bold, muted, rule
from rlcore.environment import Action
from rlcore.errors import InputError
from rlcore.events import Update
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.support.scripted import scripted
from rlcore.tracing import narration
from rlcore.tracing.following import Moment, follow
from rlcore.tracing.reading import Reader
from rlcore.tracing.selection import unless_endless
from rlcore.tracing.styles import Tally

FIRST_ROWS, LAST_ROWS = 4, 20  # of a long episode


def compare_n(
    learners: Sequence[NStepLearner],
    episodes: int = 1,
    *,
    actions: str | Sequence[Action] | None = None,
    out: TextIO | None = None,
) -> None:
    """Train the first learner, make the others take its actions, and print their updates abreast.

    The learners need parts of their own, and the same environment, seed and `max_steps`.
    """
    leader, output = learners[0], Output(out)
    if len({learner.values.holds for learner in learners}) > 1:
        raise InputError("One estimator learns V and another Q. Compare ones that learn the same.")
    page, labels = output.page, [narration.lookahead(learner.n) for learner in learners]
    estimators = dict.fromkeys(narration.name(learner.estimator) for learner in learners)
    title = f"{' and '.join(estimators)} on {narration.name(leader.env)}:".split(" ")
    settings = f"α = {leader.alpha:g}, γ = {leader.gamma:g}"
    output.write(page.flow([*title, joined(" beside ", map(bold, labels)) + ",", settings]))
    readers = list(map(Reader, learners))
    for _ in range(validation.whole("episodes", episodes)):
        runs: list[list[Update]] = []
        tables: list[Piece] = []
        for learner, reader, label in zip(learners, readers, labels, strict=True):
            tally = Tally(learner, reader)
            runs.append(_episode(learner, reader, tally, actions, runs[0] if runs else ()))
            tables += ["", rule(f"The table with {label}", page, "─"), *tally.lines(page)]
        heading = f"Episode {runs[0][0].episode}: {count(len(runs[0]), 'step')}"
        output.write(["", rule(heading, page), "", _abreast(runs, labels, leader), *tables])


def _episode(
    learner: NStepLearner,
    reader: Reader,
    tally: Tally,
    actions: str | Sequence[Action] | None,
    model: Sequence[Update],
) -> list[Update]:
    """One episode's updates. With a `model`, it has the same actions, as likely as they were."""
    drawn = [(update.window.actions[0], update.window.behavior_probs[0]) for update in model]
    if model:
        actions = [action for action, _ in drawn]
        drawn.append((model[-1].window.actions[-1], model[-1].window.behavior_probs[-1]))
    updates = []
    with scripted(learner, actions, drawn) as checked:
        events = unless_endless(follow(learner, 1, None, reader), learner)
        for event in events if model else checked(events):
            if isinstance(event, Moment) and event.update:
                tally.add(event)
                updates.append(event.update)
    moves = [[(u.key, u.window.rewards[0]) for u in run] for run in (model, updates)]
    if model and moves[0] != moves[1]:
        raise InputError(
            f"The same actions gave another episode in {narration.name(learner.env)}. Give the "
            "learners one seed, and let the environment draw only from the rng that it is handed."
        )
    return updates


def _abreast(
    runs: Sequence[Sequence[Update]], labels: Sequence[str], leader: NStepLearner
) -> RenderableType:
    """A row for each visit: for each n, the step after which it is updated, and how."""

    def cells(update: Update) -> list[Piece]:
        new = (muted if update.new == update.old else as_good)(number(update.new))
        return ["│", str(update.tau + len(update.window.rewards) - 1), number(update.target), new]

    names, length = Names(leader.env), len(runs[0])
    rows: list[list[Piece]] = [["", ""], ["τ", "entry"]]
    for label in labels:
        rows[0] += ["│", bold(label), "", ""]
        rows[1] += ["│", "at t", "G", "new"]
    for tau, updates in enumerate(zip(*runs, strict=True)):
        if tau < FIRST_ROWS or tau >= length - LAST_ROWS:
            entry = names.entry(leader.values.holds, updates[0].key)
            rows.append([str(tau), entry, *(cell for update in updates for cell in cells(update))])
        elif tau == FIRST_ROWS:
            rows.append([muted("⋯"), muted(f"{length - FIRST_ROWS - LAST_ROWS:,} more")])
    return banded(rows, labels=2, together=4)
