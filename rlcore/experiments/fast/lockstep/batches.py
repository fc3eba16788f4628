"""Which jobs the replay takes, and sharing their runs out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rlcore.errors import InputError, RunError
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.lockstep.replay import Replayer
from rlcore.experiments.fast.moves import drawing
from rlcore.experiments.fast.sampling import sample
from rlcore.experiments.fast.world import cell_of, check_parts
from rlcore.experiments.runs import Job, Played
from rlcore.support.isolation import follows
from rlcore.support.pool import WORTH_A_POOL, Progress, spread

if TYPE_CHECKING:
    from concurrent.futures import Executor

#: With fewer settings than this to share each recorded step, the kernel is the faster.
WIDE = 16
MOST_NUMBERS = 4_000_000  # in a batch's tables and errors, if one run's are no more


def suits(job: Job, runs: range) -> bool:
    """Whether it is a wide sweep for RMS errors alone, under fixed policies."""
    learner = job.learner
    if job.curves or job.tables or job.steps or job.schedules or not job.errors:
        return False
    if learner.values.has_own_update or follows(learner.policy, learner.values):
        return False
    if len(runs) * len(job.alphas) < 10:
        return False
    try:
        drawing(learner.env)
    except NoShortcut:
        return True
    return len(job.ns) * len(job.alphas) >= WIDE


def play(
    job: Job, runs: range, executor: Executor | None, progress: Progress | None
) -> Iterator[Played]:
    """Replay `runs`, and hold the start of run 0 against the plain loop."""
    assert job.truth
    check_parts(job)
    rows = len({cell_of(job.learner.values, key) for key in job.truth.keys})
    numbers = len(job.ns) * len(job.alphas) * (rows + job.episodes)
    # Each worker records every length of window, which for long ones is most of the work.
    size = 25 if job.episodes >= 100 else 50 if max(job.ns) <= 64 and len(runs) < 400 else 100
    size = max(1, min(size, MOST_NUMBERS // numbers))
    batches = [runs[start : start + size] for start in range(0, len(runs), size)]
    first = sample(job, min(job.ns), enough=0)
    long = first.whole * len(runs) * len(job.ns) / 5 > WORTH_A_POOL
    replayed = spread(
        partial(Replayer, job),
        batches,
        executor=executor,
        progress=progress,
        long=long,
        portable=job.portable,
    )
    try:
        for batch, played in zip(batches, replayed, strict=True):
            if batch[0] == 0:
                assert first.played.errors is not None and played.errors is not None
                due = first.played.errors.ravel()[:-1]  # the last episode may have been cut short
                got = played.errors[0, job.ns.index(first.n), job.alphas.index(first.alpha)]
                if not np.allclose(got[: len(due)], due, rtol=1e-9, atol=1e-14, equal_nan=True):
                    raise NoShortcut("a trial run of the replay did not agree with it")
            yield played
    except (InputError, RunError):  # The kernel or the loop meets it too, and says where.
        raise NoShortcut from None
