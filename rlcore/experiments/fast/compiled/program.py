"""Every formula recorded so far, as instructions for the kernel.

Each shape of window has a tree. A guard that fails jumps to the branch that was recorded for it, or
else hands the window to Python.
"""

from __future__ import annotations

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.steps import Operand, Steps

#: The longest window, which is a power of two above the plain loop's FLUSH_LIMIT.
RING = 1 << 16
#: The registers are these, the estimator's dials, the constants, and the instructions' results.
ALPHA, GAMMA, B_DIAL, PI_DIAL, LAM, CHANGES, UNCHANGING = range(7)
TARGET, WEIGHT, FAILED_GUARD, DIALS = range(7, 11)
RESULTS, REGISTERS, MOST_INSTRUCTIONS = 200_000, 1_000_000, 4_000_000

#: Each puts its result in the register `to`. What they do with `a` … `d` is in machine.py.
INSTRUCTION = np.dtype([(name, "u4") for name in ("op", "to", "a", "b", "c", "d")])
UNKNOWN, DONE, GUARD, LOAD, REWARD, B, FACT, VALUE, VALUE_OF, PI = range(10)
FOLD, PILE, ADD, SUB, MUL, MAX = range(10, 16)
MIN, DIV, LT, LE, EQ, ABS, FINITE, POW, SQRT, EXP, LOG, TANH = range(16, 28)
READS = {"b": B, "fact": FACT, "value": VALUE, "pi": PI}
NAMES = "add sub mul max min div lt le eq abs finite pow sqrt exp log tanh"
ARITHMETIC = dict(zip(NAMES.split(), range(ADD, TANH + 1), strict=True))


class Code(NamedTuple):
    """The part of a Program that the kernel sees."""

    instructions: Any
    #: Where to begin, at index 2 · steps + terminated.
    entries: Any
    registers: Any
    #: What a fold multiplies the k-th reward by.
    factors: Any


class Term(NamedTuple):
    """factor · R_k"""

    k: int
    factor: float


class Scaled(NamedTuple):
    """factor · operand"""

    operand: Operand
    factor: float


class Fold(NamedTuple):
    """G = start, and then G = carry · G + factors[k] · R_k for k from `first` to `last`."""

    start: Operand
    carry: float
    first: int
    last: int


class Program:
    """`dials` names the estimator's attributes that change, which have registers from DIALS on."""

    def __init__(self, dials: list[str]) -> None:
        self.dials = {name: DIALS + i for i, name in enumerate(dials)}
        instructions = np.zeros(MOST_INSTRUCTIONS, INSTRUCTION)
        entries = np.zeros(2 * RING, np.uint32)
        self.code = Code(instructions, entries, np.zeros(REGISTERS), np.zeros(RING))
        self.factors: dict[int, float] = {}
        self._constants: dict[float, int] = {}
        self._size = 1

    def constant(self, number: float) -> int:
        """The register that holds `number`."""
        if number not in self._constants:
            register = self._constants[number] = DIALS + len(self.dials) + len(self._constants)
            if register >= RESULTS:
                raise NoShortcut("the estimator's formulas hold too many numbers")
            self.code.registers[register] = number
        return self._constants[number]

    def add(self, steps: Steps, shape: int, failed_guard: int) -> None:
        """Add the tree for `shape`, or else the branch for that guard, if there is room."""
        path, instructions = _Path(self, steps), self.code.instructions
        if failed_guard:  # Up to that guard, the two paths are the same.
            op, to = instructions[failed_guard].tolist()[:2]
            del path[: (to - RESULTS) // 2]
            if not path or path[0][:2] != (op, to):
                raise NoShortcut("the estimator does different things with the same window")
        if path[-1][1] + 1 < REGISTERS and self._size + len(path) <= MOST_INSTRUCTIONS:
            instructions[self._size : self._size + len(path)] = path
            if failed_guard:
                instructions["c"][failed_guard] = self._size
            else:
                self.code.entries[shape] = self._size
            self._size += len(path)


class _Path(list[tuple[int, ...]]):
    """One formula's instructions.

    A discounted sum of rewards becomes one instruction, a fold. For that, a step that could be part
    of one is put off until something else needs its result.
    """

    def __init__(self, program: Program, steps: Steps) -> None:
        self._program = program
        #: For each step, its register, or else what has been put off.
        self._results: list[int | Term | Scaled | Fold] = []
        for name, *operands in steps:
            self._results.append(self._put_off(name, operands) or self._step(name, operands))
        self._apply(DONE, self._register(steps.target), self._register(steps.weight))

    def _emit(self, op: int, a: int = 0, b: int = 0, c: int = 0, d: int = 0) -> int:
        self.append((op, to := RESULTS + 2 * len(self), a, b, c, d))  # PILE has two results
        return to

    def _apply(self, op: int, first: int, second: int = 0, *more: int) -> int:
        """An instruction whose first operand has to be the latest result."""
        latest = self[-1][1] if self else None
        if second == latest and op in (ADD, MUL, MAX, MIN, EQ):
            first, second = second, first
        if first != latest:
            self._emit(LOAD, first)
        return self._emit(op, second, *more)

    def _step(self, name: str, operands: list[Any]) -> int:
        if name in READS:
            return self._emit(
                VALUE_OF if name == "value" and operands[1] else READS[name], *operands
            )
        if name == "dial":
            return self._program.dials[operands[0]]
        registers, constant = list(map(self._register, operands)), self._program.constant
        if name in ("max", "min"):
            return reduce(partial(self._apply, ARITHMETIC[name]), reversed(registers))
        if name in ARITHMETIC:
            return self._apply(ARITHMETIC[name], *registers)
        if name == "guard":
            return self._apply(GUARD, *registers)
        if name == "neg":
            return self._apply(MUL, registers[0], constant(-1.0))
        if name == "np.sum":
            return self._pairwise(registers)
        if name not in ("sum", "fsum"):
            raise NoShortcut(f"the last bit of {name} is up to numpy, and one bit can change a run")
        total, lost = registers[0], constant(0.0)
        for register in registers[1:]:
            total = self._apply(PILE, total, register, name == "fsum", lost)
            lost = total + 1
        return self._apply(ADD, total, lost)

    def _pairwise(self, items: list[int]) -> int:
        """A sum in numpy's order: halves of a long one, and eight running totals within those."""

        def add(*items: int) -> int:
            return reduce(partial(self._apply, ADD), items)

        if len(items) < 8:
            return add(*items)
        if len(items) > 128:
            half = len(items) // 16 * 8
            return add(self._pairwise(items[:half]), self._pairwise(items[half:]))
        whole = len(items) // 8 * 8
        totals = [add(*items[i:whole:8]) for i in range(8)]
        while len(totals) > 1:
            totals = list(map(add, totals[::2], totals[1::2]))
        return add(*totals, *items[whole:])

    def _put_off(self, name: str, operands: list[Any]) -> Term | Scaled | Fold | None:
        if name == "reward":
            return Term(operands[0], 1.0)
        for one, other in (operands, operands[::-1]) if name in ("add", "mul") else ():
            term = self._result(one)
            if name == "mul" and type(other) is float:
                plain = type(term) is Term and term.factor == 1
                return Term(term.k, other) if plain else Scaled(one, other)
            if name == "add" and type(term) is Term:
                k, factor = term
                if self._program.factors.setdefault(k, factor) == factor:
                    self._program.code.factors[k] = factor
                    return self._fold(other, k)
        return None

    def _fold(self, start: Operand, k: int) -> Fold:
        scaled = self._result(start)
        start, carry = scaled if type(scaled) is Scaled else (start, 1.0)
        fold = self._result(start)
        goes_on = type(fold) is Fold and fold.carry == carry and abs(k - fold.last) == 1
        if goes_on and abs(k - fold.first) > abs(fold.last - fold.first):
            return Fold(fold.start, carry, fold.first, k)
        self._register(start)  # now, so that nothing put off rests on a long chain of others
        return Fold(start, carry, k, k)

    def _result(self, operand: Operand) -> Any:
        return self._results[operand] if type(operand) is int else None

    def _register(self, operand: Operand) -> int:
        """Where `operand` is, after the instructions for it if it was put off."""
        constant = self._program.constant
        if type(operand) is not int:
            return constant(operand)
        result = self._results[operand]
        if isinstance(result, Term):
            register = self._emit(REWARD, result.k, constant(result.factor))
        elif isinstance(result, Scaled):
            register = self._apply(MUL, self._register(result.operand), constant(result.factor))
        elif isinstance(result, Fold):
            start, carry, first, last = result
            by = 1 if last > first else 2**32 - 1
            register = self._apply(FOLD, self._register(start), constant(carry), by, first, last)
        else:
            return result
        self._results[operand] = register
        return register
