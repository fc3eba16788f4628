"""Error or return for every n and α, averaged over runs that share their seeds."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from rlcore.errors import Diverged, InputError, RunError
from rlcore.experiments.fast.replay import Replayer
from rlcore.experiments.fast.stand_ins import NoShortcut
from rlcore.experiments.runs import (
    Floats,
    Setup,
    Truth,
    check_copies_stand_alone,
    fresh,
    is_control,
    mean_and_stderr,
    template,
)
from rlcore.learner import NStepLearner
from rlcore.loading import Recipe, label
from rlcore.support import validation
from rlcore.support.pool import WORTH_A_POOL, Progress, cores, spread

if TYPE_CHECKING:
    from concurrent.futures import Executor

#: The grid of the book's figure 7.2.
NS = (1, 2, 4, 8, 16, 32)
ALPHAS = tuple(k / 50 for k in range(1, 51))
#: A sweep holds one score for each run and setting. More than this is refused.
MOST_SCORES = 50_000_000


@attrs.frozen
class Best:
    """The best α for one n. The other fields are NaN if every α diverged."""

    n: float
    alpha: float
    mean: float
    stderr: float


@attrs.frozen(eq=False)
class Sweep:
    """`mean` and `stderr` have a row for each n and a column for each α. NaN marks divergence."""

    estimator: str
    metric: Literal["rms", "return"]
    n: tuple[float, ...]
    alpha: tuple[float, ...]
    mean: Floats
    stderr: Floats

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


@attrs.frozen
class _Job:
    """What a worker needs to know, besides the learner."""

    ns: tuple[float, ...]
    alphas: tuple[float, ...]
    episodes: int
    seed: int
    metric: str

    def plain(self, setup: Setup) -> Callable[[tuple[int, int, int]], float]:
        """A function from (run, index of n, index of α) to that run's score, by the loop itself."""
        learner = template(setup)
        return partial(self.score, learner, Truth.of(learner) if self.metric == "rms" else None)

    def score(self, learner: NStepLearner, truth: Truth | None, task: Sequence[int]) -> float:
        run, i, j = task
        twin = fresh(learner, run, self.seed, n=self.ns[i], alpha=self.alphas[j])
        scores = np.empty(self.episodes)
        try:
            for episode in range(self.episodes):
                (end,) = twin.train(1)
                scores[episode] = truth.rms(twin.values) if truth else end.total_reward
        except Diverged:
            return math.nan
        except RunError as error:
            error.args = (f"At n = {twin.n}, alpha = {twin.alpha:g}, run {run}: {error}",)
            raise
        return float(scores.mean())

    def fast(self, setup: Setup) -> Callable[[range], Floats | str]:
        """A function from some runs to all their scores by the shortcut, or to why it fails."""
        learner = template(setup)
        return partial(self.replay, learner, Truth.of(learner))

    def replay(self, learner: NStepLearner, truth: Truth, runs: range) -> Floats | str:
        try:
            return Replayer(learner, truth, self.ns, self.alphas, self.episodes, self.seed)(runs)
        except NoShortcut as reason:
            return str(reason)
        except RunError:  # the plain loop would meet the same episode, much later
            raise
        except Exception as error:  # if it matters, the plain loop will meet it and explain it
            return f"recording the episodes raised {type(error).__name__}"


def sweep(
    learner: Setup | None = None,
    *,
    n: Iterable[float] | float = NS,
    alpha: Iterable[float] | float = ALPHAS,
    runs: int = 100,
    episodes: int = 10,
    seed: int = 0,
    metric: str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
) -> Sweep:
    """Try copies of `learner` at every n and α. With no arguments, this is the book's figure 7.2.

    Run r is seeded with [r, seed] at every setting, and starts from a copy of the learner's parts
    as they are now; the learner's own n, α and seed are not used. A run's score is the mean over
    its episodes of `metric`: "rms", the error against π's exact values after the episode, or
    "return", its total reward. The default is "rms", unless π follows the table.

    Long sweeps use every core, or `executor`; the numbers do not depend on which. `progress` is
    called with (done, total), and `note` with a line if the shortcut for fixed policies cannot be
    taken.

    >>> sweep(n=[1, 4], alpha=[0.2, 0.4], runs=5).mean.shape
    (2, 2)
    """
    setup = Recipe() if learner is None else learner
    model = template(setup)
    job = _Job(
        ns=_listed("n", n, validation.lookahead),
        alphas=_listed("alpha", alpha, validation.step_size),
        episodes=validation.whole("episodes", episodes),
        seed=validation.whole("seed", seed, least=0),
        metric=(chosen := choose_metric(model, metric)),
    )
    runs = validation.whole("runs", runs, most=MOST_SCORES // (len(job.ns) * len(job.alphas)))
    shape, scores = (runs, len(job.ns), len(job.alphas)), None
    if chosen == "rms" and runs * len(job.alphas) >= 10:
        try:
            scores = _by_shortcut(job, setup, model, runs, executor, progress)
        except NoShortcut as reason:
            if note:
                note(f"Using the plain loop, which is slower: {reason}.")
    if scores is None:
        tasks = list(np.ndindex(shape))
        results = list(
            spread(partial(job.plain, setup), tasks, executor=executor, progress=progress)
        )
        scores = np.reshape(results, shape)
    return Sweep(label(model.estimator), chosen, job.ns, job.alphas, *mean_and_stderr(scores))


def choose_metric(learner: NStepLearner, metric: str | None) -> Literal["rms", "return"]:
    """`metric` if it can be measured for this learner; for None, the one that suits it."""
    check_copies_stand_alone(learner)
    control = is_control(learner)
    if metric not in (None, "rms", "return"):
        raise InputError(f"metric must be 'rms' or 'return', but it is {metric!r}.")
    if metric == "rms" and control:
        raise InputError(
            "RMS error needs a fixed policy to be measured against, but this one follows the "
            "table. Use the metric 'return', or a fixed policy such as uniform."
        )
    return "return" if metric == "return" or control else "rms"


def _listed(name: str, given: Any, check: Callable[[Any], float]) -> tuple[float, ...]:
    items = tuple(map(check, given if isinstance(given, Iterable) else [given]))
    if not items:
        raise InputError(f"A sweep needs at least one {name}, but the list is empty.")
    return items


def _by_shortcut(
    job: _Job,
    setup: Setup,
    model: NStepLearner,
    runs: int,
    executor: Executor | None,
    progress: Progress | None,
) -> Floats:
    """Replay all runs, and hold run 0 against the loop itself at every n."""
    truth, j = Truth.of(model), len(job.alphas) // 2
    started = time.perf_counter()
    expected = [job.score(model, truth, (0, i, j)) for i in range(len(job.ns))]
    seconds = (time.perf_counter() - started) * runs / 10  # roughly, for the shortcut on one core
    long = seconds > WORTH_A_POOL

    # Lockstep pays from about ten runs. Cut finer to share the work, and again to show progress.
    # A batch's tables take at most 32 MB, if one run's do.
    parts = 3 * cores() if seconds > 2 else cores() if long else 1
    fits = 4_000_000 // (len(job.ns) * len(job.alphas) * len(truth.keys))
    size = max(1, min(fits, max(10, math.ceil(runs / parts)), 128))
    batches = [range(start, min(start + size, runs)) for start in range(0, runs, size)]
    results = list(
        spread(partial(job.fast, setup), batches, executor=executor, progress=progress, long=long)
    )
    for result in results:
        if isinstance(result, str):
            raise NoShortcut(result)
    scores: Floats = np.concatenate(results)
    got, due = (np.where(np.isfinite(x), x, np.nan) for x in (scores[0, :, j], expected))
    if not np.allclose(got, due, rtol=1e-10, atol=1e-14, equal_nan=True):
        raise NoShortcut("a trial run of the shortcut did not agree with it")
    return scores
