"""A check returns what it saw. Here that is a score, since no two training runs are alike."""

import numpy as np
from courier import Courier, greedy_return

from rlcore.grading import check


@check(points=6, at_least=4, seconds=5, cases=[{"floor": 0, "seed": 1}, {"floor": 1, "seed": 2}])
def test_the_courier_delivers(answer, floor, seed):
    """The greedy policy delivers quickly"""
    env = Courier(floor, seed)
    Q = answer.train(env, np.random.default_rng(seed))
    assert 0 < env.episodes <= 400, f"Train for 1 to 400 episodes, not {env.episodes}."
    return greedy_return(Q, floor)
