"""The three ways to write a trace down: in full, one line for each update, and as JSON Lines."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias

import attrs

from rlcore.display import equations, text
from rlcore.display.documents import Blocks
from rlcore.display.tables import TablePicture
from rlcore.display.text import Page, count, entry, muted, number, pad
from rlcore.environments.grid import GridWorld
from rlcore.events import EpisodeEnd, Step, Update
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.tracing import narration
from rlcore.tracing.following import Moment
from rlcore.tracing.timeline import timeline
from rlcore.value_table import Key

Events: TypeAlias = Iterable[Step | Moment[Explanation] | EpisodeEnd]

MOST_CHANGES = 10
NO_MATCH = "No update matched."


def in_full(learner: NStepLearner, events: Events, page: Page, tables: bool) -> Blocks:
    """Each move, timeline and update, the flush set apart, and `tables` after the episodes."""
    holds, body = learner.values.holds, narration.body(page)
    latest: Step | None = None  # of the steps that have been told
    changes, flushing, matched = Changes(learner), False, False
    for event in events:
        if isinstance(event, EpisodeEnd):
            if tables:
                yield ["", page.rule(narration.ending(event), "─"), *changes.lines(page)]
            latest, flushing = None, False
            continue
        step, lines = event if isinstance(event, Step) else event.step, []
        if latest is None:
            lines += ["", page.rule(f"Episode {step.episode}")]
            changes = Changes(learner) if tables else changes
        if isinstance(event, Moment) and event.in_flush:
            lines += [""] if flushing else ["", page.rule(narration.flush(event), "─"), ""]
            flushing = True
        elif step is not latest:
            lines += ["", *narration.move(step, page)]
        latest, matched = step, True
        if isinstance(event, Moment):
            lines += narration.in_margin("", timeline(event, learner.n, holds, body), page)
            if event.update and event.note:
                changes.add(event.update)
                working = narration.working(event.update, event.note, learner, body)
                lines += narration.in_margin(text.as_window(f"τ = {event.tau}"), working, page)
            else:
                why = body.wrap(narration.waiting(event, learner.n, holds), muted)
                lines += narration.in_margin("", why, page)
        yield lines
    if not matched:
        yield ["", NO_MATCH]


class Changes:
    """What some updates did to a table. Make it before the first of them."""

    def __init__(self, learner: NStepLearner) -> None:
        self._env, self._values = learner.env, learner.values
        self._before: dict[Key, float] = {}
        self._updated: dict[Key, None] = {}  # the most recent last
        if type(self._values) not in (StateValues, ActionValues):  # a write may move other entries
            keys: Iterable[Key] = self._env.states()
            if self._values.holds == "Q":
                keys = [(state, action) for state in keys for action in self._env.actions(state)]
            self._before = {key: self._values[key] for key in keys}

    def add(self, update: Update) -> None:
        self._before.setdefault(update.key, update.old)
        self._updated.pop(update.key, None)
        self._updated[update.key] = None

    def lines(self, page: Page) -> list[str]:
        """The table as it is now, and the entries that changed."""
        values, holds = self._values, self._values.holds
        keys = [*reversed(self._updated), *self._before]
        before = {key: self._before[key] for key in keys if values[key] != self._before[key]}
        focus = [key[0] if holds == "Q" else key for key in before or self._updated]
        picture = TablePicture(
            env=self._env, values=values, before=before, updated=before, focus=focus
        )
        summary = f"{count(len(before), 'value')} changed"
        if not before or (holds == "V" and not isinstance(self._env, GridWorld)):
            return ["", *picture.lines(page), muted(f"{summary}.")]  # its row "was" has the rest
        summary += ", marked *" + (
            f". The last {MOST_CHANGES}:" if len(before) > MOST_CHANGES else ":"
        )
        listed = [
            f"{entry(holds, key)} {narration.change(old, values[key], page)}"
            for key, old in reversed(list(before.items())[:MOST_CHANGES])
        ]
        return ["", *picture.lines(page), muted(summary), *page.flow(listed, gap="   ")]


def in_brief(learner: NStepLearner, events: Events, page: Page) -> Blocks:
    """One line for each update."""
    wide = 18 if learner.values.holds == "Q" else 8

    def row(*cells: str) -> str:
        sizes = [7, 6, wide, 9, 9, 9, *([] if learner.on_policy else [7])]
        aligned = zip(map(page.spell, cells), sizes, ">><>>>>", strict=False)
        return " ".join(pad(cell, size, align) for cell, size, align in aligned) + "  "

    yield ["", muted(row("episode", "τ ", "entry", "old", "new", "G", "weight") + "sum")]
    matched = False
    for event in events:
        if isinstance(event, Moment) and (update := event.update) and (note := event.note):
            numbers = map(number, (update.old, update.new, note.target, note.weight))
            key = entry(learner.values.holds, update.key)
            line = row(str(update.episode), f"{update.tau} ", key, *numbers)
            yield [line + equations.in_one_line(note, page, page.columns - text.width(line))]
            matched = True
    if not matched:
        yield [NO_MATCH]


def as_json_lines(events: Events) -> Blocks:
    """One object for each step, update and episode's end."""
    for event in events:
        if isinstance(event, Step):
            yield [_json("step", attrs.asdict(event, recurse=False))]
        elif isinstance(event, EpisodeEnd):
            yield [_json("episode_end", attrs.asdict(event, recurse=False))]
        elif (update := event.update) and (note := event.note):
            terms = [
                {"kind": t.kind, "label": t.label, "coefficient": t.coefficient, "value": t.value}
                for t in note.terms or ()
            ]
            when = {"episode": update.episode, "tau": update.tau, "key": update.key}
            what = {"target": note.target, "weight": note.weight, "old": update.old}
            more = {"terms": terms or None, "ratios": note.ratios, "flush": event.in_flush}
            yield [_json("update", {**when, **what, "new": update.new, **more})]


def _json(event: str, fields: dict[str, Any]) -> str:
    for name in fields.keys() & {"state", "action", "next_state", "key", "total_reward", "old"}:
        fields[name] = _plain(fields[name])
    return json.dumps({"event": event, **fields})


def _plain(thing: Any) -> Any:
    """A state, action or number as JSON can hold it. What it cannot becomes its label."""
    if thing is None or type(thing) in (int, str, bool):
        return thing
    if isinstance(thing, tuple):
        return list(map(_plain, thing))
    if isinstance(thing, Real) and math.isfinite(thing):
        return int(thing) if isinstance(thing, Integral) else float(thing)
    return str(thing)
