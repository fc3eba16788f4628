"""A solution is refused if an answer could leave part of it out and lose nothing."""

import textwrap

import pytest

from rlcore.errors import InputError
from rlcore.grading.course.proof import Proof
from rlcore.grading.judge import grade


def solution(body):
    body = textwrap.indent(f"# BEGIN SOLUTION\n{body}\n# END SOLUTION", "    ")
    return f'def f(x, clip=None, mode="sarsa"):\n{body}\n'


def checks(*cases):
    cases = [{"x": 3}, *cases]
    return f"@check(points=1, cases={cases})\ndef test_f(answer, **case): return answer.f(**case)"


CLIPPED, MAX = {"x": 3, "clip": 1}, {"x": 3, "mode": "max"}
FORKS = [
    ("if clip is not None:\n    x = min(x, clip)\nreturn x", "`clip is not None` true", CLIPPED),
    ("return x if clip is None else min(x, clip)", "`clip is None` false", CLIPPED),
    ("return min(x, clip or 9)", "`clip` true", CLIPPED),
    ("return [x for k in (0, 1) if k or mode == 'max']", "`mode == 'max'` true", MAX),
    ("return {'sarsa': x, 'max': 9}[mode]", "gives `mode` any value but", MAX),
    ("for _ in range(3 - x):\n    x += 5\nreturn x", "enters this loop", {"x": 1}),
    ("try: return 1 / x\nexcept ArithmeticError: return 0", "raises what this", {"x": 0}),
    ("match x:\n    case 0: return 1\n    case _: return x", "matches this case", {"x": 0}),
]


@pytest.mark.parametrize(("body", "message", "case"), FORKS)
def test_an_untaken_branch_is_refused_until_a_case_takes_it(course, runner, body, message, case):
    with pytest.raises(InputError, match=f"(?s)line [134]: no check [^\n]*{message}.*no cover"):
        Proof(course(solution(body), checks()), runner)
    Proof(course(solution(body), checks(case)), runner)


@pytest.mark.parametrize(
    "body",
    [
        "if clip:  # pragma: no cover\n    x = x if x else clip\nreturn x",
        "if clip:\n    return clip  # pragma: no cover\nreturn x",
        "if x:\n    return x\nelse:  # pragma: no cover\n    return 1",
        "assert x > 0 or clip\nwhile True:\n    return x",
    ],
)
def test_a_branch_that_is_marked_as_not_needed_is_let_be(course, runner, body):
    Proof(course(solution(body), checks()), runner)


def test_a_hidden_check_covers_a_branch_and_supplied_code_needs_none(course, runner):
    hidden = "from rlcore.grading import check\n" + checks(CLIPPED)
    text = solution(FORKS[1][0]) + "def supplied(x): return 1 if x else 2\nsupplied(0)\n"
    Proof(course(text, checks(), {"private/test_hidden_a.py": hidden}), runner)


CLIPPING = """
from rlcore import ReturnEstimator
class Clipped(ReturnEstimator):
    learns = "V"
    def __init__(self, clip=None):
        self.clip = float("inf") if clip is None else clip
    def estimate(self, w, V):
        # BEGIN SOLUTION
        return min(self.clip, sum(w.rewards))
        # END SOLUTION
"""


def test_an_estimators_option_must_be_tried_and_the_advice_works(course, runner):
    with pytest.raises(InputError, match="(?s)line 5: no check gives `clip`.*settings="):
        Proof(course(CLIPPING), runner)
    advised = """
        from rlcore.grading import estimator_check
        test_it = estimator_check("Clipped", learns="V", points=1, settings={"clip": [None, -9.0]})
    """
    mended = course(CLIPPING, advised)
    Proof(mended, runner)
    ignoring = CLIPPING.replace("min(self.clip, ", "(").encode()
    assert grade(mended.exercise("a"), ignoring, runner).score == 0
