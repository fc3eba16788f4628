"""Checks for Q(sigma). Run them with `rlcore check 13`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyQSigma", learns="Q", off_policy=True)

SIGMAS = {"sigma": [0.75, 0.25, 0.6, 0.1, 0.5]}

test_no_sampling = windows(
    "sigma = 0 is tree backup", points=2, settings={"sigma": [0.0]}, terminated=False
)
test_full_sampling = windows(
    "sigma = 1 samples, with a control variate",
    points=2,
    settings={"sigma": [1.0]},
    terminated=False,
)
test_in_between = windows("Other sigmas blend the two", points=3, settings=SIGMAS, terminated=False)
test_episode_end = windows(
    "The last reward of an episode has no branches after it",
    points=2,
    settings=SIGMAS,
    terminated=True,
)
test_whole_target = windows(
    "All of it, on one window after another", points=1, settings=SIGMAS, reused=True
)
