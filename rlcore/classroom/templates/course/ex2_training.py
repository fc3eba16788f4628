"""Train the courier.

Fill in a table, in at most 400 episodes of `env`. The choice of n, α, γ and ε is yours, and you may
change them between episodes.

`q_learning` below is your own, so hand in both files. If yours does not work, write one-step
Q-learning here instead: only the score counts, and no mistake in exercise 1 need cost you twice.

You pass when the table's greedy policy has a mean return of at least 4. The best possible is
about 8. Try it with: rlcore check ex2_training.py
"""

import numpy as np
from courier import Courier, greedy_return
from ex1_q_learning import q_learning


def train(env, rng):
    """The array `Q[state, action]`, after learning."""
    Q = np.zeros((env.n_states, env.n_actions))
    # BEGIN SOLUTION
    # Long returns carry the first deliveries far back. Short ones then correct for the exploring.
    q_learning(env, Q, n=4, alpha=0.3, gamma=0.95, epsilon=0.2, episodes=100, rng=rng)
    q_learning(env, Q, n=1, alpha=0.2, gamma=0.95, epsilon=0.3, episodes=300, rng=rng)
    # END SOLUTION
    return Q


if __name__ == "__main__":
    print(greedy_return(train(Courier(), np.random.default_rng(0))))
