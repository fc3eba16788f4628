"""The settings that the kernel keeps in registers, so that a schedule can change them."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from rlcore.experiments.fast.compiled.program import ALPHA, B_DIAL, DIALS, LAM, PI_DIAL
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.world import FOLLOWERS
from rlcore.experiments.schedules import owners
from rlcore.learner import NStepLearner
from rlcore.policies import Softmax
from rlcore.tables.traces import EligibilityTraces


class Dial(NamedTuple):
    owner: Any
    name: str
    register: int
    #: The plain loop is left to deal with a value outside these.
    least: float = -math.inf
    most: float = math.inf
    scheduled: bool = False


def dials_of(learner: NStepLearner, scheduled: Collection[str]) -> list[Dial]:
    """α, and then those of the policies, the table and the estimator."""
    dials = [Dial(learner, "alpha", ALPHA, math.ulp(0), 1)]
    for policy, register in [(learner.policy, B_DIAL), (learner.pi, PI_DIAL)]:
        if type(policy) is Softmax:
            dials.append(Dial(policy, "temperature", register, math.ulp(0)))
        elif type(policy) in FOLLOWERS:
            dials.append(Dial(policy, "epsilon", register, 0, 1))
    if isinstance(learner.values, EligibilityTraces):
        dials.append(Dial(learner.values, "lam", LAM))
    registers = iter(range(DIALS, DIALS + len(scheduled)))
    for name in scheduled:
        for owner in owners(learner, name):
            kind: Any = type(owner)
            stored = kind.__setattr__ is object.__setattr__ and name in getattr(
                owner, "__dict__", ()
            )
            if owner is learner.estimator and stored:
                dials.append(Dial(owner, name, next(registers)))
            mine = [dial.owner is owner and dial.name == name for dial in dials]
            if not any(mine):
                raise NoShortcut(f"only Python can tell what {kind.__name__} does with its {name}")
            dials = [
                d._replace(scheduled=d.scheduled or m) for d, m in zip(dials, mine, strict=True)
            ]
    return dials
