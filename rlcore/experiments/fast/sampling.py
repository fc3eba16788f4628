"""Playing the start of a job by the plain loop, to learn how long it is and what it should give."""

from __future__ import annotations

import copy
import time
from typing import NamedTuple

from rlcore.errors import Diverged
from rlcore.experiments.runs import Job, Played

FIRST_BUDGET = 500


class Sample(NamedTuple):
    """The first `steps` steps of run 0, at one n and α. Times are the processor's."""

    n: float
    alpha: float
    steps: int
    played: Played
    seconds: float
    #: An estimate for the whole run. It is too high if episodes get shorter.
    whole: float


def sample(job: Job, n: float, enough: float, hopeless: float = 0.0) -> Sample:
    """Play ever more of a run: all of it, or `enough` seconds, or until it is seen to be short."""
    alpha, budget = job.alphas[len(job.alphas) // 2], FIRST_BUDGET
    trial = copy.copy(job)
    while True:
        budget = min(budget, job.steps or budget)
        vars(trial).update(vars(job), steps=budget, truth=job.truth, outside=job.outside)
        vars(trial).update(episodes=min(budget, job.episodes), learner=job.learner)
        started = time.process_time()
        with trial.alone(0, n, alpha) as learner:
            ready = time.process_time()
            try:
                played = trial.play(learner)
            except Diverged:
                played = trial.diverged()
        seconds = time.process_time() - started
        assert played.lengths is not None and played.cut is not None
        episodes = played.lengths.size - played.cut.item() / 2
        done = max(episodes / job.episodes, budget / job.steps if job.steps else 0)
        done = 1 if played.diverged.any() else done
        whole = (ready - started) + (seconds - (ready - started)) / done
        if done >= 1 or seconds >= enough or (whole < hopeless and episodes >= 3):
            return Sample(n, alpha, budget, played, seconds, whole)
        budget *= 4


def duration(seconds: float) -> str:
    """
    >>> duration(8.4), duration(640), duration(21_000)
    ('8 seconds', '11 minutes', '6 hours')
    """
    for unit, size in [("days", 86_400), ("hours", 3600), ("minutes", 60)]:
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
