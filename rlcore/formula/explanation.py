"""The sum that an estimator's own code computed, found by calling it on other numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import attrs

from rlcore.display.text import entry, printable
from rlcore.environment import Action, State
from rlcore.errors import ContractError
from rlcore.formula.coefficients import agrees, coefficients
from rlcore.formula.probes import Overlay, Snapshot
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import Key
from rlcore.window import Window, snapshot

NOT_A_SUM = "G is not a weighted sum of rewards and table entries."
NOT_REPEATABLE = "G is not a weighted sum: the same inputs give another number each time."


@attrs.define
class Term:
    """`coefficient` · `value`, where coefficient = `factor` · γ ^ `power`.

    `label` is "R3" or an entry such as "V(D)". A coefficient that is no single power of γ has
    `power` 0, and is all in `factor`.
    """

    kind: Literal["reward", "value"]
    label: str
    coefficient: float
    value: float
    factor: float
    power: int


@attrs.frozen(kw_only=True)
class Explanation:
    """How one target and its weight came about. It is plain data, which JSON can hold."""

    tau: int
    target: float
    weight: float
    #: Every reward in time order, then each entry whose coefficient is not 0. None if no such sum.
    terms: list[Term] | None = None
    #: Why `terms` is None.
    why_not: str = ""
    #: The label and value of each entry that was read.
    entries: dict[str, float] = attrs.field(factory=dict)
    #: ρ_τ, ρ_τ+1, …
    ratios: list[float] = attrs.field(factory=list)
    #: The power of each ratio in the weight. None if the weight is not such a product, or if it
    #: and all the ratios are 1, as they are on-policy.
    ratio_powers: list[int] | None = None

    def to_data(self) -> dict[str, Any]:
        return attrs.asdict(self)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Explanation:
        terms = None if data["terms"] is None else [Term(**term) for term in data["terms"]]
        return cls(**{**data, "terms": terms})


def as_float(result: Any) -> float:
    """An estimator's result, which may be numpy's, as a float. NaN if it is not a number."""
    try:
        return float(result + 0.0)
    except (TypeError, ValueError):
        return math.nan


def explain(estimator: ReturnEstimator, window: Window, values: Any) -> Explanation:
    """Call `estimate` and `weight` once, as the learner would, and explain what they gave.

    >>> from rlcore import NStepTD
    >>> window = Window(states="ABC", rewards=[1, 2], gamma=1.0)
    >>> [(term.label, term.power) for term in explain(NStepTD(), window, {"C": 8}).terms]
    [('R1', 0), ('R2', 1), ('V(C)', 2)]
    """
    before = Snapshot(estimator, values)
    target, weight = estimator.estimate(window, values), estimator.weight(window)
    for method, result in (("estimate", target), ("weight", weight)):
        if math.isnan(as_float(result)) and not isinstance(result, float):
            raise ContractError(f"{method}() must give a number, but it gave {result!r}.")
    return explain_call(before, window, values, target, weight)


def explain_call(
    before: Snapshot, window: Window, table: Any, target: float, weight: float
) -> Explanation:
    """Explain a call that has been made, from the estimator and the table as they were then."""
    target, weight = float(target), float(weight)
    found: dict[str, Any] = {}
    with before.probing(window.target_policy, table) as (pi, fresh):
        probe = _Probe(window, table, pi, fresh)
        try:
            if before.failure:
                raise before.failure
            again = probe.learn_inputs()
            found["entries"] = dict(zip(probe.labels, probe.entries.values(), strict=True))
            if math.isclose(again, target, rel_tol=1e-9) or not math.isfinite(target):
                found["terms"] = _terms(probe, target)
            found["why_not"] = (
                "" if found.get("terms") else NOT_A_SUM if "terms" in found else NOT_REPEATABLE
            )
            if weight != 1 or any(ratio != 1 for ratio in window.ratios):
                found["ratio_powers"] = _ratio_powers(probe, weight)
        except Exception as error:
            found["why_not"] = f"G cannot be taken apart: {printable(str(error))}."
    ratios = list(map(float, window.ratios))
    return Explanation(tau=window.tau, target=target, weight=weight, ratios=ratios, **found)


class _EvenPolicy(Policy):
    """Gives each action the same small probability, so that b alone can set every ratio."""

    CHANCE = 0.25

    def probabilities(self, state: State) -> Any:
        return self

    def get(self, action: Action, default: Any = None) -> float:
        return self.CHANCE

    __getitem__ = get


class _Probe:
    """The estimator as a function of its inputs: the rewards, then the entries that it reads."""

    def __init__(self, window: Window, table: Any, pi: Policy, fresh: Callable[..., Any]) -> None:
        self.window, self._table, self._pi, self._fresh = window, table, pi, fresh
        self.entries: dict[Key, float] = {}

    def learn_inputs(self) -> Any:
        """Repeat the real call, to see which entries it reads. Returns its result."""
        overlay = Overlay(self._table, self._note)
        estimator = self._fresh(overlay)
        result = estimator.estimate(self._changed(self.window.rewards, self.window.gamma), overlay)
        times: dict[State, int] = {
            state: k for k, state in reversed(list(enumerate(self.window.states)))
        }

        def first_visit(key: Key) -> int:
            return times.get(key[0] if estimator.learns == "Q" else key, len(self.window.states))

        self.entries = {key: self.entries[key] for key in sorted(self.entries, key=first_visit)}
        self.labels = [entry(estimator.learns, key) for key in self.entries]
        self.inputs = [*map(float, self.window.rewards), *self.entries.values()]
        return result

    def _note(self, key: Key) -> float:
        return self.entries.setdefault(key, float(self._table[key]))

    def estimate(self, gamma: float, inputs: Sequence[Any]) -> Any:
        steps = len(self.window.rewards)
        entries = dict(zip(self.entries, inputs[steps:], strict=True))
        overlay = Overlay(self._table, entries.__getitem__)
        return self._fresh(overlay).estimate(self._changed(inputs[:steps], gamma), overlay)

    def weight(self, ratios: Sequence[float]) -> float:
        probs = [_EvenPolicy.CHANCE / ratio for ratio in ratios]
        window = attrs.evolve(
            self.window, ratios=ratios, behavior_probs=probs, target_policy=_EvenPolicy()
        )
        return float(self._fresh(Overlay(self._table, self._table.__getitem__)).weight(window))

    def _changed(self, rewards: Sequence[Any], gamma: float) -> Window:
        w = self.window
        return snapshot(
            w.tau,
            w.states,
            w.actions,
            rewards,
            w.behavior_probs,
            gamma,
            w.terminated,
            self._pi,
            w.ratios,
        )


def _terms(probe: _Probe, target: float) -> list[Term] | None:
    """The weighted sum that the estimator computes, if it is one."""
    window, size = probe.window, len(probe.inputs)
    gamma, steps = window.gamma, len(window.rewards)
    # A second γ shows each coefficient's power. It is near 1, so that even the last term counts.
    other = 0.83 ** min(1, 20 / steps)
    # The real γ can serve as the first, unless its powers vanish or it is too like the second.
    first = gamma if gamma**steps > 1e-100 and abs(gamma - other) > 1e-4 else other**2
    found: dict[float, list[float] | None] = {}
    for g in dict.fromkeys([gamma, first, other]):
        try:
            found[g] = coefficients(partial(probe.estimate, g), size, every_scale=g == gamma)
        except Exception:  # it fails on some numbers, which no weighted sum does, or at another γ
            found[g] = None if g == gamma else [0.0] * size
        if found[g] is None:
            return None
    real, at_first, at_other = (found[g] or [] for g in (gamma, first, other))
    if not agrees(real, probe.inputs, target):
        return None

    labels = [*(f"R{window.tau + k + 1}" for k in range(steps)), *probe.labels]
    terms = []
    for i, (c, a, b) in enumerate(zip(real, at_first, at_other, strict=True)):
        if i < steps or c != 0:
            factor, power = _as_power((gamma, c), (first, a), (other, b))
            kind: Any = "reward" if i < steps else "value"
            terms.append(Term(kind, labels[i], c + 0.0, probe.inputs[i], factor, power))
    return terms


def _as_power(*samples: tuple[float, float]) -> tuple[float, int]:
    """(factor, k) if each (γ, coefficient) is factor · γᵏ, and otherwise (first coefficient, 0)."""
    (gamma, real), (g, a), (h, b) = samples
    if a and b and (a > 0) == (b > 0):
        k = (math.log(abs(a)) - math.log(abs(b))) / math.log(g / h)
        power = round(k)
        if power and abs(k - power) < 1e-6 and (gamma > 0 or power > 0):
            factor = float(f"{b / h**power:.12g}")
            if math.isclose(factor * gamma**power, real, rel_tol=1e-6, abs_tol=1e-300):
                return factor, power
    return real, 0


def _ratio_powers(probe: _Probe, weight: float) -> list[int] | None:
    """How often each ratio is a factor of the weight, if the weight is a product of ratios."""
    real, step = probe.window.ratios, 1.001

    def among(start: int, stop: int) -> list[int]:
        raised = [step if start <= k < stop else 1.0 for k in range(len(real))]
        total, size = round(math.log(probe.weight(raised), step)), stop - start
        if size == 1 or total in (0, size):
            return [total // size] * size
        return among(start, start + size // 2) + among(start + size // 2, stop)

    try:
        powers = among(0, 1) + (among(1, len(real)) if len(real) > 1 else [])
        uneven = [1 + math.sin(k + 1) / 2 for k in range(len(real))]
        for ratios, result in ((real, weight), (uneven, probe.weight(uneven))):
            if not math.isclose(math.prod(map(pow, ratios, powers)), result, rel_tol=1e-6):
                return None
    except Exception:  # no product of ratios fails on positive numbers
        return None
    return powers
