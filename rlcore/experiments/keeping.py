"""A run's final table, kept for after the run, when all that is outside its parts is put back."""

from collections.abc import Callable

from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support.copies import copy_learner
from rlcore.support.isolation import Saved, entries
from rlcore.support.reach import Reach, is_cached
from rlcore.tables.lookup import ActionValues, StateValues


def keeper(learner: NStepLearner) -> Callable[[], NStepLearner]:
    """Call it as a run begins, and its result as the run ends, for a learner that stays as it is.

    That is `learner`, unless its table keeps what it learns outside itself, as in a class body.
    Then it is a copy, with the same values in a plain table.
    """
    env, values = learner.env, learner.values
    reach = Reach([values], others=[env, learner.policy, learner.estimator])
    outside = [pair for key, pair in reach.named.items() if key not in reach.held]
    saved = Saved(outside, reach.places)
    caches = [(name, thing) for name, thing in outside if is_cached(thing)]

    def keep() -> NStepLearner:
        changed = saved.changed()
        if not (changed or caches):
            return learner
        learned = entries(values, learner)
        for name, cache in caches:
            cache.cache_clear()  # type: ignore[attr-defined]
            changed += [name] * (entries(values, learner) != learned)
        if not changed:
            return learner
        if not len(env.states()):
            raise InputError(
                f"{type(values).__name__} keeps what it learns in {changed[0]}, which all its "
                "copies share, so no run has a final table of its own. Make it in __init__, as in "
                "self.entries = {}."
            )
        plain = StateValues(env) if values.holds == "V" else ActionValues(env)
        for key, value in learned.items():
            plain[key] = value
        kept = copy_learner(learner, {id(env): env, id(values): plain}, alpha=min(learner.alpha, 1))
        kept.episodes_begun = learner.episodes_begun
        return kept

    return keep
