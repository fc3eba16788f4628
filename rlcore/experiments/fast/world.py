"""A learner's world, table and fixed policies, numbered and laid out in arrays.

Each state has `width` numbers in a row, one for each of its actions in order. Such a number is a
*visit*: a state, and the action drawn there. A terminal state is given as its first visit.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from math import nan
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rlcore.environment import Action, State
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.moves import Moves
from rlcore.experiments.runs import Job
from rlcore.formula.certainty import doubt_about
from rlcore.learner import NStepLearner
from rlcore.policies import EpsilonGreedy, FixedPolicy, Greedy, Softmax, UniformPolicy
from rlcore.policy import Policy, distribution
from rlcore.support.isolation import follows
from rlcore.tables.aggregation import StateAggregation
from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.tables.traces import EligibilityTraces
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window, importance_ratios

Array: TypeAlias = NDArray[Any]
FOLLOWERS = (EpsilonGreedy, Greedy, Softmax)
#: What a formula may ask about a visit: the columns of `World.facts`.
STATE, ACTION, ACTIONS, CHOICES, OFFERED = range(5)
NO_VISIT = 2**32 - 1
MOST_SLOTS = 30_000_000  # states × distinct actions


class Numbers(dict[Any, int]):
    """Numbers things in the order in which they are looked up."""

    def __missing__(self, thing: Any) -> int:
        number = self[thing] = len(self)
        return number


class Chances(NamedTuple):
    """A fixed policy. u draws the slot `picks[first visit + bisect(edges of the state, u)]`."""

    p: Array  # for each visit; NaN in a state where the policy gives no valid answer
    edges: Array
    picks: Array
    #: For each state, the keys of the policy's mapping.
    choices: list[tuple[Action, ...] | None]


def cell_of(values: ValueTable, key: Key) -> Hashable:
    """What a built-in table keeps the value for `key` under."""
    return values.cell(key) if isinstance(values, StateAggregation) else key


def check_parts(job: Job) -> None:
    """Decline a table or a policy whose workings are unknown."""
    learner, values = job.learner, job.learner.values
    if job.outside.names_a_part:
        raise NoShortcut("one part reaches another through a global variable")
    if type(values) not in (StateValues, ActionValues, StateAggregation, EligibilityTraces):
        raise NoShortcut(f"{type(values).__name__} is not one of the built-in tables")
    if follows(learner.estimator, values) or follows(learner.env, values):
        raise NoShortcut("the estimator or the world holds the table itself")
    for policy in (learner.policy, learner.pi):
        kind: Any = type(policy)
        if kind in FOLLOWERS and vars(policy)["values"] is values:
            continue
        if follows(policy, values):
            raise NoShortcut(f"{kind.__name__} follows the table, and is not a built-in policy")
        if kind.pick is not Policy.pick or kind.probability is not Policy.probability:
            raise NoShortcut(f"{kind.__name__} has its own pick() or probability()")


class World:
    """All that an accelerator looks up. `learner` becomes its own, for calling the estimator."""

    def __init__(self, learner: NStepLearner) -> None:
        self.learner, self.moves = learner, Moves(learner.env)
        self.states, self.actions = self.moves.states, self.moves.actions
        self.shift, self.width = self.moves.shift, 1 << self.moves.shift
        size = len(self.states) * self.width
        #: Actions are numbered from 1. `visits[state, action]` is the visit, if there is one.
        self.action_numbers = Numbers({object(): 0})
        named = [[self.action_numbers[a] for a in actions] for actions in self.actions]
        if len(named) * max(len(self.action_numbers), self.width) > MOST_SLOTS:
            raise NoShortcut("the world has too many states and actions to tabulate")
        self._states = np.fromiter(self.states, object)
        self._actions = np.fromiter(self.action_numbers, object)
        action = self._padded(named, 0)
        real = np.flatnonzero(action)
        self.visits = np.full((len(named), len(self.action_numbers)), NO_VISIT, np.uint32)
        self.visits[real >> self.shift, action[real]] = real

        #: The table's cells: a key for each, and each visit's. Cell 0 stands for none.
        self.keys: list[Key] = [None]
        self._cells = Numbers({object(): 0})
        if learner.values.holds == "V":
            self.cell = np.repeat(self.cells(self.states), self.width)
        else:
            self.cell = np.zeros(size, np.uint32)
            pairs = zip(self.states, self.actions, strict=True)
            self.cell[real] = self.cells((s, a) for s, actions in pairs for a in actions)

        self.b = self._tabulate(learner.policy)
        self.pi = self.b if learner.on_policy else self._tabulate(learner.pi)
        choices = self.pi.choices if self.pi else [actions or None for actions in self.actions]
        menus = Numbers()
        offered = [
            [a in (keys or ()) for a in actions]
            for actions, keys in zip(self.actions, choices, strict=True)
        ]
        self.facts = np.empty((size, 5), np.int32)
        self.facts[:, STATE] = np.arange(size) >> self.shift
        self.facts[:, ACTION], self.facts[:, OFFERED] = action, self._padded(offered, False)
        self.facts[:, ACTIONS] = np.repeat([menus[menu] for menu in self.actions], self.width)
        self.facts[:, CHOICES] = np.repeat([menus[menu] for menu in choices], self.width)
        #: The facts that are the same everywhere, and so need no guard.
        self.settled = [not np.ptp(self.facts[:, column]) for column in range(5)]
        self.settled[OFFERED] = bool(self.facts[real, OFFERED].all())

    def cells(self, keys: Iterable[Key]) -> Array:
        """The cell that holds each key's value."""
        found = []
        for key in keys:
            found.append(self._cells[cell_of(self.learner.values, key)])
            if len(self._cells) > len(self.keys):
                self.keys.append(key)
        return np.array(found, np.uint32)

    def values(self) -> Array:
        """What each cell holds in the learner's table."""
        return np.array([0.0, *(self.learner.values[key] for key in self.keys[1:])], float)

    def window(self, tau: int, visits: Array, rewards: Array, b: Array, terminated: bool) -> Window:
        """The window that the plain loop would make. `visits` and `b` include its last state's."""
        learner, taken = self.learner, visits[:-1] if terminated else visits
        states = tuple(self._states[visits >> self.shift].tolist())
        actions = tuple(self._actions[self.facts[taken, ACTION]].tolist())
        probs, pi = tuple(b[: len(taken)].tolist()), learner.pi
        on_policy = learner.on_policy
        ratios = (1.0,) * len(taken) if on_policy else importance_ratios(pi, states, actions, probs)
        return Window.unchecked(
            {
                "tau": tau,
                "states": states,
                "actions": actions,
                "rewards": tuple(rewards.tolist()),
                "gamma": learner.gamma,
                "terminated": terminated,
                "target_policy": pi,
                "behavior_probs": probs,
                "ratios": ratios,
                "env": learner.env,
            }
        )

    def _padded(self, rows: Sequence[Sequence[Any]], filler: Any) -> Array:
        return np.array([[*row, *[filler] * (self.width - len(row))] for row in rows]).ravel()

    def _tabulate(self, policy: Policy) -> Chances | None:
        """None for a policy that follows the table."""
        if type(policy) in FOLLOWERS and vars(policy)["values"] is self.learner.values:
            return None
        kinds: set[type] = set()

        def row(state: State, actions: tuple[Action, ...]) -> tuple[Any, ...]:
            try:
                chances = distribution(policy, state)
                picks = [actions.index(action) for action, _ in chances.choices]
            except Exception:  # The plain loop explains it, if a run ever comes here.
                return [nan] * self.width, [], [], None
            kinds.update(map(type, policy.probabilities(state).values()))
            return [chances.get(a, 0.0) for a in actions], chances.edges, picks, tuple(chances)

        rows = list(map(row, self.states, self.actions))
        known = [state for state, found in zip(self.states, rows, strict=True) if found[-1]]
        built_in = type(policy) in (UniformPolicy, FixedPolicy)
        if not built_in and (doubt := doubt_about(policy, known)):
            raise NoShortcut(f"{type(policy).__name__} {doubt}")
        if not (
            kinds <= {float, int} or kinds == {np.float64}
        ):  # each kind is added in its own way
            raise NoShortcut("the policy's probabilities are not all plain floats")
        p, edges, picks, choices = map(list, zip(*rows, strict=True))
        slots = self._padded(picks, 0).astype(np.uint32)
        return Chances(self._padded(p, 0.0), self._padded(edges, 2.0), slots, choices)
