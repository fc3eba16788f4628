"""Checks for the n-step return. Run them with `rlcore check 1`."""

from functools import partial

from rlcore.grading import return_check

NUMBERS = [float(x) for x in range(-20, 21) if x]


def draw(rng, size, rewards=True, bootstrap=True):
    n = (1, 2, 3, 4, 5, 6, 12, 40)[size - 1]
    scale = 1 if size <= 4 else 8
    paid = [x / scale for x in rng.sample(NUMBERS, n)]
    if size > 5:
        paid[1:3] = 0.0, paid[0]  # real episodes are full of zeros and repeats
    return {
        "rewards": paid if rewards else [0.0] * n,
        "gamma": (0.5, 0.5, 0.9, 0.8, 1.0, 0.3, 0.9, 0.99)[size - 1],
        "bootstrap": rng.choice(NUMBERS) / scale if bootstrap else 0.0,
    }


returns = partial(return_check, "n_step_return")

test_rewards = returns(
    "Each reward is discounted by how far off it is", points=4, draw=partial(draw, bootstrap=False)
)
test_bootstrap = returns(
    "The bootstrap is discounted by how far off it is", points=4, draw=partial(draw, rewards=False)
)
test_whole_return = returns("Rewards and bootstrap together", points=2, draw=draw)
