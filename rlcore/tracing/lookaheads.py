"""`compare -n 1,4`: what different n learn from the very same episode."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TextIO

from rlcore.display import text
from rlcore.display.output import Output
from rlcore.display.text import Page, bold, count, muted, number, pad
from rlcore.environment import Action
from rlcore.errors import InputError
from rlcore.events import Event, Update
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.support.scripted import scripted, steered
from rlcore.tracing import narration
from rlcore.tracing.styles import Changes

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
    page, names = output.page, [narration.lookahead(learner.n) for learner in learners]
    estimators = [narration.name(learner.estimator) for learner in learners]
    title = f"{' and '.join(dict.fromkeys(estimators))} on {narration.name(leader.env)}:"
    settings = f"α = {leader.alpha:g}, γ = {leader.gamma:g}"
    output.write(page.flow([*title.split(" "), " beside ".join(map(bold, names)) + ",", settings]))
    for _ in range(validation.whole("episodes", episodes)):
        changes = [Changes(learner) for learner in learners]
        with scripted(leader, actions) as checked:
            runs = [_updates(checked(leader.events(1)))]
        runs += [_replay(learner, runs[0]) for learner in learners[1:]]
        heading = f"Episode {runs[0][0].episode}: {count(len(runs[0]), 'step')}"
        lines = ["", page.rule(heading), "", *_abreast(runs, names, leader.values.holds, page)]
        for name, run, changed in zip(names, runs, changes, strict=True):
            for update in run:
                changed.add(update)
            lines += ["", page.rule(f"The table with {name}", "─"), *changed.lines(page)]
        output.write(lines)


def _updates(events: Iterator[Event]) -> list[Update]:
    return [event for event in events if isinstance(event, Update)]


def _replay(learner: NStepLearner, run: Sequence[Update]) -> list[Update]:
    """The learner's updates when it is dealt the actions of `run`, as likely as they were there."""
    last, limit = run[-1].window, learner.max_steps
    picks = [(update.window.actions[0], update.window.behavior_probs[0]) for update in run]
    dealt = iter([*picks, (last.actions[-1], last.behavior_probs[-1])])
    learner.max_steps = len(run)
    try:
        with steered(learner, lambda state, u: next(dealt)):
            own = _updates(learner.events(1))
    finally:
        learner.max_steps = limit
    moves = [[(u.key, u.window.rewards[0]) for u in updates] for updates in (run, own)]
    if moves[0] != moves[1]:
        raise InputError(
            f"The same actions gave another episode in {narration.name(learner.env)}. Give the "
            "learners one seed, and let the environment draw only from the rng that it is handed."
        )
    return own


def _abreast(
    runs: Sequence[Sequence[Update]], names: Sequence[str], holds: str, page: Page
) -> list[str]:
    """A row for each visit: for each n, the step after which it is updated, and how."""
    length = len(runs[0])
    times = [t for t in range(length) if t < FIRST_ROWS or t >= length - LAST_ROWS]
    columns = [["", "τ", *map(str, times)]]
    columns.append(["", "entry", *(text.entry(holds, runs[0][tau].key) for tau in times)])
    for name, run in zip(names, runs, strict=True):
        shown = [run[tau] for tau in times]
        columns += [
            ["│"] * (len(times) + 2),
            [bold(name), "at t", *(str(u.tau + len(u.window.rewards) - 1) for u in shown)],
            ["", "G", *(number(u.target) for u in shown)],
            [
                "",
                "new",
                *((muted if u.new == u.old else text.as_good)(number(u.new)) for u in shown),
            ],
        ]
    columns = [list(map(page.spell, column)) for column in columns]
    padded = [
        [pad(cell, max(map(text.width, column)), ">") for cell in column] for column in columns
    ]
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    if len(times) < length:
        lines.insert(2 + FIRST_ROWS, muted(f"⋯ {count(length - len(times), 'more visit')}"))
    return lines
