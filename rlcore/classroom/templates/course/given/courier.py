"""The courier's world, and two helpers. Checks use the course's copy of this file."""

import numpy as np

SIZE = 5
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]  # up, down, left, right
SLIP = 0.1
TIME_LIMIT = 100


class Courier:
    """Walk to the parcel, and then to the door, on a grid of 5 by 5 cells.

    Each step pays −1, but the delivery pays +20 and terminates the episode. One move in ten is
    replaced by a random one. An episode is truncated after 100 steps. `floor` picks the corners at
    which the parcel and the door are, and `seed` the starts and the slips.

    A state is a number below `n_states`, which tells the cell and whether the parcel is in hand.
    `reset` and `step` return what Gymnasium's do.
    """

    n_states, n_actions = 2 * SIZE * SIZE, len(MOVES)

    def __init__(self, floor=0, seed=0):
        corners = [(0, 0), (0, SIZE - 1), (SIZE - 1, SIZE - 1), (SIZE - 1, 0)]
        self.parcel, self.door = corners[floor % 4], corners[(floor + 2) % 4]
        self.episodes = 0
        self._rng = np.random.default_rng(seed)

    def reset(self):
        self.episodes += 1
        self._cell = tuple(self._rng.integers(1, SIZE - 1, size=2).tolist())
        self._loaded, self._steps = False, 0
        return self._state(), {}

    def step(self, action):
        if self._rng.random() < SLIP:
            action = self._rng.integers(len(MOVES))
        moved = (x + step for x, step in zip(self._cell, MOVES[action], strict=True))
        self._cell = tuple(min(max(x, 0), SIZE - 1) for x in moved)
        self._loaded |= self._cell == self.parcel
        self._steps += 1
        terminated = self._loaded and self._cell == self.door
        truncated = self._steps >= TIME_LIMIT
        return self._state(), 20.0 if terminated else -1.0, terminated, truncated, {}

    def _state(self):
        return (self._loaded * SIZE + self._cell[0]) * SIZE + self._cell[1]


def epsilon_greedy(values, epsilon, rng):
    """An action for one row of Q: any with probability `epsilon`, and otherwise one of the best."""
    if rng.random() < epsilon:
        return int(rng.integers(len(values)))
    best = np.flatnonzero(values == values.max())
    return int(best[rng.integers(len(best))])


def greedy_return(Q, floor=0, episodes=200):
    """The mean undiscounted return of always taking the action that `Q` rates best."""
    env, total = Courier(floor, seed=2**31), 0.0
    for _ in range(episodes):
        (state, _), over = env.reset(), False
        while not over:
            state, reward, terminated, truncated, _ = env.step(np.argmax(Q[state]))
            total, over = total + reward, terminated or truncated
    return total / episodes
