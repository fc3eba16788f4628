"""A backup diagram in the style of the book's figure 7.5, drawn on matplotlib's axes.

Beside it stands the target in nested form, R₁ + γ·[R₂ + γ·[…, so that no line grows with n.
"""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rlcore.display import equations, expressions
from rlcore.display.backup import Level, choice_in, levels
from rlcore.display.text import subscript
from rlcore.formula.equation import Expression, power, product
from rlcore.formula.explanation import Explanation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REWARD, VALUE, RATIO = "#b34700", "#0072b2", "#8e44ad"
SPINE, REACH, TEXT = 5.0, 3.1, 10.8  # in letters: where the spine is, a leaf's reach, the symbols


def nested(explanation: Explanation) -> list[list[str]]:
    """For each state, the lines of the reward that leads to it and then of its other terms.

    A reward's coefficient opens a bracket, and multiplies all that follows.
    """
    outside, depth = product(1.0), 0
    found: list[list[str]] = []
    for level in levels(explanation):
        found.append([])
        for term in level.terms():
            written = str(expressions.symbols(_divided(term, outside), not any(found)))
            coefficient, times, reward = written.rpartition("·")
            is_plain = level.rewards == [term] and term.parts[-1].kind == "reward"
            if times and is_plain and "/" not in written:
                written, depth = f"{coefficient}·[{reward}", depth + 1
                outside = product(term.parts[0].value, *term.parts[1:-1])
            written = re.sub(r"π\(A(\w+)\|S\1\)", r"π\1", written)
            found[-1] += written.replace("), Q", "),\n        Q").split("\n")
    for lines in [*filter(None, found)][-1:]:
        lines[-1] += "]" * depth
    return found


def width(explanation: Explanation) -> float:
    """In letters."""
    return TEXT + max([14, *(len(line) for lines in nested(explanation) for line in lines)])


def _divided(term: Expression, by: Expression) -> Expression:
    powers: Counter[Expression] = Counter()
    for sign, factors in ((1, term.parts[1:]), (-1, by.parts[1:])):
        for factor in factors:
            powers[factor.base] += sign * factor.exponent
    factors = tuple(power(x, k) for x, k in sorted(powers.items(), key=lambda x: x[1] < 0) if k)
    return product(term.parts[0].value / by.parts[0].value, *factors)


def _ends(level: Level) -> Iterator[Expression]:
    """The entries that are backed up from a state."""
    for term in level.leaves + (level.taken or []):
        choice = choice_in(term)
        yield from choice.parts if choice else [term]


def draw(axes: Axes, explanation: Explanation, size: float) -> None:
    """`size` is that of the symbols, in points."""
    found, steps = levels(explanation), len(explanation.states) - 1
    axes.set(xlim=(0, width(explanation)), ylim=(steps + 1.1, -0.2))
    axes.axis("off")
    if explanation.equation is None:
        axes.text(0, 0, textwrap.fill(explanation.why_not, 24), va="top", size=size)
        return
    scale = min(1.0, 4 / steps)

    def node(x: float, y: float, is_state: bool, counts: bool = False) -> None:
        ink = VALUE if counts else "black"
        face = "white" if is_state and not counts else ink
        axes.plot(x, y, "o", ms=(19 if is_state else 9) * scale, mec=ink, mfc=face, mew=1.5)

    def edge(y: float, x_to: float, y_to: float) -> None:
        axes.plot([SPINE, x_to], [y, y_to], color="black", linewidth=1.2, zorder=1)

    def write(x: float, y: float, lines: list[str], ink: str, va: str = "center") -> None:
        axes.text(x, y, "\n".join(lines), color=ink, va=va, size=size)

    for k, (level, lines) in enumerate(zip(found, nested(explanation), strict=True)):
        ends = list(_ends(level)) if explanation.actions else []
        on_spine, aside = any(end.taken for end in ends), sum(not end.taken for end in ends)
        if k < steps or on_spine:
            edge(k, SPINE, k + (1 if k < steps else 0.5))
            node(SPINE, k + 0.5, False, on_spine)
        for i in range(aside):
            x = SPINE + REACH * (-1) ** (i + 1) / (1 + i // 2)
            edge(k, x, k + 0.5)
            node(x, k + 0.5, False, True)
        if any(map(choice_in, level.leaves)):  # the book's arc, for a max
            arc = [t / 4 for t in range(-4, 5)]
            xs, ys = [SPINE + REACH * 0.62 * t for t in arc], [k + 0.37 - 0.06 * t**2 for t in arc]
            axes.plot(xs, ys, "k", linewidth=1.2)
        node(SPINE, k, True, bool(level.leaves) and not explanation.actions)
        if k in dict(explanation.used_ratios):
            write(SPINE - 4.4, k + 0.16, ["ρ" + subscript(k)], RATIO)
        above, below = (0.22, 0.38) if explanation.actions else (0.42, 0)
        write(TEXT, k - above, lines[: len(level.rewards)], REWARD)
        write(TEXT, k + below, lines[len(level.rewards) :], VALUE)
    notes = [*equations.conditions(explanation), *equations.weight_in_symbols(explanation)]
    write(1, steps + 0.85, notes, RATIO, "top")
