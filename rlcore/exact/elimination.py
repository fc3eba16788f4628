"""Solving the Bellman equations v = r + γ P v of one policy, by eliminating states.

To eliminate a state is to put its equation in place of its value wherever that is used. States
with few neighbours go first, one at a time. The others go in blocks, with a matrix for only the
block and the states around it, so that a large grid never needs a large matrix.

Wherever 1 − P(s|s) is needed, it is found by adding up the ways to leave s. With no probabilities
subtracted, the answer stays accurate at γ = 1 even if episodes are astronomically long.
"""

from __future__ import annotations

import heapq
import operator
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlcore.exact.dissection import blocks
from rlcore.exact.model import Move
from rlcore.support.memo import Memo

Matrix: TypeAlias = NDArray[np.float64]

#: A state is eliminated on its own if (ways in) × (ways out) is at most this.
FEW = 16


def solve(chain: Mapping[int, Move], gamma: float) -> dict[int, float]:
    """The value of each state of `chain`. At γ = 1, episodes must end from every one."""
    equations = _Equations(chain, gamma)
    eliminated = equations.eliminate_singly()
    with np.errstate(all="ignore"):
        values = equations.solve_in_blocks()
    for s, row, leave in reversed(eliminated):
        values[s] = (equations.reward[s] + sum([p * values[t] for t, p in row.items()])) / leave
    return values


class _Equations:
    """For each state: its reward, its chance of ending, and its chances of going to others."""

    def __init__(self, chain: Mapping[int, Move], gamma: float) -> None:
        # Discounting is the same as ending with probability 1 − γ at each step.
        self.reward = {s: move.reward for s, move in chain.items()}
        self.end = {s: (1 - gamma) + gamma * move.end for s, move in chain.items()}
        discounted = Memo[float](operator.mul, gamma)  # so that equal chances share one float
        self.onward = {
            s: {t: discounted[p] for t, p in move.onward.items() if t != s}
            for s, move in chain.items()
        }
        self.sources: dict[int, set[int]] = {s: set() for s in chain}
        for s, row in self.onward.items():
            for t in row:
                self.sources[t].add(s)

    def eliminate_singly(self) -> list[tuple[int, dict[int, float], float]]:
        """Eliminate the cheapest states. Give each with its last row and its chance of leaving."""
        reward, end, onward, sources = self.reward, self.end, self.onward, self.sources
        eliminated = []
        queue = [(0, -s) for s in sorted(onward, reverse=True)]  # (cost when last seen, −state)
        while queue and queue[0][0] <= FEW:
            seen, s = queue[0][0], -heapq.heappop(queue)[1]
            if (cost := len(sources[s]) * len(onward[s])) > seen:
                heapq.heappush(queue, (cost, -s))
                continue
            row = onward.pop(s)
            leave = end[s] + sum(row.values())
            eliminated.append((s, row, leave))
            for source in sources[s]:
                other = onward[source]
                share = other.pop(s) / leave
                reward[source] += share * reward[s]
                end[source] += share * end[s]
                for t, p in row.items():
                    other[t] = other.get(t, 0.0) + share * p
                other.pop(source, None)
            for t in row:
                sources[t] |= sources[s]
                sources[t] -= {s, t}
            del sources[s]
        return eliminated

    def solve_in_blocks(self) -> dict[int, float]:
        """The values of the states that are left.

        Eliminating a block changes the equations of its *front*, the states left next to it.
        Those changes wait, as a matrix, for the first block that holds a state of that front.
        """
        neighbours = {s: tuple(self.sources[s].union(row)) for s, row in self.onward.items()}
        order = list(blocks(neighbours))
        turn = {s: index for index, block in enumerate(order) for s in block}
        waiting: dict[int, list[tuple[list[int], Matrix]]] = {}
        eliminated = []
        for index, block in enumerate(order):
            earlier = waiting.pop(index, [])
            near = set[int]().union(*map(neighbours.pop, block), *[old for old, _ in earlier])
            front = sorted(s for s in near if turn[s] > index)
            place = {s: k for k, s in enumerate(block + front)}
            system = self._assemble(block, place)
            for old, changes in earlier:
                rows = [place[s] for s in old]
                system[np.ix_(rows, [*rows, -2, -1])] += changes
            solved, changes = _eliminate(system, len(block))
            if front:
                waiting.setdefault(min(map(turn.__getitem__, front)), []).append((front, changes))
            eliminated.append((block, front, solved))
        values: dict[int, float] = {}
        for block, front, solved in reversed(eliminated):
            found = solved @ [*(values[s] for s in front), 0.0, 1.0]
            values.update(zip(block, found.tolist(), strict=True))
        return values

    def _assemble(self, block: list[int], place: Mapping[int, int]) -> Matrix:
        """[P | end | reward] for the states of `place`, with only the entries of `block`."""
        system = np.zeros((len(place), len(place) + 2))
        for s in block:
            row, column = system[place[s]], system[:, place[s]]
            row[-2:] = self.end[s], self.reward[s]
            for t in self.onward[s].keys() & place.keys():
                row[place[t]] = self.onward[s][t]
            for source in self.sources[s]:
                if place.get(source, 0) >= len(block):
                    column[place[source]] = self.onward[source][s]
        return system


def _eliminate(system: Matrix, k: int) -> tuple[Matrix, Matrix]:
    """Eliminate the first `k` states of [P | end | reward].

    Give those states' rows, and then the others', both without the first `k` columns.
    """
    if k == 1:
        solved = system[:1, 1:] / system[0, 1:-1].sum()
    else:
        half = k // 2
        upper, rest = _eliminate(system[:k], half)
        lower, _ = _eliminate(rest, k - half)
        solved = np.vstack([upper[:, k - half :] + upper[:, : k - half] @ lower, lower])
    return solved, system[k:, k:] + system[k:, :k] @ solved
