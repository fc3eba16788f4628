"""Put a known mistake into any estimator, without touching its code.

An estimator that forgets to discount behaves like a right one that is shown rewards divided by
the powers of γ. Most mistakes are such a change to what goes in, or to what comes out. So one
list serves every estimator, an instructor's new one included, and two mistakes combine freely.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from rlcore.errors import InputError, suggest
from rlcore.estimators.backups import PerDecisionSarsa, QSigma, TreeBackup
from rlcore.estimators.td import LambdaReturn, NStepTD, PerDecisionTD
from rlcore.grading.mistakes.catalogue import Mistake
from rlcore.grading.mistakes.unrolled import Distortion, Row, Run, Unrolled, unroll
from rlcore.return_estimator import ReturnEstimator
from rlcore.tables.preview import would_become
from rlcore.value_table import ValueTable
from rlcore.window import Window


def distorted(window: Unrolled, distortions: Sequence[Distortion]) -> tuple[float, float]:
    """The target and weight with all these distortions at once, the first one outermost."""
    run: Run = Unrolled.run
    for distortion in reversed(distortions):
        run = partial(distortion, run)
    return run(window)


def _rewards(change: Callable[[list[float], float], list[float]]) -> Distortion:
    return lambda run, w: run(w._replace(rewards=change(list(w.rewards), w.gamma)))


def _ratios(change: Callable[[Unrolled], list[float]]) -> Distortion:
    return lambda run, w: run(w._replace(ratios=change(w)))


def _scaled(factor: Callable[[Unrolled, int], float]) -> Distortion:
    """Multiply the values that lie k steps ahead by factor(window, k)."""

    def distortion(run: Run, w: Unrolled) -> tuple[float, float]:
        factors = [factor(w, k) for k in range(w.steps + 1)]
        rows = [{a: f * q for a, q in r.items()} for f, r in zip(factors, w.values, strict=True)]
        return run(w._replace(values=rows))

    return distortion


def _tail_from(state: int, action: int) -> Distortion:
    """Read the bootstrap at the window's `state`-th state, and its `action`-th action."""

    def distortion(run: Run, w: Unrolled) -> tuple[float, float]:
        values, policy = [*w.values[:-1], w.values[state]], [*w.policy[:-1], w.policy[state]]
        actions = [*w.actions[:-1], w.actions[action]]
        return run(w._replace(values=values, policy=policy, actions=actions))

    return distortion


def _best_tail(run: Run, w: Unrolled) -> tuple[float, float]:
    best: Row = dict.fromkeys(w.values[-1], max(w.values[-1].values()))
    return run(w._replace(values=[*w.values[:-1], best]))


def _followed_by_behavior(at_the_tail: bool, run: Run, w: Unrolled) -> tuple[float, float]:
    policy = list(w.policy)
    for k in range(1, w.steps + at_the_tail):
        policy[k] = {**policy[k], w.actions[k]: w.behavior_probs[k]}
    return run(w._replace(policy=policy))


def _taken_action_twice(at_the_tail: bool, run: Run, w: Unrolled) -> tuple[float, float]:
    rewards = [*w.rewards, 0.0][: w.steps]
    for k in range(1, w.steps + (at_the_tail and not w.terminated)):
        rewards[k - 1] += w.gamma * w.policy[k][w.actions[k]] * w.values[k][w.actions[k]]
    return run(w._replace(rewards=rewards))


def _longest_return(share: Callable[[float, int], float]) -> Distortion:
    """Give the m-step return the weight share(λ, m)."""

    def distortion(run: Run, w: Unrolled) -> tuple[float, float]:
        lam: float = vars(w.estimator)["lam"]
        (target, weight), (longest, _) = run(w), run(w._replace(estimator=NStepTD()))
        return target + (share(lam, w.steps) - lam ** (w.steps - 1)) * longest, weight

    return distortion


def _result(change: Callable[[float, float, Unrolled], tuple[float, float]]) -> Distortion:
    return lambda run, w: change(*run(w), w)


def _ratio_on_rewards(run: Run, w: Unrolled) -> tuple[float, float]:
    _, weight = run(w)
    return run(w._replace(rewards=[weight * reward for reward in w.rewards]))[0], 1.0


def _ratios_again(which: slice, on_target: bool) -> Distortion:
    def change(G: float, weight: float, w: Unrolled) -> tuple[float, float]:
        rho = math.prod(w.ratios[which])
        return (rho * G, weight) if on_target else (G, rho * weight)

    return _result(change)


# For each id: the parts of the formula that it changes, and the forms that it takes. Those that
# change what goes in stand before those that change what comes out.
_FORMS: dict[str, tuple[str, list[Distortion]]] = {
    # These two differ only when the discount is reversed as well.
    "last-reward-dropped": (
        "",
        [_rewards(lambda r, _: r[:-1]), _rewards(lambda r, _: [*r[:-1], 0.0])],
    ),
    "first-reward-dropped": ("", [_rewards(lambda r, _: [0.0, *r[1:]])]),
    "reward-index-shift": (
        "",
        [
            _rewards(lambda r, _: [*r[1:], 0.0]),
            _rewards(lambda r, _: [*r[1:], r[0]]),
            _rewards(lambda r, _: [0.0, *r[:-1]]),
            _rewards(lambda r, _: [r[-1], *r[:-1]]),
        ],
    ),
    "reversed-discount": ("order", [_rewards(lambda r, _: r[::-1])]),
    "first-reward-discounted": ("start", [_rewards(lambda r, g: [g * x for x in r])]),
    "rewards-undiscounted": (
        "order start",
        [_rewards(lambda r, g: [x / g**k for k, x in enumerate(r)])],
    ),
    "bootstrap-from-terminal": ("", [lambda run, w: run(w._replace(terminated=False))]),
    "bootstrap-from-wrong-state": (
        "",
        [_tail_from(1, 1), _tail_from(-2, -2), _tail_from(1, -1), _tail_from(-2, -1)],
    ),
    "max-instead-of-sample": ("", [_best_tail]),
    "bootstrap-discounted-once": ("tail", [_scaled(lambda w, k: w.gamma ** min(0, 1 - k))]),
    "bootstrap-discount-off-by-one": (
        "tail",
        [_scaled(lambda w, k: w.gamma if k else 1), _scaled(lambda w, k: 1 / w.gamma if k else 1)],
    ),
    "bootstrap-undiscounted": ("tail", [_scaled(lambda w, k: w.gamma**-k)]),
    "no-bootstrap": ("tail", [_scaled(lambda w, k: k < w.steps), _scaled(lambda w, k: k == 0)]),
    "expectation-under-behavior": ("", [partial(_followed_by_behavior, x) for x in (False, True)]),
    "taken-action-left-in-leaves": ("", [partial(_taken_action_twice, x) for x in (False, True)]),
    "control-variate-missing": ("tail", [_scaled(lambda w, k: k == w.steps)]),
    "ratio-missing": ("last first", [_ratios(lambda w: [1.0] * len(w.ratios))]),
    "ratio-stops-early": (
        "last",
        [
            _ratios(lambda w: [*w.ratios[:-1], 1.0]),
            _ratios(lambda w: [*w.ratios[: -2 if w.terminated else -1], 1.0, 1.0][: w.steps + 1]),
        ],
    ),
    "lambda-tail-weight": (
        "",
        [
            _longest_return(lambda lam, m: lam**m),
            _longest_return(lambda lam, m: (1 - lam) * lam ** (m - 1)),
            _longest_return(lambda lam, m: (2 - lam) * lam ** (m - 1)),
            _longest_return(lambda lam, m: lam ** max(m - 2, 0)),
            _longest_return(lambda lam, m: 1.0),
        ],
    ),
    "ratio-on-wrong-term": ("twice", [_result(lambda G, p, w: (p * G, 1.0)), _ratio_on_rewards]),
    "ratio-applied-twice": (
        "twice",
        [
            _result(lambda G, p, w: (p * G, p)),
            *(
                _ratios_again(slice(start, stop), on_target)
                for start in (1, 0)
                for stop in (None, -1)
                for on_target in (False, True)
            ),
        ],
    ),
    "ratio-includes-first-action": ("first", [_result(lambda G, p, w: (G, p * w.ratios[0]))]),
}

#: Mistakes that only some kinds of estimator can make, and the built-in ones of those kinds.
_SPECIAL: dict[str, tuple[type, ...]] = {
    "expectation-under-behavior": (TreeBackup, QSigma),
    "taken-action-left-in-leaves": (TreeBackup,),
    "control-variate-missing": (PerDecisionTD, PerDecisionSarsa, QSigma),
    "lambda-tail-weight": (LambdaReturn,),
    "ratio-applied-twice": (PerDecisionTD, PerDecisionSarsa, TreeBackup, QSigma),
}


def estimator_mistakes(learns: str, *special: str) -> list[Mistake]:
    """The mistakes that any estimator of "V" or "Q" can make, and the `special` ones named.

    Those are expectation-under-behavior, taken-action-left-in-leaves, control-variate-missing,
    ratio-applied-twice and lambda-tail-weight, which needs an attribute `lam`.
    """
    for name in special:
        if name not in _SPECIAL:
            raise InputError(f"{name!r} is not a special mistake. {suggest(name, _SPECIAL)}")
    left_out = {*_SPECIAL} - {*special}
    if learns == "V":
        left_out.add("ratio-includes-first-action")  # for V that is no mistake
    return [
        Mistake(name, distortion=distortion, parts=parts)
        for name, (parts, forms) in _FORMS.items()
        for distortion in forms
        if name not in left_out
    ]


def consistent_mistakes(
    answer: float,
    estimator: ReturnEstimator,
    window: Window,
    values: ValueTable,
    *,
    alpha: float | None = None,
    tolerance: float = 1e-6,
) -> list[Mistake]:
    """Each single mistake that would turn the right target into the wrong `answer`.

    With `alpha`, `answer` is the entry's new value instead. `values` is the table before the
    update. The estimator is called many times, so pass a copy of one that keeps state.

    >>> window = Window(states="ABCD", rewards=[1, 2, 4], gamma=0.5)
    >>> [m.id for m in consistent_mistakes(7, NStepTD(), window, {"D": 8})]  # 1 + 1 + 1 + 0.5·8
    ['bootstrap-discounted-once']
    """
    unrolled = unroll(estimator, window, values)

    def gives_answer(*distortions: Distortion) -> bool:
        with suppress(ArithmeticError, LookupError):  # γ = 0, or an action that a state lacks
            target, weight = distorted(unrolled, distortions)
            if alpha is not None:
                key = window.key(estimator.learns)
                target = would_become(values, key, target, alpha, weight, window)
            return math.isclose(target, answer, abs_tol=tolerance)
        return False

    special = [name for name, kinds in _SPECIAL.items() if isinstance(estimator, kinds)]
    mistakes = [] if gives_answer() else estimator_mistakes(estimator.learns, *special)
    return list({m.id: m for m in mistakes if (d := m.distortion) and gives_answer(d)}.values())
