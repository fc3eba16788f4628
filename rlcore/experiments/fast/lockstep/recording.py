"""Playing episodes under a fixed policy, without learning from them."""

from __future__ import annotations

import copy
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from math import inf, isfinite
from typing import TypeAlias

import numpy as np

from rlcore.environment import Action, State
from rlcore.experiments.fast.world import Array, World
from rlcore.policy import check_coverage, distribution
from rlcore.support import loop_errors
from rlcore.support.draws import Draws
from rlcore.support.memo import Memo

#: For each state, the behavior policy's edges, and the (action, visit) between them.
Menus: TypeAlias = dict[State, tuple[list[float], list[tuple[Action, int]]]]
#: What stands for the reward in the item of an episode's last state.
TERMINAL, CUT_SHORT = inf, -inf


def menus(world: World) -> Menus:
    def menu(state: State) -> tuple[list[float], list[tuple[Action, int]]]:
        learner, number = world.learner, world.moves.numbers[state]
        check_coverage(learner.policy, learner.pi, state)
        b, slot = distribution(learner.policy, state), world.actions[number].index
        return b.edges, [(action, number * world.width + slot(action)) for action, _ in b.choices]

    return Memo(menu)


class Player:
    """One run's experience. `visits` and `rewards` hold what is recorded and not yet replayed."""

    def __init__(self, world: World, menus: Menus, episodes: int, seed: list[int]) -> None:
        self.visits: list[int] = []
        self.rewards: list[float] = []
        self._episodes = self._play(world, menus, episodes, Draws(seed))

    def record(self, wanted: int, to_the_end: bool) -> None:
        """Hold `wanted` items, if the run has so many; and the rest of that episode, if asked."""
        while len(self.rewards) < wanted or (to_the_end and isfinite(self.rewards[-1])):
            if not next(self._episodes, False):
                return

    def drop(self, count: int) -> None:
        del self.visits[:count], self.rewards[:count]

    def _play(self, world: World, menus: Menus, episodes: int, draws: Draws) -> Iterator[bool]:
        learner, visits, rewards = world.learner, self.visits, self.rewards
        env, limit = copy.deepcopy(learner.env), learner.max_steps or loop_errors.STEP_LIMIT
        step, rng, uniforms = env.step, draws.rng, draws.uniforms(env)
        for episode in range(episodes):
            state, t, ended = env.reset(rng), 0, False
            while not ended:
                before = len(visits)
                for u in islice(uniforms, min(1024, limit - t)):
                    edges, choices = menus[state]
                    action, visit = choices[bisect(edges, u)]
                    outcome = step(action, rng)
                    visits.append(visit)
                    rewards.append(outcome.reward)
                    state = outcome.state
                    if outcome.terminated or outcome.truncated:
                        break
                t += len(visits) - before
                if ended := outcome.terminated or outcome.truncated or t == limit:
                    loop_errors.check_ending(episode, outcome, learner.max_steps, min(learner.n, t))
                    if outcome.terminated:
                        visits.append(world.moves.numbers[state] * world.width)
                    else:
                        edges, choices = menus[state]
                        visits.append(choices[bisect(edges, next(uniforms))][1])
                    rewards.append(TERMINAL if outcome.terminated else CUT_SHORT)
                yield True


class Stretch:
    """What several players hold, end to end, and the next `span` items of each in lockstep."""

    def __init__(self, players: Sequence[Player], span: int) -> None:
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
        going = np.isfinite(self.rewards)
        ends = np.append(np.flatnonzero(~going), total)
        end = np.repeat(ends, np.diff(ends, prepend=-1))[self.positions]
        #: For each item, the steps left in its episode, and whether that ends in a terminal state.
        self.left: Array = end - self.positions
        self.terminates: Array = self.rewards.take(end, mode="clip") == TERMINAL
        #: What every step pays except an episode's last, if that is always the same.
        on_the_way = self.rewards[:-1][going[:-1] & going[1:]]
        same = len(on_the_way) > 0 and bool((on_the_way == on_the_way[0]).all())
        self.usual_reward: float | None = float(on_the_way[0]) if same else None
