"""`compare`: two estimators on the same experience, up to the first update where they part."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TextIO, TypeAlias

import attrs

from rlcore.display import equations, export, text
from rlcore.display.console import Output, in_notebook
from rlcore.display.lines import Drawing, Line, Page, Piece, grid
from rlcore.display.text import Names, count, number
from rlcore.display.theme import as_bad, as_good, as_value, bold, muted
from rlcore.environment import Action, Environment
from rlcore.errors import ContractError, InputError, RLCoreError, suggest
from rlcore.events import Update
from rlcore.formula.explanation import Explanation
from rlcore.learner import NStepLearner
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation
from rlcore.support.bridge import Pictured
from rlcore.support.copies import copy_learner, copy_parts
from rlcore.support.isolation import check_copyable
from rlcore.support.scripted import scripted
from rlcore.tables.preview import would_become
from rlcore.testing.practice import practice_runs
from rlcore.tracing import narration
from rlcore.tracing.following import Call, Moment, follow
from rlcore.tracing.reading import Reader
from rlcore.tracing.selection import ending_check
from rlcore.value_table import ValueTable

#: An estimator, or a function that makes one for an environment and a table.
Contender: TypeAlias = ReturnEstimator | Callable[[Environment, ValueTable], ReturnEstimator]

SETTINGS = ("n", "alpha", "gamma", "max_steps", "seed")
CASES = ("γ < 1", "n > 1", "a terminal state", "a time limit", "a short episode", "π ≠ b")


@attrs.frozen
class Comparison(Pictured):
    """What `compare` found."""

    #: How many updates were the same, before the first that was not.
    agreed: int
    #: The first update that differed, as the second estimator made it. None if there was none.
    update: Update | None = attrs.field(default=None, repr=False)
    #: What each estimator computed there.
    explanations: tuple[Explanation, Explanation] | None = attrs.field(default=None, repr=False)
    _report: Drawing = attrs.field(kw_only=True, repr=False, eq=False)
    _erase: Callable[[], None] = attrs.field(
        kw_only=True, repr=False, eq=False, default=lambda: None
    )

    @property
    def agree(self) -> bool:
        return self.update is None

    def _picture(self) -> Drawing:
        self._erase()  # so that as a cell's last line it is not seen twice
        return self._report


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
    episodes = validation.whole("episodes", episodes)
    for setting in settings.keys() - SETTINGS:
        raise InputError(f"compare has no setting {setting!r}. {suggest(setting, SETTINGS)}")
    referees = _referees(first, second, learner, settings)
    rival, runner = referees[0].rival, referees[0].learner
    where = ["on a walk made to expose mistakes"]
    if learner is not None:
        where = [f"on {narration.name(runner.env)}:", narration.settings(runner)]
    labels = [narration.name(rival), narration.name(runner.estimator)]
    title = Drawing(partial(Page.flow, pieces=[bold(labels[0]), "beside", bold(labels[1]), *where]))
    labels = labels if labels[0] != labels[1] else ["first", "second"]

    agreed, met = 0, set[str]()
    for referee in referees:
        for moment in referee.moments(episodes, actions):
            if moment.update and referee.explanations:
                report = _difference(title, agreed, moment, referee, labels)
                return _told(
                    Comparison(agreed, moment.update, referee.explanations, report=report), out
                )
            agreed += 1
            met.update(_cases(moment, referee.learner))
    return _told(Comparison(agreed, report=_agreement(title, agreed, met)), out)


def _told(comparison: Comparison, out: TextIO | None) -> Comparison:
    if out is None and in_notebook():
        return attrs.evolve(comparison, erase=export.show(comparison))
    Output(out).write([comparison])
    return comparison


def _referees(
    first: Contender, second: Contender, learner: NStepLearner | None, settings: Mapping[str, Any]
) -> list[_Referee]:
    """One for each run: that of a copy of `learner`, or else the practice runs."""
    memo: dict[int, Any] = {}

    def fresh(one: Contender, env: Environment, values: ValueTable) -> Any:
        if isinstance(one, ReturnEstimator):
            return copy_parts(one, dict(memo))
        if callable(one) and not isinstance(one, type):
            return one(env, values)
        raise InputError(f"compare needs estimators, such as NStepTD(), but it got {one!r}.")

    def checked(env: Environment, values: ValueTable) -> Any:
        rival, own = fresh(first, env, values), fresh(second, env, values)
        if loop_errors.v_or_q(rival) != loop_errors.v_or_q(own):
            raise InputError(
                f"{narration.name(rival)} learns {rival.learns}, but {narration.name(own)} learns "
                f"{own.learns}. Compare two estimators that learn the same thing."
            )
        return own

    if learner is None:
        run = next(practice_runs(checked, False, **settings))
        pair = fresh(first, run.env, run.values), run.estimator
        off_policy = not any(estimator.off_policy_version for estimator in pair)
        runs = list(practice_runs(checked, off_policy, **settings))
    else:
        check_copyable(learner)
        env, values = copy_parts((learner.env, learner.values), memo)
        runs = [copy_learner(learner, memo, estimator=checked(env, values), **settings)]
    return [_Referee(fresh(first, run.env, run.values), run) for run in runs]


class _Referee:
    """Puts to `rival` each question that the learner puts to its own estimator."""

    def __init__(self, rival: ReturnEstimator, learner: NStepLearner) -> None:
        loop_errors.check_parts(
            learner.env, learner.policy, learner.values, rival, learner.target_policy
        )
        self.rival, self.learner, self._reader = rival, learner, Reader(learner)
        #: Once they differ: what each computed, and the entry as the rival would leave it.
        self.explanations: tuple[Explanation, Explanation] | None = None
        self.rivals_value: float | None = None

    def moments(self, episodes: int, actions: str | Sequence[Action] | None) -> Iterator[Moment]:
        with scripted(self.learner, actions) as checked:
            self._own, check_ending = self.learner.estimator, ending_check(self.learner)
            for event in checked(follow(self.learner, episodes, self._judge, self._reader)):
                if isinstance(event, Moment):
                    if event.update:
                        yield event
                    check_ending(event, event.step.t + 1)

    def _judge(self, own: Call) -> None:
        """Note both explanations, if the two updates would differ by more than rounding."""
        values, window, alpha = self.learner.values, own.window, self.learner.alpha
        self._refuse_writes(self._own, own)
        call = Call(self.rival, window, self._reader)
        self._refuse_writes(self.rival, call)
        if math.isnan(call.target) or math.isnan(call.weight):
            episode = self.learner.episodes_begun - 1
            error = loop_errors.bad_update(episode, own.key, window, values, *call.results)
            raise ContractError(f"{narration.name(self.rival)}: {error}")

        old = values[own.key]
        scale = max(abs(own.target), abs(old), *map(abs, window.rewards)) * max(1, abs(own.weight))
        gaps = [call.weight * (call.target - old) - own.weight * (own.target - old)]
        if values.has_own_update:  # which need not treat the weight as a factor of the error
            gaps = [call.target - own.target, scale * (call.weight - own.weight)]
        if any(abs(gap) > 1e-9 * scale for gap in gaps):
            self.explanations = call.explain(terms=True), own.explain(terms=True)
            try:
                made = own.key, call.target, alpha, call.weight, window
                self.rivals_value = would_become(values, *made)
            except RLCoreError:  # a table may refuse a target of another kind
                self.rivals_value = None

    def _refuse_writes(self, estimator: ReturnEstimator, call: Call) -> None:
        for key, (old, new) in call.wrote.items():
            entry = Names(self.learner.env).entry(self._reader.holds, key)
            raise ContractError(
                f"{narration.name(estimator)} wrote to the table: at tau = {call.window.tau} it "
                f"changed {entry} from {old:.6g} to {new:.6g}. An estimator only reads the table, "
                "and returns the target. The learner makes the update."
            )


def _difference(
    title: Drawing, agreed: int, moment: Moment, referee: _Referee, labels: Sequence[str]
) -> Drawing:
    """The window, the two formulas, what stands in them, and what each does to the entry."""
    learner, update, pair = referee.learner, moment.update, referee.explanations
    assert update is not None and pair is not None
    names = Names(learner.env)
    entry = names.entry(learner.values.holds, update.key)
    after = f"after agreeing on {count(agreed, 'update')}" if agreed else "at the first update"
    where = f"{entry} at τ = {update.tau} of episode {update.episode},"
    policy = "on-policy," if learner.on_policy else "off-policy,"
    results = [referee.rivals_value, update.new]
    digits = text.digits_to_tell(results[0] or 0.0, update.new)

    def draw(page: Page) -> Iterator[Piece]:
        yield from [*page.lines(title), Line(), as_bad(f"They differ {after}:")]
        yield from page.flow([where, policy, narration.settings(learner)])
        yield ""
        yield from narration.timeline(moment, learner, page)
        yield ""
        yield from equations.side_by_side(*pair, labels, page, diagrams=True)
        yield ""
        if read := list((pair[1].read | pair[0].read).items())[: narration.MOST]:
            known = [Line(as_value(name), f" = {number(value)}") for name, value in read]
            yield from page.flow([muted("where"), *known], "  ", indent=7)
            yield ""
        start = f"{entry} : {number(update.old, digits)} {page.arrow} "
        outcomes = [
            muted("an update that the table refuses")
            if x is None
            else start + bold(number(x, digits))
            for x in results
        ]
        yield from page.lines(grid(zip(labels, outcomes, strict=True), "<"))
        if moment.others:
            others = count(len(moment.others), "other value")
            yield muted(f"With {labels[1]}, the table moved {others} too.")

    return Drawing(draw)


def _cases(moment: Moment, learner: NStepLearner) -> Iterator[str]:
    """Which of CASES this moment's update tries."""
    assert moment.update is not None
    step, window = moment.step, moment.update.window
    short = moment.ended and step.t + 1 < learner.n
    off_policy = any(ratio != 1 for ratio in window.ratios)
    tried = (window.gamma < 1, len(window.rewards) > 1, step.terminated, step.truncated, short)
    return (case for case, yes in zip(CASES, (*tried, off_policy), strict=True) if yes)


def _agreement(title: Drawing, agreed: int, met: Collection[str]) -> Drawing:
    """What agreeing does and does not show."""
    lines = [Line(), as_good(f"They agree on all {count(agreed, 'update')}.")]
    for heading, wanted in (("Tried:", True), ("Not tried:", False)):
        if cases := [case for case in CASES if (case in met) == wanted]:
            lines.append(muted(f"{heading} {', '.join(cases)}."))
    return Drawing(lambda page: [title, *lines])
