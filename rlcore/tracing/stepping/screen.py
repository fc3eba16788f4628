"""One moment of a run on one screen: the world and its table above, and the update below."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest

import attrs

from rlcore import exact
from rlcore.display import text
from rlcore.display.cells import around
from rlcore.display.tables import TablePicture
from rlcore.display.text import Page, as_window, bold, label, muted, number, pad
from rlcore.environments.grid import GridWorld
from rlcore.environments.random_walk import RandomWalk
from rlcore.events import Step
from rlcore.experiments import runs
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.tracing import narration
from rlcore.tracing.following import Call, Moment
from rlcore.tracing.stepping.history import History
from rlcore.tracing.timeline import timeline
from rlcore.value_table import Key

MOST_SOLVED = 20_000  # states; a larger world is shown without its exact values
LONGEST_TRAIL = 200


def exact_values(learner: NStepLearner) -> tuple[str, Mapping[Key, float]]:
    """The true values of a fixed π, or else the optimal ones; and their name. Empty if unknown."""
    try:
        if len(learner.env.states()) > MOST_SOLVED:
            return "", {}
        if runs.is_control(learner):
            solve = (
                exact.optimal_values if learner.values.holds == "V" else exact.optimal_action_values
            )
            return "optimal", solve(learner.env, learner.gamma)
        truth = runs.Truth.of(learner)
        return "true", dict(zip(truth.keys, truth.values.tolist(), strict=True))
    except Exception:  # no model, no end, or a policy that fails in a state it may never meet
        return "", {}


class Screen:
    """Draws the moments of one learner's run."""

    def __init__(self, learner: NStepLearner) -> None:
        self._learner, self._holds = learner, learner.values.holds
        self._title = " ".join(narration.title(learner))
        self.truth_name, self.truth = exact_values(learner)
        #: Whether a grid shows the exact values in place of the table.
        self.shows_truth = False

    def lines(self, history: History, index: int, page: Page, rows: int) -> list[str]:
        """Exactly `rows` lines. The picture keeps its place while the text below it changes."""
        moment, explanation = history.moments[index], history.explanation(index)
        printed = history.printed.get(index, "").strip().splitlines()[-1:]
        printed = [muted(f"printed  {text.printable(line)}") for line in printed]
        usual = 10 + (self._holds == "Q") + 2 * (not self._learner.on_policy)
        for most in (12, 8, 6, 4):
            story = self._story(moment, explanation, page, most) + printed
            if len(story) <= max(usual + 1, rows // 2 - 1):
                break
        room = max(0, rows - 1 - max(usual, len(story)))
        picture = self._picture(moment, history, index, page, room)[:room]
        gap = [""] * (len(picture) < room)
        lines = [self._title, *gap, *picture]
        lines += [""] * (len(lines) + max(usual, len(story)) < rows) + story
        return (lines + [""] * rows)[:rows]

    def _story(
        self, moment: Moment[Call], explanation: Explanation | None, page: Page, most: int
    ) -> list[str]:
        learner, body, step = self._learner, narration.body(page), moment.step
        title = f"Episode {step.episode}" + (f". {narration.flush(moment)}" * moment.in_flush)
        lines = [page.rule(title, "─"), *narration.move(step, page)]
        lines += narration.in_margin("", timeline(moment, learner.n, self._holds, body), page)
        if moment.update and explanation:
            working = narration.working(moment.update, explanation, learner, body, most)
            lines += narration.in_margin(as_window(f"τ = {moment.tau}"), working, page)
        else:
            why = narration.waiting(moment, learner.n, self._holds)
            lines += narration.in_margin("", body.wrap(why, muted), page)
        waiting = range(moment.tau + bool(moment.update), step.t + 1)
        entries = [
            narration.entry_of(moment.steps[k], self._holds) for k in waiting[: page.columns]
        ]
        pending = f"{len(waiting)}: {', '.join(entries)}" if waiting else "none"
        return lines + narration.in_margin(muted("pending"), [pending], page)

    def _picture(
        self, moment: Moment[Call], history: History, index: int, page: Page, rows: int
    ) -> list[str]:
        env, step, update = self._learner.env, moment.step, moment.update
        first = max(moment.tau, step.t - LONGEST_TRAIL)
        trail = [then.state for then in moment.steps[first : step.t + 1]]
        agent = [] if step.terminated and not isinstance(env, GridWorld) else [step.next_state]
        table = TablePicture(
            env=env,
            values=history.table_after(index),
            focus=[moment.steps[moment.tau].state, *agent, *trail],
            updated=[update.key] if update else [],
            truth=self.truth,
            truth_name=self.truth_name,
            agent=step.next_state,
            trail=set(trail),
        )
        if isinstance(env, GridWorld):
            return self._grids(table, moment.steps[moment.tau], page, rows)
        if isinstance(env, RandomWalk):
            below = table.lines(page, rows - 2)
            return _walk(env, step.next_state, trail, page) + [""] * (len(below) + 3 < rows) + below
        drawn = env.picture(step.next_state)
        if not drawn:
            return table.lines(page, rows)
        world = [page.spell(text.printable(line.expandtabs())) for line in drawn.splitlines()]
        size = max(map(text.width, world), default=0) + 3
        if len(world) == 1 or size > page.columns // 2:
            world = world[: max(1, rows - 3)]
            return world + table.lines(page, rows - len(world))
        beside = zip_longest(world, table.lines(page.narrowed(size), rows), fillvalue="")
        return [pad(left, size) + right for left, right in beside]

    def _grids(self, table: TablePicture, visit: Step, page: Page, rows: int) -> list[str]:
        """The grid; the exact values on another, if there is room; and the visit's cell in full."""
        cell, action = visit.state, visit.action
        keys = (
            {a: (cell, a) for a in table.env.actions(cell)} if self._holds == "Q" else {"V": cell}
        )
        caption = f"{label(cell)}: "
        caption += ", ".join(f"{name} {number(table.values[key])}" for name, key in keys.items())
        name = action if self._holds == "Q" else "V"
        if keys[name] in self.truth:
            caption += muted(f"   {self.truth_name} {name} {number(self.truth[keys[name]])}")
        if not self.truth:
            return [*table.lines(page, rows - 1), caption]
        truth = attrs.evolve(table, values=self.truth, updated=())
        if self.shows_truth:
            return [*truth.lines(page, rows - 1), bold(f"These are the {self.truth_name} values.")]
        lines = [*table.lines(page, rows - 1), caption]
        if 2 * len(lines) <= rows:
            lines += [*truth.lines(page, rows), muted(f"The {self.truth_name} values")]
        return lines


def _walk(env: RandomWalk, agent: int, trail: list[int], page: Page) -> list[str]:
    """The walk as a line, and under it the agent and the states of its window."""
    size = len(str(env.size + 1)) + 1 + 4 * (env.size < 10)
    states = around(agent, page.columns // size, env.size + 2)
    names = ["█" if s in (0, env.size + 1) else str(s) for s in states]
    line = "".join(muted("─" * (size - len(name))) + name for name in names)
    marks = ["●" if s == agent else as_window("○") if s in trail else "" for s in states]
    return [line.replace("─", " ", size - len(names[0])), "".join(pad(m, size, ">") for m in marks)]
