import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import rlcore
from rlcore.experiments import sweep
from rlcore.loading import Recipe
from rlcore.support import pool as parallel


def test_the_default_is_figure_7_2():
    result = sweep()
    assert [(best.n, best.alpha, round(best.mean, 6)) for best in result.best()] == [
        (1, 0.82, 0.347648),
        (2, 0.58, 0.280092),
        (4, 0.38, 0.267322),
        (8, 0.24, 0.280726),
        (16, 0.14, 0.313482),
        (32, 0.08, 0.361395),
    ]
    at_one = [0.390313, 0.442200, 0.514588, 0.585931, 0.643140, 0.711453]
    assert result.mean[:, -1].round(6).tolist() == at_one


CONTROL = Recipe(env="cliff", estimator="sarsa", max_steps=100)
SMALL = {"n": [1, 4], "alpha": [0.2, 0.5], "runs": 3, "episodes": 4, "seed": 7}


def test_control_is_scored_by_return_with_run_r_seeded_r_and_seed():
    def score(run):
        env = rlcore.CliffWalking()
        values = rlcore.ActionValues(env)
        parts = env, rlcore.EpsilonGreedy(env, values, 0.1), values, rlcore.NStepSarsa()
        learner = rlcore.NStepLearner(*parts, n=4, alpha=0.2, max_steps=100, seed=[run, 7])
        return np.mean([end.total_reward for end in learner.train(4)])

    result, scores = sweep(CONTROL, **SMALL), [score(run) for run in range(3)]
    assert result.metric == "return"
    assert result.mean[1, 0] == pytest.approx(np.mean(scores))
    assert result.stderr[1, 0] == pytest.approx(np.std(scores, ddof=1) / math.sqrt(3))


@pytest.mark.parametrize("setup", [CONTROL, Recipe(settings={"size": 5})])
def test_any_executor_gives_the_same_numbers(setup, monkeypatch):
    settings = {**SMALL, "runs": 12}
    alone = sweep(setup, **settings).mean
    with ThreadPoolExecutor(3) as threads:
        assert (sweep(setup(), **settings, executor=threads).mean == alone).all()
    monkeypatch.setattr(parallel, "WORTH_A_POOL", 0)
    assert (sweep(setup(), **settings).mean == alone).all()


def test_a_users_file_works_in_spawned_workers(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("import rlcore\nclass Mine(rlcore.NStepSarsa): pass", encoding="utf-8")
    mine = Recipe(env="cliff", estimator=str(file), max_steps=100)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (sweep(mine, **SMALL, executor=pool).mean == sweep(CONTROL, **SMALL).mean).all()


def test_each_run_starts_with_a_fresh_table_and_estimator():
    class Once(rlcore.NStepTD):
        used = False

        def estimate(self, window, values):
            self.used, first = True, not self.used
            return 1.0 if first else values[window.states[0]]

    env = rlcore.RandomWalk(1)
    learner = rlcore.NStepLearner(
        env, rlcore.UniformPolicy(env), rlcore.StateValues(env), Once(), n=1
    )
    assert sweep(learner, n=[1, 2], alpha=[0.25, 1], runs=6).mean.tolist() == [[0.25, 1]] * 2
    assert (learner.values[1], learner.estimator.used) == (0, False)


def test_a_policy_that_would_read_the_wrong_copy_of_the_table_is_refused():
    learner = CONTROL()
    greedy = learner.policy

    class Sneaky(rlcore.Policy):
        def probabilities(self, state):
            return greedy.probabilities(state)

    learner.train(1)
    learner.policy = Sneaky()
    with pytest.raises(rlcore.InputError, match="global variable or a closure"):
        sweep(learner, **SMALL)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": []}, "at least one n"),
        ({"alpha": [0.5, 2]}, "alpha must be"),
        ({"runs": 0}, "runs must be"),
        ({"runs": 10**12}, "runs must be"),
        ({"metric": "mse"}, "metric must be"),
        ({"learner": CONTROL, "metric": "rms"}, "needs a fixed policy"),
        ({"learner": "td"}, "needs an NStepLearner"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(rlcore.InputError, match=message):
        sweep(**settings)
