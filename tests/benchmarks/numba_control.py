"""n-step SARSA on the windy grid, written in numba for this one task, with a thread for each core.

`numba_control.py RUNS` draws the same numbers as run.py's CONTROL, and prints the mean returns.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

UPDRAFT = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
HOME, GOAL = 30, 37  # 10 · row + column


def arrivals():
    """The cell that each pair, 4 · cell + action, leads to."""
    rows, columns = np.divmod(np.arange(70), 10)
    rows = (rows - np.take(UPDRAFT, columns))[:, None] + [-1, 1, 0, 0]
    return (10 * rows.clip(0, 6) + (columns[:, None] + [0, 0, -1, 1]).clip(0, 9)).ravel()


@numba.njit(cache=True, inline="always")
def pair_drawn(Q, cell, u):
    up, down, left, right = Q[4 * cell], Q[4 * cell + 1], Q[4 * cell + 2], Q[4 * cell + 3]
    top = max(max(up, down), max(left, right))
    bonus = 0.9 / ((up == top) + (down == top) + (left == top) + (right == top))
    first = 0.025 + bonus * (up == top)
    second = first + (0.025 + bonus * (down == top))
    third = second + (0.025 + bonus * (left == top))
    return 4 * cell + (u >= first) + (u >= second) + (u >= third)


@numba.njit(cache=True, nogil=True)
def steps_taken(rng, leads_to, n, alpha):
    """Over 100 episodes, in which each step pays −1."""
    Q, recent, steps = np.zeros(280), np.zeros(16, np.int64), 0
    for _ in range(100):
        recent[0], t, tau, T = pair_drawn(Q, HOME, rng.random()), 0, 0, 2**62
        while tau < T:
            if t < T:
                cell = leads_to[recent[t % 16]]
                t += 1
                if cell == GOAL:
                    T = t
                else:
                    recent[t % 16] = pair_drawn(Q, cell, rng.random())
            if t == T or t == tau + n:
                G = 0.0 if t == T else Q[recent[t % 16]]
                for _ in range(t - tau):
                    G -= 1.0
                Q[recent[tau % 16]] += alpha * (G - Q[recent[tau % 16]])
                tau += 1
        steps += T
    return steps


def one_run(run, leads_to=arrivals()):  # noqa: B008
    seed = np.random.SeedSequence([run, 0])
    return [
        [steps_taken(np.random.default_rng(seed), leads_to, n, k / 10) for k in range(1, 7)]
        for n in (1, 3, 5)
    ]


if __name__ == "__main__":
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        steps = list(threads.map(one_run, range(int(sys.argv[1]))))
    print((-np.mean(steps, axis=0) / 100).tolist())
