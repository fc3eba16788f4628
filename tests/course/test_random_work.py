"""Checks for answers that draw random numbers, or that train for long."""

import pytest

from rlcore.errors import InputError
from rlcore.grading.course import luck
from rlcore.grading.course.proof import Proof
from rlcore.grading.judge import grade


@pytest.fixture(autouse=True)
def few_tries(monkeypatch):
    monkeypatch.setattr(luck, "MOST_TRIES", 10)


def coin(draw):
    return f"""import random, numpy as np
def heads(p, seed):
    # BEGIN SOLUTION
    return {draw}
    # END SOLUTION
"""


def checks(options):
    return f"""
        @check(points=2, cases=[{{"p": 0.25, "seed": 1}}], {options})
        def test_heads(answer, p, seed):
            return answer.heads(p, seed)
    """


DRAWS = [
    "np.mean(np.random.default_rng(seed).random(400) < p)",
    "np.mean(np.random.RandomState(seed).rand(400) < p)",
    "np.mean(random.Random(seed).choices([1, 0], [p, 1 - p], k=400))",
    "np.random.seed(seed) or np.random.binomial(400, p) / 400",
    "random.seed(seed) or np.mean([random.random() < p for _ in range(400)])",
]
UNSEEDED = [DRAWS[0].replace("(seed)", "()"), DRAWS[2].replace("(seed)", "()")]


@pytest.mark.parametrize("draw", DRAWS)
def test_an_exact_check_of_a_sampler_is_refused_with_a_tolerance_to_use(course, runner, draw):
    with pytest.raises(InputError, match=r"depends on luck.*tolerance=0\.[01]\d*,.*tolerance=0"):
        Proof(course(coin(draw), checks("")), runner)


def test_with_a_tolerance_every_right_sampler_passes_and_a_wrong_one_fails(course, runner):
    made = course(coin(DRAWS[0]), checks("tolerance=0.1"))
    assert Proof(made, runner).seeds_tried == {"test_heads of a.py": 10}
    exercise = made.exercise("a", seed="s")
    for draw in DRAWS + UNSEEDED:
        assert grade(exercise, coin(draw).encode(), runner).score == 2
    wrong = grade(exercise, coin(f"1 - {DRAWS[0]}").encode(), runner)
    assert wrong.score == 0 and "0.1" in wrong.feedback


@pytest.mark.parametrize("draw", UNSEEDED)
def test_an_answer_that_sets_no_seed_gets_the_same_result_each_time(course, runner, draw):
    exercise = course(coin("9.0"), checks("tolerance=0.1")).exercise("a")
    first, second = (grade(exercise, coin(draw).encode(), runner) for _ in range(2))
    assert "yours" in first.feedback and first == second


@pytest.mark.parametrize(
    ("options", "advice"),
    [("tolerance=0.001", "moved by up to"), ("at_least=0.25", "lowest score")],
)
def test_a_bar_that_the_solution_clears_only_by_luck_is_refused(course, runner, options, advice):
    with pytest.raises(InputError, match=f"fails it on .* of 10 other seeds.*{advice}"):
        Proof(course(coin(DRAWS[0]), checks(options)), runner)


def test_draws_that_are_prescribed_or_made_by_supplied_code_may_be_exact(course, runner):
    Proof(course(coin(DRAWS[0]), checks("tolerance=0")), runner)
    supplied = coin("toss(p, seed) + 1") + f"def toss(p, seed): return {DRAWS[0]}"
    Proof(course(supplied, checks("")), runner)


@pytest.mark.parametrize(
    ("score", "points"),
    [("7", 2), ("1e9", 2), ("6.99", 0), ("np.nan", 0), ("np.inf", 0), ("[8]", 0)],
)
def test_a_score_must_be_reached_and_is_shown_if_it_is_not(course, runner, score, points):
    exercise = course(coin("8"), checks("at_least=7")).exercise("a")
    result = grade(exercise, coin(score).encode(), runner)
    assert result.score == points
    assert points or ("at least 7" in result.feedback and score.strip("np.") in result.feedback)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("tolerance=-1", "0 or more"),
        ("seconds=0", "above 0"),
        ("at_least='x'", "at_least"),
        ("at_least=1, tolerance=1", "not both"),
        ("at_least=1", "one number"),
    ],
)
def test_options_that_make_no_sense_are_refused(course, options, message):
    with pytest.raises(InputError, match=message):
        course(coin("[p]"), checks(options)).exercise("a")


def test_the_worst_case_counts_each_case_of_a_long_check(course, runner):
    assert Proof(course(coin("p"), checks("seconds=40")), runner).most_seconds == 3 + 40
