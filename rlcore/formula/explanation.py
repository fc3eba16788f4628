"""How one target and its weight came about, from the estimator's own code."""

from __future__ import annotations

import math
from typing import Any

import attrs

from rlcore.errors import ContractError
from rlcore.formula import probes
from rlcore.formula.coefficients import ratio_powers
from rlcore.formula.equation import Expression, Writer, power, product
from rlcore.formula.formula import COMPARISONS, Formula
from rlcore.formula.quiet import Unrepeatable
from rlcore.formula.recording import Snapshot, record
from rlcore.formula.terms import Term, by_first_visit, entries_of, listed, terms_of
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.names import Names, printable
from rlcore.value_table import Key
from rlcore.window import Window

__all__ = ["NOT_A_SUM", "Explanation", "Term", "as_float", "explain", "explain_call"]

NOT_A_SUM = "G is not a weighted sum of rewards and table entries."
NOT_REPEATABLE = "G is not a weighted sum: the same inputs give another number each time."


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

    def terms_as_equation(self) -> list[Expression] | None:
        """For one that was written down with its `terms` alone."""

        def written(term: Term) -> Expression:
            discount = abs(term.coefficient / term.factor) if term.factor and term.power else 1.0
            gamma = Expression("gamma", discount ** (1 / (term.power or 1)), "γ")
            subject = Expression(term.kind, term.value, term.label, has_data=True)
            return product(term.factor, *[power(gamma, term.power)] * bool(term.power), subject)

        return None if self.terms is None else list(map(written, self.terms))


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
    before: Snapshot,
    window: Window,
    table: Any,
    target: float,
    weight: float,
    terms: bool = True,
    equation: bool = True,
) -> Explanation:
    """Explain a call that has been made, from the estimator and the table as they were then.

    All that is found is checked against what the call really gave. A caller with no use for the
    `terms` and entries, or for the `equation`, saves time by saying so.
    """
    found: dict[str, Any] = {"tau": window.tau, "target": float(target), "weight": float(weight)}
    found |= {"ratios": list(map(float, window.ratios)), "terminated": window.terminated}
    try:
        formula = record(before, window, table)
        if not _repeats(formula, formula.target, target) or formula.looks_at_data("exactly"):
            formula = attrs.evolve(formula, target=None)
        if not _repeats(formula, formula.weight, weight):
            formula = attrs.evolve(formula, weight=None)
        weighted = weight != 1 or any(ratio != 1 for ratio in window.ratios)
        found["ratio_powers"] = ratio_powers(formula, window) if weighted else None

        writer = Writer(formula, window, before.estimator.learns) if equation else None
        if writer:
            found |= _in_symbols(writer, formula, weighted, found["ratio_powers"])
        if terms or found.get("equation") is None:
            numbers, keys = _in_numbers(before, window, table, formula, found["target"])
            found |= numbers
            if writer and found["equation"] is None and found["terms"]:
                found["equation"] = writer.from_terms(found["terms"], keys)
    except Unrepeatable as deed:
        found["why_not"] = f"G cannot be explained: the estimator {printable(str(deed))}."
    except Exception as error:
        found["why_not"] = f"G cannot be taken apart: {printable(str(error))}."
    return Explanation(**found)


def _repeats(formula: Formula, result: int | None, real: float) -> bool:
    return result is not None and math.isclose(formula.values[result], real, rel_tol=1e-9)


def _in_symbols(
    writer: Writer, formula: Formula, weighted: bool, powers: list[int] | None
) -> dict[str, Any]:
    equation = writer.terms(formula.target)
    return {
        "equation": equation,
        "weight_equation": writer.terms(formula.weight) if weighted and not powers else None,
        "conditions": [] if equation is None else writer.conditions(),
        "used_ratios": writer.used_ratios(equation is not None, powers),
        "states": writer.states,
        "actions": writer.actions,
    }


def _in_numbers(
    before: Snapshot, window: Window, table: Any, formula: Formula, target: float
) -> tuple[dict[str, Any], dict[str, Key]]:
    """What there is to say of the weighted sum, and the key of each entry's label."""
    holds, why_not = before.estimator.learns, NOT_A_SUM
    entries, held = entries_of(formula, window), terms_of(formula, window, holds)
    terms = None if formula.looks_at_data("max", "min", "abs") else held
    # Only other numbers can show what a branch that was not taken does, or what was not followed.
    if formula.target is None or (terms and formula.looks_at_data(*COMPARISONS)):
        again, entries, powers = probes.probe(before, window, table)
        if math.isfinite(target) and not math.isclose(again, target, rel_tol=1e-9):
            powers, why_not = None, NOT_REPEATABLE
        terms = listed(powers, window, entries, holds, target) if powers else None
    entries, names = by_first_visit(entries, window, holds), Names(window.env)
    keys = {Names().entry(holds, key): key for key in entries}
    return {
        "terms": terms,
        "why_not": "" if terms else why_not,
        "held": terms or held,
        "entries": {label: entries[key] for label, key in keys.items()},
        "read": {names.entry(holds, key): value for key, value in entries.items()},
    }, keys
