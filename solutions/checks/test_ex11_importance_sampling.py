"""Checks for importance sampling. Run them with `rlcore check 11`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyOffPolicySarsa", learns="Q", off_policy=True)

test_middle_actions = windows(
    "The actions inside the window each bring their ratio", points=3, ratio_one_at=(0, -1)
)
test_first_action = windows("The first action brings no ratio", points=2, ratio_one_at=(-1,))
test_last_action = windows(
    "The action that is bootstrapped from brings its ratio",
    points=2,
    ratio_one_at=(0,),
    terminated=False,
)
test_episode_end = windows(
    "The product stops at the last action of the episode",
    points=2,
    ratio_one_at=(0,),
    terminated=True,
)
test_whole_update = windows("All of it, on one window after another", points=1, reused=True)
