"""Recording a `Formula`: one more call of the estimator, made on its twin and with stand-ins."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rlcore.environment import Environment
from rlcore.formula import arrays
from rlcore.formula.formula import Formula
from rlcore.formula.quiet import Quiet, Unrepeatable
from rlcore.formula.stand_ins import Label, PartStandIn, PolicyStandIn, TableStandIn, tests_identity
from rlcore.formula.tape import SUBSTITUTES, Number, Tape, pinned
from rlcore.formula.twins import Twins, state_of
from rlcore.learner import NStepLearner
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.reach import Reach
from rlcore.tables.view import TableView
from rlcore.window import Window

#: An attribute that is a float is a symbol in the formula. So is an int with one of these names.
GREEK = {
    "alpha": "α",
    "beta": "β",
    "delta": "δ",
    "epsilon": "ε",
    "eta": "η",
    "kappa": "κ",
    "lam": "λ",
    "lambd": "λ",
    "lambda": "λ",
    "lamda": "λ",
    "lmbda": "λ",
    "mu": "μ",
    "omega": "ω",
    "sigma": "σ",
    "theta": "θ",
}
_PARTS = Environment, Policy, NStepLearner


class Snapshot:
    """An estimator as it is now, with all that it remembers in its attributes."""

    def __init__(self, estimator: ReturnEstimator, values: Any) -> None:
        self.estimator, self.state = estimator, state_of(estimator)
        #: Why no copy could be made, if none could.
        self.failure = ""
        held = [x for x in self.state.values() if not isinstance(x, float | int | str | None)]
        # The other parts of the run are not its memory, and are not copied.
        shared = [estimator, values, *(x for x in held if isinstance(x, _PARTS) or x is values)]
        if len(held) > len(shared) - 2:
            try:
                with Quiet() as quiet:
                    quiet.admit(Reach(held, shared))
                    self.state = copy.deepcopy(self.state, {id(part): part for part in shared})
            except Unrepeatable as deed:
                self.failure = str(deed)
            except Exception as error:
                self.failure = f"holds what cannot be copied ({error})"


def record(before: Snapshot, window: Window, table: Any) -> Formula:
    """What the estimator does with the window and the table. Raises Unrepeatable.

    >>> from rlcore import NStepTD
    >>> window, table = Window(states="AB", rewards=[1], gamma=0.5), {"B": 8}
    >>> formula = record(Snapshot(NStepTD(), table), window, table)
    >>> formula.ops[formula.target][0], formula.values[formula.target]
    ('add', 5.0)
    """
    kind, steps = type(before.estimator), len(window.rewards)
    homes = {type(part).__module__.split(".")[0] for part in (window.target_policy, table)}
    is_plain = homes <= {"rlcore", "builtins"} and {*map(type, before.state.values())} <= {float}
    if not (is_plain and _shipped(kind)):
        return Stage(before, window, table).record()
    shape = kind, min(steps, 32), window.terminated, window.env is None
    length, latest = _LATEST.get(shape, (0, None))
    if latest and length == steps and (again := latest.on(window, table, before.estimator)):
        return again
    formula = Stage(before, window, table).record()
    if not formula.doubt:
        _LATEST[shape] = steps, formula
    return formula


#: Our own parts depend on nothing unseen, so one recording serves the windows of its shape.
#: Each is kept with its number of steps. Long ones share a place, or they would add up to n².
_LATEST: dict[tuple[type, int, bool, bool], tuple[int, Formula]] = {}


class Stage:
    """All that a twin is given in place of the run's own parts, and the tape that they write on.

    Policies go on reading `table` itself, so that a greedy choice stays the one that was made.
    """

    #: Whether states and actions get stand-ins too.
    has_labels = True

    def __init__(self, before: Snapshot, window: Window, table: Any) -> None:
        self.before, self.real, self.table, self.tape = before, window, table, Tape()
        self.quiet = Quiet()
        self.twins = Twins(self._stand_in, self.tape.doubts, self.quiet)
        self._backstage = Twins(self._shared, lambda deed: None, self.quiet)
        holds = before.estimator.learns
        self.values: TableView = TableStandIn(self.tape, table, holds, self.twins.of)

    @contextmanager
    def estimator(self) -> Iterator[Any]:
        """The estimator's twin. Raises Unrepeatable if calling it shows that it is no true one."""
        if self.before.failure:
            raise Unrepeatable(self.before.failure)
        real = self.before.estimator
        with self.quiet, np.errstate(all="ignore"):
            self.twins.admit_keys(self.real.states + self.real.actions)
            if not type(self.table).__module__.startswith(("rlcore.", "builtins")):
                self.quiet.admit(Reach([type(self.table)]))
            yield self.twins.instance(type(real), self._attributes(), real)
            self.twins.check_unchanged()
        if self.values.written:
            raise Unrepeatable("writes to the table")

    def window(self) -> Window:
        return _StandInWindow.on(self)

    def record(self) -> Formula:
        with self.estimator() as twin:
            window = self.window()
            target = self._result(twin.estimate, window, self.values)
            weight = self._result(twin.weight, window)
        if self.has_labels and any(map(tests_identity, self.twins.codes)):
            again = Stage(self.before, self.real, self.table)
            again.has_labels, again.tape.doubt = False, self.tape.doubt
            again.tape.doubts("compares with `is`")
            return again.record()
        return Formula(self.tape.ops, self.tape.values, target, weight, self.tape.doubt)

    def _result(self, method: Callable[..., Any], *args: Any) -> int | None:
        try:
            return self.tape.index(method(*args))
        except Exception as error:
            self.tape.doubts(f"raises {type(error).__name__} when it is recorded")
            return None

    def _attributes(self) -> dict[str, Any]:
        """The twin's attributes. Its parameters, those of its class too, are Numbers."""
        owners = reversed(type(self.before.estimator).__mro__[:-3])
        found = {name: x for owner in owners for name, x in vars(owner).items()} | self.before.state
        return self.before.state | {
            name: self.tape.number(("parameter", name), x)
            for name, x in found.items()
            if isinstance(x, float) or (type(x) is int and name.strip("_") in GREEK)
        }

    def _stand_in(self, thing: Any) -> Any:
        if type(thing) is Number:
            return thing
        if thing is self.table:
            return self.values
        if thing is self.real.target_policy:
            return PolicyStandIn(self.tape, thing, self._attribute)
        if callable(thing) and getattr(thing, "__hash__", None):
            return SUBSTITUTES.get(thing) or _shipped(thing) or self._from_numpy(thing)
        if isinstance(thing, _PARTS):
            if thing is not self.real.env:
                self.tape.doubts(f"holds a {type(thing).__name__} of its own")
            return PartStandIn(self.tape, thing, self._attribute)
        return None

    def _from_numpy(self, thing: Any) -> Any:
        if not is_numpy_function(thing):
            return None
        if thing.__name__ not in arrays.FOLLOWED and not isinstance(thing, np.ufunc):
            self.twins.foreign(f"numpy.{thing.__name__}")
        return arrays.substitute(thing)

    def _attribute(self, part: Any, name: str) -> Any:
        """An attribute of another part. A method is its copy's, and is called on real things."""
        if not callable(found := getattr(part, name)):
            return self.twins.of(found)
        # Policies share the world with the run, but an estimator might go so far as to step it.
        risky = isinstance(part, Environment) and name not in ("states", "transitions", "starts")
        if risky:
            self.quiet.admit(Reach([type(part)]))
        method = getattr(copy.deepcopy(part) if risky else self._backstage.of(part), name)
        return lambda *args, **options: method(*pinned(args), **options)

    def _shared(self, thing: Any) -> Any:
        """What a policy's twin uses as it is. Our own policies keep nothing but caches."""
        is_ours = str(type(thing).__module__).startswith(("rlcore.policies", "rlcore.window"))
        return thing if is_ours or thing is self.table or isinstance(thing, Environment) else None


class _StandInWindow(Window):
    """Makes each of its fields when it is first read. Most estimators read few of them."""

    @classmethod
    def on(cls, stage: Stage) -> Window:
        window = object.__new__(cls)
        vars(window).update(_stage=stage, terminated=stage.real.terminated)
        return window

    def __deepcopy__(self, memo: object) -> Window:
        return self

    def __getattr__(self, field: str) -> Any:
        stage = vars(self)["_stage"]
        tape, real, name = stage.tape, getattr(stage.real, field), _INPUTS.get(field, field)
        if field in ("tau", "gamma"):
            found = tape.number((name,), real)
        elif field in ("states", "actions"):
            labels = [Label(tape, name, k, x) for k, x in enumerate(real)]
            found = tuple(labels) if stage.has_labels else real
        elif field in _INPUTS:
            found = tuple([tape.number((name, k), x) for k, x in enumerate(real)])
        else:
            found = stage.twins.of(real)
        return vars(self).setdefault(field, found)


_INPUTS = {
    "states": "state",
    "actions": "action",
    "rewards": "reward",
    "ratios": "ratio",
    "behavior_probs": "b",
}


class PlainStage(Stage):
    """A stage with no Numbers. The table's entries are `read(key)`, if that is given."""

    def __init__(self, before: Snapshot, window: Window, table: Any, read: Any = None) -> None:
        super().__init__(before, window, table)
        self.values = TableView(table, read)

    def window(self, **changes: Any) -> Window:
        pi = self._backstage.of(self.real.target_policy)
        return Window.unchecked(vars(self.real) | {"target_policy": pi} | changes)

    def rehearse(self) -> tuple[Any, Any]:
        """The target and the weight."""
        with self.estimator() as twin:
            window = self.window()
            return twin.estimate(window, self.values), twin.weight(window)

    def _attributes(self) -> dict[str, Any]:
        return self.before.state

    def _stand_in(self, thing: Any) -> Any:
        if thing is self.table:
            return self.values
        if isinstance(thing, Policy):
            return self._backstage.of(thing)
        if isinstance(thing, _PARTS):
            return PartStandIn(self.tape, thing, self._attribute)
        return thing if is_numpy_function(thing) else _shipped(thing)


def _shipped(thing: Any) -> Any:
    """The twin of one of our own estimator classes. They change nothing, so one will do."""
    if not (isinstance(thing, type) and thing.__module__.startswith("rlcore.estimators.")):
        return None
    if any(x.__module__ != thing.__module__ for x in vars(thing).values() if callable(x)):
        return None  # somebody has put code of their own in it
    with _BUILDING:
        return _OURS.of(thing)


_OURS = Twins(lambda x: SUBSTITUTES.get(x) if callable(x) else None, lambda deed: None, Quiet())
_BUILDING = threading.Lock()


def is_numpy_function(thing: Any) -> bool:
    name = getattr(thing, "__name__", "") if callable(thing) else ""
    return vars(np).get(name) is thing and not isinstance(thing, type)
