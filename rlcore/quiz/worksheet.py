"""A quiz on paper: a sheet to fill in, and its answer key."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from rlcore.display import text
from rlcore.display.documents import Blocks, format_for, publish
from rlcore.display.text import Page, bold, muted, number, pad
from rlcore.errors import InputError
from rlcore.experiments.runs import refers_to
from rlcore.learner import NStepLearner
from rlcore.quiz.asking import working
from rlcore.quiz.questions import DIGITS, Question, episode_lines, policy_lines, value_lines
from rlcore.tracing import narration

TASK = (
    "Make the updates in order, each from the table as the one before left it. For each, write the "
    "time τ and the entry that moves, its target G, and its new value."
)
COLUMNS = {"update": 8, "τ": 6, "entry": 20, "target G": 14, "new value": 14}


def write_worksheet(
    learner: NStepLearner, asked: Sequence[Question], path: str | Path, title: str
) -> tuple[Path, Path]:
    """Write the sheet to `path` and the key beside it, as text, HTML or SVG. Returns both paths."""
    sheet, format = Path(path), format_for(path)
    if format == "jsonl" or not sheet.name:
        raise InputError(f"A worksheet is a .html, .txt or .svg file, but it is named {path}.")
    key = sheet.with_stem(f"{sheet.stem}-key")
    publish(lambda page: _sheet(learner, asked, title, page), sheet, format)
    publish(lambda page: _key(learner, asked, title, page), key, format)
    return sheet, key


def _sheet(learner: NStepLearner, asked: Sequence[Question], title: str, page: Page) -> Blocks:
    yield [pad(bold(title), 44) + "Name: " + "_" * 30, "", _what(learner), ""]
    yield page.wrap(TASK)
    lasts = [list(group)[-1] for _, group in groupby(asked, lambda q: q.update.episode)]
    states = [step.state for q in lasts for step in q.moment.steps[: q.moment.step.t + 1]]
    states += [q.moment.step.next_state for q in lasts if not q.moment.step.terminated]
    yield ["", page.rule("The table at the start", "─"), ""]
    yield value_lines(asked[0], states, learner.env, page)
    if policies := policy_lines(asked, page):
        if any(refers_to(policy, learner.values) for policy in (learner.pi, learner.policy)):
            pi, b = narration.name(learner.pi), narration.name(learner.policy)
            policies = page.wrap(
                f"π is {pi}, on the table as it is at each update. b is {b}, as it was when the "
                "action was drawn. Tied actions share equally."
            )
        yield ["", page.rule("The policies", "─"), "", *policies]
    for last in lasts:
        yield ["", page.rule(f"Episode {last.update.episode}", "─"), ""]
        yield episode_lines(last.moment, 0, page)
    yield ["", page.rule("Your answers", "─"), "", muted(_row(list(COLUMNS)))]
    for count in range(1, len(asked) + 1):
        yield ["", "", _row([str(count), *("_" * (size - 2) for size in [*COLUMNS.values()][1:])])]


def _key(learner: NStepLearner, asked: Sequence[Question], title: str, page: Page) -> Blocks:
    yield [bold(f"{title}: answer key"), "", _what(learner), "", muted(_row(list(COLUMNS)))]
    for count, question in enumerate(asked, start=1):
        update = question.update
        entry = text.entry(learner.values.holds, update.key)
        numbers = [number(x, DIGITS) for x in (update.target, update.new)]
        yield [_row([str(count), str(update.tau), entry, *numbers])]
    for count, question in enumerate(asked, start=1):
        yield ["", page.rule(f"Update {count}", "─"), *working(question, learner, page)]


def _what(learner: NStepLearner) -> str:
    return f"{narration.name(learner.estimator)}, with {narration.settings(learner)}"


def _row(cells: Sequence[str]) -> str:
    return "".join(map(pad, cells, COLUMNS.values())).rstrip()
