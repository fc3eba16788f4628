"""The book's exercises, with the very files that docs/experiments.md tells a student to write."""

import re
from pathlib import Path

import attrs
import pytest

from rlcore import Step
from rlcore.experiments import sweep
from rlcore.loading import Recipe
from rlcore.testing import check

PAGE = Path(__file__).parents[2] / "docs" / "experiments.md"


@pytest.fixture
def saved(tmp_path):
    def save(name):
        (code,) = re.findall(f"```python\n(# {name}\n.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
        (tmp_path / name).write_text(code, encoding="utf-8")
        return str(tmp_path / name)

    return save


def test_the_stored_errors_of_7_2_are_those_of_the_moment_of_each_step(saved):
    learner = Recipe(estimator=saved("stored_errors.py"), n=3, alpha=0.5, gamma=0.9)()
    check(learner.estimator)
    v, updates = learner.values, 0
    for event in learner.events(3):
        if isinstance(event, Step):
            if event.t == 0:
                errors = []
            tail = 0 if event.terminated else v[event.next_state]
            errors.append(event.reward + 0.9 * tail - v[event.state])
        elif hasattr(event, "tau"):
            total = sum(0.9**k * error for k, error in enumerate(errors[event.tau :]))
            assert event.target - event.old == pytest.approx(total)
            updates += total != 0
    assert updates > 10


def test_in_7_2_the_sum_is_td_at_one_step_and_unstable_at_many(saved):
    td, stored = (
        sweep(Recipe(estimator=name), n=[1, 16], alpha=[0.8], runs=5).mean[:, 0]
        for name in ("td", saved("stored_errors.py"))
    )
    assert stored[0] == pytest.approx(td[0])
    assert td[1] < 1 < 1000 < stored[1]


@pytest.mark.parametrize("settings, best", [({"size": 5}, 1), ({"left_reward": 0}, 16)])
def test_in_7_3_the_best_n_moves(settings, best):
    assert min(sweep(Recipe(settings=settings)).best(), key=lambda row: row.mean).n == best


def test_in_7_10_per_decision_sampling_needs_less_data(saved):
    ladder = Recipe(env=saved("ladder.py"), target_policy=saved("ladder.py"))
    ordinary, per_decision = (
        sweep(attrs.evolve(ladder, estimator=name), n=[2, 4], episodes=20).best()
        for name in ("off-policy-td", "per-decision-td")
    )
    for slow, quick in zip(ordinary, per_decision, strict=True):
        assert quick.mean + 4 * quick.stderr < slow.mean - 4 * slow.stderr
