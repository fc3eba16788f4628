"""A `Formula` in the terms of a numbered world, with all that is constant worked out.

An operand is a float, which is a constant, or an int, which is the index of an earlier step.
Besides the formula's own operations and comparisons, a step is one of these, at time τ + k:

    ("reward", k)  ("b", k)  ("fact", k, column)  ("dial", attribute)
    ("value", k, action)  ("pi", k, action)     by the action's number; 0 is the one taken
    ("guard", operand, expected)                the steps after it hold only if the two are equal
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any, TypeAlias

from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.world import ACTION, ACTIONS, CHOICES, OFFERED, STATE, Array, World
from rlcore.formula.certainty import certify
from rlcore.formula.formula import COMPARISONS, OPERATIONS, QUESTIONS, Given, Op
from rlcore.window import Window

Operand: TypeAlias = int | float
#: The constant that leaves the other operand as it is.
NEUTRAL = {"add": 0.0, "mul": 1.0}
COLUMNS = {"state": STATE, "action": ACTION, "actions": ACTIONS, "choices": CHOICES}


class Steps(list[Op]):
    """The estimator's formula, recorded on the window of `visits`. Its `dials` may change."""

    def __init__(
        self, world: World, window: Window, visits: Array, dials: Container[str] = ()
    ) -> None:
        formula = certify(world.learner.estimator, window, world.learner.values)
        if formula.doubt or formula.target is None or formula.weight is None:
            raise NoShortcut(formula.doubt)
        self._world, self._visits, self._dials = world, visits, dials
        known: dict[int, Operand] = {}

        def operand(i: int) -> Operand:
            if i not in known:
                known[i] = self._read(formula.ops[i][0], formula.ops[i][1:], formula.values[i])
            return known[i]

        for i, (name, *given) in enumerate(formula.ops):
            if name in OPERATIONS or name in COMPARISONS:
                known[i] = self._operate(name, list(map(operand, given)), formula.values[i])
            elif name in QUESTIONS:
                self._ask(name, given, formula.values[i])
            elif name in ("value", "pi"):  # These may fail. Other inputs wait until they are used.
                operand(i)
        self.target, self.weight = operand(formula.target), operand(formula.weight)

    def _add(self, *step: Any) -> int:
        self.append(step)
        return len(self) - 1

    def _operate(self, name: str, operands: list[Operand], value: Any) -> Operand:
        if int not in map(type, operands):
            return float(value)
        if name in COMPARISONS:
            answer = operands[0] if name == "exactly" else self._add(name, *operands)
            return self._add("guard", answer, float(value))
        if name in NEUTRAL:
            for one, other in (operands, operands[::-1]):
                if type(one) is float and one == NEUTRAL[name]:
                    return other
        return self._add(name, *operands)

    def _read(self, name: str, given: Op, value: Any) -> Operand:
        if name in ("reward", "b"):
            return self._add(name, *given)
        if name in ("value", "pi"):
            return self._add(name, self._time(given[0]), self._action(*given))
        if name == "ratio" and not self._world.learner.on_policy:
            return self._add("div", self._add("pi", given[0], 0), self._add("b", given[0]))
        if name == "parameter" and given[0] in self._dials:
            return self._add("dial", given[0])
        if name == "tau":
            raise NoShortcut("the estimator reads tau")
        return float(value)

    def _ask(self, name: str, given: list[Any], answer: Any) -> None:
        if name in COLUMNS:
            self._pin(self._time(given[0]), COLUMNS[name])
        elif name != "offers":
            column = STATE if name == "same state" else ACTION
            same = self._add("eq", *(self._which(thing, column) for thing in given))
            self._add("guard", same, float(answer))
        elif given[1] == self._time(given[0]):
            self._pin(given[0], OFFERED)
        else:
            self._pin(given[0], CHOICES)
            self._action(*given)

    def _pin(self, k: int, column: int) -> int:
        """Let the steps after this hold only if that fact is as it was in the recording."""
        fact = int(self._world.facts[self._visits[k], column])
        if not self._world.settled[column]:
            self._add("guard", self._add("fact", k, column), float(fact))
        return fact

    def _which(self, thing: int | Given, column: int) -> Operand:
        if not isinstance(thing, Given):
            return self._add("fact", thing, column)
        numbers = self._world.moves.numbers if column == STATE else self._world.action_numbers
        return float(numbers.get(thing.thing, -1))

    def _time(self, state: int | Given) -> int:
        if isinstance(state, Given):
            raise NoShortcut("the estimator looks up a state that is not from its window")
        return state

    def _action(self, k: int, action: int | Given | None) -> int:
        if not isinstance(action, Given):
            return 0 if action in (None, k) else self._pin(action or 0, ACTION)
        if action.thing not in self._world.action_numbers:
            raise NoShortcut(f"the estimator names {action.thing!r}, which is no action")
        return self._world.action_numbers[action.thing]
