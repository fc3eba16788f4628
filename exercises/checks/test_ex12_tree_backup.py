"""Checks for tree backup. Run them with `rlcore check 12`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyTreeBackup", learns="Q", off_policy=True)

test_one_step = windows("One step is Expected SARSA", points=2, steps=1, terminated=False)
test_spine = windows("Later rewards are weighted by the target policy", points=2, zero="values")
test_leaves = windows(
    "The actions not taken count at their estimates", points=3, zero="rewards", terminated=False
)
test_episode_end = windows(
    "The last reward of an episode has no branches after it", points=2, terminated=True
)
test_whole_target = windows("All of it, on one window after another", points=1, reused=True)
