"""How one target and its weight came about, from the estimator's own code."""

from __future__ import annotations

import contextlib
import math
from typing import Any, Literal

import attrs

from rlcore.errors import ContractError
from rlcore.formula import coefficients, probes
from rlcore.formula.equation import Expression, Writer, in_time_order, number, power, product
from rlcore.formula.formula import (
    COMPARISONS,
    OPERATIONS,
    Formula,
    Given,
    Op,
    depends_on_data,
    total_of,
)
from rlcore.formula.recording import Snapshot, Stage
from rlcore.formula.twins import Unrepeatable
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.names import Names, printable
from rlcore.value_table import Key
from rlcore.window import Window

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
    #: The same, for this call alone: a max or a branch is taken as it fell out.
    held: list[Term] | None = None
    #: The label and value of each entry that was read.
    entries: dict[str, float] = attrs.field(factory=dict)
    #: ρ_τ, ρ_τ+1, …
    ratios: list[float] = attrs.field(factory=list)
    #: The power of each ratio in the weight. None if the weight is not such a product, or if it
    #: and all the ratios are 1, as they are on-policy.
    ratio_powers: list[int] | None = None

    # The rest is for people, and calls states and actions by the names that their world has.
    #: The products that add up to the target, in time order. None if no equation can be had.
    equation: list[Expression] | None = None
    #: The same for a weight that is no plain product of ratios.
    weight_equation: list[Expression] | None = None
    #: The comparisons that chose this equation.
    conditions: list[Expression] = attrs.field(factory=list)
    #: For each ratio that the target or the weight uses, its index in `ratios` and its b(A|S).
    used_ratios: list[tuple[int, float | None]] = attrs.field(factory=list)
    #: `entries` again, under those names.
    read: dict[str, float] = attrs.field(factory=dict)
    #: The window's states, and its actions if the table is of Q.
    states: list[str] = attrs.field(factory=list)
    actions: list[str] = attrs.field(factory=list)
    terminated: bool = False

    def to_data(self) -> dict[str, Any]:
        data = attrs.asdict(self, recurse=False)
        return data | {name: data[name] and [*map(attrs.asdict, data[name])] for name in _SUMS}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Explanation:
        readers: dict[str, Any] = dict.fromkeys(_SUMS, lambda term: Term(**term))
        readers |= dict.fromkeys(_EXPRESSIONS, Expression.from_data) | {"used_ratios": tuple}
        read: Any = {name: [*map(readers[name], data[name])] for name in readers if data.get(name)}
        return cls(**data | read)


_SUMS, _EXPRESSIONS = ("terms", "held"), ("equation", "weight_equation", "conditions")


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
    call, names = _Call(before, window, table, float(target), float(weight)), Names(window.env)
    try:
        call.take_apart()
    except Unrepeatable as deed:
        call.found = {"why_not": f"G cannot be explained: the estimator {printable(str(deed))}."}
    except Exception as error:
        call.found["why_not"] = f"G cannot be taken apart: {printable(str(error))}."
    return Explanation(
        tau=window.tau,
        target=call.target,
        weight=call.weight,
        ratios=list(map(float, window.ratios)),
        states=list(map(names.state, window.states)),
        actions=list(map(names.action, window.actions)) if call.holds == "Q" else [],
        read={names.entry(call.holds, key): value for key, value in call.entries.items()},
        terminated=window.terminated,
        **call.found,
    )


class _Call:
    """A real call. All that is `found` about it is checked against what it really gave."""

    def __init__(
        self, before: Snapshot, window: Window, table: Any, target: float, weight: float
    ) -> None:
        self.before, self.window, self.table = before, window, table
        self.target, self.weight, self.holds = target, weight, before.estimator.learns
        self.found: dict[str, Any] = {}
        #: The entries that were read, in the order of their states' first visits.
        self.entries: dict[Key, float] = {}
        self.labels: list[str] = []

    def take_apart(self) -> None:
        formula = Stage(self.before, self.window, self.table).record()
        writer, found = Writer(formula, self.window, self.holds), self.found
        if _repeats(formula, formula.weight, self.weight):
            self._take_weight_apart(formula, writer)
        is_data = depends_on_data(formula.ops)
        looks = {formula.ops[i][0] for i in formula.guards if is_data[i]}
        followed = _repeats(formula, formula.target, self.target) and "exactly" not in looks
        is_sum = not followed or self._read_terms(formula, is_data)
        if is_sum and followed and not looks:
            found["terms"] = found["held"]
        elif is_sum:  # on this branch, at least. Only other numbers can show what the others do.
            found["terms"] = self._probe()
            found["held"] = found["terms"] or found.get("held")
        if not found.get("terms"):
            found.setdefault("why_not", NOT_A_SUM)

        equation = writer.terms(formula.target) if followed else None
        if not _adds_up(equation, self.target):
            equation = self._in_numbers(found.get("terms"), writer)
        elif followed:
            found["conditions"] = writer.conditions()
        found["equation"], found["used_ratios"] = equation, self._used_ratios(formula)

    def _take_weight_apart(self, formula: Formula, writer: Writer) -> None:
        if self.weight != 1 or any(ratio != 1 for ratio in self.window.ratios):
            powers = coefficients.ratio_powers(formula, self.window)
            with contextlib.suppress(ArithmeticError):
                if powers and math.isclose(
                    math.prod(map(pow, self.window.ratios, powers)), self.weight, rel_tol=1e-6
                ):
                    self.found["ratio_powers"] = powers
                    return
            terms = writer.terms(formula.weight)
            self.found["weight_equation"] = terms if _adds_up(terms, self.weight) else None

    def _read_terms(self, formula: Formula, is_data: list[bool]) -> bool:
        """Find the terms that held in this call. True if no max, min or abs chose them."""
        keys = {i: self._key(op) for i, op in enumerate(formula.ops) if op[0] == "value"}
        self._note_entries({key: float(formula.values[i]) for i, key in keys.items()})
        if not (found := coefficients.coefficients(formula, is_data)):
            return False
        steps = len(self.window.rewards)
        places = {key: steps + k for k, key in enumerate(self.entries)}
        sums: list[dict[int, float]] = [{} for _ in range(steps + len(places))]
        for i, share in found[0].items():
            own = sums[places[keys[i]] if i in keys else formula.ops[i][1]]
            for k, x in share.items():
                own[k] = total_of(own.get(k, 0.0), x)
        self.found["held"] = self._terms([self._as_power(share) for share in sums])
        return not found[1]

    def _probe(self) -> list[Term] | None:
        again, entries, found = probes.probe(self.before, self.window, self.table)
        inputs = dict(zip(entries, (found or [])[len(self.window.rewards) :], strict=False))
        self._note_entries(entries)
        if math.isfinite(self.target) and not math.isclose(again, self.target, rel_tol=1e-9):
            self.found["why_not"] = NOT_REPEATABLE
            return None
        if found is None:
            return None
        return self._terms(
            [*found[: len(self.window.rewards)], *map(inputs.__getitem__, self.entries)]
        )

    def _key(self, op: Op) -> Key:
        _, s, a = op
        state = s.thing if type(s) is Given else self.window.states[s]
        if a is None:
            return state
        return state, a.thing if type(a) is Given else self.window.actions[a]

    def _note_entries(self, entries: dict[Key, float]) -> None:
        visits = {state: k for k, state in reversed(list(enumerate(self.window.states)))}

        def first_visit(key: Key) -> Any:
            return visits.get(key[0] if self.holds == "Q" else key, len(self.window.states))

        self.entries = {key: entries[key] for key in sorted(entries, key=first_visit)}
        self.labels = [_LABELS.entry(self.holds, key) for key in self.entries]
        self.found["entries"] = dict(zip(self.labels, self.entries.values(), strict=True))

    def _as_power(self, share: dict[int, float]) -> tuple[float, int]:
        parts = [(x, k) for k, x in share.items() if x]
        if len(parts) == 1:
            return parts[0]
        return sum([x * self.window.gamma**k for x, k in parts]), 0

    def _terms(self, powers: list[tuple[float, int]]) -> list[Term] | None:
        """The terms, from each reward's and then each entry's (factor, power), if they add up."""
        window, steps = self.window, len(self.window.rewards)
        labels = [*(f"R{window.tau + k + 1}" for k in range(steps)), *self.labels]
        inputs = [*map(float, window.rewards), *self.entries.values()]
        weights = [float(x * window.gamma**k) + 0.0 for x, k in powers]
        if not probes.agrees(weights, inputs, self.target):
            return None
        return [
            Term("reward" if i < steps else "value", labels[i], c, inputs[i], _tidy(x), k)
            for i, (c, (x, k)) in enumerate(zip(weights, powers, strict=True))
            if i < steps or c
        ]

    def _in_numbers(self, terms: list[Term] | None, writer: Writer) -> list[Expression] | None:
        """An equation whose only symbol in a coefficient is γ."""
        gamma, keys = (
            Expression("gamma", self.window.gamma, "γ"),
            dict(zip(self.labels, self.entries, strict=True)),
        )
        found = []
        for k, term in enumerate(terms or ()):
            op: Op = ("reward", k)
            if term.kind == "value":
                key = keys[term.label]
                op = (
                    ("value", Given(key[0]), Given(key[1]))
                    if self.holds == "Q"
                    else ("value", Given(key), None)
                )
            discount = [power(gamma, term.power)] if term.power else []
            found.append(product(term.factor, *discount, writer.symbol(op, term.value)))
        return in_time_order([x for x in found if x.parts[0] != number(0)]) if terms else None

    def _used_ratios(self, formula: Formula) -> list[tuple[int, float | None]]:
        ops, probs = formula.ops, self.window.behavior_probs
        used = {j for op in ops if op[0] in OPERATIONS or op[0] in COMPARISONS for j in op[1:]}
        used |= {formula.target, formula.weight}
        places = {ops[i][1] for i in used if i is not None and ops[i][0] == "ratio"}
        places |= {k for k, power in enumerate(self.found.get("ratio_powers", ())) if power}
        return [(k, float(probs[k]) if probs else None) for k in sorted(places)]


_LABELS = Names()


def _tidy(factor: float) -> float:
    """Without the rounding error that would tell 0.1 + 0.9 from 1."""
    return 1.0 if factor == 1 else float(f"{factor:.12g}") + 0.0


def _repeats(formula: Formula, result: int | None, real: float) -> bool:
    return result is not None and math.isclose(
        formula.values[result], real, rel_tol=1e-9, abs_tol=1e-300
    )


def _adds_up(terms: list[Expression] | None, result: float) -> bool:
    if terms is None:
        return False
    values = [term.value for term in terms] or [0.0]
    return probes.agrees([1.0] * len(values), values, result)
