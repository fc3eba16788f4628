"""A score for every n and α, averaged over runs that share their seeds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from rlcore.errors import InputError
from rlcore.experiments.playing import Crew, Note, run_length, why_no_truth
from rlcore.experiments.runs import Floats, Job, Played, Setup, mean_and_stderr
from rlcore.experiments.schedules import Decay, schedules
from rlcore.experiments.variants import Traits, caption, telling, traits, with_settings
from rlcore.loading import part_name
from rlcore.support import validation
from rlcore.support.bridge import Pictured
from rlcore.support.isolation import follows
from rlcore.support.pool import Progress, spread

if TYPE_CHECKING:
    from concurrent.futures import Executor

#: The grid of the book's figure 7.2.
NS = (1, 2, 4, 8, 16, 32)
ALPHAS = tuple(k / 50 for k in range(1, 51))
METRICS = {"rms": "RMS error", "return": "Return per episode", "greedy": "Greedy return"}
#: A sweep holds one score for each run and setting. More than this is refused.
MOST_SCORES = 50_000_000


@attrs.frozen
class Best:
    """The best α for one n. The other fields are NaN if no α has a score."""

    n: float
    alpha: float
    mean: float
    stderr: float


@attrs.frozen(eq=False)
class Sweep(Pictured):
    """The arrays have a row for each n and a column for each α. NaN marks a cell with no score."""

    estimator: str
    metric: str
    n: tuple[float, ...]
    alpha: tuple[float, ...]
    mean: Floats
    stderr: Floats
    #: For the metric "greedy", in how many runs the greedy policy never ends.
    never_ends: NDArray[np.int64] | None = None
    settings: Mapping[str, Any] = attrs.field(factory=dict)
    traits: Traits = attrs.field(factory=dict, repr=False)

    def best(self) -> list[Best]:
        """For each n, the α with the least error, or the greatest return."""
        found = []
        for n, means, stderrs in zip(self.n, self.mean, self.stderr, strict=True):
            if np.isnan(means).all():
                found.append(Best(n, math.nan, math.nan, math.nan))
            else:
                j = int(np.nanargmin(means if self.metric == "rms" else -means))
                found.append(Best(n, self.alpha[j], float(means[j]), float(stderrs[j])))
        return found

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """A row for each cell, so that `pandas.DataFrame(result)` is the whole sweep."""
        for i, j in np.ndindex(self.mean.shape):
            cell = {"n": self.n[i], "alpha": self.alpha[j]}
            cell |= {"mean": float(self.mean[i, j]), "stderr": float(self.stderr[i, j])}
            if self.never_ends is not None:
                cell["never_ends"] = int(self.never_ends[i, j])
            yield {"estimator": self.estimator, "metric": self.metric, **cell, **self.settings}

    def _picture(self) -> Any:
        return picture([self])


def picture(sweeps: Sequence[Sweep]) -> Any:
    """Sweeps with one metric and one list of α, as one rich renderable."""
    from rlcore.display.results_sweep import SweepPicture, SweepRow

    shown = telling([sweep.traits for sweep in sweeps])
    rows = [
        SweepRow(
            caption(sweep.traits, shown),
            sweep.n[i],
            sweep.mean[i],
            sweep.stderr[i],
            0 * np.isnan(sweep.mean[i]) if sweep.never_ends is None else sweep.never_ends[i],
        )
        for sweep in sweeps
        for i in range(len(sweep.n))
    ]
    return SweepPicture(sweeps[0].metric, sweeps[0].alpha, rows)


def sweep(
    learner: Setup | None = None,
    *,
    n: Iterable[float] | float = NS,
    alpha: Iterable[float] | float = ALPHAS,
    runs: int = 100,
    episodes: int | None = None,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    decay: Decay | None = None,
    seed: int = 0,
    metric: str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    note: Note | None = None,
) -> Sweep:
    """Try copies of `learner` at every n and α. With no arguments, this is the book's figure 7.2.

    Run r is seeded with [r, seed] at every setting, and starts from a copy of the learner's parts
    as they are now; the learner's own n, α and seed are not used. It lasts for `episodes`, 10 by
    default, or for a budget of `steps`. `settings` replace parameters of the parts, and `decay`
    changes them from episode to episode, as in `train`.

    A run's score is its `metric`: "rms", the mean error against π's exact values after each
    episode; "return", the mean total reward of an episode; or "greedy", the return of the greedy
    policy at the end. The default is "rms", unless π follows the table.

    Long sweeps use every core, or `executor`; the numbers do not depend on which. `progress` is
    called with (done, total), and `note` with a line if the work will be slow.

    >>> sweep(n=[1, 4], alpha=[0.2, 0.4], runs=5).mean.shape
    (2, 2)
    """
    plan = SweepPlan.of(
        learner,
        n,
        alpha,
        runs,
        settings,
        decay,
        metric,
        seed=seed,
        **run_length(episodes, steps, 10),
    )
    return plan.run(Crew(executor, progress, note))


@attrs.frozen
class SweepPlan:
    """A sweep that has been checked, and not yet run."""

    job: Job
    runs: int
    metric: str
    settings: Mapping[str, Any]
    traits: Traits

    @classmethod
    def of(
        cls,
        learner: Setup | None,
        n: Iterable[float] | float,
        alpha: Iterable[float] | float,
        runs: int,
        settings: Mapping[str, Any] | None,
        decay: Decay | None,
        metric: str | None,
        **fields: Any,
    ) -> SweepPlan:
        """The arguments are `sweep`'s, and then other `fields` of the job."""
        job = Job(
            setup=with_settings(learner, settings),
            ns=_listed("n", n, validation.lookahead),
            alphas=_listed("alpha", alpha, validation.step_size),
            **fields,
        )
        runs = validation.whole("runs", runs, most=MOST_SCORES // (len(job.ns) * len(job.alphas)))
        job.check()
        job = job.but(schedules=schedules(job.learner, decay))
        metric = _choose_metric(job, metric)
        greedy = metric == "greedy"
        job = job.but(errors=metric == "rms", curves=metric == "return")
        job = job.but(greedy=greedy, tables=greedy)
        return cls(job, runs, metric, dict(settings or {}), traits(job.learner, settings, decay))

    def run(self, crew: Crew) -> Sweep:
        job, shape = self.job, (self.runs, len(self.job.ns), len(self.job.alphas))
        if job.errors:
            with crew.solving(job.learner.env):
                _ = job.truth
        kept = crew.accelerated(job, self.runs, partial(_scores, job))
        if kept:
            scores = np.concatenate(kept)
        else:
            results = spread(
                partial(_worker, job),
                range(math.prod(shape)),
                executor=crew.executor,
                progress=crew.progress,
                portable=job.portable,
            )
            scores = np.fromiter(results, (float, 2), math.prod(shape)).reshape(*shape, 2)
        return Sweep(
            part_name(job.learner.estimator),
            self.metric,
            job.ns,
            job.alphas,
            *mean_and_stderr(scores[..., 0]),
            never_ends=scores[..., 1].sum(axis=0).astype(int) if job.greedy else None,
            settings=self.settings,
            traits=self.traits,
        )


def _worker(job: Job) -> Callable[[int], Floats]:
    def score(task: int) -> Floats:
        rest, j = divmod(task, len(job.alphas))
        run, i = divmod(rest, len(job.ns))
        return _scores(job, job.plain(run, job.ns[i], job.alphas[j])).ravel()

    return score


def _scores(job: Job, played: Played) -> Floats:
    """Run × n × α × 2: each run's score, and whether its greedy policy never ends."""
    if played.greedy is not None:
        return played.greedy
    curves = played.errors if job.errors else played.returns
    assert curves is not None
    with np.errstate(all="ignore"):
        if job.steps:  # each has its own number of episodes
            rows = curves.reshape(-1, curves.shape[-1])
            means = np.reshape([_mean(row[~np.isnan(row)]) for row in rows], curves.shape[:-1])
        else:
            means = _mean(curves)
    return np.stack([np.where(played.diverged, np.nan, means), np.zeros(means.shape)], axis=-1)


def _mean(curves: Floats) -> Floats:
    return np.asarray(np.ascontiguousarray(curves).sum(axis=-1) / curves.shape[-1])


def _choose_metric(job: Job, metric: str | None) -> str:
    """`metric` if it can be measured for this learner; for None, the one that suits it."""
    if metric not in (None, *METRICS):
        raise InputError(f"metric must be 'rms', 'return' or 'greedy', but it is {metric!r}.")
    learner, why_not = job.learner, why_no_truth(job)
    if metric == "rms" and why_not:
        raise InputError(
            f"RMS error needs a fixed policy to be measured against. {why_not} "
            "Use the metric 'return' or 'greedy'."
        )
    if metric == "greedy" and learner.values.holds == "V":
        raise InputError("A greedy policy needs action values. Use an estimator such as sarsa.")
    if metric or not why_not:
        return metric or "rms"
    improving = follows((learner.policy, learner.pi), learner.values)
    return "return" if improving or learner.values.holds == "V" else "greedy"


def _listed(name: str, given: Any, check: Callable[[Any], float]) -> tuple[float, ...]:
    items = tuple(map(check, given if isinstance(given, Iterable) else [given]))
    if not items:
        raise InputError(f"A sweep needs at least one {name}, but the list is empty.")
    return items
