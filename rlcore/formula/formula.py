"""What one call of an estimator did: operations on named inputs, and the answers it relied on."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from rlcore.window import Window

#: A name from the lists below, and then its arguments.
Op = tuple[Any, ...]


class Given(NamedTuple):
    """A state or an action itself. A plain integer k in its place means the window's k-th."""

    thing: Any


#: ("reward", k), ("ratio", k) and ("b", k) are the window's k-th. ("pi", state, action) is 0 for an
#: action that π leaves out. ("value", state, action) has None for the action in a table of V.
#: The rest are ("gamma",), ("tau",), ("parameter", attribute) and ("const", number).
INPUTS = frozenset(["reward", "ratio", "b", "pi", "value", "gamma", "tau", "parameter", "const"])

#: What each operation does. Its arguments are the indices of earlier ops.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
    "abs": abs,
    "max": lambda *items: max(items),
    "min": lambda *items: min(items),
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "tanh": math.tanh,
    # These round in ways of their own, so they are not taken apart into the operations above.
    "sum": lambda *items: sum(items),  # only from Python 3.12, where it is compensated
    "fsum": lambda *items: math.fsum(items),
    "np.sum": lambda *items: np.sum(items),
    "np.dot": lambda *items: np.dot(items[: len(items) // 2], items[len(items) // 2 :]),
    "np.pow": np.power,
    "np.exp": np.exp,
    "np.log": np.log,
    "np.tanh": np.tanh,
}

#: Questions about numbers, whose arguments are the indices of earlier ops.
COMPARISONS: dict[str, Callable[..., Any]] = {
    "lt": operator.lt,
    "le": operator.le,
    "eq": operator.eq,
    "finite": math.isfinite,
    "exactly": lambda x: x,  # the code needed the number itself, as an index for instance
}

#: Questions about the window. ("same state", a, b) and ("same action", a, b) are true or false, as
#: is ("offers", state, action): whether π's mapping has the action. ("state", k) and ("action", k)
#: ask which it is. ("choices", state) is a tuple of π's actions; ("actions", state), the env's.
QUESTIONS = frozenset(
    ["same state", "same action", "offers", "state", "action", "choices", "actions"]
)


@attrs.frozen(slots=False)
class Formula:
    """A call of `estimate` and then of `weight`, as a straight line of operations.

    Unless there is a `doubt`, it is what the code does on every window that has as many steps, ends
    alike, and gives the same answer at each guard. Recordings of two such windows are the same up
    to the first guard that they answer differently.
    """

    ops: list[Op]
    #: What each op came to in this call. For a guard, that is its answer.
    values: list[Any]
    #: The indices of the results. None for one that could not be followed.
    target: int | None
    weight: int | None
    #: Why it may not hold for other windows: "the estimator draws random numbers".
    doubt: str = ""

    @cached_property
    def is_data(self) -> list[bool]:
        return depends_on_data(self.ops)

    def looks_at_data(self, *names: str) -> bool:
        """Whether an op with one of these names has a reward or an entry in it."""
        return any(self.is_data[i] for i, op in enumerate(self.ops) if op[0] in names)

    def on(self, window: Window, table: Any, estimator: Any) -> Formula | None:
        """The same ops with another window's numbers, or None if it may not hold there."""
        values: list[Any] = []
        value, chances = values.__getitem__, cache(window.target_policy.probabilities)
        series = {"reward": window.rewards, "ratio": window.ratios, "b": window.behavior_probs}
        for op, old in zip(self.ops, self.values, strict=True):
            name = op[0]
            if name == "add" or name == "mul":  # most of any formula, so it has a short cut
                new = OPERATIONS[name](values[op[1]], values[op[2]])
            elif name in OPERATIONS:
                new = OPERATIONS[name](*map(value, op[1:]))
            elif name == "value":
                new = table[key_of(op, window)]
            elif name == "pi":
                state, action = key_of(op, window)
                new = chances(state).get(action, 0.0)
            elif name in series:
                new = series[name][op[1]]
            elif name in ("gamma", "parameter"):
                new = window.gamma if name == "gamma" else getattr(estimator, op[1])
            elif name in ("choices", "actions"):
                ask = chances if name == "choices" else window.open_actions
                if (new := tuple(ask(key_of((*op, None), window)))) != old:
                    return None
            elif name == "const":
                new = old
            else:
                return None
            values.append(new)
        return Formula(self.ops, values, self.target, self.weight)


def key_of(op: Op, window: Window) -> Any:
    """The key of the entry that a "value" op reads."""
    _, s, a = op
    state = s.thing if type(s) is Given else window.states[s]
    if a is None:
        return state
    return state, a.thing if type(a) is Given else window.actions[a]


def by_place(op: Op, window: Window) -> Op:
    """One spelling of an entry or a π: by places in the window, wherever it has them.

    So Q(S₁, up) becomes Q(S₁, A₁), if A₁ was up.
    """
    name, s, a = op
    if type(s) is Given and s.thing in window.states:
        is_last = s.thing == window.states[-1]  # where most estimators read the table
        s = len(window.rewards) if is_last else window.states.index(s.thing)
    if type(s) is int and a is not None and s < len(window.actions):
        a = s if (a.thing if type(a) is Given else window.actions[a]) == window.actions[s] else a
    return op if s is op[1] and a is op[2] else (name, s, a)


def depends_on_data(ops: Sequence[Op]) -> list[bool]:
    """For each op, whether a reward or an entry of the table goes into it."""
    found: list[bool] = []
    is_data = found.__getitem__
    for op in ops:
        is_derived = op[0] in OPERATIONS or op[0] in COMPARISONS
        found.append(any(map(is_data, op[1:])) if is_derived else op[0] in ("reward", "value"))
    return found


def halves(items: Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    """The pairs that a product, or a dot product, multiplies."""
    return zip(items[: len(items) // 2], items[len(items) // 2 :], strict=True)


def total_of(a: float, b: float) -> float:
    """a + b, or 0 if the two cancel but for rounding."""
    return 0.0 if abs(a + b) <= 1e-13 * abs(a) else a + b
