"""Answers that match no recorded variant. `measure.py` runs all of those beside this file."""

import pytest

from rlcore.errors import InputError
from rlcore.grading import signs
from rlcore.grading.course.folders import load_course
from rlcore.grading.judge import grade
from rlcore.grading.mistakes.numbers import read_numbers
from rlcore.grading.mistakes.signs import Seen
from rlcore.grading.results import CheckResult, Result, gradescope

#: For each file, some answers by their line, and all the ids that they must be given.
NAMED = {
    "answers": {
        1: "caret-for-power",
        3: "shared-list",
        6: "missing-return",
        7: "entry-of-no-state",  # and not no-bootstrap, though it behaves like that
        20: "total-not-reset",
        21: "outside-loop",
        22: "copied-table",
        29: "epsilon-inverted first-index-ties",
        36: "last-step-pays-otherwise wind-blows-down wind-by-row",
        37: "clipped-before-wind last-step-pays-otherwise wind-of-new-column",
        43: "counts-from-episode-start ratio-stops-early ratios-not-multiplied",
        50: "control-variate-missing expectation-under-behavior ratio-includes-first-action",
        53: "lambda-tail-weight",  # it drops the weights under 0.001
    },
    "more_answers": {
        1: "return-inside-loop",
        2: "bootstrap-at-every-step first-reward-discounted",
        3: "bootstrap-discounted-once rewards-discounted-alike",
        5: "bootstrap-discount-off-by-one reward-powers-too-low",
        10: "negative-tau updated-twice",
        12: "wrong-number-of-steps",
        15: "error-for-target",
        16: "bootstrap-from-terminal no-bootstrap",
        17: "bootstrap-discounted-once bootstrap-from-wrong-state only-first-reward",
        19: "remembers-last-window",
        29: "aliased-table walks-not-shared wrong-rms",
        30: "off-by-a-factor",
        32: "action-is-chosen",
        36: "probabilities-do-not-total-one",
        38: "bootstrap-from-wrong-action",
        41: "expectation-instead-of-sample",
        42: "nested-index total-overwritten",
        47: "groups-count-from-zero integer-table",
        49: "division-not-whole",
        51: "bootstrap-discounted-once expectation-weights-wrong",
        52: "sample-instead-of-expectation",
        55: "ratio-includes-first-action ratio-inverted",
        61: "reward-index-shift",
        70: "lambda-tail-weight",  # a lost return is not a lost reward or bootstrap
        71: "return-weights-wrong",
        72: "end-cuts-every-return",
        88: "only-last-reward",
        90: "final-rewards-lost",
        101: "exploration-excludes-greedy ties-go-to-one",
        106: "next-action-redrawn",
        121: "ratio-starts-late",
        128: "branch-weight-wrong control-variate-missing leaves-missing ratio-missing",
        157: "bootstrap-discount-off-by-one last-reward-dropped max-instead-of-sample",
        166: "bootstrap-discounted-once rewards-undiscounted taken-action-left-in-leaves",
    },
}


def named(result):
    return sorted(finding.id for finding in result.mistakes)


@pytest.mark.parametrize(("file", "line"), [(f, n) for f, lines in NAMED.items() for n in lines])
def test_the_mistakes_are_named_and_no_others(graded, answer, file, line):
    given = answer(file, line)
    assert named(graded(given["file"], given["code"])) == NAMED[file][line].split()


def test_the_n_step_return_is_shown_term_by_term(graded):
    code = "def n_step_return(r, g, v): return sum(g**k * x for k, x in enumerate(r)) + v"
    assert "  expected  G = R₁ + γ·bootstrap" in graded(1, code).feedback


def test_ratios_that_stop_two_early_are_told_so(graded):
    code = """
        import math, rlcore
        class MyOffPolicySarsa(rlcore.NStepSarsa):
            def weight(self, window):
                return math.prod(window.ratios[1:-2])
    """
    assert "The ratios stop two early." in graded(11, code).feedback


def test_a_table_of_q_is_shown_as_it_is_read(graded, answer):
    assert "values = {('A', 'left'): " in graded(7, answer("answers", 34)["code"]).feedback


def test_a_mistake_that_explains_one_check_is_worded_as_that(graded, answer):
    result = graded(15, answer("more_answers", 77)["code"])
    assert named(result) == ["behavior-probability-recomputed"]
    assert "This accounts for every case of the check" in " ".join(result.feedback.split())


def test_what_an_instructors_solution_does_itself_is_no_mistake(tmp_path, runner):
    solution = """
from rlcore import ReturnEstimator
class Total(ReturnEstimator):
    learns = "V"
    def estimate(self, window, values):
        # BEGIN SOLUTION
        return sum(window.rewards) + (not window.terminated) * values[window.states[-1]]
        # END SOLUTION
"""
    (tmp_path / "ex1_total.py").write_text(solution, encoding="utf-8")
    wrong = solution.replace("states[-1]]", "states[0]] / 2").encode()
    result = grade(load_course(tmp_path).exercise("ex1_total"), wrong, runner)
    assert named(result) == ["bootstrap-from-wrong-state"]  # not rewards-undiscounted


@pytest.mark.parametrize(
    ("change", "ids"),
    [
        (lambda x: -x, ["sign-flipped"]),
        (int, ["fractions-lost"]),
        (lambda x: x + 2, ["off-by-a-constant"]),
        (lambda x: 3 * x, ["off-by-a-factor"]),
        (lambda x: x * x, []),
        (str, []),
    ],
)
def test_a_pattern_in_any_checks_numbers_is_named(change, ids):
    seen = [Seen({}, {"x": [change(x)]}, {"x": [x]}) for x in (1.5, 2.25, -3.75, 8.5)]
    assert [finding.id for finding in read_numbers(seen)] == ids
    assert read_numbers(seen[:3]) == []  # too few to be sure


def test_one_case_can_rule_a_sign_out():
    def halved(seen):
        """It is half of what is due."""
        return seen.actual == seen.expected / 2

    assert signs(halved)([Seen({}, 1, 2), Seen({}, None, None)])[0].id == "halved"
    assert signs(halved)([Seen({}, 1, 2), Seen({}, 3, 3)]) == []
    with pytest.raises(InputError, match="needs a sentence"):
        signs(lambda seen: True)


def test_points_total_as_on_paper():
    checks = [
        CheckResult(name="", title="", points=x, passed=True, hidden=False) for x in (0.1, 0.2)
    ]
    result = Result(stem="ex1", title="", status="passed", checks=tuple(checks))
    assert result.score == result.points == gradescope([result])["score"] == 0.3
