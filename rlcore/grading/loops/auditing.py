"""`audit`: check every update of somebody's own script, by one line around its loop."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from types import TracebackType
from typing import Any

import attrs

from rlcore.display.console import Output
from rlcore.display.lines import Page
from rlcore.display.text import count
from rlcore.errors import InputError, RunError
from rlcore.grading import feedback
from rlcore.grading.loops.habits import BACKWARD, RIGHT, loop_with
from rlcore.grading.loops.log import Log
from rlcore.grading.loops.naming import explanations
from rlcore.grading.loops.recorder import Recorder
from rlcore.grading.loops.replay import Replay
from rlcore.grading.loops.verdict import Verdict
from rlcore.grading.loops.watching import after_assignments, shares_rows
from rlcore.grading.mistakes.catalogue import Finding
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation

UPDATES = 5_000


class WrongUpdate(RunError):
    """`line` is where the write was, and `mistakes` has the ids that the message gives."""

    def __init__(self, message: str, mistakes: Iterable[str] = (), line: int | None = None) -> None:
        super().__init__(message)
        self.mistakes, self.line = list(dict.fromkeys(mistakes)), line


class audit:  # noqa: N801, for it reads as a function, like contextlib.suppress
    """`with audit(env, table, estimator, n=, alpha=, gamma=) as env:` around a hand-written loop.

    Each change to `table` is held against the update that `estimator` makes of the same steps. The
    first that is wrong, missing, early or extra raises WrongUpdate, at the end of the block or once
    `updates` have been made. After those, the loop runs unwatched.

    `initial` is the value of an entry that a dict does not hold yet. `epsilon` is for an estimator
    that asks about the policy, such as ExpectedSarsa.

    >>> from rlcore import NStepTD
    >>> class OneStep:
    ...     def reset(self): return "A"
    ...     def step(self, action): return "end", 4.0, True
    >>> V = {"A": 0.0, "end": 0.0}
    >>> with audit(OneStep(), V, NStepTD(), n=1, alpha=0.5, gamma=0.9) as env:  # doctest: +ELLIPSIS
    ...     state = env.reset()
    ...     _, reward, _ = env.step("go")
    ...     V[state] += 0.5 * (reward - V[state])
    Audit: the 1 update agrees with NStepTD...
    """

    def __init__(
        self,
        env: Any,
        table: Any,
        estimator: ReturnEstimator,
        *,
        n: float,
        alpha: float,
        gamma: float,
        updates: int = UPDATES,
        initial: float | None = None,
        epsilon: float | None = None,
    ) -> None:
        if not isinstance(estimator, ReturnEstimator):
            raise InputError(f"audit needs an estimator, such as NStepSarsa(), not {estimator!r}.")
        loop_errors.v_or_q(estimator)
        self._env, self._recorder = env, Recorder(table, initial)
        self._most = validation.whole("updates", updates)
        self._settings: dict[str, Any] = {
            "estimator": estimator,
            "n": validation.lookahead(n),
            "alpha": validation.positive("alpha", alpha),
            "gamma": validation.discount(gamma),
            "epsilon": epsilon,
            "known_actions": int(getattr(getattr(env, "action_space", None), "n", 0)),
        }
        self._watching = ExitStack()
        self._is_on, self._step_line = False, 0

    def __enter__(self) -> Any:
        self._watching.enter_context(after_assignments(self._look, sys._getframe(1)))
        self._is_on = True
        return _Passing(self._env, self)

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._is_on and (error is None or isinstance(error, Exception)):
            self._finish(cut_short=error is not None, quietly=error is not None)
        self._watching.close()

    def _look(self, line: int) -> None:
        if self._is_on and len(self._recorder.writes) < 10 * self._most:
            self._recorder.look(line)

    def _call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        """Make the loop's call of `reset` or `step`, and note what came of it."""
        recorder = self._recorder
        if self._is_on and recorder.steps >= self._most:
            self._finish(cut_short=True)
        if not self._is_on:
            return getattr(self._env, name)(*arguments, **keywords)
        if name == "reset":
            recorder.look()
        result = getattr(self._env, name)(*arguments, **keywords)
        if name == "reset":
            recorder.reset(result)
        else:
            recorder.step([*arguments, *keywords.values(), None][0], result)
            self._step_line = sys._getframe(2).f_lineno
        return result

    def _finish(self, cut_short: bool, quietly: bool = False) -> None:
        self._is_on = False
        self._watching.close()
        self._recorder.look()
        if quietly and not self._recorder.writes:
            return
        log = self._recorder.log(cut_short=cut_short, **self._settings)
        finite = next((i for i, w in enumerate(log.writes) if not math.isfinite(w.new)), None)
        if finite is not None:  # what follows an overflow says nothing
            log = attrs.evolve(log, writes=log.writes[: max(finite, 1)], cut_short=True)
        _check_keys(log)
        verdict = Verdict.of(log)
        if verdict and not Replay(log, loop_with([BACKWARD])).run().agrees:
            raise self._error(verdict) from None
        if not quietly:
            output = Output()
            output.write([x for text in _summary(log) for x in output.page.wrap(text)])

    def _error(self, verdict: Verdict) -> WrongUpdate:
        log, aliased = verdict.replay.log, shares_rows(self._recorder.table)
        found = [] if aliased else explanations([log], budget=300_000)
        ids = [["aliased-table"]] if aliased else [[habit.id for habit in x] for x in found]
        blocks = [
            f"Audit: {verdict.headline}.",
            "\n".join(f"  {line}" for line in verdict.details(found[0] if found else (), Page(78))),
            feedback.diagnosis([list(map(Finding, names)) for names in ids], whole=True),
        ]
        if not ids:
            advice = "Check that audit has the loop's own n, alpha and gamma, and that they stay."
            if not log.writes:
                advice = (
                    "The table never changed. Give audit the one that the loop changes in place."
                )
            blocks.append(advice)
        line = verdict.line or self._step_line
        return WrongUpdate("\n\n".join(filter(None, blocks)), chain(*ids), line)


class _Passing:
    """The environment, with each `reset` and `step` going by way of the audit."""

    def __init__(self, env: Any, audit: audit) -> None:
        vars(self).update(_rlcore_env=env, _rlcore_audit=audit)

    def reset(self, *arguments: Any, **keywords: Any) -> Any:
        return self._rlcore_audit._call("reset", *arguments, **keywords)

    def step(self, *arguments: Any, **keywords: Any) -> Any:
        return self._rlcore_audit._call("step", *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rlcore_env, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._rlcore_env, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return copy.deepcopy(self._rlcore_env, memo)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # what `isinstance` asks for
        return type(self._rlcore_env)


def _check_keys(log: Log) -> None:
    """Refuse a run whose steps cannot be matched with its table."""
    if not any(episode.rewards for episode in log.episodes):
        raise InputError(
            "The audit saw no step. Inside the block, the loop must call reset() and step() on the "
            "environment that `with audit(...) as env` gives."
        )
    states = {state for episode in log.episodes for state in episode.states}
    keys = [*log.start, *(write.key for write in log.writes)]
    seen, learns = next(e for e in log.episodes if e.rewards), log.estimator.learns
    fits = states & set(map(log.state_of, keys))
    if keys and not (fits and (learns == "V" or seen.actions[0] in log.actions[seen.states[0]])):
        raise InputError(
            f"{type(log.estimator).__name__} learns {learns}, so the table must be indexed by the "
            f"environment's own states{' and actions' * (learns == 'Q')}. The first step takes "
            f"{seen.actions[0]!r} in {seen.states[0]!r}, but the table has keys like {keys[0]!r}. "
            "If the script numbers or bins them, do that in a wrapper, and audit the wrapper."
        )


def _summary(log: Log) -> Iterator[str]:
    steps = sum(len(episode.rewards) for episode in log.episodes)
    checked = max(Replay(log, RIGHT).run().updates, len(log.writes)) if log.cut_short else steps
    how_many = "the 1 update agrees" if checked == 1 else f"all {checked:,} updates agree"
    yield (
        f"Audit: {how_many} with {type(log.estimator).__name__} at n = {log.n}, α = {log.alpha:g} "
        f"and γ = {log.gamma:g}. The table changed {count(len(log.writes), 'time')}."
    )
    if log.cut_short:
        yield "The rest of the run is not checked. To check more, give audit updates=."
    if untried := [what for what, tried in _exercised(log).items() if not tried]:
        yield f"This run would hide a mistake that needs: {'; '.join(untried)}."


def _exercised(log: Log) -> dict[str, bool]:
    episodes, final = log.episodes, {**log.start, **{w.key: w.new for w in log.writes}}
    ends = {episode.states[-1] for episode in episodes if episode.terminated}
    at_ends = [value for key, value in final.items() if log.state_of(key) in ends]
    return {
        "a value that changes": bool(log.writes),
        "γ < 1 (γ = 1 hides most)": log.gamma < 1,
        "n > 1": log.n > 1,
        "rewards that differ": any(len(set(episode.rewards)) > 1 for episode in episodes),
        "a terminal state": bool(ends),
        "a terminal entry that is not 0": any(at_ends or [log.blank]) and bool(ends),
        "a time limit": any(e.truncated and not e.terminated for e in episodes),
        "an episode shorter than n": log.n == 1
        or any(e.terminated and len(e.rewards) < log.n for e in episodes),
    }
