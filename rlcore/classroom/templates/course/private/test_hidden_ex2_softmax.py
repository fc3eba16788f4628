"""Checks that students never see. They are told only how many points these are worth."""

from rlcore.grading import check


@check(points=1, cases=[{"values": [1000.0, 1001.0]}, {"values": [-1000.0, -1002.0]}])
def test_huge_values_do_not_overflow(answer, values):
    return answer.softmax(values, 1.0)
