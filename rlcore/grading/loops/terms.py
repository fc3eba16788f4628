"""The sum behind each write of a loop, from one more run of it on a formula's stand-ins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from rlcore.formula.coefficients import coefficients
from rlcore.formula.explanation import Term
from rlcore.formula.formula import Formula
from rlcore.formula.tape import Tape
from rlcore.grading.checks import Case
from rlcore.grading.loops.log import Write
from rlcore.support.names import Names


class Recording:
    """`case` is the given one, with a stand-in for γ, for each reward and for each entry."""

    def __init__(self, case: Case, holds: str) -> None:
        self._tape, self._holds = Tape(), holds
        self._alpha, self._gamma = case["alpha"], case["gamma"]
        self.case = {
            **case,
            "gamma": self._tape.number(("gamma",), case["gamma"]),
            "episodes": [self._episode(*numbered) for numbered in enumerate(case["episodes"])],
            "values": self._table(case["values"], ()),
        }

    def _episode(self, number: int, episode: dict[str, Any]) -> dict[str, Any]:
        paid = enumerate(episode["rewards"], start=1)
        return {
            **episode,
            "rewards": [self._tape.number(("reward", f"R{t}", number), r) for t, r in paid],
        }

    def _table(self, table: Any, path: tuple[Any, ...]) -> Any:
        if isinstance(table, dict):
            return {index: self._table(item, (*path, index)) for index, item in table.items()}
        if isinstance(table, list):
            return [self._table(item, (*path, index)) for index, item in enumerate(table)]
        return self._tape.number(("value", self._label(path)), table)

    def _label(self, path: tuple[Any, ...]) -> str:
        return Names().entry(self._holds, path if self._holds == "Q" else path[0])

    def targets(self, writes: Sequence[Write]) -> list[list[Any] | None]:
        """For each write, the terms of the G that it moved toward, if that is a weighted sum."""
        tape = self._tape
        roots = [tape.index(w.old + (w.new - w.old) / self._alpha) for w in writes]
        stored = [tape.index(write.new) for write in writes]
        ops, found = list(tape.ops), []
        formula = Formula(ops, tape.values, None, None)
        for write, root, result in zip(writes, roots, stored, strict=True):
            shares = coefficients(formula, root)
            terms = shares and [
                self._term(ops[i], tape.values[i], x) for i, x in sorted(shares.items())
            ]
            found.append([attrs.astuple(t) for t in terms if t.factor] if terms else None)
            ops[result] = ("value", self._label(write.key))  # from now on, it is an entry
            if not formula.is_data[result]:  # it was a constant, so more ops now depend on data
                formula = Formula(ops, tape.values, None, None)
        return found

    def _term(self, op: tuple[Any, ...], value: float, share: dict[int, float]) -> Term:
        parts = {power: rounded for power, x in share.items() if (rounded := round(x, 9))}
        coefficient = sum(x * self._gamma**power for power, x in parts.items())
        power, factor = next(iter(parts.items())) if len(parts) == 1 else (0, coefficient)
        return Term(op[0], op[1], coefficient, float(value), factor, power)
