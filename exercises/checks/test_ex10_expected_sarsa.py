"""Checks for Expected SARSA. Run them with `rlcore check 10`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyExpectedSarsa", learns="Q")

test_rewards = windows("The rewards are discounted", points=1, zero="values")
test_expectation = windows(
    "The bootstrap averages over the policy",
    points=4,
    steps=1,
    terminated=False,
    zero="rewards",
    gamma=1.0,
)
test_bootstrap = windows("The bootstrap is discounted", points=2, zero="rewards", terminated=False)
test_episode_end = windows("A terminal state is worth 0", points=1, terminated=True, gamma=1.0)
test_whole_target = windows("All of it, on one window after another", points=2, reused=True)
