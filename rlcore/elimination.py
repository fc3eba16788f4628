"""Solving the Bellman equations v = r + γ P v of one policy, by eliminating states one by one.

To eliminate a state is to put its equation in place of its value wherever that is used. While
states have few neighbours this is done on dicts, so a large grid never needs a large matrix. The
well-connected states that remain are left to numpy.

Wherever 1 − P(s|s) is needed, it is found by adding up the ways to leave s. With no probabilities
subtracted, the answer stays accurate at γ = 1 even if episodes are astronomically long.
"""

from __future__ import annotations

import heapq
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from rlcore.model_reader import Move

#: Eliminating one of m states costs numpy as much as m² / SPEED_RATIO operations on dicts.
SPEED_RATIO = 1000


def solve(chain: Mapping[int, Move], gamma: float) -> dict[int, float]:
    """The value of each state of `chain`. At γ = 1, episodes must end from every one."""
    # Discounting is the same as ending with probability 1 − γ at each step.
    reward = {s: move.reward for s, move in chain.items()}
    end = {s: (1 - gamma) + gamma * move.end for s, move in chain.items()}
    onward = {s: {t: gamma * p for t, p in m.onward.items() if t != s} for s, m in chain.items()}
    sources: dict[int, set[int]] = {s: set() for s in chain}
    for s, row in onward.items():
        for t in row:
            sources[t].add(s)

    def cost(s: int) -> int:
        return len(sources[s]) * len(onward[s])

    eliminated = []
    queue = sorted((cost(s), s) for s in chain)
    while queue:
        queued_cost, s = heapq.heappop(queue)
        if cost(s) > queued_cost:
            heapq.heappush(queue, (cost(s), s))
            continue
        if queued_cost > 100 + len(onward) ** 2 / SPEED_RATIO:
            break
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

    values = _solve_rest(onward, end, reward) if onward else {}
    for s, row, leave in reversed(eliminated):
        values[s] = (reward[s] + sum([p * values[t] for t, p in row.items()])) / leave
    return values


def _solve_rest(
    onward: dict[int, dict[int, float]], end: dict[int, float], reward: dict[int, float]
) -> dict[int, float]:
    place = {s: index for index, s in enumerate(onward)}
    P = np.zeros((len(place), len(place)))
    for s, row in onward.items():
        P[place[s], [place[t] for t in row]] = list(row.values())
    with np.errstate(all="ignore"):
        v = _by_halves(
            P, np.array([[end[s]] for s in place]), np.array([[reward[s]] for s in place])
        )
    return dict(zip(place, v[:, 0].tolist(), strict=True))


def _by_halves(
    P: NDArray[np.float64], end: NDArray[np.float64], R: NDArray[np.float64]
) -> NDArray[np.float64]:
    """X = R + P X for each column of R, by eliminating the first half of the states at once."""
    if len(P) == 1:
        return R / end
    k, rest = len(P) // 2, len(P) - len(P) // 2
    # From the first half: where it is left to, how often the episode ends in it, and what it pays.
    leave = end[:k] + P[:k, k:].sum(axis=1, keepdims=True)
    first = _by_halves(P[:k, :k], leave, np.hstack([P[:k, k:], end[:k], R[:k]]))
    second = np.hstack([P[k:, k:], end[k:], R[k:]]) + P[k:, :k] @ first
    X = _by_halves(second[:, :rest], second[:, rest : rest + 1], second[:, rest + 1 :])
    return np.vstack([first[:, rest + 1 :] + first[:, :rest] @ X, X])
