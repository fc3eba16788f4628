"""Replaying recorded updates for many runs, n and α in lockstep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from rlcore.aggregation import StateAggregation
from rlcore.experiments.fast.recording import Player, Stretch, World
from rlcore.experiments.fast.stand_ins import Lanes, NoShortcut
from rlcore.experiments.fast.targets import Prober, Targets, fingerprint
from rlcore.experiments.runs import Floats, Truth, fresh, refers_to
from rlcore.learner import NStepLearner
from rlcore.tables import ActionValues, StateValues

ITEMS = 250_000  # the most steps recorded at once, over all runs
TERMS = 1_500_000  # the most terms planned at once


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
        self.learner, self.truth = fresh(learner, 0, seed), truth
        self.ns, self.alphas, self.episodes, self.seed = ns, np.array(alphas), episodes, seed
        self._check_parts()
        self._policies = self._fingerprint_policies()
        self.world = World(self.learner)
        self._lay_out_table()

    def _check_parts(self) -> None:
        learner = self.learner
        if type(learner.values) not in (StateValues, ActionValues, StateAggregation):
            raise NoShortcut("the table is not one of the built-in kinds")
        if refers_to((learner.env, learner.policy, learner.pi), learner.values):
            raise NoShortcut("the episodes depend on the table")
        if refers_to(learner.estimator, learner.values):
            raise NoShortcut("the estimator holds the table itself")

    def _fingerprint_policies(self) -> list[bytes]:
        return [fingerprint(p, self.learner.env) for p in (self.learner.policy, self.learner.pi)]

    def _lay_out_table(self) -> None:
        """Give each stored number a row. Row 0 stays 0: it pads sums, and absorbs idle steps."""
        world, values = self.world, self.learner.values
        cell = values.group if isinstance(values, StateAggregation) else lambda key: key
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
        tables = np.empty((len(runs), len(self.ns), len(self.initial), len(self.alphas)))
        tables[...] = np.array(self.initial)[:, None]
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
                    self._replay(stretch, {i: plans[i] for i in group}, tables, errors)
            for player in players:
                player.drop(span)
        if self._fingerprint_policies() != self._policies:
            raise NoShortcut("the policy keeps state in its attributes")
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

    def _replay(
        self, stretch: Stretch, plans: dict[int, list[Targets]], tables: Floats, errors: Floats
    ) -> None:
        """Make the stretch's updates for some of the n, scoring a run when its episode ends."""
        runs, ns, size, alphas = tables.shape
        table, width, chosen = tables.reshape(-1, alphas), len(plans), list(plans)
        first_row = (np.arange(runs)[:, None] * ns + chosen) * size  # of each run and n
        base = first_row.take(stretch.runs, axis=0)
        updated = self.visit_row.take(stretch.visits.take(stretch.positions)) * (stretch.left > 0)
        written = (base + updated[:, None]).ravel()
        read, coefficient, constant, weight = _as_arrays(list(plans.values()), base)

        scored = first_row[:, :, None] + self.scored
        truth = np.repeat(self.truth.values, alphas).reshape(-1, alphas)
        ends = np.flatnonzero(stretch.left == 0)
        endings = [*zip((ends * width).tolist(), stretch.runs[ends].tolist(), strict=True)][::-1]
        totals = np.zeros((runs, width, alphas))
        alpha = np.tile(self.alphas, (runs * width, 1))

        for start, stop in pairwise([bound * width for bound in stretch.bounds]):
            rows = written[start:stop]
            old = table.take(rows, axis=0)
            new = table.take(read[start:stop], axis=0)
            if coefficient is None:
                new = new[:, 0]
            else:
                new = np.matmul(coefficient[start:stop, None], new)[:, 0]
            if constant is not None:
                new += constant[start:stop, None]
            new -= old
            if weight is not None:
                new *= weight[start:stop, None]
            new *= alpha[: stop - start]
            new += old
            table[rows] = new
            while endings and endings[-1][0] < stop:
                run = endings.pop()[1]
                gaps = table.take(scored[run], axis=0)
                gaps -= truth
                totals[run] += np.sqrt(np.einsum("nsa,nsa->na", gaps, gaps))
        errors[:, chosen] += totals / math.sqrt(len(self.scored))


def _most_terms(plan: list[Targets]) -> int:
    return max([1, *(len(targets.terms) for targets in plan)])


def _as_arrays(plans: list[list[Targets]], base: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Rows to read, coefficients, constants and weights, with an item for each update and n.

    One that would change nothing (a lone coefficient of 1, constants of 0, weights of 1) is None.
    """
    terms = _most_terms(plans[0])
    read = np.zeros((*base.shape, terms), np.intp)
    coefficient = np.ones(read.shape) if terms > 1 else None
    constant = weight = None
    for j, plan in enumerate(plans):
        for targets in plan:
            items = targets.items
            for k, (factor, rows) in enumerate(targets.terms):
                read[:, j, k][items] = rows
                coefficient = _put(coefficient, read.shape, 1.0, (items, j, k), factor)
            constant = _put(constant, base.shape, 0.0, (items, j), targets.constant)
            weight = _put(weight, base.shape, 1.0, (items, j), targets.weight)
    read += base[:, :, None]
    return tuple(a if a is None else a.reshape(-1, *a.shape[2:]) for a in (read, coefficient, constant, weight))


def _put(array: Lanes, shape: tuple[int, ...], usual: float, where: Lanes, values: Lanes) -> Lanes:
    if np.any(values != usual):
        array = np.full(shape, usual) if array is None else array
        array[where] = values
    return array
