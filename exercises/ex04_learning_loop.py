"""The whole loop, by hand.

Put the schedule and the return together, with no help from rlcore's learner or estimators. Take
the episodes in order. In each, update the times τ = 0 … T − 1 in order, with h = min(τ + n, T):

    G = R_τ+1 + γ R_τ+2 + … + γ^(h−τ−1) R_h + γ^(h−τ) V(S_h)
    V(S_τ) ← V(S_τ) + α (G − V(S_τ))    (7.2)

Each update reads the table as the ones before have left it. A terminal state is worth 0, whatever
the table holds for it. But an episode that only ran out of time did not reach a terminal state, so
its last state is bootstrapped from like any other.

With n = 2, the final reward reaches the last two visits, and not yet the first:

>>> V = {"A": 0.0, "B": 0.0, "C": 0.0, "end": 0.0}
>>> walk = Episode(["A", "B", "C", "end"], [0.0, 0.0, 1.0], terminated=True, truncated=False)
>>> n_step_td([walk], V, n=2, alpha=0.5, gamma=1.0)
>>> V
{'A': 0.0, 'B': 0.5, 'C': 0.5, 'end': 0.0}

You pass when your table ends up right for any episodes. To check it:    rlcore check 4
"""

from typing import NamedTuple


class Episode(NamedTuple):
    states: list[str]  # S_0 … S_T
    rewards: list[float]  # R_1 … R_T, at least one: rewards[t] is for leaving states[t]
    terminated: bool  # S_T is terminal
    truncated: bool  # time ran out. If S_T is terminal as well, it is still worth 0


def n_step_td(
    episodes: list[Episode], values: dict[str, float], n: int, alpha: float, gamma: float
) -> None:
    """Learn from the episodes, changing `values` in place. It has an entry for every state."""
    raise NotImplementedError("Replace this line with your answer.")
