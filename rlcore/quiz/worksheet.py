"""A quiz on paper: a sheet to fill in, and its answer key."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from rich.console import RenderableType

from rlcore.display.documents import Blocks, format_for, publish
from rlcore.display.lines import Page, grid
from rlcore.display.text import Names, number
from rlcore.display.theme import bold, muted, rule
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.quiz.questions import DIGITS, Question, episode_lines, policy_lines, value_lines
from rlcore.support.isolation import follows
from rlcore.support.saving import check_destination
from rlcore.tracing import narration

IN_ORDER = "Make the updates in order, each from the table as the one before left it."
EACH_ALONE = "Make each update from the table as it is given for that update."
TASK = "For each, write the time τ and the entry that moves, its target G, and its new value."
#: With the room that is left to write in each.
COLUMNS = {"update": 0, "τ": 4, "entry": 18, "target G": 12, "new value": 12}


def write_worksheet(
    learner: NStepLearner, asked: Sequence[Question], path: str | Path, title: str
) -> tuple[Path, Path]:
    """Write the sheet to `path` and the key beside it, as text, HTML or SVG. Returns both paths."""
    sheet, format = Path(path), format_for(path)
    if format == "jsonl" or not sheet.name:
        raise InputError(f"A worksheet is a .html, .txt or .svg file, but it is named {path}.")
    key = sheet.with_stem(f"{sheet.stem}-key")
    check_destination(key)  # now, so that no sheet is left beside another's key
    publish(lambda page: _sheet(learner, asked, title, page), sheet, format, title=title)
    publish(lambda page: _key(learner, asked, title, page), key, format, title=f"{title}: key")
    return sheet, key


def _sheet(learner: NStepLearner, asked: Sequence[Question], title: str, page: Page) -> Blocks:
    names, env = Names(learner.env), learner.env
    in_order = all(q.values.is_whole and q.moment.is_usual and not q.moment.others for q in asked)
    yield [bold(title).pad(44) + "Name: " + "_" * 30, "", _what(learner), ""]
    yield page.wrap(IN_ORDER if in_order else EACH_ALONE, " ", TASK)
    lasts = [list(group)[-1] for _, group in groupby(asked, lambda q: q.update.episode)]
    if in_order:
        states = [state for question in lasts for state in question.states(0)]
        yield ["", rule("The table at the start", page, "─"), ""]
        yield value_lines(asked[0], states, env, page)
    for k, question in enumerate([] if in_order else asked, start=1):
        yield ["", rule(f"The table before update {k}", page, "─"), ""]
        yield value_lines(question, question.states(0), env, page)
    if policies := policy_lines(asked, names, page):
        if any(follows(policy, learner.values) for policy in (learner.pi, learner.policy)):
            pi, b = narration.name(learner.pi), narration.name(learner.policy)
            policies = page.wrap(
                f"π is {pi}, on the table as it is at each update. b is {b}, as it was when the "
                "action was drawn. Tied actions share equally."
            )
        yield ["", rule("The policies", page, "─"), "", *policies]
    for last in lasts:
        yield ["", rule(f"Episode {last.update.episode}", page, "─"), ""]
        yield episode_lines(last.moment, 0, names, page)
    rows: list[list[str]] = []
    for k, question in enumerate(asked, start=1):
        *blanks, new = ("_" * size for size in list(COLUMNS.values())[1:])
        rows += [[], [], [str(k), *blanks, new if question.moment.is_usual else "not asked"]]
    yield ["", rule("Your answers", page, "─"), "", _table(rows)]


def _key(learner: NStepLearner, asked: Sequence[Question], title: str, page: Page) -> Blocks:
    rows = []
    for k, update in enumerate((question.update for question in asked), start=1):
        entry = Names(learner.env).entry(learner.values.holds, update.key)
        numbers = [number(x, DIGITS) for x in (update.target, update.new)]
        rows.append([str(k), str(update.tau), entry, *numbers])
    yield [bold(f"{title}: answer key"), "", _what(learner), "", _table(rows)]
    for k, question in enumerate(asked, start=1):
        yield ["", rule(f"Update {k}", page, "─"), *narration.story(question.moment, learner, page)]


def _what(learner: NStepLearner) -> str:
    return f"{narration.name(learner.estimator)}, with {narration.settings(learner)}"


def _table(rows: Iterable[Sequence[str]]) -> RenderableType:
    return grid([list(map(muted, COLUMNS)), *rows], "<")
