"""What can go wrong in the loop, and what to say. Kept apart so that the loop reads plainly."""

import math
from typing import Any

from rlcore.environment import Environment, Outcome
from rlcore.errors import ContractError, Diverged, InputError, RunError
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.support.validation import is_number
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

#: An episode with no time limit is taken to be endless after this many steps.
STEP_LIMIT = 1_000_000
#: A flush takes time as the square of its length: about a minute at this one.
FLUSH_LIMIT = 50_000
#: With values this large, a NaN comes from overflow (inf − inf) and not from a faulty estimator.
HUGE = 1e100


def v_or_q(part: ReturnEstimator | ValueTable) -> str:
    """What an estimator `learns`, or a table `holds`."""
    attribute = "learns" if isinstance(part, ReturnEstimator) else "holds"
    kind = getattr(part, attribute, None)
    if kind not in ("V", "Q"):
        found = "does not say what it" if kind is None else f"says {kind!r} for what it"
        raise InputError(
            f"{type(part).__name__} {found} {attribute}. In the class, write "
            f'{attribute} = "V" for state values, or {attribute} = "Q" for action values.'
        )
    return str(kind)


def check_parts(env: Any, policy: Any, values: Any, estimator: Any, target_policy: Any) -> None:
    """Refuse parts that are of the wrong kind, or do not fit together."""
    for name, part, base in [
        ("env", env, Environment),
        ("policy", policy, Policy),
        ("values", values, ValueTable),
        ("estimator", estimator, ReturnEstimator),
        ("target_policy", policy if target_policy is None else target_policy, Policy),
    ]:
        if not isinstance(part, base):
            advice = "The order is NStepLearner(env, policy, values, estimator)."
            if isinstance(part, type) and issubclass(part, base):
                advice = f"Call the class: {part.__name__}(...)."
            raise InputError(
                f"{name} must be an instance of {base.__name__}, but it is {part!r}. {advice}"
            )
    learns, holds, name = v_or_q(estimator), v_or_q(values), type(estimator).__name__
    if learns != holds:
        table = "StateValues" if learns == "V" else "ActionValues"
        raise InputError(
            f"{name} learns {learns}, but {type(values).__name__} holds {holds}. "
            f"Use a {learns} table, such as {table}."
        )
    if estimator.off_policy_version and target_policy not in (None, policy):
        raise InputError(
            f"{name} is on-policy in its rewards: with no correction, it would not learn the "
            f"target policy's values. Use {estimator.off_policy_version}, or drop that policy."
        )


def check_step_size(values: ValueTable, alpha: float) -> None:
    """Refuse an α that overshoots the target. A table with its own update may scale α down."""
    if alpha > 1 and not values.has_own_update:
        raise InputError(f"alpha must be a number above 0 and at most 1, but it is {alpha:g}.")


def overtaken(episode: int) -> RunError:
    """The error for going on with an episode after another has begun."""
    return RunError(
        f"Episode {episode} cannot go on, because the learner has begun another since. "
        "Finish one call of events() before making the next."
    )


def not_an_outcome(env: Environment, result: object) -> RunError:
    """The error for a `step` that returned something else."""
    return ContractError(
        f"{type(env).__name__}.step must return Outcome(state, reward, terminated=...), "
        f"but it returned {result!r}."
    )


def check_ending(episode: int, outcome: Outcome, max_steps: int | None, waiting: float) -> None:
    """Refuse an ending that is only STEP_LIMIT running out, or leaves too many visits `waiting`."""
    if not (outcome.terminated or outcome.truncated or max_steps):
        raise RunError(
            f"Episode {episode} has not ended after {STEP_LIMIT:,} steps; the policy may never "
            "reach a terminal state. Set max_steps (--max-steps) to cut episodes short."
        )
    if waiting > FLUSH_LIMIT:
        raise RunError(
            f"Episode {episode} ends with over {FLUSH_LIMIT:,} visits waiting, and each needs a "
            "sum of all the rewards after it. Use a smaller n, or set max_steps (--max-steps)."
        )


def is_finite_error(old: Any, target: Any, weight: Any) -> bool:
    """Whether the three are numbers, and give a weighted error that a float can hold."""
    try:
        return math.isfinite(weight * (target - old))
    except TypeError:
        return False


def bad_update(
    episode: int, key: Key, window: Window, values: ValueTable, target: Any, weight: Any
) -> RunError:
    """The error for an update whose result is not a finite number."""
    entry = f"Q{key!r}" if values.holds == "Q" else f"V({key!r})"
    where = f"the update of {entry} at tau = {window.tau} in episode {episode}"
    keys = (
        zip(window.states, window.actions, strict=False) if values.holds == "Q" else window.states
    )
    inputs = [*(values[k] for k in keys), *window.rewards, math.prod(window.ratios)]
    overflowed = any(is_number(x) and abs(x) > HUGE for x in inputs)
    old = inputs[0]
    for source, result in [
        ("The table", old),
        ("The estimator's estimate()", target),
        ("The estimator's weight()", weight),
    ]:
        if not is_number(result) or (math.isnan(result) and not overflowed):
            advice = " Is a `return` missing?" if result is None else ""
            return ContractError(
                f"{source} must give a number, but it gave {result!r} for {where}.{advice}"
            )
    return Diverged(
        f"The values diverged: {where} overflowed (old value {old:.3g}, target {target:.3g}, "
        f"weight {weight:.3g}). Try a smaller alpha or n, or policies that are more alike."
    )
