"""The one way to copy a learner, so that a run can be made without disturbing the original."""

import copy
from typing import Any

import attrs

from rlcore.errors import InputError
from rlcore.learner import NStepLearner

ROLES = ("env", "policy", "values", "estimator", "target_policy")


def parts_of(learner: NStepLearner) -> dict[str, Any]:
    """The learner's parts, by the names of its fields."""
    return {role: getattr(learner, role) for role in ROLES}


def copy_parts(parts: Any, memo: dict[int, Any] | None = None) -> Any:
    """A deep copy of a part, or of a collection of parts, which then refer to each other's copies.

    `memo` is `copy.deepcopy`'s: `{id(env): env}` shares the world and does not copy it.
    """
    try:
        return copy.deepcopy(parts, memo)
    except TypeError as error:
        raise InputError(
            f"Each run needs its own copy of the parts, but one cannot be copied: {error}."
        ) from None


def copy_learner(
    learner: NStepLearner, memo: dict[int, Any] | None = None, **changes: Any
) -> NStepLearner:
    """A new learner with copies of the parts as they are now, but for `changes`."""
    kept = {role: part for role, part in parts_of(learner).items() if role not in changes}
    return attrs.evolve(learner, **copy_parts(kept, memo), **changes)
