"""Checks that students never see. They are told only how many points these are worth."""

from rlcore import NStepQLearning
from rlcore.grading import loop_check

test_long_returns = loop_check(
    "q_learning", points=2, estimator=NStepQLearning(), n=[6, 9], arguments={"epsilon": 0.5}
)
