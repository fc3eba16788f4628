"""The rules of a ReturnEstimator, tried on the windows of real runs."""

from __future__ import annotations

import copy
import math
import random

from rlcore.environment import Environment
from rlcore.environments.random_walk import RandomWalk
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors
from rlcore.tables.view import TableView
from rlcore.testing.practice import practice_runs
from rlcore.testing.rules import Rule
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

TARGET = Rule(
    "estimate(window, values) returns a finite number, for a window of any length and ending.",
    "a missing `return`; a window shorter than n, or with no last action as it is terminated; "
    "or the table is read as values[state] for Q, or values[state, action] for V.",
)
WEIGHT = Rule(
    "weight(window) returns a finite number, and not a negative one.",
    "a missing `return`, or a ratio is read for the terminal state, which has no action.",
)
READ_ONLY = Rule(
    "An estimator only reads the table. The learner makes the update.",
    "estimate() assigns to values[...]. Return the target instead.",
)
REPEATABLE = Rule(
    "A result depends only on the window, the table and the estimator's own attributes.",
    "it draws a random number, or keeps state in a global or a class attribute.",
)
TERMINAL = Rule(
    "A terminal state is worth 0, whatever the table holds.",
    "the tail is added without asking `if not window.terminated`.",
)


def check_estimator(estimator: ReturnEstimator, env: Environment | None = None) -> None:
    learns = loop_errors.v_or_q(estimator)

    def examiner(world: Environment, table: ValueTable) -> ReturnEstimator:
        made = _Examiner(copy.deepcopy(estimator))
        vars(made)["learns"] = learns
        return made

    world = RandomWalk(5) if env is None else env
    for learner in practice_runs(examiner, not estimator.off_policy_version, world):
        learner.train(3)


class _Examiner(ReturnEstimator):
    """Puts each window to the estimator, and fills the table with numbers of its own choosing."""

    def __init__(self, estimator: ReturnEstimator) -> None:
        self.estimator = estimator
        self.random = random.Random(0)

    def estimate(self, window: Window, values: ValueTable) -> float:
        estimator, twins = self.estimator, [copy.deepcopy(self.estimator) for _ in range(2)]
        where = (
            f"on a window with states {window.states} and terminated={window.terminated}, "
            f"at tau = {window.tau},"
        )

        def ask(who: ReturnEstimator, view: TableView) -> tuple[float, float]:
            target = TARGET.number(who, f"{where} estimate()", who.estimate, window, view)
            for key in view.written:
                raise READ_ONLY.broken(who, f"{where} it wrote values[{key!r}].")
            weight = WEIGHT.number(who, f"{where} weight()", who.weight, window)
            if weight < 0:
                raise WEIGHT.broken(who, f"{where} weight() gave {weight}.")
            return target, weight

        first, second = ask(estimator, TableView(values)), ask(twins[0], TableView(values))
        if first != second:
            raise REPEATABLE.broken(
                estimator, f"{where} the target and weight were {first}, but a copy gave {second}."
            )
        *earlier, last = window.states
        if window.terminated and last not in earlier:

            def raised(key: Key) -> float:
                return values[key] + (
                    100 if last == (key[0] if values.holds == "Q" else key) else 0
                )

            target, _ = ask(twins[1], TableView(values, raised))
            if not math.isclose(target, first[0], abs_tol=1e-9):
                raise TERMINAL.broken(
                    estimator,
                    f"{where} the target went from {first[0]:.4g} to {target:.4g} when the "
                    f"table's value for the terminal state {last!r} was raised by 100.",
                )
        return self.random.uniform(-5, 5)
