"""What is said about a run, a move and an update. The printed trace and the step view share it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rlcore import loading
from rlcore.display import equations, text
from rlcore.display.text import Page, bold, count, label, muted, number, operand, pad, subscript
from rlcore.events import EpisodeEnd, Step, Update
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.tracing.following import Moment
from rlcore.window import Window

MARGIN = 9  # columns, for "t = 1234"


@lru_cache(maxsize=8)
def body(page: Page) -> Page:
    """The page to the right of the margin."""
    return page.narrowed(MARGIN)


def in_margin(note: str, lines: Sequence[str], page: Page) -> list[str]:
    """`lines` moved to the right of the margin, with `note` in it beside the first."""
    note, indent = page.spell(note), " " * MARGIN
    if text.width(note) >= MARGIN:
        return [note, *(indent + line for line in lines)]
    return [pad(note, MARGIN) + lines[0], *(indent + line for line in lines[1:])]


def name(part: object) -> str:
    return text.printable(loading.label(part))


def lookahead(n: float) -> str:
    return "n = ∞" if n == math.inf else f"n = {n}"


def settings(learner: NStepLearner) -> str:
    return f"{lookahead(learner.n)}, α = {learner.alpha:g}, γ = {learner.gamma:g}"


def title(learner: NStepLearner) -> list[str]:
    """The estimator, the world and the settings, as pieces of a line."""
    return [bold(name(learner.estimator)), "on", name(learner.env) + ":", settings(learner)]


def heading(learner: NStepLearner, page: Page) -> list[str]:
    """What is being run: the title, and then the other parts."""
    parts = [f"Policy {name(learner.policy)},"]
    if not learner.on_policy:
        parts.append(f"target policy {name(learner.pi)},")
    if learner.max_steps:
        parts.append(f"at most {count(learner.max_steps, 'step')},")
    parts.append(f"table {name(learner.values)}")
    return [*page.flow(title(learner)), *map(muted, page.flow(parts))]


def move(step: Step, page: Page) -> list[str]:
    """The move just made."""
    reward = text.as_reward(f"R{subscript(step.t + 1)} = {number(step.reward)}")
    words = [f"In {label(step.state)},", f"takes {bold(label(step.action))},", f"gets {reward}"]
    words.append(f"and {'ends in' if step.terminated else 'reaches'} {label(step.next_state)}.")
    if step.terminated or step.truncated:
        words.append(f"{'So' if step.terminated else 'Time is up:'} T = {step.t + 1}.")
    return in_margin(bold(f"t = {step.t}"), body(page).flow(words), page)


def entry_of(step: Step, holds: str) -> str:
    """The entry that a step's visit will update."""
    return text.entry(holds, (step.state, step.action) if holds == "Q" else step.state)


def waiting(moment: Moment[Any], n: float, holds: str) -> str:
    """Why nothing can be updated yet."""
    oldest = entry_of(moment.steps[0], holds)
    if moment.ended:
        return "No update yet, and no more rewards will come: all is left to the flush."
    if n == math.inf:
        return f"No update yet: with n = ∞, {oldest} waits for the episode's end."
    return f"No update yet: {oldest} needs {count(n, 'reward')}, and has {moment.step.t + 1}."


def flush(moment: Moment[Any]) -> str:
    """What the flush has still to do, this moment's update included."""
    left = count(moment.step.t + 1 - moment.tau, "visit")
    tail = "" if moment.step.terminated else ", and still bootstraps"
    return f"Flush: {left} left. The window shrinks{tail}"


def ending(end: EpisodeEnd) -> str:
    total = number(end.total_reward)
    return f"After episode {end.episode}: {count(end.length, 'step')}, total reward {total}"


def change(old: float, new: float, page: Page) -> str:
    """old → new"""
    digits = text.digits_to_tell(old, new)
    style = str if new == old else text.as_good
    return f"{number(old, digits)} {page.arrow} {style(number(new, digits))}"


def working(
    update: Update,
    explanation: Explanation,
    learner: NStepLearner,
    page: Page,
    most: int = equations.MOST_TERMS,
) -> list[str]:
    """The target in symbols and in numbers, any ratios, the error, and old → new."""
    entry = text.entry(learner.values.holds, update.key)
    target, error = explanation.target, explanation.target - update.old
    digits = text.digits_to_tell(target, update.old)
    lines = equations.target_lines(explanation, page, "     G =", most)
    factors, numbers = "α·error", f"{learner.alpha:g}·{operand(error)}"
    if not learner.on_policy:
        lines += ratios(update.window, page, most)
    if explanation.weight != 1 or any(explanation.ratio_powers or ()):
        lines += page.flow(["weight =", *equations.weight_formula(explanation).split()], indent=9)
        factors = "α·weight·error"
        numbers = f"{learner.alpha:g}·{operand(explanation.weight)}·{operand(error)}"
    difference = f"= {number(target, digits)} − {operand(update.old, digits)}"
    lines += page.flow([f" error = G − {entry}", difference, f"= {number(error)}"], indent=7)
    result = f"{pad(bold(entry), 6, '>')} : {change(update.old, update.new, page)}"
    return lines + page.flow([result, muted(f"  by {factors} = {numbers}")], indent=6)


def ratios(window: Window, page: Page, most: int = equations.MOST_TERMS) -> list[str]:
    """Each ρ = π/b of the window, and of a long window the numbers alone."""
    times = [subscript(window.tau + k) for k in range(len(window.ratios))]
    if len(times) <= most // 2:
        pairs = zip(times, window.ratios, window.behavior_probs, strict=True)
        shown = [f"ρ{k} = {number(r * b)}/{number(b)} = {number(r)}," for k, r, b in pairs]
    else:
        shown = [f"{number(ratio, 3)}," for ratio in window.ratios]
        if len(shown) > 6 * most:
            shown[3 * most : -most] = ["⋯"]
        shown.insert(0, f"ρ{times[0]} to ρ{times[-1]} =")
    return page.flow([pad(page.spell("π/b :"), 8, ">"), *shown[:-1], shown[-1][:-1]], indent=9)
