"""Bug hunt.

This program runs off-policy n-step SARSA. It raises no error and its numbers look plausible, but
it holds three mistakes, each of them found in real code. Mend it, so that it does this:

    G = R_τ+1 + γ R_τ+2 + … + γ^(h−τ−1) R_h + γ^(h−τ) Q(S_h, A_h),  where h = min(τ + n, T)
    Q(S_τ, A_τ) ← Q(S_τ, A_τ) + α · ρ_τ+1 ⋯ ρ_h · (G − Q(S_τ, A_τ))    (7.11)

A_k is the action that is taken at time k, and ρ_k = π(A_k|S_k) / b(A_k|S_k) says how much likelier
π was to take it than b was when it did. Each action is drawn on arriving in its state, before the
update that then falls due. A terminal state has no action and no value. A time limit bootstraps.

>>> Q = new_table(["A", "B"], ["left", "right"])
>>> Q["A"]["left"] = 1.0
>>> Q["B"]
{'left': 0.0, 'right': 0.0}

You pass when all three are mended, without rlcore's learner or estimators. Keep the functions'
names and parameters. Hunt by reading first, as the checker names what is left:    rlcore check 15
"""

import math
from collections.abc import Callable
from typing import Any

from rlcore import Environment

Table = dict[Any, dict[Any, float]]  # Q[state][action]


def new_table(states: list[Any], actions: list[Any]) -> Table:
    """A table in which every action of every state starts at 0."""
    return dict.fromkeys(states, dict.fromkeys(actions, 0.0))


def learn_episode(
    env: Environment,
    Q: Table,
    choose: Callable[[Any], Any],  # choose(state) draws an action at random from b
    b: Callable[[Any, Any], float],  # b(state, action) is ε-greedy on Q
    pi: Callable[[Any, Any], float],  # pi(state, action) is fixed
    n: int,
    alpha: float,
    gamma: float,
    rng: Any,
) -> None:
    """Play one episode, and update Q in place."""
    states = [env.reset(rng)]
    actions = [choose(states[0])]
    rewards: list[float] = []
    tau, over = 0, False
    while not over or tau < len(rewards):
        if not over:
            outcome = env.step(actions[-1], rng)
            states.append(outcome.state)
            rewards.append(outcome.reward)
            over = outcome.terminated or outcome.truncated
            if not outcome.terminated:
                actions.append(choose(outcome.state))
        h = len(rewards)
        if over or h - tau == n:
            G = sum(gamma**k * reward for k, reward in enumerate(rewards[tau:]))
            if not outcome.terminated:
                G += gamma ** (h - tau) * Q[states[h]][choose(states[h])]
            rho = math.prod(
                pi(states[k], actions[k]) / b(states[k], actions[k])
                for k in range(tau + 1, len(actions))
            )
            row, action = Q[states[tau]], actions[tau]
            row[action] += alpha * rho * (G - row[action])
            tau += 1
