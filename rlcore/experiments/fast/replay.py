"""The sweep's shortcut for fixed policies. It gives the plain loop's numbers, or stands aside.

Under a fixed policy the episodes do not depend on the table, and the usual targets are weighted
sums of table entries. So each run's episodes are recorded once, the weights are got from the
estimator itself (see stand_ins.py), and all runs, n and α are replayed in lockstep as rows of one
array. Recording and replay take turns, a stretch at a time, so that memory stays bounded.
"""

from __future__ import annotations

import copy
import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from math import nan
from typing import Any

import numpy as np

from rlcore import exact
from rlcore.environment import Action, State
from rlcore.experiments.fast.stand_ins import Lanes, NoShortcut, Prober, Targets, fingerprint
from rlcore.experiments.runs import Floats, Truth, fresh, refers_to
from rlcore.learner import NStepLearner
from rlcore.policy import Policy, check_coverage, distribution
from rlcore.support import loop_errors
from rlcore.support.draws import Draws
from rlcore.tables.aggregation import StateAggregation
from rlcore.tables.lookup import ActionValues, StateValues

ITEMS = 250_000  # the most steps recorded at once, over all runs
TERMS = 1_500_000  # the most terms planned at once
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
        self.visit_b = np.ones(len(self.visits))
        #: For each state, the behavior policy's edges, and the (action, visit) between them.
        self.menus: dict[State, tuple[list[float], list[tuple[Action, int]]]] = {}
        for s, state in enumerate(live):
            check_coverage(learner.policy, learner.pi, state)
            b = distribution(learner.policy, state)
            self.menus[state] = b.edges, [(a, self.visits[state, a]) for a, _ in b.choices]
            for action, p in b.choices:
                self.visit_b[self.visits[state, action]] = p
            for place, (action, p) in enumerate(distribution(learner.pi, state).items()):
                a = self.pi_actions[s, place] = self.actions[action]
                self.pi[s, a], self.in_pi[s, a] = p, True
        self.pi_size = self.in_pi.sum(axis=1)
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
        env, menus = copy.deepcopy(learner.env), world.menus
        step, rng, uniforms = env.step, draws.rng, draws.uniforms(env)
        visits, rewards, limit = (
            self.visits,
            self.rewards,
            learner.max_steps or loop_errors.STEP_LIMIT,
        )
        for episode in range(episodes):
            state, t, ended = env.reset(rng), 0, False
            while not ended:
                stretch = min(1024, limit - t)
                for u in islice(uniforms, stretch):
                    edges, choices = menus[state]
                    action, visit = choices[bisect(edges, u)]
                    outcome = step(action, rng)
                    visits.append(visit)
                    rewards.append(outcome.reward)
                    state = outcome.state
                    if outcome.terminated or outcome.truncated:
                        break
                t += stretch
                if ended := outcome.terminated or outcome.truncated or t == limit:
                    loop_errors.check_ending(
                        episode, outcome, learner.max_steps, min(learner.n, t - stretch)
                    )
                    last = NO_ACTION
                    if not outcome.terminated:
                        last = learner.policy.pick(state, next(uniforms))[0]
                    visits.append(world.visits[state, last])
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
        #: What every step pays except an episode's last, if that is always the same.
        on_the_way = self.rewards[:-1][~np.isnan(self.rewards[:-1] + self.rewards[1:])]
        same = len(on_the_way) > 0 and bool((on_the_way == on_the_way[0]).all())
        self.usual_reward: float | None = float(on_the_way[0]) if same else None


class _TooManyTerms(Exception):
    pass


class Replayer:
    """Gives each run's mean RMS error for every n and α, or raises NoShortcut."""

    def __init__(
        self,
        learner: NStepLearner,
        truth: Truth,
        ns: Sequence[float],
        alphas: Sequence[float],
        episodes: int,
        seed: int,
    ) -> None:
        self.learner, self.truth = fresh(learner, 0, seed, n=max(ns)), truth
        self.ns, self.alphas, self.episodes, self.seed = ns, np.array(alphas), episodes, seed
        self._check_parts()
        before = self._fingerprint_policies()
        self.world = World(self.learner)
        if self._fingerprint_policies() != before:
            raise NoShortcut("the policy keeps state in its attributes")
        self._lay_out_table()

    def _check_parts(self) -> None:
        learner = self.learner
        if type(learner.values) not in (StateValues, ActionValues, StateAggregation):
            raise NoShortcut("the table is not one of the built-in kinds")
        if refers_to((learner.env, learner.policy, learner.pi), learner.values):
            raise NoShortcut("the episodes depend on the table")
        if type(learner.policy).pick is not Policy.pick:
            raise NoShortcut("the policy draws its own actions")
        if refers_to(learner.estimator, learner.values):
            raise NoShortcut("the estimator holds the table itself")

    def _fingerprint_policies(self) -> list[bytes]:
        return [fingerprint(p, self.learner.env) for p in (self.learner.policy, self.learner.pi)]

    def _lay_out_table(self) -> None:
        """Give each stored number a row. Row 0 stays 0: it pads sums, and absorbs idle steps."""
        world, values = self.world, self.learner.values
        cell = values.cell if isinstance(values, StateAggregation) else lambda key: key
        keys: dict[Any, Any]  # each key, and its place in `rows`
        if values.holds == "V":
            keys = {state: (s, slice(None)) for state, s in world.states.items()}
        else:
            keys = {(s, a): (world.states[s], world.actions[a]) for s, a in world.moves}
        row_of: dict[object, int] = {}
        self.rows = np.zeros(world.pi.shape, np.intp)
        self.initial = [0.0]
        for key, where in keys.items():
            if cell(key) not in row_of:
                row_of[cell(key)] = len(self.initial)
                self.initial.append(values[key])
            self.rows[where] = row_of[cell(key)]
        self.visit_row = self.rows[world.visit_state, world.visit_action]
        self.scored = np.array([row_of[cell(key)] for key in self.truth.keys])

    def __call__(self, runs: Sequence[int]) -> Floats:
        """An array of run × n × α."""
        players = [Player(self.learner, self.world, self.episodes, [r, self.seed]) for r in runs]
        # A probe costs as much as some tens of plain calls, which every α would have needed.
        prober = Prober(self.learner, self.world, self.rows, allowance=len(self.alphas) / 500)
        # One table more than there are runs: its rows are spare, and can hold constants.
        tables = np.empty((len(runs) + 1, len(self.initial), len(self.ns), len(self.alphas)))
        tables[...] = np.array(self.initial)[:, None, None]
        errors = np.zeros((len(runs), len(self.ns), len(self.alphas)))
        reach, span = max(self.ns), max(1, ITEMS // len(runs))
        while True:
            for player in players:
                player.record(span + int(min(reach, ITEMS)) + 1, to_the_end=reach > ITEMS)
            if not any(player.visits for player in players):
                break
            stretch = Stretch(players, self.world, span)
            with np.errstate(all="ignore"):  # a setting that diverges ends up as NaN
                try:
                    plans = self._plan(stretch, prober, may_refuse=span > 1)
                except _TooManyTerms:
                    span = max(1, (len(stretch.bounds) - 1) // 3)
                    continue
                # Those n whose targets have equally many terms are replayed together.
                for _, group in groupby(plans, key=lambda i: _most_terms(plans[i])):
                    chosen = list(group)
                    some = slice(chosen[0], chosen[-1] + 1)
                    table = np.ascontiguousarray(tables[:, :, some])
                    errors[:, some] += self._replay(stretch, [plans[i] for i in chosen], table)[:-1]
                    tables[:, :, some] = table
            for player in players:
                player.drop(span)
        return errors / self.episodes

    def _plan(self, stretch: Stretch, prober: Prober, may_refuse: bool) -> dict[int, list[Targets]]:
        """For each n, by its index, the targets of all the stretch's updates."""
        plans: dict[int, list[Targets]] = {i: [] for i in range(len(self.ns))}
        widths = dict.fromkeys(plans, 0)

        def add(users: list[int], items: Lanes, steps: int, ends: bool) -> None:
            for targets in prober.probe(stretch, items, steps, ends):
                for i in users:
                    plans[i].append(targets)
                    widths[i] = max(widths[i], len(targets.terms))
                if may_refuse and sum(widths.values()) * len(stretch.left) > TERMS:
                    raise _TooManyTerms

        for i, n in reversed(list(enumerate(self.ns))):
            if len(items := np.flatnonzero(stretch.left > n)):
                add([i], items, int(n), False)
        # A window that reaches its episode's end is the same for every n that is long enough.
        last = np.flatnonzero((stretch.left > 0) & (stretch.left <= max(self.ns)))
        shapes = 2 * stretch.left[last] + stretch.terminates[last]
        order = np.argsort(shapes, kind="stable")
        for same in reversed(np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1)):
            if len(same):
                steps, ends = divmod(int(shapes[same[0]]), 2)
                add([i for i, n in enumerate(self.ns) if n >= steps], last[same], steps, bool(ends))
        return plans

    def _replay(self, stretch: Stretch, plans: list[list[Targets]], tables: Floats) -> Floats:
        """Make the stretch's updates in `tables`, which is run × row × n × α.

        Returns run × n × α: the sum of the RMS errors at the episode ends that were passed.
        """
        runs, size, ns, alphas = tables.shape
        by_row, by_n = tables.reshape(-1, ns * alphas), tables.reshape(-1, alphas)
        first_row = stretch.runs * size
        key_row = self.visit_row.take(stretch.visits.take(stretch.positions)) * (stretch.left > 0)
        written = first_row + key_row  # the same row for every n
        read, coefficient, constant, weight = _as_arrays(
            plans, first_row, by_n, (runs - 1) * size * ns
        )

        ends = np.flatnonzero(stretch.left == 0)
        endings = list(zip(ends.tolist(), stretch.runs[ends].tolist(), strict=True))[::-1]
        scored = np.arange(runs)[:, None] * size + self.scored
        truth = np.repeat(self.truth.values, ns * alphas).reshape(-1, ns * alphas)
        errors = np.zeros((runs, ns * alphas))

        alpha, olds, news = (_aligned(runs, ns, alphas) for _ in range(3))
        alpha[:] = self.alphas
        old_rows = olds.reshape(runs, -1)
        whole = f"V{by_row[0].nbytes}"  # seen as one item, a row is copied in one go
        table_rows, new_rows = by_row.view(whole), news.reshape(runs, -1).view(whole)
        for start, stop in pairwise(stretch.bounds):
            now, count = slice(start, stop), stop - start
            old, new = olds[:count], news[:count]
            by_row.take(written[now], 0, old_rows[:count], "clip")
            if coefficient is None:
                by_n.take(read[now, :, 0], 0, new, "clip")
            else:
                np.matmul(coefficient[now, :, None], by_n.take(read[now], 0), new[:, :, None])
            if constant is not None:
                new += constant[now, :, None]
            new -= old  # from here on: old + α · weight · (target − old)
            if weight is not None:
                new *= weight[now, :, None]
            new *= alpha[:count]
            new += old
            table_rows.put(written[now], new_rows, "clip")
            while endings and endings[-1][0] < stop:
                run = endings.pop()[1]
                gaps = by_row.take(scored[run], 0)
                gaps -= truth
                errors[run] += np.sqrt(np.einsum("ij,ij->j", gaps, gaps))
        return errors.reshape(runs, ns, alphas) / math.sqrt(len(self.scored))


def _aligned(*shape: int) -> Floats:
    """A work array that starts on a cache line, where numpy's vector instructions are quickest."""
    raw = np.zeros(math.prod(shape) + 8)
    return raw[-raw.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


def _most_terms(plan: list[Targets]) -> int:
    return max([1, *(len(targets.terms) for targets in plan)])


def _as_arrays(
    plans: list[list[Targets]], first_row: Lanes, by_n: Floats, spare: int
) -> tuple[Lanes, ...]:
    """Rows of `by_n` to read and their coefficients (item × n × term); constants and weights.

    An array that would change nothing is None, which saves a pass over the tables at every step.
    To that end, a target that is one of a few constants is read from a row at `spare` or after.
    """
    ns = len(plans)
    read = np.empty((ns, _most_terms(plans[0]), len(first_row)), np.intp)
    coefficient = np.ones(read.shape) if read.shape[1] > 1 else None
    constant = weight = None
    held: dict[float, int] = {}

    def put(array: Lanes, shape: tuple[int, ...], usual: float, at: Lanes, lanes: Lanes) -> Lanes:
        if np.any(lanes != usual):
            array = np.full(shape, usual) if array is None else array
            array[at][targets.items] = lanes
        return array

    read[:] = first_row * ns  # the run's row 0
    for i, plan in enumerate(plans):
        for targets in plan:
            items, lanes = targets.items, targets.constant
            for k, (factor, rows) in enumerate(targets.terms):
                read[i, k][items] += rows * ns + i
                coefficient = put(coefficient, read.shape, 1.0, (i, k), factor)
            if not targets.terms and constant is None:
                few, which = np.unique(lanes, return_inverse=True)
                if spare + len(held) + len(few) <= len(by_n):
                    rows = np.array([held.setdefault(x, spare + len(held)) for x in few.tolist()])
                    by_n[rows], read[i, 0][items], lanes = few[:, None], rows[which], 0.0
            constant = put(constant, read[:, 0].shape, 0.0, i, lanes)
            weight = put(weight, read[:, 0].shape, 1.0, i, targets.weight)
    return tuple(
        a if a is None else np.moveaxis(a, -1, 0) for a in (read, coefficient, constant, weight)
    )
