"""The usual chapter 7 scripts: environment, policy, return and update fused in one function.

They follow the book's pseudocode, with numpy tables, as a course's notes would.
"""

import numpy as np


class Cliff:
    """The cliff of example 6.6, with states and actions as array indices."""

    MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]

    def reset(self):
        self.row, self.column = 3, 0
        return 36

    def step(self, action):
        down, right = self.MOVES[action]
        self.row, self.column = (
            min(3, max(0, self.row + down)),
            min(11, max(0, self.column + right)),
        )
        if self.row == 3 and 0 < self.column < 11:
            return self.reset(), -100.0, False
        return 12 * self.row + self.column, -1.0, (self.row, self.column) == (3, 11)


def sarsa_on_the_cliff(episodes, n, argmax=np.argmax, alpha=0.1, gamma=1.0, epsilon=0.1):
    """Train, and return the number of steps taken."""
    env, q, rng, steps = Cliff(), np.zeros((48, 4)), np.random.default_rng(0), 0

    def act(state):
        return rng.integers(4) if rng.random() < epsilon else int(argmax(q[state]))

    for _ in range(episodes):
        visited, paid, over, tau = [env.reset()], [], False, 0
        taken = [act(visited[0])]
        while not over or tau < len(paid):
            if not over:
                state, reward, over = env.step(taken[-1])
                visited.append(state)
                paid.append(reward)
                if not over:
                    taken.append(act(state))
            if over or len(paid) - tau == n:
                target = sum(gamma**k * reward for k, reward in enumerate(paid[tau:]))
                if not over:
                    target += gamma**n * q[visited[-1], taken[-1]]
                q[visited[tau], taken[tau]] += alpha * (target - q[visited[tau], taken[tau]])
                tau += 1
        steps += len(paid)
    return steps


def td_on_the_walk(episodes, n, alpha=0.1, gamma=1.0):
    """Train, and return the number of steps taken."""
    v, rng, steps = np.zeros(21), np.random.default_rng(0), 0
    for _ in range(episodes):
        walk = [10]
        while walk[-1] not in (0, 20):
            walk.append(walk[-1] + (-1 if rng.random() < 0.5 else 1))
        paid = [0.0] * (len(walk) - 2) + [1.0 if walk[-1] else -1.0]
        for tau in range(len(paid)):
            target = sum(gamma**k * reward for k, reward in enumerate(paid[tau : tau + n]))
            if tau + n < len(paid):
                target += gamma**n * v[walk[tau + n]]
            v[walk[tau]] += alpha * (target - v[walk[tau]])
        steps += len(paid)
    return steps
