"""`compare`: two estimators on the same experience, up to the first update where they part."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TextIO, TypeAlias

import attrs

from rlcore.display import equations, text
from rlcore.display.output import Output
from rlcore.display.text import Page, bold, count, muted, number, pad
from rlcore.environment import Action
from rlcore.errors import ContractError, InputError, suggest
from rlcore.events import Update
from rlcore.formula.explanation import Explanation, as_float
from rlcore.formula.probes import Snapshot
from rlcore.learner import NStepLearner
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation
from rlcore.support.scripted import scripted
from rlcore.tracing import narration
from rlcore.tracing.experience import Contender, exposing_trials, given_trial
from rlcore.tracing.following import Call, Moment, follow
from rlcore.tracing.timeline import timeline

Pair: TypeAlias = tuple[Explanation, Explanation]

SETTINGS = ("n", "alpha", "gamma", "max_steps", "seed")
CASES = ("γ < 1", "n > 1", "a terminal state", "a time limit", "a short episode", "π ≠ b")


@attrs.frozen
class Comparison:
    """What `compare` found."""

    #: How many updates were the same, before the first that was not.
    agreed: int
    #: The first update that differed, as the second estimator made it. None if there was none.
    update: Update | None = attrs.field(default=None, repr=False)
    #: What each estimator computed there.
    explanations: Pair | None = attrs.field(default=None, repr=False)

    @property
    def agree(self) -> bool:
        return self.update is None


def compare(
    first: Contender,
    second: Contender,
    learner: NStepLearner | None = None,
    *,
    episodes: int = 10,
    actions: str | Sequence[Action] | None = None,
    out: TextIO | None = None,
    **settings: Any,
) -> Comparison:
    """Show both estimators the same windows and table, and print where their updates first differ.

    The experience is that of a copy of `learner`, with `actions` replayed if there are any. With no
    learner, it is made to expose mistakes. `settings` are n, alpha, gamma, max_steps or seed.

    >>> from rlcore import QSigma, TreeBackup
    >>> compare(QSigma(sigma=0), TreeBackup()).agree  # doctest: +ELLIPSIS
    QSigma(sigma=0) beside TreeBackup...
    True
    """
    episodes, output = validation.whole("episodes", episodes), Output(out)
    for setting in settings.keys() - SETTINGS:
        raise InputError(f"compare has no setting {setting!r}. {suggest(setting, SETTINGS)}")
    if learner is None:
        trials = list(exposing_trials(first, second, settings))
        where = "on a walk made to expose mistakes"
    else:
        trials = [given_trial(first, second, learner, settings)]
        where = f"on {narration.name(learner.env)}: {narration.settings(trials[0][1])}"
    page, names = (
        output.page,
        [narration.name(trials[0][0]), narration.name(trials[0][1].estimator)],
    )
    output.write(page.flow([bold(names[0]), "beside", bold(names[1]), *where.split(" ")]))
    names = names if names[0] != names[1] else ["first", "second"]

    agreed, met = 0, set[str]()
    for rival, runner in trials:
        with scripted(runner, actions) as checked:
            for moment in checked(follow(runner, episodes, _Referee(rival, runner).judge)):
                if not (isinstance(moment, Moment) and moment.update):
                    continue
                if moment.note:
                    lines = _difference(moment, moment.update, moment.note, runner, names, page)
                    output.write(["", _verdict(agreed), *lines])
                    return Comparison(agreed, moment.update, moment.note)
                agreed += 1
                met.update(_cases(moment, moment.update, runner))
    verdict = text.as_good(f"They agree on all {count(agreed, 'update')}.")
    output.write(["", verdict, *_coverage(met, page)])
    return Comparison(agreed)


@attrs.frozen
class _Referee:
    """Puts to `rival` each question that the learner puts to its own estimator."""

    rival: ReturnEstimator
    learner: NStepLearner

    def judge(self, call: Call) -> Pair | None:
        """Both explanations, if the two updates would differ by more than rounding."""
        rival, values, window = self.rival, self.learner.values, call.window
        before = Snapshot(rival, values)
        results = rival.estimate(window, values), rival.weight(window)
        target, weight = map(as_float, results)
        if math.isnan(target) or math.isnan(weight):
            episode = self.learner.episodes_begun - 1
            fault = loop_errors.bad_update(episode, call.key, window, values, *results)
            raise ContractError(f"{narration.name(rival)}: {fault}")
        old = values[call.key]
        scale = max(abs(call.target), abs(old), *map(abs, window.rewards)) * max(
            1, abs(call.weight)
        )
        if abs(weight * (target - old) - call.weight * (call.target - old)) <= 1e-9 * scale:
            return None
        return Call(before, window, call.key, target, weight).explain(values), call.explain(values)


def _verdict(agreed: int) -> str:
    after = f"after agreeing on {count(agreed, 'update')}" if agreed else "at the first update"
    return text.as_bad(f"They differ {after}:")


def _difference(
    moment: Moment[Pair],
    update: Update,
    pair: Pair,
    learner: NStepLearner,
    names: Sequence[str],
    page: Page,
) -> Iterator[str]:
    """The window, the two formulas, what stands in them, and what each does to the entry."""
    holds, body = learner.values.holds, page.narrowed(2)
    entry, policy = text.entry(holds, update.key), "on" if learner.on_policy else "off"
    where = f"{entry} at τ = {update.tau} of episode {update.episode},"
    yield from page.flow([where, f"{policy}-policy,", narration.settings(learner)])
    lines = ["", *timeline(moment, learner.n, holds, body)]
    if not learner.on_policy:
        lines += narration.ratios(update.window, body)
    lines += ["", *equations.side_by_side(*pair, names, body), ""]
    read = list((pair[1].entries | pair[0].entries).items())[: equations.MOST_TERMS]
    if read:
        known = [f"{text.as_value(name)} = {number(value)}," for name, value in read]
        lines += [*body.flow([muted("where"), *known[:-1], known[-1][:-1]], indent=6), ""]
    size = max(map(text.width, map(page.spell, names))) + 2
    results = [update.old + learner.alpha * e.weight * (e.target - update.old) for e in pair]
    digits = text.digits_to_tell(*results)
    for name, new in zip(names, results, strict=True):
        change = f"{number(update.old, digits)} {page.arrow} {bold(number(new, digits))}"
        lines.append(f"{pad(page.spell(name), size)}{entry} : {change}")
    yield from (f"  {line}".rstrip() for line in lines)


def _cases(moment: Moment[Pair], update: Update, learner: NStepLearner) -> Iterator[str]:
    """Which of CASES this update tries."""
    step, window = moment.step, update.window
    short = moment.ended and step.t + 1 < learner.n
    off_policy = any(ratio != 1 for ratio in window.ratios)
    tried = (window.gamma < 1, len(window.rewards) > 1, step.terminated, step.truncated, short)
    return (case for case, yes in zip(CASES, (*tried, off_policy), strict=True) if yes)


def _coverage(met: Collection[str], page: Page) -> Iterator[str]:
    """What agreeing does and does not show."""
    for title, wanted in (("Tried:", True), ("Not tried:", False)):
        if cases := [case for case in CASES if (case in met) == wanted]:
            yield from page.wrap(f"{title} {', '.join(cases)}.", muted)
