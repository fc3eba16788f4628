"""Seeded random learners, and the plain loop as the oracle for what an accelerator plays."""

import itertools
import random

import numpy as np
import pytest

import rlcore
from rlcore.experiments import fast
from rlcore.experiments.fast import choice


@pytest.fixture
def eager(monkeypatch):
    """Every job counts as long."""
    monkeypatch.setattr(choice, "WORTH_NUMBA", 0)
    monkeypatch.setattr(choice, "WORTH_SAYING", 0)


@pytest.fixture
def random_world():
    """Chance, loops, rewards on the way, and 1 to `most` actions in each state's own order."""

    def make(seed, most=4):
        rng, states, rows = random.Random(seed), "ABCDE", []
        for state in states:
            for i, action in enumerate(rng.sample(range(most), rng.randint(1, most))):
                arrivals = rng.choices(states, k=rng.randint(1, 3)) + ["end"] * (i % 2 == 0)
                odds = [rng.uniform(0.5, 1) for _ in arrivals]
                for arrival, p in zip(arrivals, odds, strict=True):
                    reward = rng.choice([0, -1, rng.uniform(-2, 2)])
                    rows.append((state, f"a{action}", arrival, reward, p / sum(odds)))
        return rlcore.TableEnvironment(rows)

    return make


@pytest.fixture
def estimator_of():
    def make(estimate, learns="V", **more):
        members = {"learns": learns, "estimate": lambda self, w, v: estimate(w, v), **more}
        return type("Mine", (rlcore.ReturnEstimator,), members)()

    return make


@pytest.fixture
def agrees(eager):
    """Assert that an accelerator plays `job` as the plain loop does: by default, to the bit."""

    def check(job, runs=2, rtol=0.0, **options):
        notes, seen = [], 0
        try:
            batches = list(fast.play(job, range(runs), note=notes.append, **options))
        except fast.NoShortcut:
            pytest.fail(f"declined: {notes}")
        for played in batches:
            for run, i, j in itertools.product(*map(range, played.diverged.shape)):
                due = job.plain(seen + run, job.ns[i], job.alphas[j])
                assert played.diverged[run, i, j] == due.diverged.item()
                for name in (
                    () if due.diverged.item() else ("returns", "lengths", "errors", "tables")
                ):
                    if getattr(played, name) is not None:
                        got, wanted = getattr(played, name)[run, i, j], getattr(due, name).ravel()
                        np.testing.assert_allclose(got[: len(wanted)], wanted, rtol=rtol, atol=0)
                        assert np.isnan(got[len(wanted) :]).all()
                if job.steps:
                    assert played.cut[run, i, j] == due.cut.item()
            seen += len(played.diverged)
        assert seen == runs
        return batches

    return check


@pytest.fixture
def why_not(eager, monkeypatch):
    """The line that says why `job` goes to the plain loop."""
    sample = choice.sample
    monkeypatch.setattr(choice, "sample", lambda job, n, *_, **__: sample(job, n, enough=0))

    def ask(job, runs=3):
        notes = []
        with pytest.raises(fast.NoShortcut):
            list(fast.play(job, range(runs), note=notes.append))
        return notes[-1]

    return ask
