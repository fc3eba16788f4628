"""The numpy replay gives the plain loop's errors, but for the last digits."""

import math

import numpy as np
import pytest

import rlcore
from rlcore import loading
from rlcore.experiments.fast import choice
from rlcore.experiments.fast.lockstep import batches, replay
from rlcore.experiments.runs import Job
from rlcore.loading import Recipe


@pytest.fixture
def replays(agrees, monkeypatch):
    monkeypatch.setattr(batches, "WIDE", 1)
    monkeypatch.setattr(choice.importlib.util, "find_spec", lambda name: None)  # so not the kernel

    def check(learner, ns=(1, 3)):
        job = Job(setup=learner, ns=ns, alphas=(0.2, 0.9), episodes=3, curves=False, errors=True)
        return agrees(job, runs=5, rtol=1e-9)

    return check


def uneven(estimator, max_steps=None):
    """Chance, rewards on the way, unequal numbers of actions, and a π that leaves one out."""
    rows = [("A", "x", "B", 1, 0.5), ("A", "x", "C", -2, 0.5), ("A", "y", "A", 0.5)]
    rows += [("B", "x", "C", 3), ("C", "x", "A", -1), ("C", "y", "B", 0), ("C", "z", "end", 4)]
    env = rlcore.TableEnvironment(rows)
    pi = {"A": {"y": 0.3, "x": 0.7}, "B": {"x": 1}, "C": {"x": 0.6, "z": 0.4}}
    return rlcore.NStepLearner(
        env,
        rlcore.UniformPolicy(env),
        (rlcore.StateValues if estimator.learns == "V" else rlcore.ActionValues)(env, 1.0),
        estimator,
        n=1,
        gamma=0.8,
        max_steps=max_steps,
        target_policy=None if estimator.off_policy_version else rlcore.FixedPolicy(pi),
    )


@pytest.mark.parametrize("max_steps", [None, 4])
@pytest.mark.parametrize("name", [name for name in loading.ESTIMATORS if name != "q-learning"])
def test_every_built_in_weighted_sum_is_replayed(replays, name, max_steps):
    replays(uneven(loading.ESTIMATORS[name](), max_steps))


@pytest.mark.parametrize("ns", [(1, 4), (2, math.inf)])
@pytest.mark.parametrize("name", ["td", "lambda"])
def test_short_stretches_give_the_same_numbers(replays, monkeypatch, name, ns):
    monkeypatch.setattr(replay, "ITEMS", 20)
    monkeypatch.setattr(replay, "TERMS", 40)
    replays(Recipe(estimator=name, gamma=0.9, settings={"size": 5})(), ns)


def test_aggregated_states_share_a_row(replays):
    replays(Recipe(values="aggregation", settings={"size": 7})())


def test_a_world_with_its_own_step_is_played_by_it(replays):
    class Own(rlcore.RandomWalk):
        uses_rng = True

        def step(self, action, rng):
            rng.random()
            return super().step(action, rng)

    env = Own(5)
    parts = env, rlcore.UniformPolicy(env), rlcore.StateValues(env), rlcore.NStepTD()
    replays(rlcore.NStepLearner(*parts, n=1))


def td(window, values):
    G = sum(window.gamma**k * reward for k, reward in enumerate(window.rewards))
    if not window.terminated:
        G += window.gamma ** len(window.rewards) * values[window.states[-1]]
    return G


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
    "estimate",
    [
        td,
        with_numpy,
        tree_backup,
        lambda w, v: float(td(w, v)),
        lambda w, v: math.fsum([td(w, v), 1]),
        lambda w, v: (td(w, v) - v[w.states[0]]) / 2 + v[w.states[0]],
        lambda w, v: sum(w.rewards) + v[w.states[-1]],  # reads the terminal's entry
        lambda w, v: 3,
        lambda w, v: max(w.rewards) + min(1.0, w.ratios[0]) * td(w, v),
        lambda w, v: td(w, v) if w.rewards[0] < 1 else -td(w, v),
        lambda w, v: 0.0 if w.states[0] == "B" else td(w, v),
    ],
)
def test_a_students_weighted_sum_is_replayed(replays, estimator_of, estimate):
    replays(uneven(estimator_of(estimate, "Q" if estimate is tree_backup else "V")))


def test_a_setting_that_overflows_is_marked_as_diverged(replays, estimator_of):
    learner = Recipe()()
    learner.estimator = estimator_of(lambda w, v: 1e99 * v[w.states[0]] + 1 if w.rewards[1:] else 1)
    (played,) = replays(learner)
    assert played.diverged[0, :, 0].tolist() == [False, True]
