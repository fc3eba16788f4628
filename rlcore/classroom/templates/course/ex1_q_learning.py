"""n-step Q-learning.

Act ε-greedily. Update each pair that you visit as soon as its n rewards are in:

    G = R_τ+1 + γ R_τ+2 + … + γⁿ⁻¹ R_τ+n + γⁿ max_a Q(S_τ+n, a)
    Q(S_τ, A_τ) ← Q(S_τ, A_τ) + α (G − Q(S_τ, A_τ))

When an episode ends, update the visits that are left, oldest first, with the rewards that they
have. A terminal state is worth 0. An episode that is only truncated still bootstraps.

You pass when every update is right, however you draw your random numbers.
Try it with: rlcore check ex1_q_learning.py
"""

from courier import epsilon_greedy


def q_learning(env, Q, n, alpha, gamma, epsilon, episodes, rng):
    """Learn for so many episodes, changing the array `Q[state, action]` in place."""
    # BEGIN SOLUTION
    for _ in range(episodes):
        (state, _), over = env.reset(), False
        visits, rewards = [], []  # of the steps that still await their update
        while not over:
            action = epsilon_greedy(Q[state], epsilon, rng)
            visits.append((state, action))
            state, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            over = terminated or truncated
            while len(visits) == n or (over and visits):
                G = 0.0 if terminated else Q[state].max()
                for later in reversed(rewards):
                    G = later + gamma * G
                visit = visits.pop(0)
                rewards.pop(0)
                Q[visit] += alpha * (G - Q[visit])
    # END SOLUTION
