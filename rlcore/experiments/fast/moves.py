"""An environment's model as arrays, from which the kernel draws just as `step` would."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from rlcore import exact
from rlcore.environment import Action, Environment, Outcome, State
from rlcore.environments.gym import TRANSPARENT, GymEnvironment
from rlcore.environments.model import ModelEnvironment
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.support.distribution import Distribution

GOES_ON, TERMINATED, TRUNCATED = range(3)
#: One outcome of a move. The rest of them, if there is any chance in it, are `more` from `first`.
#: A uniform number u draws the first of those whose `edge` is above u.
OUTCOME = np.dtype(
    [("reward", "f8"), ("edge", "f8"), *((n, "u4") for n in ("state", "ending", "first", "more"))]
)
TOY_TEXT = ("FrozenLakeEnv", "CliffWalkingEnv", "TaxiEnv")


class Drawing(NamedTuple):
    """How an environment draws its outcomes."""

    #: Whether it has a generator of its own, seeded for each episode, and draws at every step.
    own_generator: bool
    time_limit: int | None


def drawing(env: Environment) -> Drawing:
    """Decline a world whose `reset` or `step` may do anything else than follow its model."""
    kind: Any = type(env)
    if kind.step is ModelEnvironment.step and kind.reset is ModelEnvironment.reset and env.starts():
        return Drawing(False, None)
    if kind is GymEnvironment and env.has_model:
        layers = [vars(env)["gymnasium_env"]]
        while type(layers[-1]).__name__ in TRANSPARENT:
            layers.append(layers[-1].env)
        toy_text = sys.modules.get("gymnasium.envs.toy_text")
        known = [getattr(toy_text, name, None) for name in TOY_TEXT]
        if type(layers[-1]) in known and layers[-1].render_mode != "human":
            limits = [vars(layer).get("_max_episode_steps") for layer in layers]
            return Drawing(True, min(filter(None, limits), default=None))
    name = getattr(env, "name", kind.__name__)
    raise NoShortcut(f"{name} has its own reset() or step(), which only Python can run")


class Moves:
    """The states that a run can meet, each one's actions, and where they lead.

    `outcomes` has an item for each visit, then one for the start, and then those left to chance.
    """

    def __init__(self, env: Environment) -> None:
        self.states: list[State] = []
        self.numbers: dict[State, int] = {}
        self._gym = isinstance(env, GymEnvironment)
        self._live: dict[State, None] = {}
        self._waiting: list[State] = []
        self._columns = array("d"), array("d"), array("I"), array("I")
        starts = env.starts()
        if not starts:  # Only the replay goes on without them, and it lets `reset` draw.
            states = list(exact.reachable_states(env))
            starts = dict.fromkeys(states, 1 / len(states))
        sizes = [self._add([(p, Outcome(state, 0.0)) for state, p in starts.items()])]
        owners = [(0, 0)]
        while self._waiting:
            state = self._waiting.pop()
            for slot, action in enumerate(env.actions(state)):
                if isinstance(env, ModelEnvironment):
                    sizes.append(self._add(env.outcomes(state, action)))
                else:
                    sizes.append(self._add(env.transitions(state, action)))
                owners.append((self.numbers[state], slot))

        self.actions: list[tuple[Action, ...]] = [() for _ in self.states]
        for number, state in enumerate(self.states):
            with suppress(Exception):  # a terminal state need not answer
                self.actions[number] = tuple(env.actions(state))
            if state in self._live and not 0 < len(set(menu := self.actions[number])) == len(menu):
                raise NoShortcut("")  # the plain loop has a message for it
        self.shift = (max(map(len, self.actions)) - 1).bit_length()
        self.start = len(self.states) << self.shift
        self._lay_out(np.array(sizes), np.array(owners))

    def _add(self, move: Distribution | Sequence[tuple[float, Outcome]]) -> int:
        """Note one move's outcomes, and give how many they are."""
        if isinstance(move, Distribution):
            outcomes, edges = [outcome for outcome, _ in move.choices], move.edges
        else:
            outcomes = [outcome for p, outcome in move if p > 0]
            edges = list(accumulate(p for p, _ in move if p > 0))
            # Gymnasium's argmax(cumsum > u) is its first outcome, if rounding leaves a gap.
            outcomes += [move[0][1]] if self._gym else []
            edges = edges[: len(outcomes) - 1]
        rewards, all_edges, arrivals, endings = self._columns
        all_edges.extend([*edges, 2.0])
        for outcome in outcomes:
            state = outcome.state
            if state not in self.numbers:
                self.numbers[state] = len(self.states)
                self.states.append(state)
            if not outcome.terminated and state not in self._live:
                self._live[state] = None
                self._waiting.append(state)
            rewards.append(outcome.reward)
            arrivals.append(self.numbers[state])
            endings.append(TERMINATED * outcome.terminated + TRUNCATED * outcome.truncated)
        return len(outcomes)

    def _lay_out(self, sizes: Any, owners: Any) -> None:
        every = np.zeros(sizes.sum(), OUTCOME)
        for name, column in zip(("reward", "edge", "state", "ending"), self._columns, strict=True):
            every[name] = column
        visits = owners[:, 0] << self.shift | owners[:, 1]
        visits[0], first = self.start, np.cumsum(sizes) - sizes
        self.outcomes = np.zeros(self.start + 1, OUTCOME)
        self.outcomes[visits] = every[first]
        if sizes.max() > 1:
            self.outcomes["first"][visits] = self.start + 1 + first
            self.outcomes["more"][visits] = sizes - 1
            self.outcomes = np.concatenate([self.outcomes, every])
