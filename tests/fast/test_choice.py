"""What cannot be done with certainty goes to the plain loop, with a line that says why."""

import random
import re
import subprocess
import sys

import numpy as np
import pytest

import rlcore
from rlcore.experiments import fast, sweep, train
from rlcore.experiments.fast import choice
from rlcore.experiments.runs import Job
from rlcore.loading import Recipe

pytest.importorskip("numba")

ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


def rms_sweep(learner):
    """It is offered to the replay, and then to the kernel."""
    return Job(setup=learner, ns=(1, 4), alphas=ALPHAS, episodes=3, curves=False, errors=True)


def walk(**parts):
    learner = Recipe(settings={"size": 5})()
    for role, part in parts.items():
        setattr(learner, role, part)
    return learner


def td(window, values):
    return sum(window.rewards) + (0 if window.terminated else values[window.states[-1]])


def swallowing(window, values):
    G = td(window, values)
    try:
        return G if G.is_integer() else min(G, 1e3)
    except BaseException:
        return G


def seldom_random(window, values):
    return 0.0 if random.random() < 1e-9 else td(window, values)


def random_in_a_rare_branch(window, values):
    rare = window.terminated and window.rewards[-1] > 0 and len(window.rewards) == 4
    return td(window, values) + (random.random() if rare else 0)


@pytest.mark.parametrize(
    "estimate, reason",
    [
        (swallowing, "the estimator"),
        (seldom_random, "random"),
        (random_in_a_rare_branch, "random"),
        (lambda w, v: td(w, v) * (w.tau < 10**6), "tau"),
        (lambda w, v: np.float32(td(w, v)), "the estimator"),
        (lambda w, v: np.dot([max(td(w, v), 0), 1], [0.3, w.rewards[0]]), "np.dot"),
    ],
)
def test_an_uncertain_estimator_gets_the_plain_loop(why_not, estimator_of, estimate, reason):
    line = why_not(rms_sweep(walk(estimator=estimator_of(estimate))))
    assert re.fullmatch(r"Using the plain loop, which will take about \d+ seconds: .*\.", line)
    assert reason in line


def test_a_type_test_does_not_hide_a_rare_clip(eager, estimator_of, monkeypatch):
    def estimate(window, values):
        G = td(window, values)
        return max(-1.2, min(G, 1.2)) if type(G) is float else G

    def weight(self, window):
        return 4.0 if window.rewards[-1] > 0 else 1.0  # so that values overshoot

    learner = walk(estimator=estimator_of(estimate, weight=weight))
    job = rms_sweep(learner)
    due = [
        [np.mean([job.plain(run, n, a).errors for run in range(3)]) for a in ALPHAS] for n in job.ns
    ]
    got = sweep(learner, n=job.ns, alpha=ALPHAS, runs=3, episodes=3)
    np.testing.assert_allclose(got.mean, due, rtol=1e-12)


def test_parts_that_keep_state_or_have_their_own_code_get_the_plain_loop(why_not):
    class Counting(rlcore.NStepTD):
        calls = 0

        def estimate(self, window, values):
            self.calls += 1
            return super().estimate(window, values) if self.calls < 10**6 else 0.0

    class Drifting(rlcore.Policy):
        calls = 0

        def probabilities(self, state):
            self.calls += 1
            return {"left": 0.5, "right": 0.5} if self.calls < 10**6 else {"left": 1}

    class Capped(rlcore.StateValues):
        def __setitem__(self, key, value):
            super().__setitem__(key, min(value, 0.5))

    assert "keeps state" in why_not(rms_sweep(walk(estimator=Counting())))
    assert "Drifting keeps state" in why_not(rms_sweep(walk(policy=Drifting())))
    assert "Capped is not" in why_not(rms_sweep(walk(values=Capped(rlcore.RandomWalk(5)))))


def test_a_gymnasium_world_without_a_model_gets_the_plain_loop(why_not):
    pytest.importorskip("gymnasium")
    job = Job(setup=Recipe(env="gym:Blackjack-v1"), ns=(1,), alphas=(0.1,), episodes=5)
    assert "Blackjack-v1" in why_not(job)


def test_without_numba_a_long_job_says_what_it_would_save(why_not, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    job = Job(setup=Recipe(env="cliff", estimator="sarsa"), ns=(1,), alphas=(0.1,), episodes=2)
    assert why_not(job).endswith("pip install numba")


def test_a_short_job_says_nothing():
    notes = []
    with pytest.raises(fast.NoShortcut):
        list(
            fast.play(
                Job(setup=Recipe(), ns=(1,), alphas=(0.1,), episodes=2), range(2), note=notes.append
            )
        )
    assert notes == []


def test_short_jobs_and_figure_7_2_do_not_import_numba():
    code = "from rlcore.experiments import *; import sys; sweep(); train(); print(*sys.modules)"
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_sweep_and_train_give_the_same_bits_with_and_without_numba(monkeypatch):
    def results(worth):
        monkeypatch.setattr(choice, "WORTH_NUMBA", worth)
        recipe, settings = Recipe(env="cliff", estimator="sarsa"), {"runs": 3, "episodes": 4}
        curves, swept = train(recipe, **settings), sweep(recipe, n=[1, 2], alpha=0.5, **settings)
        further = curves.learner.train(2), dict(curves.learner.values)
        return curves.returns.tolist(), curves.path, further, swept.mean.tolist()

    assert results(0) == results(float("inf"))
