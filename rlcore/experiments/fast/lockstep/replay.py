"""Replaying recorded episodes at every n and α at once, for their RMS errors.

Under fixed policies the episodes do not depend on the table, and most targets are sums of entries.
So each run's episodes are recorded once, the weights are read off the estimator's formula, and all
runs, n and α are replayed in lockstep as rows of one array. Recording and replay take turns, a
stretch at a time, so that memory stays bounded. Terms are added in another order than in the plain
loop, so the last digits may differ.
"""

from __future__ import annotations

import math
from itertools import groupby, pairwise

import numpy as np

from rlcore.experiments.fast.lockstep.recording import Player, Stretch, menus
from rlcore.experiments.fast.lockstep.targets import Lanes, Reader, Targets
from rlcore.experiments.fast.world import World
from rlcore.experiments.runs import Floats, Job, Played

ITEMS = 250_000  # the most steps recorded at once, over all runs
TERMS = 1_500_000  # the most terms planned at once


class _TooManyTerms(Exception):
    pass


class Replayer:
    """A function from some runs to their errors at every n and α. It may raise NoShortcut."""

    def __init__(self, job: Job) -> None:
        assert job.truth
        self.job, self.ns, self.alphas = job, job.ns, np.array(job.alphas)
        self.world = World(job.start(0, max(job.ns), job.alphas[0]))
        self.menus, self.reader = menus(self.world), Reader(self.world)
        # Keys that share a row are scored together: by its gap from their mean, and their spread.
        rows, truth = self.world.cells(job.truth.keys), job.truth.values
        self.scored, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
        self.truth, self.shares = np.bincount(which, truth) / counts, counts / len(rows)
        self.spread = np.mean((truth - self.truth[which]) ** 2)
        self.initial = self.world.values()  # Row 0 stays 0: it pads sums, and absorbs idle steps.

    def __call__(self, runs: range) -> Played:
        job, shape = self.job, (len(self.ns), len(self.alphas))
        players = [Player(self.world, self.menus, job.episodes, [run, job.seed]) for run in runs]
        self.reader.begin(len(self.alphas))
        # One table more than there are runs: its rows are spare, and can hold constants.
        tables = np.empty((len(runs) + 1, len(self.initial), *shape))
        tables[...] = self.initial[:, None, None]
        errors = np.empty((len(runs), job.episodes, *shape))
        episodes = np.zeros(len(runs), int)  # how many of each run's have been replayed
        reach, span = max(self.ns), max(1, ITEMS // len(runs))
        while True:
            for player in players:
                player.record(span + int(min(reach, ITEMS)) + 1, to_the_end=reach > ITEMS)
            if not any(player.visits for player in players):
                break
            stretch = Stretch(players, span)
            ended = stretch.runs[stretch.left == 0]
            numbers = np.empty_like(ended)
            order = np.argsort(ended, kind="stable")  # by run, and then by time
            numbers[order] = np.arange(len(ended)) - np.searchsorted(ended[order], ended[order])
            numbers += episodes[ended]
            with np.errstate(all="ignore"):  # a setting that diverges ends up as NaN
                try:
                    plans = self._plan(stretch, may_refuse=span > 1)
                except _TooManyTerms:
                    span = max(1, (len(stretch.bounds) - 1) // 3)
                    continue
                # Those n whose targets have equally many terms are replayed together.
                for _, group in groupby(plans, key=lambda i: _most_terms(plans[i])):
                    chosen = list(group)
                    some = slice(chosen[0], chosen[-1] + 1)
                    table = np.ascontiguousarray(tables[:, :, some])
                    found = self._replay(stretch, [plans[i] for i in chosen], table)
                    tables[:, :, some], errors[ended, numbers, some] = table, found
            episodes += np.bincount(ended, minlength=len(runs))
            for player in players:
                player.drop(span)
        errors = np.ascontiguousarray(np.moveaxis(errors, 1, -1))
        diverged = ~np.isfinite(errors.sum(axis=-1))
        return Played(returns=None, lengths=None, errors=errors, diverged=diverged)

    def _plan(self, stretch: Stretch, may_refuse: bool) -> dict[int, list[Targets]]:
        """For each n, by its index, the targets of all the stretch's updates."""
        plans: dict[int, list[Targets]] = {i: [] for i in range(len(self.ns))}
        widths = dict.fromkeys(plans, 0)

        def add(users: list[int], items: Lanes, steps: int, ends: bool) -> None:
            for targets in self.reader.read(stretch, items, steps, ends):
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

        Returns end × n × α: the RMS error at each episode's end that was passed.
        """
        runs, size, ns, alphas = tables.shape
        by_row, by_n = tables.reshape(-1, ns * alphas), tables.reshape(-1, alphas)
        first_row = stretch.runs * size
        key_row = self.world.cell.take(stretch.visits.take(stretch.positions)) * (stretch.left > 0)
        written = first_row + key_row  # the same row for every n
        read, coefficient, constant, weight = _as_arrays(
            plans, first_row, by_n, (runs - 1) * size * ns
        )

        ends = np.flatnonzero(stretch.left == 0)
        endings = list(zip(ends.tolist(), stretch.runs[ends].tolist(), strict=True))[::-1]
        scored = np.arange(runs)[:, None] * size + self.scored
        truth = np.repeat(self.truth, ns * alphas).reshape(-1, ns * alphas)
        squares = np.empty((len(ends), ns * alphas))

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
                gaps *= gaps
                np.einsum("i,ij->j", self.shares, gaps, out=squares[-1 - len(endings)])
        errors: Floats = np.sqrt(squares + self.spread)
        return errors.reshape(-1, ns, alphas)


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
