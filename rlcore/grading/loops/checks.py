"""Ready-made checks for a hand-written loop. The child only logs it; the parent judges the log."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import zip_longest
from types import ModuleType
from typing import Any

import attrs
import numpy as np

from rlcore.display.lines import Page
from rlcore.errors import InputError, suggest
from rlcore.estimators.td import NStepTD
from rlcore.formula.explanation import Term
from rlcore.grading.checks import Case, Check, Draw
from rlcore.grading.loops.log import Episode, Log, Write
from rlcore.grading.loops.naming import Habits, explanations, partly
from rlcore.grading.loops.recorder import Recorder
from rlcore.grading.loops.scripted import ACTIONS, STATES, Cases, ScriptedWorld, table_of
from rlcore.grading.loops.terms import Recording
from rlcore.grading.loops.verdict import Verdict
from rlcore.grading.loops.watching import after_assignments, changes
from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.mistakes.signs import Seen
from rlcore.grading.observations import Plain, agree, plain
from rlcore.grading.process.seeding import seeded
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation

ALL_RIGHT = "every update is right"
#: What reading a log may raise, since it is the child's word and may be anything.
_GARBLED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@attrs.frozen
class Method:
    """What a loop is meant to be. As a check's `read`, it names the mistakes in all the logs."""

    estimator: ReturnEstimator = attrs.field(eq=lambda x: (type(x), repr(vars(x))))
    epsilon: float | None = None
    _explained: dict[bytes, list[Habits]] = attrs.field(init=False, factory=dict, eq=False)

    def log(self, case: Case, noted: Plain) -> Log:
        """From the case, and from the child only what it alone knows: its actions and writes."""
        learns_q = self.estimator.learns == "Q"
        episodes = [
            Episode(
                e["states"], e["rewards"], e["terminated"], e.get("truncated", not e["terminated"])
            )
            for e in case["episodes"]
        ]
        for episode, actions in zip(episodes, noted["actions"], strict=learns_q):
            episode.actions = [range(ACTIONS)[action] for action in actions]
        key = tuple if learns_q else lambda path: path[0]
        return Log(
            estimator=self.estimator,
            epsilon=self.epsilon,
            start={key(path): value for path, _, value in changes(case["values"], {})},
            actions=dict.fromkeys(range(STATES), range(ACTIONS)),
            episodes=episodes,
            writes=[
                Write(
                    key(path),
                    float(old),
                    float(new),
                    line and int(line),
                    when and tuple(when),
                    terms and [Term(*term) for term in terms],
                )
                for (path, old, new, line, when), terms in zip_longest(
                    noted["writes"], noted.get("terms", ())
                )
            ],
            precision=1e-5,  # single precision passes
            **{name: case[name] for name in ("n", "alpha", "gamma")},
        )

    def __call__(self, seen: Sequence[Seen]) -> list[Finding]:
        logs = [self.log(one.case, one.working) for one in seen if one.working]
        # The search is long, and a class makes the same writes again and again, on other lines.
        unplaced = [[w._replace(line=None, terms=None) for w in log.writes] for log in logs]
        runs = [(x.n, x.alpha, x.gamma, x.start, x.episodes) for x in logs]
        if (key := sha256(ascii((runs, unplaced)).encode()).digest()) not in self._explained:
            shortest_first = sorted(logs, key=lambda log: len(log.writes))
            self._explained[key] = explanations(shortest_first, budget=30_000)
        if not (found := self._explained[key]):
            return partly(logs)
        sure = set.intersection(*({habit.id for habit in habits} for habits in found))
        return [Finding(habit.id) for habit in found[0] if habit.id in sure]


def _noted(recorder: Recorder) -> Plain:
    writes = [[w.key, float(w.old), float(w.new), w.line, w.when] for w in recorder.writes]
    return {"actions": [episode.actions for episode in recorder.episodes], "writes": writes}


@attrs.frozen(kw_only=True)
class _Logged(Check):
    method: Method
    #: record(answer, case) runs the loop.
    record: Callable[[ModuleType, Case], Recorder]

    def working(self, answer: ModuleType, case: Case) -> Plain:
        with seeded(0):
            noted = _noted(self.record(answer, case))
        recording = Recording(case, self.method.estimator.learns)
        with seeded(0), suppress(Exception):  # the code may do what a stand-in cannot
            again = self.record(answer, recording.case)
            if agree(plain(_noted(again)), plain(noted)):
                noted["terms"] = recording.targets(again.writes)
        return {**noted, "case": case}

    def contrast(self, actual: Plain, expected: Plain, page: Page) -> list[str]:
        with suppress(*_GARBLED):
            log = self.method.log(expected["case"], actual)
            if verdict := Verdict.of(log):
                first = f"The first to differ: {verdict.headline}."
                return [*map(str, page.wrap(first)), *verdict.details((), page)]
        return []


@attrs.frozen(kw_only=True)
class _Judged(_Logged):
    def concluded(self, observed: Plain, case: Case) -> Plain:
        with suppress(*_GARBLED):
            steps = [len(episode["rewards"]) for episode in case["episodes"]]
            if list(map(len, observed["actions"])) != steps:
                return "the loop does not play each episode to its end"
            verdict = Verdict.of(self.method.log(case, observed))
            return verdict.headline if verdict else ALL_RIGHT
        return "the table is changed in a way that is no update"


def loop_check(
    function: str | Callable[..., object],
    title: str = "Every update is right",
    *,
    points: float,
    estimator: ReturnEstimator,
    table: str = "array",
    step_returns: int = 5,
    n: int | Sequence[int] = (1, 2, 3, 4),
    ending: str = "any",
    arguments: Mapping[str, Any] | None = None,
) -> Callable[..., None]:
    """A check that a loop makes the updates of `estimator`, however it draws its actions.

    The answer's `function(env, table, ...)` is handed whichever of n, alpha, gamma, episodes, rng,
    seed and `arguments` it has as parameters, and is called for each episode unless it takes
    `episodes`. For any other signature, give a function of your own that takes the answer first.

    `table` is "array", "dict" or "rows", a dict of arrays. `env.step` returns Gymnasium's 5 values,
    the old 4, or 3. Episodes have a "terminal" `ending`, a time "limit", or "any" of the two.
    """
    if not isinstance(estimator, ReturnEstimator):
        raise InputError(f"loop_check needs an estimator, such as NStepTD(), not {estimator!r}.")
    for name, value, choices in [
        ("table", table, ["array", "dict", "rows"]),
        ("step_returns", str(step_returns), ["3", "4", "5"]),
        ("ending", ending, ["terminal", "any"] + ["limit"] * (step_returns != 3)),
    ]:
        if value not in choices:
            raise InputError(f"loop_check cannot take {name}={value}. {suggest(value, choices)}")
    ns = [validation.whole("n", x) for x in (n if isinstance(n, Sequence) else [n])]
    draw = Cases(loop_errors.v_or_q(estimator), ns, "terminal" if step_returns == 3 else ending)
    extra = dict(arguments or {})

    def record(answer: ModuleType, case: Case) -> Recorder:
        call = getattr(answer, function) if isinstance(function, str) else partial(function, answer)
        recorder = Recorder(table_of(case, table))
        env, episodes = ScriptedWorld(case, step_returns, recorder), len(case["episodes"])
        offered = {name: case[name] for name in ("n", "alpha", "gamma")}
        offered |= {"episodes": episodes, "rng": np.random.default_rng(0), "seed": 0, **extra}
        asked = offered.keys() & inspect.signature(call).parameters
        with after_assignments(recorder.look):
            for _ in range(1 if "episodes" in asked else episodes):
                call(env, recorder.table, **{name: offered[name] for name in asked})
        recorder.look()
        return recorder

    method = Method(estimator, extra.get("epsilon"))
    return _Judged(
        title=title,
        points=points,
        observe=lambda answer, **case: _noted(record(answer, case)),
        draw=draw,
        required=ALL_RIGHT,
        read=method,
        method=method,
        record=record,
    ).as_test()


def replay_check(
    *, points: float, draw: Draw
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """As `check`, for an n-step TD loop that is given its episodes. Feedback follows its writes.

    A case has `n`, `alpha`, `gamma`, the dict `values`, and `episodes`: dicts of `states`,
    `rewards`, `terminated` and `truncated`.
    """

    def decorate(observe: Callable[..., Any]) -> Callable[..., None]:
        def record(answer: ModuleType, case: Case) -> Recorder:
            recorder = Recorder(dict(case["values"]))
            with after_assignments(recorder.look):
                observe(answer, **copy.deepcopy(case) | {"values": recorder.table})
            recorder.look()
            return recorder

        title, method = (observe.__doc__ or observe.__name__).strip(), Method(NStepTD())
        return _Logged(
            title=title,
            points=points,
            observe=observe,
            record=record,
            draw=draw,
            method=method,
            read=method,
        ).as_test()

    return decorate
