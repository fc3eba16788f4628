"""A target as a plain weighted sum: one number for each reward and each entry."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import attrs

from rlcore.formula import probes
from rlcore.formula.coefficients import InGamma, coefficients
from rlcore.formula.formula import Formula, key_of, total_of
from rlcore.support.names import Names
from rlcore.value_table import Key
from rlcore.window import Window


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


def entries_of(formula: Formula, window: Window) -> dict[Key, float]:
    """The entries that were read, with their values."""
    read = zip(formula.ops, formula.values, strict=True)
    return {key_of(op, window): float(value) for op, value in read if op[0] == "value"}


def by_first_visit(entries: Mapping[Key, float], window: Window, holds: str) -> dict[Key, float]:
    visits = {state: k for k, state in reversed(list(enumerate(window.states)))}
    never = len(window.states)
    keys = sorted(entries, key=lambda key: visits.get(key[0] if holds == "Q" else key, never))
    return {key: entries[key] for key in keys}


def terms_of(formula: Formula, window: Window, holds: str) -> list[Term] | None:
    """The sum that held in this call, with any max, min or branch taken as it fell out."""
    if formula.target is None or (found := coefficients(formula, formula.target)) is None:
        return None
    entries = entries_of(formula, window)
    rewards: list[InGamma] = [{} for _ in window.rewards]
    values: dict[Key, InGamma] = {key: {} for key in entries}
    for i, share in found.items():
        op = formula.ops[i]
        own = rewards[op[1]] if op[0] == "reward" else values[key_of(op, window)]
        for k, x in share.items():
            own[k] = total_of(own.get(k, 0.0), x)

    def as_power(share: InGamma) -> tuple[float, int]:
        parts = [(x, k) for k, x in share.items() if x]
        return parts[0] if len(parts) == 1 else (sum([x * window.gamma**k for x, k in parts]), 0)

    powers = list(map(as_power, [*rewards, *values.values()]))
    return listed(powers, window, entries, holds, formula.values[formula.target])


def listed(
    powers: list[tuple[float, int]],
    window: Window,
    entries: Mapping[Key, float],
    holds: str,
    target: float,
) -> list[Term] | None:
    """The terms, from each reward's and then each entry's (factor, power), if they add up."""
    inputs, steps = [*map(float, window.rewards), *entries.values()], len(window.rewards)
    weights = [float(x * window.gamma**k) + 0.0 for x, k in powers]
    if not probes.agrees(weights, inputs, target):
        return None

    def term(kind: Literal["reward", "value"], label: str, i: int) -> Term:
        factor, power = powers[i]  # Rounding error must not tell 0.1 + 0.9 from 1.
        return Term(kind, label, weights[i], inputs[i], float(f"{factor:.12g}") + 0.0, power)

    places = {key: i for i, key in enumerate(entries, steps) if weights[i]}
    keys = by_first_visit(places, window, holds)
    return [
        *(term("reward", f"R{window.tau + k + 1}", k) for k in range(steps)),
        *(term("value", Names().entry(holds, key), places[key]) for key in keys),
    ]
