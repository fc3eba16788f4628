"""A table owns its update; and Q-learning and softmax, which came with that."""

import math

import pytest

import rlcore
from rlcore import ContractError, InputError, NStepLearner, Update, ValueTable
from rlcore.tables.preview import would_become
from rlcore.testing import check


class Line(ValueTable):
    """V(s) = w₀ + w₁ s / 5."""

    holds = "V"

    def __init__(self):
        self.w, self.begun = [0.0, 0.0], 0

    def __getitem__(self, state):
        return self.w[0] + self.w[1] * state / 5

    def __setitem__(self, state, value):
        self.w[0] += value - self[state]

    def learn(self, key, target, alpha, weight, window):
        step = alpha * weight * (target - self[key])
        self.w = [self.w[0] + step, self.w[1] + step * key / 5]

    def begin_episode(self):
        self.begun += 1


def rightward(values, alpha=0.5):
    env = rlcore.RandomWalk(5)
    policy = rlcore.FixedPolicy(dict.fromkeys(range(1, 6), {"right": 1}))
    return NStepLearner(env, policy, values, rlcore.NStepTD(), n=1, alpha=alpha)


def test_the_new_value_is_read_back_from_the_table():
    run = rightward(Line(), alpha=0.25)
    last = [event for event in run.events() if isinstance(event, Update)][-1]
    assert (last.key, last.old, last.target, last.new) == (5, 0, 1, 0.5)  # 0.25 + 0.25·5/5
    assert would_become(run.values, 5, 1, 0.25, 1, last.window) == 0.75
    assert run.values.w == [0.25, 0.25]


def test_the_table_is_told_when_each_episode_begins():
    run = rightward(Line())
    run.train(3)
    assert run.values.begun == 3


def test_only_a_table_with_its_own_update_takes_alpha_above_1():
    assert rightward(Line(), alpha=1.5).alpha == 1.5
    with pytest.raises(InputError, match="at most 1"):
        rightward(rlcore.StateValues(rlcore.RandomWalk(5)), alpha=1.5)


def test_check_accepts_features_and_refuses_an_update_that_goes_the_wrong_way():
    class Backward(Line):
        def learn(self, key, target, alpha, weight, window):
            super().learn(key, target, -alpha, weight, window)

    check(Line(), rlcore.RandomWalk(5))
    with pytest.raises(ContractError, match="toward the target"):
        check(Backward(), rlcore.RandomWalk(5))


def test_q_learning_maxes_over_actions_that_the_policy_leaves_out():
    env = rlcore.RandomWalk(5)
    run = rightward(rlcore.StateValues(env))
    run.values, run.estimator = rlcore.ActionValues(env), rlcore.NStepQLearning()
    run.values[4, "left"] = 8
    assert next(event for event in run.events() if isinstance(event, Update)).target == 8


def test_one_step_q_learning_finds_the_optimal_values_under_a_uniform_policy():
    env = rlcore.RandomWalk(5)
    q = rlcore.ActionValues(env)
    estimator = rlcore.NStepQLearning()
    NStepLearner(env, rlcore.UniformPolicy(env), q, estimator, n=1, alpha=1, gamma=0.5).train(100)
    assert dict(q) == pytest.approx(rlcore.optimal_action_values(env, 0.5))


def test_softmax_does_not_overflow_and_needs_a_temperature_above_0():
    env = rlcore.RandomWalk(5)
    q = rlcore.ActionValues(env, initial=1e6)
    q[1, "right"] += 2 * math.log(4)
    assert rlcore.Softmax(env, q, 2).probabilities(1) == pytest.approx({"left": 0.2, "right": 0.8})
    with pytest.raises(InputError, match="temperature"):
        rlcore.Softmax(env, q, 0)
