"""The settings that the kernel keeps in registers, so that a schedule can change them."""

from __future__ import annotations

import math
from collections.abc import Collection
from contextlib import suppress
from itertools import count, islice
from typing import Any

import attrs
import numpy as np

from rlcore.experiments.fast.compiled.program import ALPHA, B_DIAL, DIALS, GAMMA, LAM, PI_DIAL
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.world import FOLLOWERS, Array
from rlcore.experiments.runs import Job
from rlcore.experiments.schedules import owners
from rlcore.learner import NStepLearner
from rlcore.policies import Softmax
from rlcore.tables.traces import EligibilityTraces


@attrs.define
class Dial:
    owner: Any
    name: str
    register: int
    #: The plain loop is left to deal with a value outside these.
    least: float = -math.inf
    most: float = math.inf
    scheduled: bool = False
    start: float = attrs.Factory(lambda self: getattr(self.owner, self.name), takes_self=True)


def dials_of(learner: NStepLearner, scheduled: Collection[str]) -> list[Dial]:
    """Those of the learner, the policies and the table; and the estimator's that are scheduled."""
    dials = [Dial(learner, "alpha", ALPHA, math.ulp(0), 1), Dial(learner, "gamma", GAMMA)]
    for policy, register in [(learner.policy, B_DIAL), (learner.pi, PI_DIAL)]:
        if type(policy) is Softmax:
            dials.append(Dial(policy, "temperature", register, math.ulp(0)))
        elif type(policy) in FOLLOWERS:
            dials.append(Dial(policy, "epsilon", register, 0, 1))
    if isinstance(learner.values, EligibilityTraces):
        dials.append(Dial(learner.values, "lam", LAM))
    spare = count(DIALS)
    for name in scheduled:
        for owner in owners(learner, name):
            kind: Any = type(owner)
            stored = name in getattr(owner, "__dict__", ())
            if owner is learner.estimator and stored and kind.__setattr__ is object.__setattr__:
                dials.append(Dial(owner, name, next(spare)))
            if not (found := [dial for dial in dials if dial.owner is owner and dial.name == name]):
                raise NoShortcut(f"only Python can tell what {kind.__name__} does with its {name}")
            for dial in found:
                dial.scheduled = True
    return dials


def schedule(job: Job, dials: list[Dial], alpha: float) -> Array:
    """Episode × dial; or only one row, if it is for every episode. NaN is for the plain loop."""
    rows = np.full((job.episodes if job.schedules else 1, len(dials)), np.nan)
    for column, dial in zip(rows.T, dials, strict=True):
        values = [start := alpha if dial.register == ALPHA else dial.start]
        if dial.scheduled:
            values.clear()
            with suppress(Exception):  # which matters only if a run gets that far
                values.extend(islice(job.schedules[dial.name](start), len(rows)))
        column[: len(values) if dial.scheduled else None] = values
        column[(column < dial.least) | (column > dial.most)] = np.nan
    return rows
