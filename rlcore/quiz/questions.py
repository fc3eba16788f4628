"""Updates to ask about, and what must be shown for them to be worked out by hand."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import attrs

from rlcore import loading
from rlcore.display.lines import Line, Page, Piece, banded
from rlcore.display.text import Names, number
from rlcore.display.theme import as_reward, as_value, muted
from rlcore.environment import Action, Environment, State
from rlcore.events import Update
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.policies import UniformPolicy
from rlcore.policy import Policy
from rlcore.quiz.replies import Reply
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors
from rlcore.support.copies import copy_parts
from rlcore.support.scripted import scripted
from rlcore.testing.practice import PracticeWalk
from rlcore.tracing.following import Call, Moment, follow
from rlcore.tracing.reading import Reader

DIGITS = 6  # that a question's numbers are shown with
ATTEMPTS = 200  # at an episode whose numbers are easy
EASY = 2  # decimals


@attrs.frozen
class Question:
    """An update, and all that it was made from."""

    moment: Moment
    update: Update
    explanation: Explanation
    off_policy: bool
    #: Copies of the estimator, the table and π, from before the update.
    estimator: ReturnEstimator
    values: Reader
    pi: Policy

    def states(self, first: int) -> list[State]:
        """The episode's states from time `first` until now, but for a terminal one."""
        step = self.moment.step
        visited = [then.state for then in self.moment.steps[first : step.t + 1]]
        return visited if step.terminated else [*visited, step.next_state]

    def tolerance(self, reply: Reply) -> float:
        """How far off a reply may be, by its own rounding and by that of the numbers shown."""
        shown = [self.update.old, *self.update.window.rewards, *self.explanation.entries.values()]
        lost = sum(abs(x - float(f"{x:.{DIGITS}g}")) for x in shown)
        slack = 1e-9 * max(reply.rounding, *map(abs, shown))
        return float(reply.rounding + 2 * lost * max(1, self.update.weight) + 2 * slack)


def questions(
    learner: NStepLearner,
    episodes: int,
    actions: str | Sequence[Action] | None = None,
    changed: bool = False,
) -> Iterator[Question]:
    """A question for each update, or for each that changes a value. It trains the learner."""
    estimator, reader, pi = learner.estimator, Reader(learner), learner.pi
    before: list[Any] = []

    def keep(call: Call) -> Explanation | None:
        if changed and call.is_idle:
            return None
        before[:] = copy_parts((estimator, reader, pi), {id(learner.env): learner.env})
        return call.explain(terms=True)

    with scripted(learner, actions) as checked:
        for event in checked(follow(learner, episodes, keep, reader)):
            if not (isinstance(event, Moment) and event.update and event.explanation):
                continue
            if event.changes or not changed:
                yield Question(
                    event, event.update, event.explanation, not learner.on_policy, *before
                )


def by_hand(recipe: loading.Recipe, amount: int) -> NStepLearner:
    """A learner on a small walk, drawn from the recipe's seed, whose first updates are easy sums.

    The built-in off-policy estimators get a target policy.
    """
    limit = recipe.max_steps or (5 if recipe.n == math.inf else min(max(5, int(recipe.n) + 2), 12))

    def attempt(k: int) -> NStepLearner:
        rng = random.Random(f"{recipe.seed} {k}")
        unit = 2 ** (5 * k // ATTEMPTS)  # larger numbers can be halved more often
        env = PracticeWalk(rng, [unit * r for r in range(-4, 9) if r], ["left", "right"])
        offered = {"env": env, "values": None, **recipe.settings}
        learns = loop_errors.v_or_q(loading.load("estimator", recipe.estimator, **offered))
        values = env.table(learns, rng, [2 * unit * v for v in range(-4, 9)])
        estimator = loading.load("estimator", recipe.estimator, **offered | {"values": values})
        built_in = type(estimator) in loading.ESTIMATORS.values()
        off_policy = built_in and not estimator.off_policy_version
        return NStepLearner(
            env,
            UniformPolicy(env),
            values,
            estimator,
            n=recipe.n,
            alpha=recipe.alpha,
            gamma=recipe.gamma,
            max_steps=limit,
            target_policy=env.policy(rng, [0.75, 0.25]) if off_policy else None,
            seed=[k, recipe.seed],
        )

    def difficulty(k: int) -> tuple[bool, int]:
        events = attempt(k).events(amount)
        updates = list(islice((e for e in events if isinstance(e, Update)), amount))
        dull = any(u.episode for u in updates[:limit]) or any(u.new == u.old for u in updates)
        return dull, max(EASY, *(_decimals(x) for u in updates for x in (u.target, u.new)))

    scores = []
    for tried in range(ATTEMPTS):
        scores.append(difficulty(tried))
        if scores[-1] == (False, EASY):
            break
    return attempt(scores.index(min(scores)))


def _decimals(x: float) -> int:
    return len(f"{x:.9f}".rstrip("0").partition(".")[2])


def episode_lines(moment: Moment, first: int, names: Names, page: Page) -> list[Line]:
    """The episode from time `first` up to the moment, with a column for each time."""
    last, steps = moment.step, moment.steps[first : moment.step.t + 1]
    drawn = moment.update.window.actions[-1:] if moment.update and not last.terminated else ()
    rows: dict[str, list[Piece]] = {
        "time t": [str(t) for t in range(first, last.t + 2)],
        "state": [*(names.state(step.state) for step in steps), names.state(last.next_state)],
        "action": [names.action(action) for action in [*(step.action for step in steps), *drawn]],
        "then reward": [as_reward(number(step.reward, DIGITS)) for step in steps],
    }
    lines = page.lines(banded([muted(name), *row] for name, row in rows.items()))
    if last.terminated:
        lines += page.wrap(f"The episode ends at time {last.t + 1}, in a terminal state.")
    elif last.truncated:
        lines += page.wrap(f"A time limit ends the episode at time {last.t + 1}.")
    return lines


def value_lines(
    question: Question, states: Iterable[State], env: Environment, page: Page
) -> list[Line]:
    """The table's entries in those states before the update, and any others that it reads."""
    table, names = question.values, Names(env)
    keys: list[Any] = list(dict.fromkeys(states))
    if table.holds == "Q":
        keys = [(state, action) for state in keys for action in env.actions(state)]
    known = {names.entry(table.holds, key): table[key] for key in keys if key in table}
    shown = sorted((known | question.explanation.read).items())
    return page.flow([as_value(name) + f" = {number(x, DIGITS)}" for name, x in shown], "   ")


def policy_lines(asked: Iterable[Question], names: Names, page: Page) -> list[Line]:
    """π in the windows' states, and b for their actions, if the answers may depend on them."""
    facts: dict[str, dict[str, None]] = {}
    for question in asked:
        estimator, window = question.estimator, question.update.window
        if not question.off_policy and (estimator.learns == "V" or estimator.off_policy_version):
            continue
        visits = zip(window.states, window.actions, window.behavior_probs, strict=False)
        for state, action, b in visits:
            chances = [("π", *pair) for pair in question.pi.probabilities(state).items()]
            chances += [("b", action, b)] * question.off_policy
            known = (f"{who}({names.action(a)}) = {number(p, DIGITS)}" for who, a, p in chances)
            facts.setdefault(f"In {names.state(state)}:", {}).update(dict.fromkeys(known))
    return [line for s in sorted(facts) for line in page.flow([s, *facts[s]], "  ", indent=2)]
