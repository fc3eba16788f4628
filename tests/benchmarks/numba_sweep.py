"""Figure 7.2 compiled with numba and tuned to this one task: γ = 1, a reward only at the end."""

import sys

import numba
import numpy as np


@numba.njit(cache=True)
def add_run(coins, ns, alphas, total):
    tables = np.zeros((len(ns), 21, len(alphas)))
    walk, tossed = np.empty(len(coins), np.int64), 0
    for _ in range(10):
        T, walk[0] = 0, 10
        while walk[T] != 0 and walk[T] != 20:
            walk[T + 1] = walk[T] + (-1 if coins[tossed + T] < 0.5 else 1)
            T += 1
        tossed += T
        for i in range(len(ns)):
            table = tables[i]
            table[0], table[20] = -1.0, 1.0  # the last reward, held as the terminal's value
            for tau in range(T):
                here, there = table[walk[tau]], table[walk[min(tau + ns[i], T)]]
                for j in range(len(alphas)):
                    here[j] += alphas[j] * (there[j] - here[j])
            squares = np.zeros(len(alphas))
            for state in range(1, 20):
                for j in range(len(alphas)):
                    squares[j] += (table[state, j] + 1 - state / 10) ** 2
            total[i] += np.sqrt(squares / 19)


if __name__ == "__main__":
    total = np.zeros((6, 50))
    for run in range(runs := int(sys.argv[1])):
        coins = np.random.default_rng([run, 0]).random(8192)
        add_run(coins, 2 ** np.arange(6), np.arange(1, 51) / 50, total)
    print(total.min(axis=1) / (10 * runs))
