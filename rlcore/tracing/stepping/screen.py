"""One moment of a run on one screen: the world and its table above, and the update below."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest

import attrs

from rlcore import exact
from rlcore.display import equations
from rlcore.display.cells import around
from rlcore.display.lines import Line, Page, joined
from rlcore.display.tables import TablePicture
from rlcore.display.text import Names, count, number
from rlcore.display.theme import as_window, bold, muted, rule
from rlcore.environments.grid import GridWorld
from rlcore.environments.random_walk import RandomWalk
from rlcore.events import Step
from rlcore.experiments import runs
from rlcore.learner import NStepLearner
from rlcore.tracing import narration
from rlcore.tracing.following import Moment, learns
from rlcore.tracing.stepping.history import History, Scene
from rlcore.value_table import Key

SPEEDS = (1, 3, 10, 30, 100, 1000)  # at which a run can play, in steps a second
MOST_SOLVED = 20_000  # states; a larger world is shown without its exact values
LONGEST_TRAIL = 2_000


def exact_values(learner: NStepLearner) -> tuple[str, Mapping[Key, float]]:
    """The true values of a fixed π, or else the optimal ones; and their name. Empty if unknown."""
    try:
        # A frozen table may have been learned at another γ, or about another policy.
        if not learns(learner) or len(learner.env.states()) > MOST_SOLVED:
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
    """Draws the scenes of one learner's run."""

    def __init__(self, learner: NStepLearner) -> None:
        self._learner, self._holds, self._names = learner, learner.values.holds, Names(learner.env)
        self.title = joined(" ", narration.title(learner))
        self.truth_name, self.truth = exact_values(learner)
        #: Whether a grid shows the exact values in place of the table.
        self.shows_truth = False

    def lines(self, history: History, page: Page, rows: int, scrolls: bool = False) -> list[Line]:
        """The picture, and as much of the story as fits `rows`, or all if the screen `scrolls`."""
        usual = 10 + (self._holds == "Q") + 2 * (not self._learner.on_policy)
        room = max(0, rows - 1 - max(usual, min(rows // 2, 20)))
        picture = self._picture(history, page, room)[:room]
        picture = [Line(), *picture, Line()] if len(picture) + 2 <= room else picture
        for most, in_brief in [(12, False), (8, False), (4, False), (4, True)]:
            story = self.story(history.scene, page, most, in_brief)
            if scrolls or 1 + len(picture) + len(story) <= rows:
                return [self.title, *picture, *story]
        return [self.title, *picture[: max(0, rows - 1 - len(story))], *story][:rows]

    def story(self, scene: Scene, page: Page, most: int, in_brief: bool = False) -> list[Line]:
        """The move, the window, the update with up to `most` terms, and what is pending."""
        moment, step = scene.moment, scene.moment.step
        title = f"Episode {step.episode}" + (f". {narration.flush(moment)}" * moment.in_flush)
        lines = [rule(page.spell(title).clip(page.columns - 6), page, "─")]
        lines += narration.move(step, page, self._names)
        lines += (self._in_brief if in_brief else narration.story)(
            moment, self._learner, page, most
        )
        if moment.learning and self._learner.n > 1:
            lines += narration.in_margin(muted("pending"), [self._pending(moment, page)], page)
        if scene.printed:
            lines += narration.in_margin(muted("printed"), [Line(scene.printed)], page)
        return lines

    @staticmethod
    def _in_brief(moment: Moment, learner: NStepLearner, page: Page, most: int) -> list[Line]:
        """As `narration.story`, but with two lines in the place of a backup diagram."""
        body, found = narration.body(page), moment.explanation
        if found is None or (tall := len(equations.working(found, body, most))) <= 2:
            return narration.story(moment, learner, page, most)
        worked = [
            ("     G = " + equations.in_one_line(found, body, body.columns - 9)).clip(body.columns),
            Line("       = ", bold(number(found.target)), muted("   Press d for every term.")),
            *narration.working(moment, learner, body, most)[tall:],
        ]
        lines = narration.in_margin("", narration.timeline(moment, learner, body), page)
        return lines + narration.in_margin(as_window(f"τ = {moment.tau}"), worked, page)

    def _pending(self, moment: Moment, page: Page) -> Line:
        times = range(moment.tau + bool(moment.update), moment.step.t + 1)
        steps = (moment.steps[k] for k in times[: page.columns // 4])
        entries = ", ".join(narration.entry_of(step, self._holds, self._names) for step in steps)
        words = f"{count(len(times), 'update')}, of {entries}" if times else "no updates"
        return page.spell(words).clip(narration.body(page).columns)

    def _picture(self, history: History, page: Page, rows: int) -> list[Line]:
        env, moment = self._learner.env, history.scene.moment
        step, on_grid = moment.step, isinstance(env, GridWorld)
        path = moment.steps[max(0, step.t - LONGEST_TRAIL) : step.t + 1]
        trail = [then.state for then in path if on_grid or then.t >= moment.tau]
        visit = moment.steps[moment.tau] if moment.update else step
        agent = [] if step.terminated and not on_grid else [step.next_state]
        table = TablePicture(
            env=env,
            values=history,
            holds=self._holds,
            focus=[visit.state, *agent, *(then.state for then in reversed(path[-50:]))],
            updated=[*moment.changes, moment.update.key] if moment.update else [],
            truth=self.truth,
            truth_name=self.truth_name,
            eligibility=moment.eligibility,
            agent=step.next_state,
            trail=set(trail),
        )
        if on_grid:
            return self._grids(table, visit, page, rows)
        if isinstance(env, RandomWalk):
            below = table.lines(page, rows - 2)
            return _walk(env, table, page) + [Line()] * (len(below) + 3 < rows) + below
        world = [page.spell(row.expandtabs()) for row in (history.scene.world or "").splitlines()]
        size = max([0, *(line.width + 3 for line in world)])
        if len(world) <= 1 or size > page.columns // 2:
            world = world[: max(1, rows - 3)]
            return world + table.lines(page, rows - len(world))
        beside = zip_longest(world, table.lines(page.narrowed(size), rows), fillvalue=Line())
        return [left.pad(size) + right for left, right in beside]

    def _grids(self, table: TablePicture, visit: Step, page: Page, rows: int) -> list[Line]:
        """The grid, the visit's cell in full, and the exact values if there is room."""
        what = "V" if self._holds == "V" else "max Q and greedy action"
        heading = f"The {self.truth_name} {what}"
        truth = attrs.evolve(table, values=self.truth, updated=(), trail=(), eligibility={})
        if self.truth and self.shows_truth:
            return [bold(heading), *truth.lines(page, rows - 1)]
        lines = [*table.lines(page, rows), *self._caption(table, visit)]
        if len(lines) < rows:
            lines.insert(0, muted(f"The learned {what}"))
        if self.truth and 2 * len(lines) - 1 <= rows:
            lines += [muted(heading), *truth.lines(page, rows)]
        return lines

    def _caption(self, table: TablePicture, visit: Step) -> list[Line]:
        state = visit.state
        key = (state, visit.action) if self._holds == "Q" else state
        entry, actions = self._names.entry(self._holds, key), self._learner.env.actions(state)
        keys = {entry: key} if self._holds == "V" else {str(a): (state, a) for a in actions}
        known = {name: table.read(key) for name, key in keys.items()}
        words = ", ".join(f"{name} = {number(x)}" for name, x in known.items() if x is not None)
        if self._holds == "Q" and words:
            words = f"Q in {self._names.state(state)}: {words}"
        pieces: list[Line] = [Line(words)]
        if key in self.truth:
            pieces.append(muted(f"{self.truth_name} {entry} = {number(self.truth[key])}"))
        return [joined("   ", pieces)] if self._holds == "V" else pieces


def _walk(env: RandomWalk, table: TablePicture, page: Page) -> list[Line]:
    """The walk as a line, and under it the agent and the states of its window."""
    size = len(str(env.size + 1)) + 1 + 4 * (env.size < 10)
    states = around(table.agent, page.columns // size, env.size + 2)
    names = ["■" if s in (0, env.size + 1) else Names(env).state(s) for s in states]
    line = [muted("─" * (size - len(name))) + name for name in names[1:]]
    marks = ["●" if s == table.agent else as_window("○" * (s in table.trail)) for s in states]
    return [Line(names[0].rjust(size), *line), Line(*[Line(m).pad(size, ">") for m in marks])]
