"""What every experiment needs: fresh, seeded copies of a learner, and their scores."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from rlcore import exact
from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support import validation
from rlcore.value_table import Key, ValueTable

Floats: TypeAlias = NDArray[np.float64]
#: A learner to take copies of, or a function of no arguments that builds it. Workers in other
#: processes are sent whichever it is, so use a function if the learner cannot be pickled.
Setup: TypeAlias = NStepLearner | Callable[[], NStepLearner]


def template(setup: Setup) -> NStepLearner:
    """The learner that runs are copied from. Experiments never train it, nor change its parts."""
    learner = setup() if callable(setup) else setup
    if not isinstance(learner, NStepLearner):
        raise InputError(
            "An experiment needs an NStepLearner, or a function that builds one, "
            f"but it was given {learner!r}."
        )
    return learner


def fresh(learner: NStepLearner, run: int, seed: int, **settings: Any) -> NStepLearner:
    """A learner with copies of all the parts, seeded with [run, seed], and other `settings`."""
    names = ("env", "policy", "values", "estimator", "target_policy")
    try:
        parts = copy.deepcopy({name: getattr(learner, name) for name in names})
    except TypeError as error:
        raise InputError(
            f"Each run needs its own copy of the parts, but one cannot be copied: {error}."
        ) from None
    seed = validation.whole("seed", seed, least=0)
    return attrs.evolve(learner, **parts, **settings, seed=[run, seed])


def check_copies_stand_alone(learner: NStepLearner) -> None:
    """Refuse a policy that reaches the table by a global or a closure, which no copy follows.

    It watches the table for a moment, so call it once, before any work is handed out.
    """
    twin, table, reads = fresh(learner, 0, 0), learner.values, []
    state, cls = twin.env.reset(np.random.default_rng(0)), type(table)

    def spy(self: ValueTable, key: Key) -> float:
        reads.append(key)
        return cls.__getitem__(self, key)

    object.__setattr__(
        table, "__class__", type(cls.__name__, (cls,), {"__slots__": (), "__getitem__": spy})
    )
    try:
        twin.policy.probabilities(state)
        twin.pi.probabilities(state)
    finally:
        object.__setattr__(table, "__class__", cls)
    if reads:
        raise InputError(
            "The policy reads the table through a global variable or a closure, so it would not "
            "see each run's own copy. Pass the table to its constructor: __init__(self, values)."
        )


def refers_to(part: object, other: object) -> bool:
    """Whether `other` can be reached through the attributes of `part`."""
    copied: dict[int, Any] = {}
    copy.deepcopy(part, copied)
    return id(other) in copied


def is_control(learner: NStepLearner) -> bool:
    """Whether π follows the table, and so has no fixed values to be measured against."""
    return refers_to(learner.pi, learner.values)


@attrs.frozen
class Truth:
    """π's exact values for every entry that a run could update."""

    keys: list[Key]
    values: Floats

    @classmethod
    def of(cls, learner: NStepLearner) -> Truth:
        twin = fresh(learner, 0, 0)
        states = set(exact.reachable_states(twin.env))
        if twin.values.holds == "V":
            v = exact.true_values(twin.env, twin.pi, twin.gamma)
            known = {key: value for key, value in v.items() if key in states}
        else:
            q = exact.true_action_values(twin.env, twin.pi, twin.gamma)
            known = {key: value for key, value in q.items() if key[0] in states}
        return cls(list(known), np.array(list(known.values())))

    def rms(self, table: ValueTable) -> float:
        """The root of the mean squared error of `table`; infinite if the squares overflow."""
        errors = np.array([table[key] for key in self.keys]) - self.values
        with np.errstate(over="ignore"):
            return math.sqrt(errors @ errors / len(errors))


def mean_and_stderr(scores: Floats) -> tuple[Floats, Floats]:
    """Over the first axis, the runs. NaN where a run has no finite score; one run has no stderr."""
    scores = np.where(np.isfinite(scores), scores, np.nan)
    if len(scores) == 1:
        return scores[0], np.full_like(scores[0], np.nan)
    scale = np.maximum(np.abs(scores).max(axis=0), 1.0)  # so that no square overflows
    spread = (scores / scale).std(axis=0, ddof=1) * scale
    return scores.mean(axis=0), spread / math.sqrt(len(scores))
