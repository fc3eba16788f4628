"""Updates to ask about, and what must be shown for them to be worked out by hand."""

from __future__ import annotations

import copy
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import attrs

from rlcore import loading
from rlcore.display import text
from rlcore.display.text import Page, label, muted, number, pad
from rlcore.environment import Action, Environment, State
from rlcore.events import Update
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.policies import UniformPolicy
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors
from rlcore.support.scripted import scripted
from rlcore.testing.practice import PracticeWalk
from rlcore.tracing.following import Call, Moment, follow
from rlcore.value_table import ValueTable
from rlcore.window import Window

DIGITS = 6  # that a question's numbers are shown with
ATTEMPTS = 200  # at an episode whose numbers are easy
EASY = 2  # decimals


@attrs.frozen
class Question:
    """An update, and all that it was made from."""

    moment: Moment[Any]
    update: Update
    explanation: Explanation
    #: Copies of the estimator, the window and the table, from before the update.
    before: tuple[ReturnEstimator, Window, ValueTable]
    off_policy: bool

    @property
    def uncertainty(self) -> float:
        """How far an answer can be off because the numbers were shown rounded."""
        shown = [self.update.old, *self.update.window.rewards, *self.explanation.entries.values()]
        lost = sum(abs(x - float(f"{x:.{DIGITS}g}")) for x in shown)
        return 2 * lost * max(1, self.update.weight) + 1e-9 * max(map(abs, shown))


def questions(
    learner: NStepLearner,
    episodes: int,
    actions: str | Sequence[Action] | None = None,
    changed: bool = False,
) -> Iterator[Question]:
    """A question for each update, or for each that changes a value. It trains the learner."""
    estimator, values = learner.estimator, learner.values

    def keep(call: Call) -> tuple[Explanation, Any] | None:
        if changed and (call.weight == 0 or call.target == values[call.key]):
            return None
        copies = copy.deepcopy((estimator, call.window, values), {id(learner.env): learner.env})
        return call.explain(values), copies

    with scripted(learner, actions) as checked:
        for event in checked(follow(learner, episodes, keep)):
            if isinstance(event, Moment) and event.update and event.note:
                yield Question(event, event.update, *event.note, not learner.on_policy)


def by_hand(recipe: loading.Recipe, amount: int) -> NStepLearner:
    """A learner on a small walk, drawn from the recipe's seed, whose first updates are easy sums.

    The built-in off-policy estimators get a target policy.
    """
    limit = recipe.max_steps or (5 if recipe.n == math.inf else min(max(5, int(recipe.n) + 2), 12))

    def attempt(number: int) -> NStepLearner:
        rng = random.Random(f"{recipe.seed} {number}")
        unit = 2 ** (5 * number // ATTEMPTS)  # larger numbers can be halved more often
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
            seed=[number, recipe.seed],
        )

    def difficulty(number: int) -> tuple[bool, int]:
        events = attempt(number).events(amount)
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


def episode_lines(moment: Moment[Any], first: int, page: Page) -> list[str]:
    """The episode from time `first` up to the moment, with a column for each time."""
    last, steps = moment.step, moment.steps[first : moment.step.t + 1]
    drawn = moment.update.window.actions[-1:] if moment.update and not last.terminated else ()
    rows = {
        "time t": [str(t) for t in range(first, last.t + 2)],
        "state": [*(label(step.state) for step in steps), label(last.next_state)],
        "action": [label(action) for action in [*(step.action for step in steps), *drawn]],
        "then reward": [text.as_reward(number(step.reward, DIGITS)) for step in steps],
    }
    columns = [
        [row[k] if k < len(row) else "" for row in rows.values()] for k in range(len(steps) + 1)
    ]
    size = max(text.width(page.spell(cell)) for column in columns for cell in column) + 2
    across, lines = max(1, (page.columns - 11) // size), []
    for start in range(0, len(columns), across):
        for i, name in enumerate(rows):
            cells = [pad(page.spell(c[i]), size, ">") for c in columns[start : start + across]]
            lines.append((muted(name.rjust(11)) + "".join(cells)).rstrip())
    if last.terminated:
        lines += page.wrap(f"The episode ends at time {last.t + 1}, in a terminal state.")
    elif last.truncated:
        lines += page.wrap(f"A time limit ends the episode at time {last.t + 1}.")
    return lines


def value_lines(
    question: Question, states: Iterable[State], env: Environment, page: Page
) -> list[str]:
    """The table's entries in those states before the update, and any others that it reads."""
    table = question.before[2]
    keys: list[Any] = list(dict.fromkeys(states))
    if table.holds == "Q":
        keys = [(state, action) for state in keys for action in env.actions(state)]
    known = {text.entry(table.holds, key): table[key] for key in keys}
    shown = sorted((known | question.explanation.entries).items())
    return page.flow([f"{text.as_value(name)} = {number(x, DIGITS)}" for name, x in shown], "   ")


def policy_lines(asked: Iterable[Question], page: Page) -> list[str]:
    """π in the windows' states, and b for their actions, if the answers may depend on them."""
    facts: dict[str, dict[str, None]] = {}
    for question in asked:
        estimator, window, _ = question.before
        if not question.off_policy and (estimator.learns == "V" or estimator.off_policy_version):
            continue
        visits = zip(window.states, window.actions, window.behavior_probs, strict=False)
        for state, action, b in visits:
            chances = [("π", *pair) for pair in window.target_policy.probabilities(state).items()]
            chances += [("b", action, b)] * question.off_policy
            known = (f"{policy}({label(a)}) = {number(p, DIGITS)}" for policy, a, p in chances)
            facts.setdefault(f"In {label(state)}:", {}).update(dict.fromkeys(known))
    return [line for s in sorted(facts) for line in page.flow([s, *facts[s]], "  ", indent=2)]
