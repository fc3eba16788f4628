"""Ready-made checks for any estimator, with term-by-term feedback."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from types import ModuleType
from typing import Any

import attrs

from rlcore.display.equations import side_by_side
from rlcore.display.lines import Page
from rlcore.errors import InputError
from rlcore.grading.checks import Case, Check, Draw
from rlcore.grading.mistakes.distortions import distorted
from rlcore.grading.mistakes.signs import Reader
from rlcore.grading.mistakes.unrolled import Distortion, unroll
from rlcore.grading.observations import Plain
from rlcore.grading.windows import Windows, build, earlier
from rlcore.grading.workings import Working, read_workings, work_out
from rlcore.loading import parameters
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import ValueTable
from rlcore.window import Window


def _make(name: str, learns: str, answer: ModuleType, case: Case) -> ReturnEstimator:
    estimator = getattr(answer, name)(**case.get("settings", {}))
    assert isinstance(estimator, ReturnEstimator), f"{name} must inherit from ReturnEstimator."
    assert getattr(estimator, "learns", None) == learns, f'{name} must say learns = "{learns}".'
    return estimator


def _observe(make: Callable[..., ReturnEstimator], answer: ModuleType, /, **case: Any) -> Plain:
    estimator = make(answer, case)
    for each in [earlier(case), case] if case.get("reused") else [case]:
        window, table = build(each)
        before = dict(table.items())
        target, weight = estimator.estimate(window, table), estimator.weight(window)
        assert dict(table.items()) == before, "estimate must only read the table, but changed it."
    for method, result in (("estimate", target), ("weight", weight)):
        assert isinstance(result, Real) or getattr(result, "shape", None) == (), (
            f"{method} must return one number, but it returned {result!r}."
        )
    return {"target": target, "weight": weight}


def _side_by_side(actual: Plain, expected: Plain, page: Page) -> list[str]:
    try:
        pair = Working(*expected).explanation(), Working(*actual).explanation()
        return list(map(str, side_by_side(*pair, ("expected", "yours"), page)))
    except Exception:  # `actual` is the child's word, and may be anything
        return []


@attrs.frozen(kw_only=True)
class EstimatorCheck(Check):
    """Observes an estimator's target and weight, and can lay out the target as a formula."""

    make: Callable[[ModuleType, Case], ReturnEstimator]
    read: Reader | None = read_workings

    def describe(self, case: Case) -> list[str]:
        shown = {**case.get("settings", {}), **case}
        window, table = build(case)
        if "behavior_probs" in case:
            shown["ratios"] = [float(f"{ratio:.4g}") for ratio in window.ratios]
        for name in ("settings", "reused", "values", *(() if case["tau"] else ["tau"])):
            shown.pop(name, None)
        note = ["The same estimator was first called on another window."] * ("reused" in case)
        return [*Check.describe(self, shown), *_entries(table.items()), *note]

    def working(self, answer: ModuleType, case: Case) -> Plain:
        return work_out(partial(self.make, answer, case), *build(case))

    def contrast(self, actual: Plain, expected: Plain, page: Page) -> list[str]:
        return _side_by_side(actual, expected, page)

    def distorted(self, answer: ModuleType, case: Case) -> Callable[[Sequence[Distortion]], Plain]:
        window = unroll(self.make(answer, case), *build(case))
        return lambda some: dict(zip(("target", "weight"), distorted(window, some), strict=True))


def _entries(items: Iterable[tuple[Any, float]]) -> list[str]:
    """A table as a flat dict, which is how it is read: rows would invite `values[s][a]`."""
    lines = ["values = {"]
    for key, value in items:
        entry = f"{key!r}: {value}, "
        if len(lines[-1] + entry) > 77:
            lines.append(" " * len("values = {"))
        lines[-1] += entry
    return [*lines[:-1], lines[-1].removesuffix(", ") + "}"]


def estimator_check(
    name: str,
    title: str = "The target and the weight are right",
    *,
    points: float,
    cases: Iterable[Case] = (),
    **windows: Any,
) -> Callable[..., None]:
    """A check of the estimator class called `name`. Assign it to a name that starts with test_.

    `windows` says which windows to draw: `learns="V"` or `"Q"`, and any other field of `Windows`.
    `cases` are further windows, written out in the form that those have.
    """
    draw = Windows(**windows)
    make = partial(_make, name, draw.learns)
    observe = partial(_observe, make)
    return EstimatorCheck(
        title=title, points=points, observe=observe, cases=tuple(cases), draw=draw, make=make
    ).as_test()


@attrs.frozen(kw_only=True)
class ReturnCheck(Check):
    """Observes a function of (rewards, gamma, bootstrap), and lays it out as an estimator's sum."""

    read: Reader | None = read_workings

    def working(self, answer: ModuleType, case: Case) -> Plain:
        observe, states = self.observe, list(range(len(case["rewards"]) + 1))

        class AsEstimator(ReturnEstimator):
            learns = "V"

            def estimate(self, window: Window, values: ValueTable) -> Any:
                return observe(answer, list(window.rewards), window.gamma, values[states[-1]])

        values = dict.fromkeys(states, case["bootstrap"])
        walk = {**case, "states": states, "values": values, "tau": 0, "terminated": False}
        return work_out(AsEstimator, *build(walk))

    def contrast(self, actual: Plain, expected: Plain, page: Page) -> list[str]:
        def renamed(working: Working) -> Working:
            terms = [[x if x[0] == "R" else "bootstrap", *rest] for x, *rest in working.terms or ()]
            return working._replace(terms=terms)

        with suppress(Exception):
            return _side_by_side(renamed(Working(*actual)), renamed(Working(*expected)), page)
        return []


def return_check(name: str, title: str, *, points: float, draw: Draw) -> Callable[..., None]:
    """A check of the function called `name`, on cases of `rewards`, `gamma` and `bootstrap`."""

    def observe(answer: ModuleType, rewards: list[float], gamma: float, bootstrap: float) -> Any:
        return getattr(answer, name)(rewards, gamma, bootstrap)

    return ReturnCheck(title=title, points=points, observe=observe, draw=draw).as_test()


def _settings(estimator: type[ReturnEstimator], names: Collection[str]) -> dict[str, list[Any]]:
    """For each of those parameters that is a number: its default, and some values near that."""
    settings = {}
    for name, parameter in parameters(estimator).items():
        default, tried = parameter.default, []
        if default is parameter.empty:
            raise InputError(
                f"{estimator.__name__} needs a default for its parameter {name!r}, or else checks "
                f"of its own: estimator_check(..., settings={{{name!r}: [...]}})."
            )
        if type(default) is float:
            tried = [default, *(round(x * (default or 1), 6) for x in (0.6, 0.3))]
        elif type(default) in (int, bool):
            tried = [default, not default if type(default) is bool else default + 1]
        if name in names and tried:
            settings[name] = tried
    return settings


def checks_for(name: str, estimator: type[ReturnEstimator], varied: Collection[str]) -> str:
    """The file of checks for an exercise that is one estimator and has no checks of its own."""

    def accepts(setting: dict[str, Any]) -> bool:
        with suppress(Exception):
            return estimator(**setting) is not None
        return False

    settings = {
        parameter: [x for x in tried if accepts({parameter: x})] or tried[:1]
        for parameter, tried in _settings(estimator, varied).items()
    }
    learns, off_policy = estimator.learns, not estimator.off_policy_version
    return f'''\
"""Checks for {name}. Run them with `rlcore check`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(
    estimator_check, "{name}", learns="{learns}", off_policy={off_policy}, settings={settings}
)

test_one_step = windows("A window of one step", points=2, steps=1, terminated=False)
test_several_steps = windows("Windows of several steps", points=4, terminated=False)
test_episode_end = windows("Windows that end in a terminal state", points=2, terminated=True)
test_whole_run = windows("One window after another", points=2, reused=True)
'''
