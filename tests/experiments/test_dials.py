import math

import numpy as np
import pytest

import rlcore
from rlcore import ContractError, InputError, NStepLearner, TableEnvironment
from rlcore.experiments import dial
from rlcore.loading import Recipe


def chain(estimator, table=rlcore.StateValues, **settings):
    """A → B → C → end pays 1, 2 and 4, and every entry of the table is 8."""
    env = TableEnvironment([("A", "go", "B", 1), ("B", "go", "C", 2), ("C", "go", "end", 4)])
    policy = rlcore.UniformPolicy(env)
    return NStepLearner(env, policy, table(env, 8), estimator, n=1, gamma=0.5, **settings)


@pytest.mark.parametrize(
    "learner, key",
    [
        (chain(rlcore.NStepTD()), "A"),
        (chain(rlcore.NStepSarsa(), rlcore.ActionValues), ("A", "go")),
    ],
)
def test_the_targets_match_hand_arithmetic(learner, key):
    result = dial(learner, n=[2, 1, 3], warmup=0, episodes=2)
    assert (result.key, result.n, result.truth) == (key, (1, 2, 3, math.inf), 3)
    assert result.targets.tolist() == [[5, 4, 3, 3]] * 2
    assert result.rewards.tolist() == [1, 2, 3, 3]
    assert result.bias.tolist() == [2, 1, 0, 0]
    assert result.mse.tolist() == [4, 1, 0, 0]


def test_at_a_time_limit_monte_carlo_bootstraps():
    assert dial(chain(rlcore.NStepTD(), max_steps=2), n=[], warmup=0, episodes=2).targets[0] == [4]


def test_bias_and_variance_match_the_walks_own_distribution():
    result = dial(Recipe(settings={"size": 7}), n=[1, 2, 4, 8], episodes=3000)
    ends = np.array([-1, *(result.learner.values[s] for s in range(1, 8)), 1])
    P = (np.eye(9, k=1) + np.eye(9, k=-1)) / 2
    P[[0, 8]] = np.eye(9)[[0, 8]]
    assert (result.key, result.truth) == (6, pytest.approx(0.5))
    for i, n in enumerate([1, 2, 4, 8, 1024]):
        where = np.linalg.matrix_power(P, n)[6]
        assert abs(result.bias[i] - (where @ ends - 0.5)) < 4 * result.stderr[i]
        assert result.variance[i] == pytest.approx(where @ ends**2 - (where @ ends) ** 2, rel=0.1)


def test_the_default_shows_the_trade():
    result = dial()
    assert (np.diff(result.variance) > 0).all()
    assert abs(result.bias[0]) > 0.3 and abs(result.bias[-1]) < 3 * result.stderr[-1]
    assert result.n[result.mse.argmin()] == 4


def test_the_table_is_frozen_after_the_warm_up():
    warmed = Recipe()()
    warmed.train(3)
    assert dict(dial(episodes=20).learner.values) == dict(warmed.values)


def test_an_off_policy_target_counts_its_weight_and_so_monte_carlo_is_unbiased():
    env = TableEnvironment([("A", "win", "end", 4), ("A", "lose", "end", 0)])
    pi = rlcore.FixedPolicy({"A": {"win": 0.75, "lose": 0.25}})
    parts = env, rlcore.UniformPolicy(env), rlcore.StateValues(env, 2), rlcore.OffPolicyTD()
    result = dial(NStepLearner(*parts, n=1, target_policy=pi), n=[], warmup=0)
    assert set(result.targets[:, 0]) == {2 + 1.5 * 2, 2 - 0.5 * 2}
    assert result.truth == 3 and abs(result.bias[0]) < 3 * result.stderr[0]


def test_with_no_model_bias_is_measured_from_monte_carlo():
    class Hidden(rlcore.RandomWalk):
        has_model = False

    env = Hidden(5)
    parts = env, rlcore.UniformPolicy(env), rlcore.StateValues(env), rlcore.NStepTD()
    result = dial(NStepLearner(*parts, n=1), episodes=100)
    assert not result.exact
    assert (result.bias[-1], result.stderr[-1]) == (pytest.approx(0), 0)


@pytest.mark.parametrize(
    "recipe, settings, message",
    [
        (Recipe(), {"state": 20}, "20 is not a non-terminal state"),
        (Recipe(), {"action": "left"}, "has no action"),
        (Recipe(estimator="sarsa"), {"action": "up"}, "no action 'up' in state 15"),
        (Recipe(max_steps=2), {}, "visited in 0 of 1,000 episodes"),
        (Recipe(), {"warmup": -1}, "warmup must be"),
    ],
)
def test_what_cannot_be_studied_gets_its_cause(recipe, settings, message):
    with pytest.raises(InputError, match=message):
        dial(recipe, **settings)


def test_an_estimator_that_gives_no_number_is_named():
    class Silent(rlcore.NStepTD):
        def estimate(self, window, values):
            pass

    with pytest.raises(ContractError, match="gave None"):
        dial(chain(Silent()), warmup=0)


class StoredErrors(rlcore.ReturnEstimator):
    """The manual's, which adds up one-step errors as they were when their steps were taken."""

    learns = "V"

    def estimate(self, window, values):
        if window.tau == 0:
            self.errors = []
        v = [values[state] for state in window.states]
        if window.terminated:
            v[-1] = 0.0
        for k in range(len(self.errors) - window.tau, len(window.rewards)):
            self.errors.append(window.rewards[k] + window.gamma * v[k + 1] - v[k])
        return v[0] + sum(window.gamma**k * d for k, d in enumerate(self.errors[window.tau :]))


@pytest.mark.parametrize("warmup", [0, 3])
def test_on_a_frozen_table_stored_errors_add_up_to_n_step_td(warmup):
    learner = Recipe(n=1, gamma=0.9, settings={"size": 7, "initial": 0.5})()
    td = dial(learner, n=[1, 4], warmup=warmup, episodes=30)
    learner.estimator = StoredErrors()
    assert dial(learner, n=[1, 4], warmup=warmup, episodes=30).targets == pytest.approx(td.targets)


def test_q_learning_is_held_against_the_optimal_value():
    recipe = Recipe(estimator="q-learning", policy="uniform", gamma=0.5, settings={"size": 3})
    assert dial(recipe, state=2, action="right", episodes=20).truth == 0.5
