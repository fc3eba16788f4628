"""`loop_check` in an instructor's own course, and the feedback on exercise 4."""

import pytest

from rlcore import InputError, NStepTD
from rlcore.grading import loop_check
from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner

Q_LEARNING = '''\
"""n-step Q-learning."""
import numpy as np


def learn(env, Q, n, alpha, gamma, epsilon):
    # BEGIN SOLUTION
    rng, (state, _), over, seen, paid = np.random.default_rng(), env.reset(), False, [], []
    while not over:
        action = rng.integers(env.n_actions) if rng.random() < epsilon else Q[state].argmax()
        seen.append((state, action))
        state, reward, ended, cut, _ = env.step(action)
        paid.append(reward)
        over = ended or cut
        while len(paid) == n or (over and paid):
            G = 0 if ended else Q[state].max()
            for reward in reversed(paid):
                G = reward + gamma * G
            Q[seen[0]] += alpha * (G - Q[seen[0]])
            del seen[0], paid[0]
    # END SOLUTION
'''
CHECKS = """
from rlcore import NStepQLearning
from rlcore.grading import loop_check

test_updates = loop_check("learn", points=4, estimator=NStepQLearning(), arguments={"epsilon": 0.5})
"""


@pytest.fixture(scope="module")
def runner():
    with Runner() as runner:
        yield runner


@pytest.fixture(scope="module")
def graded(tmp_path_factory, runner):
    folder = tmp_path_factory.mktemp("course")
    (folder / "checks").mkdir()
    (folder / "ex1_loop.py").write_text(Q_LEARNING)
    (folder / "checks" / "test_ex1_loop.py").write_text(CHECKS)
    exercise = load_course(folder).exercise("ex1_loop")
    return lambda old, new: grade(exercise, Q_LEARNING.replace(old, new).encode(), runner)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rng.random() < epsilon", "np.random.rand() > 0.1"),
        ("alpha * (G - Q[seen[0]])", "np.float32(alpha * G) - alpha * Q[seen[0]]"),
    ],
)
def test_a_right_loop_passes_however_it_draws_and_rounds(graded, old, new):
    assert graded(old, new).status == "passed"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("no-flush", " or (over and paid)", ""),
        ("time-limit-as-terminal", "0 if ended", "0 if over"),
        ("bootstrap-from-terminal", "0 if ended else ", ""),
        ("reversed-discount", "reversed(paid)", "paid"),
    ],
)
def test_a_wrong_loop_has_its_mistake_named(graded, name, old, new):
    result = graded(old, new)
    assert result.status == "failed" and [found.id for found in result.mistakes] == [name]
    assert "The first to differ" in result.feedback


@pytest.mark.parametrize("new", ["while False:", "while not over and len(seen) < 1:"])
def test_a_loop_that_plays_less_than_the_episodes_fails(graded, new):
    assert graded("while not over:", new).status != "passed"


def test_a_setting_that_cannot_be_had_is_refused():
    with pytest.raises(InputError, match="ending=limit"):
        loop_check("f", points=1, estimator=NStepTD(), step_returns=3, ending="limit")


def test_exercise_4_shows_the_terms_of_a_sum_that_is_in_no_catalogue(runner):
    answer = b"""
def n_step_td(episodes, values, n, alpha, gamma):
    for states, rewards, terminated, _ in episodes:
        for t in range(len(rewards)):
            h = min(t + n, len(rewards))
            G = sum(3 * gamma**k * r for k, r in enumerate(rewards[t:h]))
            values[states[t]] += alpha * (G - values[states[t]])
"""
    text = grade(load_course(OUR_HANDOUT).exercise("ex04_learning_loop"), answer, runner).feedback
    assert "V(A) for τ = 0 in episode 0 is wrong" in text and "line 7 moves V(A)" in text
    assert "3·R₁" in text
