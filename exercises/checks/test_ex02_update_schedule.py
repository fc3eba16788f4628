"""Checks for the update schedule. Run them with `rlcore check 2`."""

from rlcore.grading import check, signs


def times(seen):
    (steps,) = seen.actual.values() if isinstance(seen.actual, dict) else [seen.actual]
    return [tau for step in steps for tau in step]


def negative_tau(seen):
    return min(times(seen)) < 0 or None


def updated_twice(seen):
    """A visit is updated twice. The flush takes only the visits that are still waiting."""
    due = [tau for tau in times(seen) if tau >= 0]
    return len(set(due)) < len(due) or None


def last_state_updated(seen):
    """A time from T on is updated. No step leaves the last state, so the last visit is T - 1."""
    return max(times(seen)) >= seen.case["T"] or None


def first_visit_skipped(seen):
    given, due = times(seen), times(seen._replace(actual=seen.expected))
    return (0 in due and 1 in given and 0 not in given) or None


def last_visit_skipped(seen):
    last = seen.case["T"] - 1
    short = isinstance(seen.actual, list) and last > 1  # where the whole schedule is seen
    return max(times(seen)) == last - 1 if short else None


def updates_in_reverse(seen):
    flush = times(seen)[-3:]
    return flush == [flush[0], flush[0] - 1, flush[0] - 2] or None


def wrong_number_of_steps(seen):
    """The schedule does not have one list for each step. A step with nothing due has an empty
    list, and the flush takes no steps of its own: it all follows the last one."""
    return (isinstance(seen.actual, list) and len(seen.actual) != seen.case["T"]) or None


SIGNS = signs(
    *(negative_tau, updated_twice, last_state_updated, first_visit_skipped, last_visit_skipped),
    *(updates_in_reverse, wrong_number_of_steps),
)


def long_episode(rng, size):
    n = rng.randint(size + 1, 3 * size + 2)
    return {"n": n, "T": n + rng.randint(2, 4 + 2 * size)}


def short_episode(rng, size):
    T = rng.randint(size, 3 * size + 2)
    return {"n": T + rng.randint(1, 10 * size), "T": T}


def schedule(answer, n, T):
    steps = answer.update_schedule(n, T)
    assert steps is not None, "update_schedule returned None. Is a `return` missing?"
    return list(steps)


@check(
    points=4,
    cases=[{"n": 1, "T": 2}, {"n": 2, "T": 3}, {"n": 1, "T": 5}],
    draw=long_episode,
    read=SIGNS,
)
def test_lag(answer, n, T):
    """Before the last step, each update waits for n rewards"""
    return {"all but the last step": schedule(answer, n, T)[: T - 1]}


@check(
    points=3,
    cases=[{"n": 2, "T": 2}, {"n": 2, "T": 3}, {"n": 1, "T": 4}],
    draw=long_episode,
    read=SIGNS,
)
def test_flush(answer, n, T):
    """The last step brings the flush"""
    return {"from the last step on": schedule(answer, n, T)[T - 1 :]}


@check(
    points=3,
    cases=[{"n": 1, "T": 1}, {"n": 2, "T": 1}, {"n": 4, "T": 2}],
    draw=short_episode,
    read=SIGNS,
)
def test_short_episode(answer, n, T):
    """An episode shorter than n is all flush"""
    return schedule(answer, n, T)
