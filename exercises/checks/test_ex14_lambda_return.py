"""Checks for the lambda-return. Run them with `rlcore check 14`."""

from functools import partial

from rlcore.grading import estimator_check

windows = partial(estimator_check, "MyLambdaReturn", learns="V")

LAMBDAS = {"lam": [0.9, 0.25, 0.6, 0.8, 0.5]}


def long_window(states, rewards, **values):
    case = {"gamma": 0.9, "terminated": False, "tau": 0, "states": list(states), "rewards": rewards}
    return {**case, "values": {**dict.fromkeys(states, 1.0), **values}, "settings": {"lam": 0.1}}


# A return counts however small its weight is.
SMALL_WEIGHTS = [
    long_window("ABCDEF", [1.0, 2.0, 3.0, 4.0, 5.0], F=900.0),
    long_window("ABCDEFGHI", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], H=1e7),
]

test_lambda_zero = windows(
    "lambda = 0 is the one-step return", points=1, settings={"lam": [0.0]}, terminated=False
)
test_lambda_one = windows(
    "lambda = 1 is the longest return", points=2, settings={"lam": [1.0]}, terminated=False
)
test_in_between = windows(
    "Other lambdas average all the returns",
    points=4,
    cases=SMALL_WEIGHTS,
    settings=LAMBDAS,
    terminated=False,
)
test_episode_end = windows(
    "Only the longest return meets the terminal state", points=2, settings=LAMBDAS, terminated=True
)
test_whole_target = windows(
    "All of it, on one window after another", points=1, settings=LAMBDAS, reused=True
)
