"""Policies that follow a table of Q. They read it afresh each time, and so improve as it does."""

import math
from collections.abc import Mapping, Sequence

from rlcore.environment import Action, Environment, State
from rlcore.errors import InputError
from rlcore.policy import Policy
from rlcore.support import validation
from rlcore.support.distribution import Distribution
from rlcore.support.memo import Memo, open_actions
from rlcore.value_table import ValueTable


def epsilon_greedy(choice: tuple[Sequence[Action], Sequence[Action], float]) -> Distribution:
    """Every action gets an equal share of ε, and the best ones share the rest."""
    actions, best, epsilon = choice
    explore = validation.fraction("epsilon", epsilon) / len(actions)
    return Distribution(
        {a: explore + ((1 - epsilon) / len(best) if a in best else 0) for a in actions}
    )


class _FollowsTable(Policy):
    def __init__(self, env: Environment, values: ValueTable) -> None:
        if not isinstance(values, ValueTable) or getattr(values, "holds", None) != "Q":
            raise InputError(
                f"{type(self).__name__} compares action values, so it needs a table that holds Q, "
                f"but {type(values).__name__} does not. Use ActionValues and a Q estimator, "
                "such as NStepSarsa (sarsa)."
            )
        self.env, self.values = env, values
        self._actions = Memo(open_actions, env)


class EpsilonGreedy(_FollowsTable):
    """A random action with probability ε, and otherwise a best one. Ties are broken at random.

    `epsilon` may be changed at any time.

    >>> from rlcore import ActionValues, RandomWalk
    >>> env = RandomWalk(3)
    >>> values = ActionValues(env)
    >>> values[2, "right"] = 1.0
    >>> EpsilonGreedy(env, values, epsilon=0.5).probabilities(2)
    {'left': 0.25, 'right': 0.75}
    """

    def __init__(self, env: Environment, values: ValueTable, epsilon: float = 0.1) -> None:
        super().__init__(env, values)
        self.epsilon = validation.fraction("epsilon", epsilon)
        self._epsilon_greedy = Memo(epsilon_greedy)

    def probabilities(self, state: State) -> Mapping[Action, float]:
        actions, values = self._actions[state], self.values
        highest = -math.inf
        best: tuple[Action, ...] = ()
        for action in actions:
            q = values[state, action]
            if q > highest:
                highest, best = q, (action,)
            elif q == highest:
                best += (action,)
        return self._epsilon_greedy[actions, best, self.epsilon]


class Greedy(EpsilonGreedy):
    """Always a best action. Ties are broken at random."""

    def __init__(self, env: Environment, values: ValueTable) -> None:
        super().__init__(env, values, epsilon=0.0)


class Softmax(_FollowsTable):
    """Boltzmann exploration: π(a|s) is in proportion to exp(Q(s, a) / temperature).

    A high temperature is nearly uniform, and a low one nearly greedy.

    >>> from rlcore import ActionValues, RandomWalk
    >>> env = RandomWalk(3)
    >>> values = ActionValues(env)
    >>> values[2, "right"] = math.log(3)
    >>> round(Softmax(env, values).probability(2, "right"), 6)  # 3 / (1 + 3)
    0.75
    """

    def __init__(self, env: Environment, values: ValueTable, temperature: float = 1.0) -> None:
        super().__init__(env, values)
        self.temperature = validation.positive("temperature", temperature)

    def probabilities(self, state: State) -> Mapping[Action, float]:
        q = {action: self.values[state, action] for action in self._actions[state]}
        highest = max(q.values())  # Taking it away changes no probability, and stops overflow.
        odds = {action: math.exp((q[action] - highest) / self.temperature) for action in q}
        total = sum(odds.values())
        return {action: odds[action] / total for action in q}
