"""Plausible slips that only some inputs expose. Each is our solution with some text replaced."""

import pytest

BY_NAME = {"window.terminated": "(window.states[-1] == 'end')"}
SLIPS = {
    "a terminal state told by its name": [
        *((number, BY_NAME) for number in (3, 7, 10, 12, 13, 14)),
        (4, {"not episode.terminated": "states[h] != 'end'"}),
    ],
    "a repeated reward found by index": [
        (4, {"gamma ** (k - tau)": "gamma ** rewards[tau:].index(rewards[k])"})
    ],
    "an action told by its value": [
        (12, {"a == actions[k]": "values[states[k], a] == values[states[k], actions[k]]"})
    ],
    "a search that starts too high": [
        (
            6,
            {
                "highest = max(": "highest = max(-1e9, *",
                "for a in actions)\n": "for a in actions))\n",
                "*self.values": "*(self.values",
            },
        )
    ],
    "near ties taken for ties": [
        (6, {"self.values[state, a] == highest": "self.values[state, a] > highest - 1e-9"})
    ],
    "a position kept on the class": [(8, {"self.position": "WindyWorld.position"})],
    "a time limit": [
        (
            8,
            {
                "= self.start\n": "= self.start; self.t = iter(range(9999))\n",
                "-1.0, terminated=self": "-1.0, truncated=next(self.t) > 1000, terminated=self",
            },
        )
    ],
    "a stored 0 taken for nothing": [
        (
            9,
            {
                "self.group_size]\n": "self.group_size] or self.initial\n",
                "= group_size\n": "= group_size; self.initial = initial\n",
            },
        )
    ],
    "too few digits": [(9, {"] = value": "] = __import__('numpy').float16(value)"})],
}


@pytest.mark.parametrize(
    ("number", "edits"),
    [pytest.param(*slip, id=f"{name}, {slip[0]}") for name in SLIPS for slip in SLIPS[name]],
)
def test_a_slip_loses_some_points_but_not_all(graded, solution, number, edits):
    text = solution(number)
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    result = graded(number, text.encode())
    assert result.status == "failed"
    assert 0 < result.score < 10


@pytest.mark.parametrize(
    "terms", ["g ** R.index(r) * r for r in R", "g**k * r for k, r in enumerate(filter(None, R))"]
)
def test_repeated_and_zero_rewards_are_tried(graded, terms):
    text = f"""
import rlcore
def n_step_return(R, g, b):
    return sum({terms}) + g ** len(R) * b
class MyTD(rlcore.ReturnEstimator):
    learns = "V"
    def estimate(self, w, V):
        return n_step_return(w.rewards, w.gamma, 0 if w.terminated else V[w.states[-1]])
"""
    assert [graded(number, text).status for number in (1, 3)] == ["failed", "failed"]
