"""An order in which to eliminate states that keeps the matrices small: nested dissection.

Cut the states in two along a thin line, take each half in the same way, and the line last.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

BLOCK = 128
LANDMARKS = 4


def blocks(neighbours: Mapping[int, Iterable[int]]) -> Iterator[list[int]]:
    """All the states, at most BLOCK at a time."""
    states = np.array(sorted(neighbours, reverse=True), dtype=int)
    distances = np.zeros((len(states), LANDMARKS), dtype=int)
    if len(states) > BLOCK:
        landmark = states[-1]
        for k in range(LANDMARKS):  # each as far as can be from those before it
            steps = _distances(neighbours, int(landmark))
            distances[:, k] = [steps.get(s, len(states)) for s in states.tolist()]
            landmark = states[distances[:, : k + 1].min(axis=1).argmax()]
    return _dissect(states, distances)


def _distances(neighbours: Mapping[int, Iterable[int]], landmark: int) -> dict[int, int]:
    steps, queue = {landmark: 0}, [landmark]
    for s in queue:
        for t in neighbours[s]:
            if t not in steps:
                steps[t] = steps[s] + 1
                queue.append(t)
    return steps


def _dissect(states: NDArray[np.int_], distances: NDArray[np.int_]) -> Iterator[list[int]]:
    """The states at one distance from a landmark part the nearer ones from the farther."""
    if len(states) > BLOCK:
        sides = np.sign(distances - np.sort(distances, axis=0)[len(states) // 2])
        side = sides[:, (sides == 0).sum(axis=0).argmin()]
        for half in (side < 0, side > 0):
            yield from _dissect(states[half], distances[half])
        states = states[side == 0]
    for start in range(0, len(states), BLOCK):
        yield states[start : start + BLOCK].tolist()
