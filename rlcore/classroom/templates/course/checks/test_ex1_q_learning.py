"""Each check runs the loop in a small scripted world, and judges every write to the table."""

from functools import partial

from rlcore import NStepQLearning
from rlcore.grading import loop_check

loop = partial(loop_check, "q_learning", estimator=NStepQLearning(), arguments={"epsilon": 0.5})

test_one_step = loop("With n = 1 it is Q-learning", points=2, n=1, ending="terminal")
test_several_steps = loop(
    "Every visit gets its n-step update", points=4, n=[2, 3, 4], ending="terminal"
)
test_time_limit = loop("A truncated episode still bootstraps", points=2, ending="limit")
