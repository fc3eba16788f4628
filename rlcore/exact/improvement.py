"""The improvement step of policy iteration, for all states at once."""

import heapq
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rlcore.exact.model import Move

#: A move replaces another only if it is better by this fraction, which rounding cannot explain.
#: Changing between equally good moves could make a policy that goes in circles.
MARGIN = 1e-12
#: Sweeps of value iteration in one improvement. They cost far less than evaluating a policy does.
SWEEPS = 300


class Improver:
    """Finds better policies among `options`, the moves that are open in each state."""

    def __init__(self, options: Mapping[int, Sequence[Move]], gamma: float) -> None:
        self.options, self.gamma = options, gamma
        self.moves = [move for moves in options.values() for move in moves]
        counts = [len(moves) for moves in options.values()]
        self.state_of = np.repeat(np.arange(len(options)), counts)
        self.first_of = np.cumsum([0, *counts[:-1]])
        self.reward = np.array([move.reward for move in self.moves])
        # The entries of γ P: from which move, to which state, with what probability.
        place = self.place = {s: index for index, s in enumerate(options)}
        self.rows = np.repeat(np.arange(len(self.moves)), [len(m.onward) for m in self.moves])
        self.columns = np.array([place[t] for m in self.moves for t in m.onward], dtype=int)
        self.entries = gamma * np.array([p for m in self.moves for p in m.onward.values()])

    def __call__(
        self, chain: Mapping[int, Move], values: Mapping[int, float]
    ) -> dict[int, Move] | None:
        """A better policy than `chain`, whose exact values are given; or None if it is optimal."""
        v = np.array([values[s] for s in self.options])
        taken = self.first_of + [moves.index(chain[s]) for s, moves in self.options.items()]
        for sweep in range(SWEEPS):
            ahead = self.entries * v[self.columns]
            q = self.reward + np.bincount(self.rows, ahead, len(self.moves))
            size = abs(self.reward) + np.bincount(self.rows, abs(ahead), len(self.moves))
            best = np.maximum.reduceat(q, self.first_of)
            behind = best - q[taken] > MARGIN * np.maximum.reduceat(size, self.first_of)
            if not behind.any():
                if sweep == 0:
                    return None
                break
            switches = np.flatnonzero((q == best[self.state_of]) & behind[self.state_of])
            taken[self.state_of[switches]] = switches
            v = q[taken]
        else:
            self._spread(v.tolist(), taken, self.state_of[switches].tolist())
        return {s: self.moves[index] for s, index in zip(self.options, taken, strict=True)}

    def _spread(self, v: list[float], taken: NDArray[np.intp], improved: list[int]) -> None:
        """Pass the latest gains back, the highest values first, as far as they go.

        A sweep carries news by only one state, which would take too long on a long corridor.
        """
        order = np.argsort(self.columns, kind="stable")
        ways_in = self.rows[order].tolist()
        first = np.searchsorted(self.columns[order], np.arange(len(v) + 1)).tolist()
        queue, done = sorted((-v[s], s) for s in improved), set()
        while queue:
            _, t = heapq.heappop(queue)
            if t in done:
                continue
            done.add(t)
            for index in ways_in[first[t] : first[t + 1]]:
                s, move = int(self.state_of[index]), self.moves[index]
                ahead = [self.gamma * p * v[self.place[u]] for u, p in move.onward.items()]
                terms = [move.reward, *ahead]
                if s not in done and sum(terms) - v[s] > MARGIN * (
                    abs(v[s]) + sum(map(abs, terms))
                ):
                    v[s], taken[s] = sum(terms), index
                    heapq.heappush(queue, (-v[s], s))
