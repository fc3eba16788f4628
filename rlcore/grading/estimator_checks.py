"""Ready-made checks for any estimator: windows that expose mistakes, and term-by-term feedback."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Real
from random import Random
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

import attrs

from rlcore.environment import Action, Environment, State
from rlcore.grading.checks import Case, Check
from rlcore.grading.flaws import Flaw, with_flaws
from rlcore.grading.observations import Plain
from rlcore.grading.unrolled import unroll
from rlcore.policies import FixedPolicy
from rlcore.return_estimator import ReturnEstimator
from rlcore.tables import ActionValues, StateValues
from rlcore.tracing import text
from rlcore.tracing.text import Page
from rlcore.window import Window

if TYPE_CHECKING:
    from rlcore.tracing.explanation import Explanation

#: A window's length at each size. Lengths 1 to 5 tell all the single mistakes apart.
STEPS = (1, 2, 3, 3, 4, 5, 7, 24)
_NUMBERS = [x for x in range(-9, 10) if x]
_POLICIES = [(0.25, 0.75), (0.8, 0.2), (0.4, 0.6), (0.9, 0.1), (0.7, 0.3)]
_WIDER_POLICIES = [(0.2, 0.5, 0.3), (0.1, 0.3, 0.6), (0.7, 0.1, 0.2), (0.45, 0.3, 0.25)]


@attrs.frozen(kw_only=True)
class Windows:
    """Draws windows with all that a plain random walk lacks.

    They have γ < 1, distinct rewards, a table that is not 0 even at the terminal state, and in
    the larger sizes revisits, fractions, three actions, and labels that are not strings.
    """

    learns: Literal["V", "Q"]
    #: Whether b differs from π.
    off_policy: bool = False
    #: Positions in the window at which b equals π all the same, so that the ratio is 1.
    ratio_one_at: Sequence[int] = ()
    #: Each of these three is the same in every case, if it is given.
    steps: int | None = None
    terminated: bool | None = None
    gamma: float | None = None
    #: "rewards" or "values": set those to 0, to look at the other part of the target alone.
    zero: Literal["rewards", "values"] | None = None
    #: The constructor's arguments, and the values that each may take.
    settings: Mapping[str, Sequence[Any]] = attrs.field(factory=dict)
    #: Whether the estimator has been used on another window before, as in a real run.
    reused: bool = False

    def __call__(self, rng: Random, size: int) -> Case:
        steps, large = self.steps or STEPS[size - 1], size > 4
        terminated = size in (3, 5, 7) if self.terminated is None else self.terminated
        names: list[State] = [0, (1, 2), 3, (0, 0)] if size == 6 else list("ABCD")
        states = [rng.choice(names) for _ in range(steps + 1)] if large else names[: steps + 1]
        states += ["E"] * (steps + 1 - len(states))
        if terminated:
            states[-1] = "end"
        actions: list[Action] = [2, 0, 1] if size == 6 else ["left", "right", "stay"][: 2 + large]

        def numbers(part: str, count: int) -> list[float]:
            if self.zero == part:
                return [0.0] * count
            if large:
                return [rng.randint(-4000, 4000) / rng.choice([40, 400]) for _ in range(count)]
            return [float(x) for x in rng.sample(_NUMBERS, count)]

        seen = list(dict.fromkeys(states))
        case: Case = {
            "gamma": self.gamma or (0.5, 0.5, 0.9, 0.8, 0.9, 0.3, 1.0, 0.95)[size - 1],
            "terminated": terminated,
            "tau": size - 1 if large else 0,
            "states": states,
            "rewards": numbers("rewards", steps),
            "values": dict(zip(seen, numbers("values", len(seen)), strict=True)),
        }
        if self.learns == "Q":
            rows = {
                s: dict(zip(actions, numbers("values", len(actions)), strict=True)) for s in seen
            }
            if terminated:  # one value, so that it does not matter which action is read there
                rows["end"] = dict.fromkeys(actions, rows["end"][actions[0]])
            case["values"] = rows
        if self.learns == "Q" or self.off_policy:
            case |= self._choices(rng, states[: len(states) - terminated], actions, size)
        if self.settings:
            case["settings"] = {k: v[size % len(v)] for k, v in self.settings.items()}
        return {**case, "reused": True} if self.reused and large else case

    def _choices(self, rng: Random, states: list[State], actions: list[Action], size: int) -> Case:
        """The actions taken in these states, and their probabilities under π and b."""
        rows = _POLICIES if len(actions) == 2 else _WIDER_POLICIES
        seen = list(dict.fromkeys(states))
        drawn = zip(seen, rng.sample(rows, len(rows)) * 2, strict=False)
        policy = {s: dict(zip(actions, row, strict=True)) for s, row in drawn}
        taken = [rng.choice(actions) for _ in states]
        if not self.off_policy:
            return {"actions": taken, "target_policy": policy}
        if size == 7 and len(states) > 3:  # π is greedy in one state, and b strays from it there
            best = rng.choice([a for a in actions if a != taken[3]])
            policy[states[3]] = {a: float(a == best) for a in actions}
        pi = [policy[s][a] for s, a in zip(states, taken, strict=True)]
        # In a long window b stays near π, or else the ratios' product would be too small to see.
        b = [round(p * rng.choice([0.8, 1.1]), 3) for p in pi]
        if len(states) < 12:
            b = [rng.choice([x for x in (0.1, 0.2, 0.4, 0.5, 0.8) if x != p]) for p in pi]
        for k in self.ratio_one_at:
            b[k] = pi[k] or b[k]
        return {"actions": taken, "target_policy": policy, "behavior_probs": b}


class _World(Environment):
    """Gives a table its states and actions. Nobody acts in it."""

    def __init__(self, states: Sequence[State], actions: Sequence[Action]) -> None:
        self._states, self._actions = states, actions

    def states(self) -> Sequence[State]:
        return self._states

    def actions(self, state: State) -> Sequence[Action]:
        return self._actions

    def reset(self, *_: Any, **__: Any) -> Any:
        raise TypeError("An estimator only reads its window and the table.")

    def step(self, *_: Any, **__: Any) -> Any:
        return self.reset()


def build(case: Case) -> tuple[Window, StateValues | ActionValues]:
    """The window and the table that a case stands for."""
    states, entries = case["states"], case["values"]
    taken = case.get("actions") or ["go"] * (len(states) - case["terminated"])
    rows = case.get("target_policy") or {state: {"go": 1.0} for state in states}
    actions = tuple(rows[states[0]])
    policy = FixedPolicy({"end": rows[states[0]], **rows})
    table: StateValues | ActionValues = StateValues(_World(tuple(entries), actions))
    if isinstance(entries[states[0]], dict):
        table = ActionValues(table.env)
        entries = {(s, a): q for s, row in entries.items() for a, q in row.items()}
    for key, value in entries.items():
        table[key] = value
    on_policy = [rows[s][a] for s, a in zip(states, taken, strict=False)]
    window = Window(
        **{name: case[name] for name in ("tau", "states", "rewards", "gamma", "terminated")},
        actions=taken,
        target_policy=policy,
        behavior_probs=case.get("behavior_probs", on_policy),
    )
    return window, table


def _earlier(case: Case) -> Case:
    """The same states with other numbers: whatever is remembered from it will be stale."""

    def shuffled(row: Any) -> Any:
        if isinstance(row, dict):
            return dict(zip(row, [*row.values()][::-1], strict=True))
        return row + 1

    tables = {name: case[name] for name in ("values", "target_policy") if name in case}
    return {
        **case,
        **{name: {s: shuffled(row) for s, row in table.items()} for name, table in tables.items()},
        "rewards": [reward + 1 for reward in case["rewards"]],
        "gamma": case["gamma"] / 2,
    }


def _make(name: str, learns: str, answer: ModuleType, case: Case) -> ReturnEstimator:
    estimator = getattr(answer, name)(**case.get("settings", {}))
    assert isinstance(estimator, ReturnEstimator), f"{name} must inherit from ReturnEstimator."
    assert getattr(estimator, "learns", None) == learns, f'{name} must say learns = "{learns}".'
    return estimator


def _observe(make: Callable[..., ReturnEstimator], answer: ModuleType, /, **case: Any) -> Plain:
    estimator = make(answer, case)
    for each in [_earlier(case), case] if case.get("reused") else [case]:
        window, table = build(each)
        before = dict(table.items())
        target, weight = estimator.estimate(window, table), estimator.weight(window)
        assert dict(table.items()) == before, "estimate must only read the table, but changed it."
    for method, result in (("estimate", target), ("weight", weight)):
        assert isinstance(result, Real) or getattr(result, "shape", None) == (), (
            f"{method} must return one number, but it returned {result!r}."
        )
    return {"target": target, "weight": weight}


@attrs.frozen(kw_only=True)
class EstimatorCheck(Check):
    """Observes an estimator's target and weight, and can lay out the target as a formula."""

    make: Callable[[ModuleType, Case], ReturnEstimator]

    def describe(self, case: Case) -> list[str]:
        shown = {**case.get("settings", {}), **case}
        if "behavior_probs" in case:
            shown["ratios"] = [float(f"{ratio:.4g}") for ratio in build(case)[0].ratios]
        for name in ("settings", "reused", *(() if case["tau"] else ["tau"])):
            shown.pop(name, None)
        note = ["The same estimator was first called on another window."] * ("reused" in case)
        return Check.describe(self, shown) + note

    def working(self, answer: ModuleType, case: Case) -> Plain:
        from rlcore.tracing.explanation import explain

        found = explain(self.make(answer, case), *build(case))
        terms: Plain = found.terms and [[t.label, t.factor, t.power, t.value] for t in found.terms]
        ratios = found.ratios if found.ratio_powers else []
        return [
            case["gamma"],
            found.tau,
            found.target,
            found.weight,
            terms,
            ratios,
            found.ratio_powers,
        ]

    def contrast(self, actual: Plain, expected: Plain, page: Page) -> list[str]:
        from rlcore.tracing.formulas import side_by_side

        try:
            pair = _explanation(*expected), _explanation(*actual)
            return [text.plain(line) for line in side_by_side(*pair, ("expected", "yours"), page)]
        except Exception:  # `actual` is the child's word, and may be anything
            return []

    def flawed(self, answer: ModuleType, case: Case) -> Callable[[Sequence[Flaw]], Plain]:
        window = unroll(self.make(answer, case), *build(case))
        return lambda flaws: dict(zip(("target", "weight"), with_flaws(window, flaws), strict=True))


def _explanation(
    gamma: float, tau: int, target: float, weight: float, terms: Plain, ratios: Plain, powers: Plain
) -> Explanation:
    """The explanation that `working` wrote down briefly."""
    from rlcore.tracing.explanation import NOT_A_SUM, Explanation, Term

    terms = terms and [
        Term("reward" if name[0] == "R" else "value", name, x * float(gamma) ** k, value, x, k)
        for name, x, k, value in terms
    ]
    return Explanation(
        tau=tau,
        target=target,
        weight=weight,
        terms=terms,
        why_not=NOT_A_SUM,
        ratios=ratios,
        ratio_powers=powers,
    )


def estimator_check(
    name: str, title: str = "The target and the weight are right", *, points: float, **windows: Any
) -> Callable[..., None]:
    """A check of the estimator class called `name`. Assign it to a name that starts with test_.

    `windows` says which windows to draw: `learns="V"` or `"Q"`, and any other field of `Windows`.
    """
    draw = Windows(**windows)
    make = partial(_make, name, draw.learns)
    observe = partial(_observe, make)
    return EstimatorCheck(
        title=title, points=points, observe=observe, draw=draw, make=make
    ).as_test()


def checks_for(name: str, learns: str, off_policy: bool) -> str:
    """The file of checks for an exercise that is one estimator and has no checks of its own."""
    return f'''\
"""Checks for {name}. Run them with `rlcore check`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "{name}", learns="{learns}", off_policy={off_policy})

test_one_step = windows("A window of one step", points=2, steps=1, terminated=False)
test_several_steps = windows("Windows of several steps", points=4, terminated=False)
test_episode_end = windows("Windows that end in a terminal state", points=2, terminated=True)
test_whole_run = windows("One window after another", points=2, reused=True)
'''
