"""The policies that ship. Each reuses its distributions, as the learner asks at every step."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from rlcore.environment import Action, Environment, State
from rlcore.errors import ContractError, InputError
from rlcore.policy import Policy
from rlcore.support import validation
from rlcore.support.distribution import Distribution
from rlcore.value_table import ValueTable

#: A policy forgets what it has worked out after this many states, so that memory stays bounded.
MEMORY = 100_000


class _Remembering(Policy):
    """A policy that keeps what it has worked out about each state, until a setting is changed."""

    def __init__(self, env: Environment) -> None:
        self.env = env

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("env", "epsilon"):
            self._known: dict[State, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_known": {}}  # what it remembers is no part of what it is

    def _meet(self, state: State) -> tuple[Action, ...]:
        """Make room for a state that is not known yet, and give its actions."""
        if len(self._known) >= MEMORY:
            self._known.clear()
        actions = self.env.actions(state)
        if actions is None or len(actions) == 0 or len(set(actions)) < len(actions):
            raise ContractError(
                f"{type(self.env).__name__}.actions({state!r}) must list one or more actions, each "
                f"once, but it gave {actions!r}. Reach a terminal state with terminated=True."
            )
        return tuple(actions)


class UniformPolicy(_Remembering):
    """Every action is equally likely."""

    def probabilities(self, state: State) -> Mapping[Action, float]:
        chances: Distribution | None = self._known.get(state)
        if chances is None:
            actions = self._meet(state)
            chances = self._known[state] = Distribution(dict.fromkeys(actions, 1 / len(actions)))
        return chances


class EpsilonGreedy(_Remembering):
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
        if not isinstance(values, ValueTable) or getattr(values, "holds", None) != "Q":
            raise InputError(
                f"{type(self).__name__} compares action values, so it needs a table that holds Q, "
                f"but {type(values).__name__} does not. Use ActionValues and a Q estimator, "
                "such as NStepSarsa (sarsa)."
            )
        super().__init__(env)
        self.values = values
        self.epsilon = validation.fraction("epsilon", epsilon)

    def probabilities(self, state: State) -> Mapping[Action, float]:
        actions, read, by_best = self._known.get(state) or self._prepare(state)
        q = read(self.values)  # Q(state, a) for each action a
        best = max(q)
        # The probabilities depend only on which actions are best.
        which = q.index(best) if q.count(best) == 1 else tuple([value == best for value in q])
        chances: Distribution | None = by_best.get(which)
        if chances is None:
            chances = by_best[which] = self._share_out(actions, q)
        return chances

    def _prepare(self, state: State) -> Any:
        actions = self._meet(state)
        read = itemgetter(*[(state, a) for a in actions]) if len(actions) > 1 else _no_choice
        return self._known.setdefault(state, (actions, read, {}))

    def _share_out(self, actions: Sequence[Action], q: Sequence[float]) -> Distribution:
        """Every action gets an equal share of ε, and the best ones share the rest."""
        epsilon, best = validation.fraction("epsilon", self.epsilon), max(q)
        explore, exploit = epsilon / len(q), (1 - epsilon) / q.count(best)
        return Distribution(
            {a: explore + exploit * (value == best) for a, value in zip(actions, q, strict=True)}
        )


def _no_choice(values: ValueTable) -> tuple[float]:
    return (0.0,)  # a lone action is the best, whatever its value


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
