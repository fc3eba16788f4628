"""Checks for the experiment. Run them with `rlcore check 5`."""

from functools import partial

import numpy as np

from rlcore.grading import check, signs


def tables(rng, size):
    def table():
        return [0.0, *(rng.randint(-20, 20) / 10 for _ in range(size)), 0.0]

    return {"values": table(), "true_values": table()}


def wrong_rms(seen):
    return abs(seen.actual - seen.expected) > 1e-3 or None


@check(points=3, draw=tables, read=signs(wrong_rms))
def test_rms_error(answer, values, true_values):
    """The RMS error is taken over the non-terminal states"""
    return answer.rms_error(np.array(values), np.array(true_values))


def walk(rng, size):
    states = [(size + 1) // 2]
    while 0 < states[-1] <= size:
        states.append(states[-1] + rng.choice([-1, 1]))
    return states if len(states) <= 12 else walk(rng, size)


def draw(rng, size, runs, grid):
    states, walks = (1, 2, 3, 3, 3, 4, 5, 5)[size - 1], 2 + size // 4
    runs += runs > 1 and size > 4
    return {
        "size": states,
        "ns": rng.sample([1, 2, 3, 4], 2 if grid else 1),
        "alphas": [x / 20 for x in rng.sample(range(1, 20), 1 + size // 3 if grid else 1)],
        "walks_of_each_run": [[walk(rng, states) for _ in range(walks)] for _ in range(runs)],
    }


def mean_scores(answer, size, ns, alphas, walks_of_each_run):
    """Run the experiment. A table's score is the sum of |V(s) - s/10| over s = 1 ... size."""
    runs, calls = len(walks_of_each_run), []

    def new_run():
        calls.append(walks_of_each_run[len(calls) % runs])
        return [list(walk) for walk in calls[-1]]

    def score(values):
        assert len(values) == size + 2, "A table needs size + 2 entries, the terminal states' too."
        return sum(abs(float(values[s]) - s / 10) for s in range(1, size + 1))

    means = answer.experiment(new_run, score, size, ns, alphas, runs)
    if len(calls) != runs:
        return {"calls of new_run()": f"{'more' if len(calls) > runs else 'fewer'} than runs"}
    return {"calls of new_run()": "one for each run", "mean score": means}


@check(points=3, draw=partial(draw, runs=1, grid=False))
def test_one_run(answer, **case):
    """A table starts at 0, and is scored after each walk"""
    return mean_scores(answer, **case)


@check(points=2, draw=partial(draw, runs=2, grid=False))
def test_several_runs(answer, **case):
    """Each run starts afresh, and the runs are averaged"""
    return mean_scores(answer, **case)


SMALL = {"size": 2, "ns": [1], "alphas": [0.1], "walks_of_each_run": [[[1, 2, 1, 0], [1, 2, 3]]]}
LARGE = [
    {**SMALL, "ns": list(range(1, 12))},
    {**SMALL, "alphas": [k / 20 for k in range(1, 12)]},
    {**SMALL, "walks_of_each_run": [[[1, 0]] * 10 + [[1, 2, 3]]]},
    {**SMALL, "walks_of_each_run": [[[1, 0]]] * 10 + [[[1, 2, 3]]]},
]


def walks_not_shared(seen):
    return seen.actual["calls of new_run()"] == "more than runs" or None


@check(points=2, cases=LARGE, draw=partial(draw, runs=2, grid=True), read=signs(walks_not_shared))
def test_shared_walks(answer, **case):
    """Every setting learns from the same walks, on a table of its own"""
    return mean_scores(answer, **case)
