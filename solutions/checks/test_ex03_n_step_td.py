"""Checks for n-step TD. Run them with `rlcore check 3`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyTD", learns="V")

test_rewards = windows("The rewards are discounted", points=3, zero="values")
test_bootstrap = windows(
    "The bootstrap is the discounted value of the last state",
    points=3,
    zero="rewards",
    terminated=False,
)
test_episode_end = windows("A terminal state is worth 0", points=2, terminated=True, gamma=1.0)
test_whole_target = windows("All of it, on one window after another", points=2, reused=True)
