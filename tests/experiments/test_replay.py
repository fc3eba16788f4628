"""The sweep's shortcut gives the plain loop's numbers, or says why it stands aside."""

import math
import random

import numpy as np
import pytest

import rlcore
from rlcore import loading
from rlcore.experiments import sweep
from rlcore.experiments.fast import replay

NS, ALPHAS = [1, 3, 7, math.inf], [0.1, 0.3, 0.6, 1.0]


def by_the_loop(build, ns, runs, episodes):
    """The sweep's table from nothing but the learner: `build(**settings)` makes a new one."""
    table = np.zeros((len(ns), len(ALPHAS)))
    for i, j, run in np.ndindex(len(ns), len(ALPHAS), runs):
        learner = build(n=ns[i], alpha=ALPHAS[j], seed=[run, 0])
        exact = rlcore.true_values if learner.values.holds == "V" else rlcore.true_action_values
        truth = exact(learner.env, learner.pi, learner.gamma)
        for _ in range(episodes):
            learner.train(1)
            table[i, j] += math.sqrt(np.mean([(learner.values[k] - truth[k]) ** 2 for k in truth]))
    return table / (runs * episodes)


def sweep_and_compare(build, ns=NS, runs=3, episodes=3):
    """Assert that the sweep equals the loop, and return its notes: none if it took the shortcut."""
    notes = []
    settings = {"n": ns, "alpha": ALPHAS, "runs": runs, "episodes": episodes}
    result = sweep(build(n=1), **settings, note=notes.append)
    np.testing.assert_allclose(result.mean, by_the_loop(build, ns, runs, episodes), rtol=1e-9)
    return notes


def walk(make_estimator, table=None, policy=rlcore.UniformPolicy):
    def build(**settings):
        env, estimator = rlcore.RandomWalk(5), make_estimator()
        values = table or (rlcore.StateValues if estimator.learns == "V" else rlcore.ActionValues)
        return rlcore.NStepLearner(
            env, policy(env), values(env, initial=0.25), estimator, gamma=0.9, **settings
        )

    return build


def uneven(make_estimator, max_steps=None):
    """Chance, rewards on the way, unequal numbers of actions, and a π that leaves one out."""

    def build(**settings):
        env = rlcore.TableEnvironment(
            [
                ("A", "x", "B", 1, 0.5),
                ("A", "x", "C", -2, 0.5),
                ("A", "y", "A", 0.5),
                ("B", "x", "C", 3),
                ("C", "x", "A", -1),
                ("C", "y", "B", 0),
                ("C", "z", "end", 4),
            ]
        )
        estimator = make_estimator()
        pi = {"A": {"y": 0.3, "x": 0.7}, "B": {"x": 1}, "C": {"x": 0.6, "z": 0.4}}
        return rlcore.NStepLearner(
            env,
            rlcore.UniformPolicy(env),
            (rlcore.StateValues if estimator.learns == "V" else rlcore.ActionValues)(env, 1.0),
            estimator,
            gamma=0.8,
            max_steps=max_steps,
            target_policy=None if estimator.off_policy_version else rlcore.FixedPolicy(pi),
            **settings,
        )

    return build


@pytest.mark.parametrize("max_steps", [None, 4])
@pytest.mark.parametrize("name", loading.ESTIMATORS)
def test_every_built_in_takes_the_shortcut(name, max_steps):
    assert sweep_and_compare(uneven(loading.ESTIMATORS[name], max_steps)) == []


@pytest.mark.parametrize("ns", [[1, 4], [2, math.inf]])
@pytest.mark.parametrize("name", ["td", "lambda", "tree-backup"])
def test_short_stretches_give_the_same_numbers(monkeypatch, name, ns):
    monkeypatch.setattr(replay, "ITEMS", 20)
    monkeypatch.setattr(replay, "TERMS", 40)
    assert sweep_and_compare(walk(loading.ESTIMATORS[name]), ns) == []


def test_aggregated_states_share_a_row():
    def table(env, initial):
        return rlcore.StateAggregation(env, groups=2, initial=initial)

    assert sweep_and_compare(walk(rlcore.NStepTD, table)) == []


def td(window, values):
    G = sum(window.gamma**k * reward for k, reward in enumerate(window.rewards))
    if not window.terminated:
        G += window.gamma ** len(window.rewards) * values[window.states[-1]]
    return G


def estimator_of(estimate, learns="V", **more):
    members = {"learns": learns, "estimate": lambda self, w, v: estimate(w, v), **more}
    return type("Mine", (rlcore.ReturnEstimator,), members)


def with_numpy(window, values):
    tail = 0 if window.terminated else values[window.states[-1]]
    return np.dot(window.gamma ** np.arange(len(window.rewards) + 1), [*window.rewards, tail])


def tree_backup(window, values):
    G, last = 0.0, len(window.rewards)
    for k in range(last, 0, -1):
        if k == last and window.terminated:
            G = window.rewards[-1]
            continue
        state, total = window.states[k], 0
        for action, p in window.target_policy.probabilities(state).items():
            total += p * (G if k < last and action == window.actions[k] else values[state, action])
        G = window.rewards[k - 1] + window.gamma * total
    return G


@pytest.mark.parametrize(
    "estimator",
    [
        estimator_of(td),
        estimator_of(with_numpy),
        estimator_of(lambda w, v: (td(w, v) - v[w.states[0]]) / 2 + v[w.states[0]]),
        estimator_of(lambda w, v: sum(w.rewards) + v[w.states[-1]]),  # reads the terminal's entry
        estimator_of(lambda w, v: 3),
        estimator_of(
            lambda w, v: np.array(w.rewards, float).max() + math.fsum(w.ratios) * td(w, v)
        ),
        estimator_of(lambda w, v: td(w, v) if w.rewards[0] < 1 else -td(w, v)),
        estimator_of(td, weight=lambda self, w: min(1.0, w.ratios[0]) * w.behavior_probs[0]),
        estimator_of(tree_backup, "Q"),
    ],
)
def test_a_students_weighted_sum_takes_the_shortcut(estimator):
    assert sweep_and_compare(uneven(estimator), ns=[1, 3]) == []


def swallowing(window, values):
    G = td(window, values)
    try:
        return min(G, 0.9)
    except BaseException:
        return G


def typed(window, values):
    G = td(window, values)
    return G / 2 if type(G) is float and len(window.rewards) > 5 else G


@pytest.mark.parametrize(
    "estimate",
    [
        lambda w, v: max(td(w, v), -1000),  # never bites, which no sample could show
        lambda w, v: td(w, v) * v[w.states[0]],
        lambda w, v: 0.0 if w.states[0] == 1 else td(w, v),
        lambda w, v: td(w, v) + {1: 0.5}.get(w.states[0], 0),
        lambda w, v: 0.0 if isinstance(w.states[0], int) and w.tau == 999 else td(w, v),
        lambda w, v: td(w, v) * (w.tau % 2),
        lambda w, v: td(w, v) + v[3],
        lambda w, v: float(td(w, v)),
        lambda w, v: math.fsum([td(w, v)]),
        lambda w, v: td(w, v) + len(str(w.actions[0])),
        swallowing,
        typed,
    ],
)
def test_anything_else_gets_the_plain_loop_and_a_note(estimate):
    (note,) = sweep_and_compare(walk(estimator_of(estimate)), ns=[1, 7])
    assert "plain loop" in note


class Counting(rlcore.NStepTD):
    calls = 0

    def estimate(self, window, values):
        self.calls += 1
        return super().estimate(window, values) if self.calls < 10_000 else 0.0


def test_an_estimator_that_counts_its_calls_gets_the_plain_loop():
    (note,) = sweep_and_compare(walk(Counting), ns=[2])
    assert "keeps state" in note


def test_a_policy_that_counts_its_calls_gets_the_plain_loop():
    class Drifting(rlcore.Policy):
        def __init__(self, env):
            self.calls = 0

        def probabilities(self, state):
            self.calls += 1
            return {"left": 0.5, "right": 0.5} if self.calls < 10_000 else {"left": 1}

    (note,) = sweep_and_compare(walk(rlcore.NStepTD, policy=Drifting), ns=[2])
    assert "policy keeps state" in note


def test_a_table_of_ones_own_gets_the_plain_loop():
    class Capped(rlcore.StateValues):
        def __setitem__(self, key, value):
            super().__setitem__(key, min(value, 0.5))

    (note,) = sweep_and_compare(walk(rlcore.NStepTD, Capped), ns=[2])
    assert "table" in note


def test_noise_is_caught_by_the_trial_run():
    noisy = estimator_of(lambda w, v, rng=random.Random(0): td(w, v) + rng.random())  # noqa: B008
    notes = []
    sweep(walk(noisy)(n=1), n=2, alpha=ALPHAS, runs=3, note=notes.append)
    assert "did not agree" in notes[0]


def test_a_cell_that_overflows_is_marked_on_both_paths():
    def explosive(clip):
        estimator = estimator_of(lambda w, v: clip(1e100 * v[w.states[0]]) if w.rewards[1:] else 1)
        return sweep(walk(estimator)(n=1), n=[1, 3], alpha=ALPHAS, runs=3).mean

    for mean in explosive(lambda G: G), explosive(float):
        assert np.isfinite(mean[0]).all()
        assert np.isnan(mean[1]).all()
