"""The weighted sum of code that a recording cannot follow, found by trying other numbers."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from operator import mul

from rlcore.formula.recording import PlainStage, Snapshot
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

Function = Callable[[Sequence[float]], float]

TOLERANCE = 1e-6  # relative; wide enough for code that works in single precision
ROUNDING = 1e-13  # what is left, relative to their size, when two numbers cancel
#: A clip or a threshold shows only at inputs of about its own size, or beyond.
SCALES = (1.0, 1e15, 1e-12, 1e-3, 0.1, 10.0, 1e3)


def probe(
    before: Snapshot, window: Window, table: ValueTable
) -> tuple[float, dict[Key, float], list[tuple[float, int]] | None]:
    """The target, the entries read, and (factor, power of γ) for each reward and then each entry.

    The last is None if the target is not a weighted sum of them.
    """
    entries: dict[Key, float] = {}
    others: dict[Key, float] = {}
    steps = len(window.rewards)

    def read(key: Key) -> float:
        return others[key] if others else entries.setdefault(key, float(table[key]))

    stage = PlainStage(before, window, table, read)
    with stage.estimator() as twin:

        def estimate(gamma: float, inputs: Sequence[float]) -> float:
            others.update(zip(entries, inputs[steps:], strict=True))
            changed = stage.window(rewards=tuple(inputs[:steps]), gamma=gamma)
            return float(twin.estimate(changed, stage.values))

        target = float(twin.estimate(stage.window(), stage.values))
        try:
            found = _in_gamma(estimate, window.gamma, steps, steps + len(entries))
        except Exception:  # it fails on some numbers, which no weighted sum does
            found = None
    return target, entries, found


def _in_gamma(
    estimate: Callable[..., float], gamma: float, steps: int, size: int
) -> list[tuple[float, int]] | None:
    # A second γ shows each coefficient's power. It is near 1, so that even the last term counts.
    other = 0.83 ** min(1, 20 / steps)
    # The real γ can serve as the first, unless its powers vanish or it is too like the second.
    first = gamma if gamma**steps > 1e-100 and abs(gamma - other) > 1e-4 else other**2
    found = {}
    for g in dict.fromkeys([gamma, first, other]):
        f = partial(estimate, g)
        found[g] = [_weight_of(f, size, i) for i in range(size)]
        if not all(agrees(found[g], x, f(x)) for x in _trials(size)[: None if g == gamma else 5]):
            return None
    samples = [[(g, c) for c in found[g]] for g in (gamma, first, other)]
    return list(map(_as_power, *samples))


def agrees(found: Sequence[float], inputs: Sequence[float], result: float) -> bool:
    """Whether `result` is the sum of `inputs` with those weights, but for rounding."""
    parts = list(map(mul, found, inputs))
    largest = max(map(abs, inputs)) * max(1.0, *map(abs, found))
    slack = TOLERANCE * sum(map(abs, parts)) + ROUNDING * len(parts) * largest
    return bool(abs(sum(parts) - result) <= slack < math.inf)


@lru_cache(maxsize=16)
def _trials(size: int) -> list[list[float]]:
    """Inputs to check a sum on: zeros, then random ones of mixed and equal signs at each scale."""
    rng = random.Random(size)
    mixed = [rng.uniform(-2, 2) for _ in range(size)]
    positive = list(map(abs, mixed))
    scaled = [(sign * scale, x) for scale in SCALES for sign in (1, -1) for x in (mixed, positive)]
    return [[0.0] * size, *([scale * v for v in x] for scale, x in scaled)]


def _weight_of(f: Function, size: int, i: int) -> float:
    """f with input i at 1, and the rest at 0."""
    inputs = [0.0] * size
    inputs[i] = 1.0
    weight = f(inputs)
    if 0 < abs(weight) < 1e-9:  # a true weight scales with its input; rounding error does not
        inputs[i] = math.e
        weight *= math.isclose(f(inputs), weight * math.e, rel_tol=1e-3)
    return weight


def _as_power(*samples: tuple[float, float]) -> tuple[float, int]:
    """(factor, k) if each (γ, coefficient) is factor · γᵏ, and otherwise (first coefficient, 0)."""
    (gamma, real), (g, a), (h, b) = samples
    if a and b and (a > 0) == (b > 0):
        k = (math.log(abs(a)) - math.log(abs(b))) / math.log(g / h)
        power = round(k)
        if power and abs(k - power) < 1e-4 and (gamma > 0 or power > 0):
            factor = b / h**power
            if math.isclose(factor * gamma**power, real, rel_tol=1e-6, abs_tol=1e-300):
                return factor, power
    return real, 0
