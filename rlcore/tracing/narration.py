"""What is said about a run, a move and an update. The trace, the step view and quiz share it."""

import math
from collections.abc import Iterator, Sequence

from rlcore import loading
from rlcore.display import equations, text
from rlcore.display.lines import Line, Page, Piece
from rlcore.display.pictures import change
from rlcore.display.text import Names, count, number, operand, subscript
from rlcore.display.theme import as_bad, as_reward, as_window, bold, muted
from rlcore.display.timeline import Timeline
from rlcore.events import EpisodeEnd, Step, Update
from rlcore.learner import NStepLearner
from rlcore.tracing.following import Changes, Moment, learns

MARGIN = 9  # columns, for "t = 1234"
MOST = 12  # terms of a sum, or entries of a list
BAR = 8  # columns, for the largest z


def body(page: Page) -> Page:
    """The page to the right of the margin."""
    return page.narrowed(MARGIN)


def in_margin(note: Piece, lines: Sequence[Piece], page: Page) -> list[Line]:
    """`lines` moved to the right of the margin, with `note` in it beside the first."""
    note, indent = page.spell(note), " " * MARGIN
    if note.width >= MARGIN:
        return [note, *(Line(indent, line) for line in lines)]
    first = Line(note, indent[note.width :], lines[0])
    return [first, *[Line(indent, line) for line in lines[1:]]]


def name(part: object) -> str:
    return text.printable(loading.part_name(part))


def lookahead(n: float) -> str:
    return "n = ∞" if n == math.inf else f"n = {n}"


def settings(learner: NStepLearner) -> str:
    return f"{lookahead(learner.n)}, α = {learner.alpha:g}, γ = {learner.gamma:g}"


def title(learner: NStepLearner) -> list[Piece]:
    """The estimator, the world and the settings, as pieces of a line."""
    if not learns(learner):
        return [bold(name(learner.policy)), "on", name(learner.env) + ",", "learning nothing"]
    return [bold(name(learner.estimator)), "on", name(learner.env) + ":", settings(learner)]


def heading(learner: NStepLearner, page: Page) -> list[Line]:
    """What is being run: the title, and then the other parts."""
    parts = [f"Policy {name(learner.policy)},"]
    if not learner.on_policy:
        parts.append(f"target policy {name(learner.pi)},")
    if learner.max_steps:
        parts.append(f"at most {count(learner.max_steps, 'step')},")
    parts.append(f"table {name(learner.values)}")
    return [*page.flow(title(learner)), *page.flow(map(muted, parts))]


def move(step: Step, page: Page, names: Names) -> list[Line]:
    """The move just made."""
    words: list[Piece] = [
        f"In {names.state(step.state)},",
        Line("takes ", bold(names.action(step.action)), ","),
        "gets " + as_reward(f"R{subscript(step.t + 1)} = {number(step.reward)}"),
        f"and {'ends in' if step.terminated else 'reaches'} {names.state(step.next_state)}.",
    ]
    if step.terminated or step.truncated:
        words.append(f"{'So' if step.terminated else 'Time is up:'} T = {step.t + 1}.")
    return in_margin(bold(f"t = {step.t}"), body(page).flow(words), page)


def entry_of(step: Step, holds: str, names: Names) -> str:
    """The entry that a step's visit will update."""
    return names.entry(holds, (step.state, step.action) if holds == "Q" else step.state)


def flush(moment: Moment) -> str:
    """What the flush has still to do, this moment's update included."""
    left = count(moment.step.t + 1 - moment.tau, "visit")
    tail = "" if moment.step.terminated else ", and still bootstraps"
    return f"Flush: {left} left to update. The window shrinks{tail}"


def ending(end: EpisodeEnd) -> str:
    total = number(end.total_reward)
    return f"After episode {end.episode}: {count(end.length, 'step')}, total reward {total}"


def timeline(moment: Moment, learner: NStepLearner, page: Page) -> list[Line]:
    window = moment.update.window if moment.update else None
    how = moment.in_flush, learner.n, learner.values.holds == "Q", Names(learner.env)
    return Timeline(moment.step, moment.steps, window, *how).lines(page)


def story(moment: Moment, learner: NStepLearner, page: Page, most: int = MOST) -> list[Line]:
    """What follows a move: the timeline, and then the update or why there is none."""
    inside = body(page)
    if not moment.learning:
        return []
    lines = in_margin("", timeline(moment, learner, inside), page)
    if moment.update is None:
        return lines + in_margin("", inside.wrap(muted(_waiting(moment, learner))), page)
    worked = working(moment, learner, inside, most)
    return lines + in_margin(as_window(f"τ = {moment.tau}"), worked, page)


def _waiting(moment: Moment, learner: NStepLearner) -> str:
    oldest = entry_of(moment.steps[0], learner.values.holds, Names(learner.env))
    if moment.ended:
        return "No update yet, and no more rewards will come: all is left to the flush."
    if learner.n == math.inf:
        return f"No update yet: with n = ∞, {oldest} waits for the episode's end."
    needed = count(learner.n, "reward")
    return f"No update yet: {oldest} needs {needed}, and has {moment.step.t + 1}."


def listed(changes: Changes, learner: NStepLearner, page: Page, most: int) -> list[Piece]:
    """The first few changes, as pieces of a line."""
    holds, names = learner.values.holds, Names(learner.env)
    keys = list(changes)[:most]
    shown = [Line(names.entry(holds, key), " ", change(*changes[key], page)) for key in keys]
    return [*shown, *[muted(f"and {len(changes) - most:,} more")] * (len(changes) > most)]


def working(moment: Moment, learner: NStepLearner, page: Page, most: int = MOST) -> list[Line]:
    """The target in symbols and in numbers, the error, and what the update did to the table."""
    update, explanation = moment.update, moment.explanation
    assert update is not None and explanation is not None
    entry = Names(learner.env).entry(learner.values.holds, update.key)
    error = explanation.target - update.old
    digits = text.digits_to_tell(explanation.target, update.old)
    lines = equations.working(explanation, page, most)
    if moment.written:
        wrote = listed(moment.written, learner, page, most // 3)
        lines += page.flow([as_bad("The estimator wrote to the table:"), *wrote], "  ", indent=2)
    difference = f"= {number(explanation.target, digits)} − {operand(update.old, digits)}"
    lines += page.flow([f" error = G − {entry}", difference, f"= {number(error)}"], indent=7)
    if moment.eligibility:
        return [*lines, *_fan(moment, update, learner, page, most * 2 // 3)]

    factors = {"α": moment.alpha, "weight": explanation.weight, "error": error}
    if not equations.is_weighted(explanation):
        del factors["weight"]
    how = f"{'·'.join(factors)} = {'·'.join(map(operand, factors.values()))}"
    result = Line(bold(entry).pad(6, ">"), " : ", change(update.old, update.new, page))
    how = f"  by {how}" if moment.is_usual else "  by the table's own update"
    lines += page.flow([result, muted(how)], indent=6)
    if others := {k: both for k, both in moment.others.items() if k not in moment.written}:
        also = listed(others, learner, page, most // 2)
        lines += page.flow([muted("  also : ") + also[0], *also[1:]], "   ", indent=9)
    return lines


def _fan(
    moment: Moment, update: Update, learner: NStepLearner, page: Page, most: int
) -> Iterator[Line]:
    """The one error, passed to each entry in proportion to its trace z."""
    z, table, names = moment.eligibility, learner.values, Names(learner.env)
    error = float(update.target - update.old)
    keys = sorted(z, key=lambda key: (key != update.key, -abs(z[key])))
    shown, largest = keys[:most], max(map(abs, z.values())) or 1
    entries = [page.spell(names.entry(table.holds, key)) for key in shown]
    size = max(entry.width for entry in entries)

    rule = f"each entry moves by α·error·z = {number(moment.alpha)}·{operand(error)}·z"
    if getattr(table, "trace", "") == "dutch":
        rule += ", with the dutch trace's correction (12.11)"
    yield from (Line("       ", muted("│ ", x)) for x in page.narrowed(9).wrap(rule))
    for key, entry in zip(shown, entries, strict=True):
        branch = muted("       └─ " if key == keys[-1] else "       ├─ ")
        bar = as_window("█" * round(BAR * abs(z[key]) / largest)).pad(BAR + 2)
        moves = change(*moment.changes[key], page) if key in moment.changes else muted("no change")
        left = Line(branch, (bold(entry) if key == update.key else entry).pad(size + 2))
        left += f"z = {number(z[key])}".ljust(13)
        yield Line(left, bar if left.width + bar.width + moves.width <= page.columns else "", moves)
    if rest := keys[most:]:
        yield muted(f"       └─ {len(rest):,} more, with z up to {number(abs(z[rest[0]]))}")
    was_elsewhere = moment.tau and moment.steps[moment.tau - 1].state != update.window.states[0]
    if len(z) == 1 and was_elsewhere and update.window.gamma * getattr(table, "lam", 0):
        cut = "The earlier traces were cut, since this action was not a greedy one."
        yield from ("       " + line for line in page.narrowed(7).wrap(muted(cut)))
