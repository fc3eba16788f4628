"""An ε-greedy policy.

To find a good policy an agent must try things, so it explores with probability ε: it picks from
all of the state's actions at random, the best ones included. Otherwise it picks at random among
the best ones, those whose Q is exactly the highest. With m actions, of which k are best:

    π(a|s) = ε/m + (1 − ε)/k  for a best action,    ε/m  for any other

A policy only states these probabilities. The learner does the drawing.

>>> from rlcore import ActionValues, RandomWalk
>>> env = RandomWalk(3)
>>> Q = ActionValues(env)
>>> Q[2, "right"] = 1.0
>>> MyEpsilonGreedy(env, Q, epsilon=0.5).probabilities(2)
{'left': 0.25, 'right': 0.75}

You pass when the probabilities are right for any table, by your own arithmetic rather than by
rlcore's Greedy or EpsilonGreedy. To check it, and then to see it walk the cliff:

    rlcore check 6
    rlcore train --env cliff --estimator sarsa --policy ex06_epsilon_greedy.py
"""

from typing import Any

from rlcore import Environment, Policy, ValueTable


class MyEpsilonGreedy(Policy):
    def __init__(self, env: Environment, values: ValueTable, epsilon: float = 0.1) -> None:
        self.env = env  # env.actions(state) is a tuple of a state's two or more actions
        self.values = values  # values[state, action] is Q. It changes as the agent learns
        self.epsilon = epsilon  # from 0 to 1

    def probabilities(self, state: Any) -> dict[Any, float]:
        """The probability of each action in `state`, by the table as it is now."""
        raise NotImplementedError("Replace this line with your answer.")
