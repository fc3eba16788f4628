import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import attrs
import numpy as np
import pytest

import rlcore
from rlcore import Diverged, InputError, NStepLearner
from rlcore.experiments import train
from rlcore.experiments.curves import RETURN, blocks, legends, measures
from rlcore.loading import Recipe

PATH = "RRURUURRRDDRDDLLU"


def test_each_run_is_the_plain_loop_seeded_with_its_number():
    result = train(Recipe(settings={"size": 5}), n=2, alpha=0.3, runs=3, episodes=4, seed=7)
    for run in range(3):
        env = rlcore.RandomWalk(5)
        v, policy = rlcore.StateValues(env), rlcore.UniformPolicy(env)
        learner = NStepLearner(env, policy, v, rlcore.NStepTD(), n=2, alpha=0.3, seed=[run, 7])
        for episode in range(4):
            (end,) = learner.train(1)
            error = math.sqrt(sum((v[s] - (s / 3 - 1)) ** 2 for s in range(1, 6)) / 5)
            assert result.errors[run, episode] == pytest.approx(error)
            assert result.returns[run, episode] == end.total_reward
            assert result.lengths[run, episode] == end.length
        if run == 0:
            assert dict(result.learner.values) == dict(v)


def test_figure_7_2s_best_point_is_reproduced():
    assert round(train(n=4, alpha=0.38, runs=100, episodes=10).errors.mean(), 6) == 0.267322


@pytest.mark.parametrize("n", [1, 10])
def test_in_figure_7_4_the_last_n_pairs_are_raised(n):
    result = train(
        Recipe(env="gridworld", estimator="sarsa"), n=n, runs=1, episodes=1, actions=PATH
    )
    names = {"R": "right", "U": "up", "D": "down", "L": "left"}
    pairs = [(cell, names[letter]) for cell, letter in zip(result.path, PATH, strict=False)]
    assert (result.path[0], result.path[-1], len(result.path)) == ((4, 1), (4, 6), 18)
    assert {key: q for key, q in result.learner.values.items() if q} == dict.fromkeys(
        pairs[-n:], 0.1
    )


def test_only_the_first_episode_follows_the_given_actions():
    result = train(Recipe(settings={"size": 5}), runs=5, episodes=4, actions="RRR")
    assert (result.lengths[:, 0] == 3).all()
    assert result.lengths[:, 1:].max() > 3


def test_on_the_cliff_sarsa_settles_near_minus_25_and_q_learning_near_minus_50():
    settings = {"env": "cliff", "n": 1, "alpha": 0.5}
    sarsa = train(Recipe(estimator="sarsa", **settings), runs=10, episodes=500)
    q = train(Recipe(estimator="tree-backup", target_policy="greedy", **settings), episodes=500)
    assert -30 < sarsa.returns[:, 300:].mean() < -22
    assert -54 < q.returns[:, 300:].mean() < -44
    assert q.learner.values[(3, 0), "up"] == pytest.approx(-13)
    assert q.errors is None and "follows the table" in q.why_no_errors


def test_in_the_wind_sarsa_finishes_about_170_episodes_in_8000_steps():
    result = train(Recipe(env="windy", estimator="sarsa"), n=1, alpha=0.5, episodes=220)
    assert (result.lengths.cumsum(axis=1) <= 8000).sum(axis=1).mean() == pytest.approx(170, abs=15)


def test_the_learner_given_is_left_untrained_and_an_executor_changes_no_number():
    learner = Recipe(env="cliff", estimator="sarsa")()
    alone = train(learner, runs=3, episodes=3)
    with ThreadPoolExecutor(2) as executor:
        shared = train(learner, runs=3, episodes=3, executor=executor)
    assert (alone.returns == shared.returns).all()
    assert learner.episodes_begun == 0 and not any(q for _, q in learner.values.items())


def test_without_exact_values_the_other_curves_remain_and_the_reason_is_kept():
    env = rlcore.GridWorld("SG")
    stuck = rlcore.FixedPolicy({(0, 0): {"up": 1}})
    learner = NStepLearner(env, stuck, rlcore.StateValues(env), rlcore.NStepTD(), n=1, max_steps=3)
    result = train(learner, runs=2, episodes=2)
    assert "never terminates" in result.why_no_errors
    assert list(measures([result])) == ["Steps per episode"]
    assert (result.lengths == 3).all()


def test_overflow_stops_the_experiment_and_names_the_run_and_the_update():
    class Wild(rlcore.NStepTD):
        def estimate(self, window, values):
            return 1e60 * (1 + values[window.states[0]])

    learner = Recipe()()
    learner.estimator = Wild()
    with pytest.raises(Diverged, match=r"Run 0 at n = 4, alpha = 0.1: .* update of V\(\d+\)"):
        train(learner)


def test_progress_only_rises_and_ends_at_the_total():
    seen = []
    train(runs=3, episodes=7, progress=lambda *pair: seen.append(pair))
    assert seen == sorted(seen) and seen[-1] == (21, 21)


@pytest.mark.parametrize("bad", [{"runs": 0}, {"episodes": 10**9}, {"n": 2.5}, {"alpha": 0}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))} must be"):
        train(**bad)


def test_a_blocks_standard_error_is_that_of_the_runs_means():
    result = attrs.evolve(train(runs=2, episodes=3), returns=np.array([[0.0, 2, 5], [2, 4, 5]]))
    spans, mean, stderr = result.series(RETURN, blocks(3, most=2))
    assert spans == [range(0, 2), range(2, 3)]
    assert (list(mean), list(stderr)) == ([2, 5], pytest.approx([1, 0]))


def test_a_legend_says_what_differs_and_never_repeats_itself():
    def named(*settings):
        return legends([train(Recipe(**one), runs=1, episodes=1) for one in settings])

    assert named({"n": 1}, {"n": math.inf}) == ["n = 1", "n = ∞"]
    assert named({}, {"estimator": "sarsa", "alpha": 1}) == [
        "TD, α = 0.1",
        "SARSA, α = 1",
    ]
    assert named({}, {"gamma": 0.5}) == ["TD, n = 4 (#1)", "TD, n = 4 (#2)"]


def test_a_new_process_can_train_in_a_world_whose_states_are_the_users_own_class(tmp_path):
    (tmp_path / "world.py").write_text(
        "import enum, rlcore\n"
        "Place = enum.Enum('Place', 'A')\n"
        "env = rlcore.TableEnvironment([(Place.A, 0, Place.A, 1), (Place.A, 1, 'end', 0)])\n",
        encoding="utf-8",
    )
    recipe = Recipe(env=str(tmp_path / "world.py"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        spawned = train(recipe, runs=3, episodes=3, executor=executor)
    assert (spawned.errors == train(recipe, runs=3, episodes=3).errors).all()
