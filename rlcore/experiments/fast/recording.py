"""Episodes as arrays of numbers, recorded a stretch at a time so that memory stays bounded."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from itertools import chain
from math import nan
from typing import Any

import numpy as np

from rlcore import exact, faults
from rlcore.draws import Draws
from rlcore.environment import Action, State
from rlcore.experiments.fast.stand_ins import Lanes
from rlcore.learner import NStepLearner
from rlcore.policy import check_coverage, distribution

NO_ACTION = object()  # what is "taken" in a terminal state


class World:
    """The model's states and actions, numbered, with what the fixed policies say of each.

    A *visit* is a state and the action drawn there. Arrays named `visit_…` have an item for each.
    """

    def __init__(self, learner: NStepLearner) -> None:
        env, live = learner.env, list(exact.reachable_states(learner.env))
        moves = [(s, a) for s in live for a in env.actions(s)]
        ends = {o.state: None for s, a in moves for _, o in env.transitions(s, a) if o.terminated}
        self.states: dict[State, int] = _numbered([*live, *ends])
        self.actions: dict[Action, int] = _numbered([NO_ACTION, *(a for _, a in moves)])
        self.moves = moves
        self.visits = _numbered([*moves, *((state, NO_ACTION) for state in ends)])
        self.visit_state = np.array([self.states[state] for state, _ in self.visits])
        self.visit_action = np.array([self.actions[action] for _, action in self.visits])

        shape = len(self.states), len(self.actions)
        #: π(a|s); whether π's mapping has the action; and the actions in that mapping's order.
        self.pi, self.in_pi = np.zeros(shape), np.zeros(shape, bool)
        self.pi_actions = np.zeros(shape, np.intp)
        b = np.ones(shape)
        for s, state in enumerate(live):
            check_coverage(learner.policy, learner.pi, state)
            for action, p in distribution(learner.policy, state).choices:
                b[s, self.actions[action]] = p
            for place, (action, p) in enumerate(distribution(learner.pi, state).items()):
                a = self.pi_actions[s, place] = self.actions[action]
                self.pi[s, a], self.in_pi[s, a] = p, True
        self.pi_size = self.in_pi.sum(axis=1)
        self.visit_b = b[self.visit_state, self.visit_action]
        self.visit_ratio = self.pi[self.visit_state, self.visit_action] / self.visit_b


def _numbered(items: Sequence[Any]) -> dict[Any, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


class Player:
    """One run's experience: the learner's loop without the learning.

    `visits` and `rewards` hold what has been recorded and not yet replayed. An episode's last state
    has an item of its own, whose reward is NaN.
    """

    def __init__(self, learner: NStepLearner, world: World, episodes: int, seed: list[int]) -> None:
        self.visits: list[int] = []
        self.rewards: list[float] = []
        self._episodes = self._play(learner, world, episodes, Draws(seed))

    def record(self, wanted: int, to_the_end: bool) -> None:
        """Hold `wanted` items, if the run has so many; and the rest of that episode, if asked."""
        while len(self.rewards) < wanted or (to_the_end and self.rewards[-1] is not nan):
            if not next(self._episodes, False):
                return

    def drop(self, count: int) -> None:
        del self.visits[:count], self.rewards[:count]

    def _play(
        self, learner: NStepLearner, world: World, episodes: int, draws: Draws
    ) -> Iterator[bool]:
        env, pick, numbers = copy.deepcopy(learner.env), learner.policy.pick, world.visits
        rng, uniforms = draws.rng, draws.uniforms(env)
        visits, rewards, limit = self.visits, self.rewards, learner.max_steps or faults.STEP_LIMIT
        for episode in range(episodes):
            state, t, ended = env.reset(rng), 0, False
            while not ended:
                stretch = min(1024, limit - t)
                for _, u in zip(range(stretch), uniforms, strict=False):
                    action = pick(state, u)[0]
                    visits.append(numbers[state, action])
                    outcome = env.step(action, rng)
                    rewards.append(outcome.reward)
                    state = outcome.state
                    if outcome.terminated or outcome.truncated:
                        break
                t += stretch
                if ended := outcome.terminated or outcome.truncated or t == limit:
                    faults.check_ending(episode, outcome, learner.max_steps)
                    action = NO_ACTION if outcome.terminated else pick(state, next(uniforms))[0]
                    visits.append(numbers[state, action])
                    rewards.append(nan)
                yield True


class Stretch:
    """What several players hold, end to end, and the next `span` items of each in lockstep."""

    def __init__(self, players: Sequence[Player], world: World, span: int) -> None:
        held = np.array([len(player.visits) for player in players])
        total = int(held.sum())
        self.visits = np.fromiter(chain(*(p.visits for p in players)), np.intp, total)
        self.rewards = np.fromiter(chain(*(p.rewards for p in players)), float, total)
        #: The items to replay, ordered by step and then by run: each one's run, and its position.
        due = np.arange(min(span, held.max()))[:, None] < held
        steps, self.runs = np.nonzero(due)
        self.positions = (np.cumsum(held) - held)[self.runs] + steps
        #: Step k is items `bounds[k]` up to `bounds[k + 1]`.
        self.bounds: list[int] = [0, *np.cumsum(due.sum(axis=1)).tolist()]
        # An episode that is still going has been recorded further ahead than any window reaches,
        # so it does no harm that its "end" is somebody else's.
        ends = np.append(np.flatnonzero(np.isnan(self.rewards)), total)
        end = np.repeat(ends, np.diff(ends, prepend=-1))[self.positions]
        #: For each item, the steps left in its episode, and whether that ends in a terminal state.
        self.left: Lanes = end - self.positions
        self.terminates: Lanes = world.visit_action[self.visits.take(end, mode="clip")] == 0
