"""Checks for the lambda-return. Run them with `rlcore check 14`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyLambdaReturn", learns="V")

LAMBDAS = {"lam": [0.9, 0.25, 0.6, 0.8, 0.5]}

test_lambda_zero = windows(
    "lambda = 0 is the one-step return", points=1, settings={"lam": [0.0]}, terminated=False
)
test_lambda_one = windows(
    "lambda = 1 is the longest return", points=2, settings={"lam": [1.0]}, terminated=False
)
test_in_between = windows(
    "Other lambdas average all the returns", points=4, settings=LAMBDAS, terminated=False
)
test_episode_end = windows(
    "Only the longest return meets the terminal state", points=2, settings=LAMBDAS, terminated=True
)
test_whole_target = windows(
    "All of it, on one window after another", points=1, settings=LAMBDAS, reused=True
)
