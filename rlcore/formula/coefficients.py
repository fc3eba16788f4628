"""The c in G = c₁x₁ + c₂x₂ + …, and the powers in weight = ρ₀ʲ·ρ₁ᵏ·…, read off a formula."""

from __future__ import annotations

import math
from collections import Counter

from rlcore.formula.formula import Formula, by_place, halves, total_of
from rlcore.window import Window

#: A polynomial in γ: the factor of each power.
InGamma = dict[int, float]


def coefficients(formula: Formula, root: int) -> dict[int, InGamma] | None:
    """The coefficient in op `root` of each reward's and entry's op, by the chain rule.

    A max, a min or an abs is taken as it fell out. None if even so the op is no weighted sum.
    """
    ops, values, is_data = formula.ops, formula.values, formula.is_data
    powers, shares, found = _powers_of_gamma(formula), {root: {0: 1.0}}, {}
    for i in range(root, -1, -1):
        if (share := shares.pop(i, None)) is None:
            continue
        name, *args = ops[i]
        if name in ("reward", "value"):
            found[i] = share
            continue
        if not is_data[i]:
            if values[i] and any(share.values()):
                return None
            continue
        if name in ("add", "sum", "fsum", "np.sum"):
            parts = [(j, 1.0, 0) for j in args]
        elif name in ("mul", "np.dot"):
            pairs = [(a, b) if is_data[b] else (b, a) for a, b in halves(args)]
            if any(is_data[a] for a, _ in pairs):
                return None
            parts = [(b, *powers[a]) for a, b in pairs]
        elif name in ("sub", "neg"):
            parts = [(j, 1.0, 0) for j in args[:-1]] + [(args[-1], -1.0, 0)]
        elif name == "div" and not is_data[args[1]]:
            parts = [(args[0], 1 / powers[args[1]][0], -powers[args[1]][1])]
        elif name in ("max", "min", "abs"):
            winner = next((j for j in args if values[j] == values[i]), None)
            parts = [(args[0], -1.0, 0) if winner is None else (winner, 1.0, 0)]
        else:
            return None
        for j, factor, power in parts:
            own = shares.setdefault(j, {})
            for k, x in share.items():
                own[k + power] = total_of(own.get(k + power, 0.0), x * factor)
    return found


def _powers_of_gamma(formula: Formula) -> dict[int, tuple[float, int]]:
    """Each op with no reward or entry in it, as (factor, k): it is factor·γᵏ."""
    found: dict[int, tuple[float, int]] = {}
    for i, (op, value) in enumerate(zip(formula.ops, formula.values, strict=True)):
        if formula.is_data[i]:
            continue
        name = op[0]
        found[i] = (1.0, 1) if name == "gamma" else (value, 0)
        if name in ("mul", "div", "add", "sub", "pow", "np.pow"):
            (a, j), (b, k) = found[op[1]], found[op[2]]
            if name == "mul":
                found[i] = a * b, j + k
            elif name == "div" and b:
                found[i] = a / b, j - k
            elif name in ("add", "sub") and (j == k or not a or not b):
                found[i] = a + b if name == "add" else a - b, j if a else k
            elif name.endswith("pow") and j and not k and float(b).is_integer():
                found[i] = a ** int(b), j * int(b)
    return found


def ratio_powers(formula: Formula, window: Window) -> list[int] | None:
    """How often each ratio is a factor of the weight, if the weight is a product of ratios."""
    if formula.weight is None:
        return None
    counts = Counter({formula.weight: 1})
    taken = [(k, k) for k in range(len(window.actions))]
    of: dict[str, list[int]] = {name: [0] * len(window.ratios) for name in ("ratio", "pi", "b")}
    for i in range(formula.weight, -1, -1):
        if not counts[i]:
            continue
        name, *args = formula.ops[i]
        if name in ("mul", "div"):
            counts[args[0]] += counts[i]
            counts[args[1]] += counts[i] if name == "mul" else -counts[i]
        elif name.endswith("pow") and formula.ops[args[1]][0] == "const":
            if (k := formula.values[args[1]]) != math.floor(k):
                return None
            counts[args[0]] += counts[i] * int(k)
        elif name in ("ratio", "b"):
            of[name][args[0]] += counts[i]
        elif name == "pi" and (visit := by_place(formula.ops[i], window)[1:]) in taken:
            of[name][visit[0]] += counts[i]
        elif (name, *args) != ("const", 1):
            return None
    if of["pi"] != [-k for k in of["b"]]:
        return None
    return [rho + pi for rho, pi in zip(of["ratio"], of["pi"], strict=True)]
