"""Settings, decay, budgets of steps and the greedy score, against loops written out here."""

import math

import attrs
import numpy as np
import pytest

import rlcore
from rlcore import InputError, NStepLearner, Outcome
from rlcore.experiments import combinations, sweep, train
from rlcore.experiments.curves import FINISHED, RETURN, legends
from rlcore.experiments.fast import choice
from rlcore.loading import Recipe

CLIFF = Recipe(env="cliff", estimator="q-sigma", n=2, alpha=0.5, max_steps=60)


def by_hand(run, change, episodes=4):
    env = rlcore.CliffWalking()
    q = rlcore.ActionValues(env)
    parts = env, rlcore.EpsilonGreedy(env, q, 0.1), q, rlcore.QSigma(0.5)
    learner = NStepLearner(*parts, n=2, alpha=0.5, max_steps=60, seed=[run, 0])
    returns = []
    for episode in range(episodes):
        change(learner, episode)
        returns.append(learner.train(1)[0].total_reward)
    return returns, dict(q)


def test_decay_multiplies_after_each_episode_and_each_run_starts_afresh():
    def change(learner, episode):
        if episode:
            learner.alpha *= 0.9
            learner.policy.epsilon *= 0.5
            learner.estimator.sigma *= 0.8

    decay = {"alpha": 0.9, "epsilon": 0.5, "sigma": 0.8}
    result = train(CLIFF, runs=2, episodes=4, decay=decay)
    assert result.returns.tolist() == [by_hand(run, change)[0] for run in (0, 1)]
    assert dict(result.learner.values) == by_hand(0, change)[1]
    swept = sweep(CLIFF, n=2, alpha=0.5, runs=2, episodes=4, decay=decay)
    assert swept.mean[0, 0] == result.returns.mean()
    assert result.alpha == 0.5


def test_any_function_of_the_episode_is_a_schedule():
    result = train(CLIFF, runs=1, episodes=4, decay={"epsilon": lambda k: 1 / (k + 1)})
    _, q = by_hand(0, lambda learner, k: setattr(learner.policy, "epsilon", 1 / (k + 1)))
    assert dict(result.learner.values) == q


def test_a_schedule_for_epsilon_leaves_a_greedy_target_greedy():
    recipe = Recipe(env="cliff", estimator="tree-backup", target_policy="greedy", max_steps=9)
    learner = train(recipe, runs=1, episodes=1, decay={"epsilon": lambda k: 0.5}).learner
    assert (learner.policy.epsilon, learner.pi.epsilon) == (0.5, 0)


def test_alpha_never_decays_to_zero():
    assert train(runs=1, episodes=3, decay={"alpha": 0}).learner.alpha > 0


class Precomputed(rlcore.NStepTD):
    def __init__(self, beta=0.5):
        self.beta, self.rest = beta, 1 - beta


class Renamed(rlcore.NStepTD):
    def __init__(self, beta=0.5):
        self.b = beta


@pytest.mark.parametrize(
    ("estimator", "decay", "message"),
    [
        (Precomputed(), {"beta": 0.9}, "works out self.rest from beta"),
        (Renamed(), {"beta": 0.9}, "self.beta = beta"),
        (rlcore.NStepTD(), {"alfa": 0.9}, "Did you mean 'alpha'"),
        (rlcore.NStepTD(), {"alpha": 1.5}, "from 0 to 1"),
        (rlcore.NStepTD(), {"left_reward": 0.5}, "once, when it is made"),
        (rlcore.NStepTD(), {"initial": 0.5}, "once, when it is made"),
    ],
)
def test_a_decay_that_would_go_unheeded_is_refused(estimator, decay, message):
    learner = Recipe()()
    learner.estimator = estimator
    with pytest.raises(InputError, match=message):
        train(learner, decay=decay)


def test_settings_reach_a_recipe_a_function_or_a_learner_alike():
    def build(sigma):
        return attrs.evolve(CLIFF, settings={"sigma": sigma})()

    def change(learner, episode):
        learner.estimator.sigma, learner.policy.epsilon = 1, 0.3

    for setup in (CLIFF, CLIFF(), build):
        result = train(setup, runs=1, episodes=4, settings={"sigma": 1, "epsilon": 0.3})
        assert dict(result.learner.values) == by_hand(0, change)[1]


def test_legends_name_the_settings_in_the_books_symbols():
    results = [train(CLIFF, runs=1, episodes=1, settings=s) for s in combinations(sigma=[0, 0.5])]
    results.append(train(CLIFF, runs=1, episodes=1, settings={"sigma": 1}, decay={"sigma": 0.9}))
    assert legends(results) == ["σ = 0", "σ = 0.5", "σ = 1, σ × 0.9 an episode"]
    steady = train(CLIFF, runs=1, episodes=1, settings={"sigma": 1})
    assert legends([steady, results[-1]]) == ["σ = 1", "σ = 1, σ × 0.9 an episode"]


def corridor(cells=4):
    env = rlcore.TableEnvironment([(s, "on", s + 1, 1) for s in range(cells)], terminal=cells)
    return NStepLearner(
        env, rlcore.UniformPolicy(env), rlcore.StateValues(env), rlcore.NStepTD(), n=1, alpha=1
    )


@pytest.mark.parametrize(("steps", "finished"), [(3, 0), (8, 2), (10, 2)])
def test_a_budget_counts_only_the_episodes_that_ended_within_it(steps, finished):
    result = train(corridor(), runs=2, steps=steps)
    assert (~np.isnan(result.returns)).sum(axis=1).tolist() == [finished] * 2
    assert result.series(FINISHED, [range(steps)]).mean.tolist() == [finished]
    assert result.learner.max_steps is None


def test_a_budget_stops_learning_at_its_last_step_and_bootstraps_there():
    result = train(corridor(), runs=1, steps=6)
    assert dict(result.learner.values) == {0: 2, 1: 2, 2: 1, 3: 1}
    assert result.series(RETURN, [range(3), range(3, 6)]).mean == pytest.approx(
        [math.nan, 4], nan_ok=True
    )
    assert sweep(corridor(), n=1, alpha=1, runs=1, steps=6, metric="return").mean[0, 0] == 3


def test_example_6_5_finishes_about_170_episodes_in_8000_steps():
    result = train(Recipe(env="windy", estimator="sarsa"), n=1, alpha=0.5, runs=3, steps=8000)
    assert result.series(FINISHED, [range(8000)]).mean[0] == pytest.approx(170, abs=15)
    assert result.optimal_return == -15


def chooser(rows, q, gamma=1.0, model=True):
    """A world whose table is `q`, and stays so."""
    env = rlcore.TableEnvironment(rows, terminal="end")
    if not model:
        env = Unmodelled(env)
    values = rlcore.ActionValues(env)
    values.update(q)
    parts = env, rlcore.EpsilonGreedy(env, values, 1), values, rlcore.NStepSarsa()
    return NStepLearner(*parts, n=1, alpha=1e-12, gamma=gamma)


class Unmodelled(rlcore.Environment):
    def __init__(self, env):
        self.inner = env

    def actions(self, state):
        return self.inner.actions(state)

    def reset(self, rng):
        return self.inner.reset(rng)

    def step(self, action, rng) -> Outcome:
        return self.inner.step(action, rng)


ROWS = [(0, "far", 1, 1), (0, "near", "end", 2), (0, "stay", 0, -1), (1, "on", "end", 4)]


@pytest.mark.parametrize("model", [True, False])
def test_the_greedy_return_is_discounted_and_needs_no_model(model):
    result = train(chooser(ROWS, {(0, "far"): 1}, 0.5, model), runs=2, episodes=1)
    assert result.greedy_return == pytest.approx(1 + 0.5 * 4)
    assert result.optimal_return == (3 if model else None)


@pytest.mark.parametrize("model", [True, False])
def test_a_greedy_policy_that_never_ends_is_reported_as_that(model):
    learner = chooser(ROWS, {(0, "stay"): 1}, model=model)
    result = train(learner, runs=1, episodes=1)
    assert (result.greedy_return, result.never_ends.tolist()) == (None, [True])
    swept = sweep(learner, n=1, alpha=1e-12, runs=2, episodes=1, metric="greedy")
    assert np.isnan(swept.mean).all() and swept.never_ends.tolist() == [[2]]


def test_with_a_discount_an_endless_policy_has_a_return_too():
    result = train(chooser(ROWS, {(0, "stay"): 1}, gamma=0.5), runs=1, episodes=1)
    assert (result.greedy_return, result.never_ends.tolist()) == (pytest.approx(-2), [True])


class Mine(rlcore.ReturnEstimator):
    learns = "Q"

    def estimate(self, window, values):
        s = window.states[-1]
        tail = 0 if window.terminated else max(values[s, a] for a in ("left", "right"))
        return window.rewards[0] + window.gamma * tail


@pytest.mark.parametrize("estimator", [rlcore.NStepQLearning(), Mine()])
def test_q_learning_is_not_measured_against_the_policy_that_it_follows(estimator):
    learner = Recipe(estimator="sarsa", policy="uniform", gamma=0.5, settings={"size": 3})()
    assert sweep(learner, n=1, alpha=1, runs=1).metric == "rms"
    learner.estimator = estimator
    result = sweep(learner, n=1, alpha=1, runs=2, episodes=20)
    assert (result.metric, result.mean[0, 0]) == ("greedy", 0.5)
    assert train(learner, runs=1, episodes=1).errors is None


@pytest.mark.parametrize("length", [{"episodes": 5}, {"steps": 130}])
def test_an_accelerated_run_can_be_trained_further_to_the_same_numbers(length, monkeypatch):
    pytest.importorskip("numba")

    def further(worth):
        monkeypatch.setattr(choice, "WORTH_NUMBA", worth)
        result = train(CLIFF, runs=3, decay={"epsilon": 0.9, "alpha": 0.9}, **length)
        learner = result.learner
        curves = np.nan_to_num([result.returns, result.lengths]).tolist()
        return (
            curves,
            str(result.greedy_returns),
            result.path,
            learner.train(2),
            dict(learner.values),
        )

    assert further(0) == further(math.inf)


def test_results_go_into_pandas_in_one_call():
    pandas = pytest.importorskip("pandas")
    result = train(CLIFF, runs=2, episodes=3, settings={"sigma": 1})
    frame = pandas.DataFrame(result)
    assert (
        frame.groupby("episode")["return"].mean().tolist() == result.returns.mean(axis=0).tolist()
    )
    assert set(frame["sigma"]) == {1}
    swept = sweep(n=[1, 2], alpha=[0.1, 0.2], runs=2)
    assert pandas.DataFrame(swept)["mean"].tolist() == swept.mean.ravel().tolist()
