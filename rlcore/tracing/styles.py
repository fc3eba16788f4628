"""The three ways to write a trace down: in full, one line for each update, and as JSON Lines."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, TypeAlias

import attrs

from rlcore.display import equations
from rlcore.display.documents import Blocks
from rlcore.display.lines import Line, Page, Piece
from rlcore.display.tables import TablePicture
from rlcore.display.text import Names, count, number
from rlcore.display.theme import muted, rule
from rlcore.environments.grid import GridWorld
from rlcore.events import EpisodeEnd, Step
from rlcore.learner import NStepLearner
from rlcore.tracing import narration
from rlcore.tracing.following import Moment, learns
from rlcore.tracing.reading import Reader
from rlcore.value_table import Key

Events: TypeAlias = Iterable[Step | Moment | EpisodeEnd]

MOST_CHANGES = 10
NO_MATCH = "No update matched."


def in_full(
    learner: NStepLearner, reader: Reader, events: Events, page: Page, tables: bool
) -> Iterator[list[Piece]]:
    """Each move, timeline and update, the flush set apart, and `tables` after the episodes."""
    names, learning = Names(learner.env), learns(learner)
    latest: Step | None = None  # of the steps that have been told
    tally, flushing, matched = None, False, False
    for event in events:
        if isinstance(event, EpisodeEnd):
            if tally:
                yield ["", rule(narration.ending(event), page, "─"), *tally.lines(page)]
            latest, flushing = None, False
            continue
        step = event if isinstance(event, Step) else event.step
        lines: list[Piece] = []
        if latest is None:
            lines += ["", rule(f"Episode {step.episode}", page), *[""] * (not learning)]
            tally = Tally(learner, reader) if tables else None
        if isinstance(event, Moment) and event.in_flush:
            lines += [""] if flushing else ["", rule(narration.flush(event), page, "─"), ""]
            flushing = True
        elif step is not latest:
            lines += [*[""] * learning, *narration.move(step, page, names)]
        latest, matched = step, True
        if isinstance(event, Moment):
            lines += narration.story(event, learner, page)
            if tally:
                tally.add(event)
        yield lines
    if not matched:
        yield ["", NO_MATCH]


class Tally:
    """What some moments did to a table. Make it before the first of them."""

    def __init__(self, learner: NStepLearner, reader: Reader) -> None:
        self._learner, self._reader = learner, reader
        self._before: dict[Key, float] = {} if reader.is_plain else dict(reader)
        self._touched: dict[Key, None] = {}  # the most recent last
        self._path: list[Step] = []  # of an agent that does not learn

    def add(self, moment: Moment) -> None:
        self._path += [] if moment.learning else [moment.step]
        for key, (old, _) in moment.changes.items():
            self._before.setdefault(key, old)
        for key in [*moment.others, *([moment.update.key] if moment.update else [])]:
            self._touched.pop(key, None)
            self._touched[key] = None

    def lines(self, page: Page) -> list[Piece]:
        """The table as it is now, and the entries that changed."""
        values, env, holds = self._reader, self._learner.env, self._reader.holds
        keys = [key for key in [*reversed(self._touched), *self._before] if key in self._before]
        keys = [key for key in keys if key in values]
        before = {key: self._before[key] for key in keys if values[key] != self._before[key]}
        focus = [key[0] if holds == "Q" else key for key in before or self._touched]
        trail = [step.state for step in self._path]
        picture = TablePicture(
            env=env,
            values=values,
            before=before,
            updated=before,
            focus=focus or trail,
            trail=trail,
            agent=self._path[-1].next_state if trail else None,
        ).lines(page)
        if trail:
            return ["", *picture, muted("○ marks the path, and ● its end.")]
        summary = f"{'' if values.is_whole else 'At least '}{count(len(before), 'value')} changed"
        if not before or (holds == "V" and not isinstance(env, GridWorld)):
            return ["", *picture, muted(f"{summary}.")]  # its row "was" has the rest
        last = f". The last {MOST_CHANGES}:" if len(before) > MOST_CHANGES else ":"
        latest = {key: (before[key], values[key]) for key in list(before)[:MOST_CHANGES][::-1]}
        listed = narration.listed(latest, self._learner, page, MOST_CHANGES)
        return ["", *picture, muted(f"{summary}, marked *{last}"), *page.flow(listed, gap="   ")]


def in_brief(learner: NStepLearner, events: Events, page: Page) -> Blocks:
    """One line for each update. The columns are fixed, so that each line is written as it comes."""
    holds, names = learner.values.holds, Names(learner.env)
    sizes = [7, 7, 19 if holds == "Q" else 9, 10, 10, 10, *([] if learner.on_policy else [8])]

    def row(episode: str, tau: str, entry: str, *numbers: str) -> Line:
        cells = map(page.spell, [episode, tau + " ", " " + entry, *numbers])
        aligned = zip(cells, sizes, ">><>>>>", strict=False)
        return Line(*[cell.pad(size, side) for cell, size, side in aligned], "  ")

    yield ["", muted(row("episode", "τ", "entry", "old", "new", "G", "weight"), "sum")]
    matched = False
    for event in events:
        if isinstance(event, Moment) and (update := event.update) and (found := event.explanation):
            numbers = [
                f" {number(x)}" for x in (update.old, update.new, found.target, found.weight)
            ]
            line = row(
                str(update.episode), str(update.tau), names.entry(holds, update.key), *numbers
            )
            more = muted("  (others moved too)" if event.others else "")
            room = page.columns - line.width - more.width
            yield [Line(line, equations.in_one_line(found, page, room), more)]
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
        elif (update := event.update) and (found := event.explanation):
            terms = [
                {"kind": t.kind, "label": t.label, "coefficient": t.coefficient, "value": t.value}
                for t in found.terms or ()
            ]
            fields = {"episode": update.episode, "tau": update.tau, "key": update.key}
            fields |= {"target": found.target, "weight": found.weight}
            fields |= {"old": update.old, "new": update.new, "terms": terms or None}
            fields |= {"ratios": found.ratios, "flush": event.in_flush}
            if others := event.others:
                fields["others"] = _jsonable(tuple((key, *both) for key, both in others.items()))
            if event.eligibility:
                fields["z"] = _jsonable(tuple(event.eligibility.items()))
            yield [_json("update", fields)]


def _json(event: str, fields: dict[str, Any]) -> str:
    for name in {"state", "action", "next_state", "key", "total_reward", "old", "new"} & {*fields}:
        fields[name] = _jsonable(fields[name])
    return json.dumps({"event": event, **fields})


def _jsonable(thing: Any) -> Any:
    """A state, action or number as JSON can hold it. What it cannot becomes its label."""
    if thing is None or type(thing) in (int, str, bool):
        return thing
    if isinstance(thing, tuple):
        return list(map(_jsonable, thing))
    if isinstance(thing, Real) and math.isfinite(thing):
        return int(thing) if isinstance(thing, Integral) else float(thing)
    return str(thing)
