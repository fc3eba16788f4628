"""Which mistakes a wrong number is consistent with, on cases that can be worked by hand."""

import pytest

from rlcore import (
    ActionValues,
    ExpectedSarsa,
    FixedPolicy,
    LambdaReturn,
    NStepSarsa,
    NStepTD,
    OffPolicySarsa,
    PerDecisionTD,
    RandomWalk,
    TreeBackup,
    Window,
)
from rlcore.grading.mistakes.distortions import consistent_mistakes

PI = FixedPolicy({s: {0: p, 1: 1 - p} for s, p in zip("ABC", (0.75, 0.25, 0.25), strict=True)})
TWO_STEPS = Window(
    states="ABC",
    actions=[0, 0, 1],
    rewards=[1, 2],
    gamma=0.5,
    target_policy=PI,
    behavior_probs=[0.5, 0.5, 0.25],
)
V = {"A": 1, "B": 4, "C": 8}
Q = {("A", 0): 1, ("A", 1): 0, ("B", 0): 4, ("B", 1): 8, ("C", 0): 4, ("C", 1): 16}


def ids(*arguments, **options):
    return [mistake.id for mistake in consistent_mistakes(*arguments, **options)]


def test_at_two_steps_discounting_once_is_also_off_by_one():
    assert ids(6, NStepTD(), TWO_STEPS, V) == [
        "bootstrap-discounted-once",
        "bootstrap-discount-off-by-one",
    ]


def test_the_right_answer_and_a_wild_one_fit_no_mistake():
    assert ids(4, NStepTD(), TWO_STEPS, V) == ids(123, NStepTD(), TWO_STEPS, V) == []


def test_mistakes_at_the_end_of_an_episode():
    window = Window(states="ABCD", rewards=[1, 2, 4], gamma=0.5, terminated=True)
    assert ids(5.25, NStepTD(), window, V) == ["reversed-discount"]
    assert ids(13, NStepTD(), window, {**V, "D": 80}) == ["bootstrap-from-terminal"]


@pytest.mark.parametrize(
    ("estimator", "table", "answer", "mistake"),
    [
        (ExpectedSarsa(), Q, 1 + 1 + 0.25 * 16, "max-instead-of-sample"),
        (NStepSarsa(), Q, 1 + 1 + 0.25 * 4, "bootstrap-from-wrong-state"),
        (TreeBackup(), Q, 1 + 0.5 * (6 + 0.5 * 8.5), "expectation-under-behavior"),
        (TreeBackup(), Q, 1 + 0.5 * (7 + 0.25 * 8.5), "taken-action-left-in-leaves"),
        (PerDecisionTD(), V, 1.5 * (1 + 0.5 * 0.5 * 6), "control-variate-missing"),
        (LambdaReturn(0.5), V, 0.5 * 3 + 0.25 * 4, "lambda-tail-weight"),
    ],
)
def test_a_wrong_target(estimator, table, answer, mistake):
    assert mistake in ids(answer, estimator, TWO_STEPS, table)


@pytest.mark.parametrize(
    ("new", "mistake"),
    [
        (1 + 0.5 * 0.5 * 5, "ratio-stops-early"),
        (1 + 0.5 * 2.25 * 5, "ratio-includes-first-action"),
        (1 + 0.5 * 5, "ratio-missing"),
        (1 + 0.5 * (1.5 * 6 - 1), "ratio-on-wrong-term"),
    ],
)
def test_a_wrong_new_value(new, mistake):
    table = ActionValues(RandomWalk(3))
    table.update(Q)
    assert mistake in ids(new, OffPolicySarsa(), TWO_STEPS, table, alpha=0.5)


def test_gamma_zero_is_no_trouble():
    window = Window(states="ABC", rewards=[1, 2], gamma=0)
    assert "first-reward-discounted" in ids(0, NStepTD(), window, V)
