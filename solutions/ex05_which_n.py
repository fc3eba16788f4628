"""Which n learns fastest?

A walk starts in the middle of the states 1 … size and steps left or right at random, until it
falls off at 0 for −1 or at size + 1 for +1. Its true values v are known, so a table can be scored:

    RMS error = √( mean of (V(s) − v(s))² over the non-terminal states s = 1 … size )

>>> round(float(rms_error(np.array([0, 0.5, 0.5, 0]), np.array([0, 0.4, 1.2, 0]))), 6)
0.5

That is √((0.1² + 0.7²) / 2). Then write the experiment of figure 7.2. In a run, a setting (n, α)
starts from a table of zeros, learns from the run's walks in order, and is scored after each walk.
Its result is the mean of all those scores, over all the runs. Every setting must learn from the
very same walks, so that only the settings differ and not their luck.

You pass when both functions are right for any input. `learn` is given: use it as it is, rather
than rlcore's learner. To check your work, and then to see which n wins:

    rlcore check 5
    python ex05_which_n.py
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]  # a value for each of the states 0 … size + 1; 0 at both ends
Walk = list[int]  # the states of one episode, the terminal one included


def rms_error(values: Table, true_values: Table) -> float:
    """The root-mean-square error of `values`, over the non-terminal states."""
    # BEGIN SOLUTION
    # The terminal states are known to be worth 0. Counting them would flatter the table.
    errors = (values - true_values)[1:-1]
    return float(np.sqrt(np.mean(errors**2)))
    # END SOLUTION


def experiment(
    new_run: Callable[[], list[Walk]],
    score: Callable[[Table], float],
    size: int,
    ns: list[int],
    alphas: list[float],
    runs: int,
) -> dict[tuple[int, float], float]:
    """The mean score of each (n, alpha). `score(values)` scores a table of size + 2 floats.

    `new_run()` draws the walks of one more run, the same number each time. Call it `runs` times.
    """
    # BEGIN SOLUTION
    # The walks are drawn before any setting is chosen, so that all the settings share them.
    all_walks = [new_run() for _ in range(runs)]
    results = {}
    for n in ns:
        for alpha in alphas:
            scores = []
            for walks in all_walks:
                values = np.zeros(size + 2)
                for walk in walks:
                    learn(values, walk, n, alpha)
                    scores.append(score(values))
            results[n, alpha] = sum(scores) / len(scores)
    return results
    # END SOLUTION


def learn(values: Table, walk: Walk, n: int, alpha: float) -> None:
    """n-step TD on one walk, in place. γ is 1 and only the last step pays, so G is one number."""
    for tau, state in enumerate(walk[:-1]):
        G = values[walk[tau + n]] if tau + n < len(walk) - 1 else 1 if walk[-1] else -1
        values[state] += alpha * (G - values[state])


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    truth = np.array([0, *np.arange(1, 20) / 10 - 1, 0])

    def random_walk() -> Walk:
        walk = [10]
        while 0 < walk[-1] < 20:
            walk.append(walk[-1] + (1 if rng.random() < 0.5 else -1))
        return walk

    means = experiment(
        lambda: [random_walk() for _ in range(10)],
        lambda values: rms_error(values, truth),
        size=19,
        ns=[1, 2, 4, 8, 16, 32],
        alphas=[0.1, 0.2, 0.4, 0.6, 0.8],
        runs=30,
    )
    for setting in sorted(means, key=means.__getitem__)[:10]:
        print(f"n = {setting[0]:2}, alpha = {setting[1]}: {means[setting]:.3f}")
