"""The policies that ship. Each reuses its distributions, as the learner asks at every step."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

from rlcore import validation
from rlcore.distribution import Distribution
from rlcore.environment import Action, Environment, State
from rlcore.errors import ContractError, InputError
from rlcore.policy import Policy
from rlcore.value_table import ValueTable

#: A policy forgets what it has worked out after this many states, so that memory stays bounded.
MEMORY = 100_000


def _actions(env: Environment, state: State) -> tuple[Action, ...]:
    actions = env.actions(state)
    if actions is None or len(actions) == 0 or len(set(actions)) < len(actions):
        raise ContractError(
            f"{type(env).__name__}.actions({state!r}) must list one or more actions, each once, "
            f"but it gave {actions!r}. If the state is terminal, reach it with terminated=True."
        )
    return tuple(actions)


def _epsilon_greedy(actions: Sequence[Action], q: Sequence[float], epsilon: float) -> Distribution:
    """Every action gets an equal share of ε, and the best ones share the rest."""
    best = max(q)
    explore, exploit = epsilon / len(q), (1 - epsilon) / q.count(best)
    return Distribution(
        {a: explore + exploit * (value == best) for a, value in zip(actions, q, strict=True)}
    )


class UniformPolicy(Policy):
    """Every action is equally likely."""

    def __init__(self, env: Environment) -> None:
        self.env = env
        self._known: dict[State, Distribution] = {}

    def probabilities(self, state: State) -> Mapping[Action, float]:
        try:
            return self._known[state]
        except KeyError:
            pass
        if len(self._known) >= MEMORY:
            self._known.clear()
        actions = _actions(self.env, state)
        return self._known.setdefault(state, Distribution(dict.fromkeys(actions, 1 / len(actions))))

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_known": {}}  # what it remembers is no part of what it is


class EpsilonGreedy(Policy):
    """A random action with probability ε, and otherwise a best one. Ties are broken at random.

    It reads `values` afresh each time, so it improves as they do. `epsilon` may be changed.

    >>> from rlcore import ActionValues, RandomWalk
    >>> env = RandomWalk(3)
    >>> values = ActionValues(env)
    >>> values[2, "right"] = 1.0
    >>> EpsilonGreedy(env, values, epsilon=0.5).probabilities(2)
    {'left': 0.25, 'right': 0.75}
    """

    def __init__(self, env: Environment, values: ValueTable, epsilon: float = 0.1) -> None:
        if getattr(values, "holds", None) != "Q":
            raise InputError(
                f"{type(self).__name__} compares action values, so it needs a table that holds Q, "
                f"but {type(values).__name__} does not. Use ActionValues and a Q estimator, "
                "such as NStepSarsa (sarsa)."
            )
        self.env = env
        self.values = values
        self.epsilon = epsilon

    @property
    def epsilon(self) -> float:
        return self._epsilon

    @epsilon.setter
    def epsilon(self, epsilon: float) -> None:
        self._epsilon = validation.fraction("epsilon", epsilon)
        self._known: dict[State, _Choice] = {}
        self._by_actions: dict[tuple[Action, ...], dict[object, Distribution]] = {}

    def probabilities(self, state: State) -> Mapping[Action, float]:
        try:
            actions, read, by_best = self._known[state]
        except KeyError:
            actions, read, by_best = self._meet(state)
        q = read(self.values)  # (values[state, a] for a in actions)
        best = max(q)
        # The distribution depends only on which actions are best.
        which = q.index(best) if q.count(best) == 1 else tuple([value == best for value in q])
        try:
            return by_best[which]
        except KeyError:
            return by_best.setdefault(which, _epsilon_greedy(actions, q, self._epsilon))

    def _meet(self, state: State) -> "_Choice":
        if len(self._known) >= MEMORY:
            self._known.clear()
            self._by_actions.clear()
        actions = _actions(self.env, state)
        read = itemgetter(*[(state, a) for a in actions]) if len(actions) > 1 else _no_choice
        by_best = self._by_actions.setdefault(actions, {})
        return self._known.setdefault(state, (actions, read, by_best))


#: A state's actions, a reader of their values, and the distribution for each set of best actions.
_Choice = tuple[
    tuple[Action, ...], Callable[[ValueTable], Sequence[float]], dict[object, Distribution]
]


def _no_choice(values: ValueTable) -> tuple[float]:
    return (0.0,)


class Greedy(EpsilonGreedy):
    """Always a best action. Ties are broken at random."""

    def __init__(self, env: Environment, values: ValueTable) -> None:
        super().__init__(env, values, epsilon=0.0)


class FixedPolicy(Policy):
    """Probabilities written out: `FixedPolicy({state: {action: probability}})`."""

    def __init__(self, table: Mapping[State, Mapping[Action, float]]) -> None:
        self._table: dict[State, Distribution] = {}
        for state, chances in table.items():
            try:
                self._table[state] = Distribution(chances)
            except ContractError as error:
                raise InputError(f"FixedPolicy in state {state!r}: {error}") from None

    def probabilities(self, state: State) -> Mapping[Action, float]:
        try:
            return self._table[state]
        except KeyError:
            raise InputError(
                f"FixedPolicy has no probabilities for state {state!r}. Add a row for it."
            ) from None
