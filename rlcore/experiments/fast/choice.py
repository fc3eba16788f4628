"""Which accelerator a job gets, and what is said if it gets none.

The kernel gives the plain loop's numbers to the bit, so whether to use it is only a matter of time.
The replay's last digits differ, so whether it is used depends on the job alone: never on the clock,
on the cores, or on what is installed.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rlcore.errors import InputError, RunError
from rlcore.experiments import greedy
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.lockstep import batches as lockstep
from rlcore.experiments.fast.moves import drawing
from rlcore.experiments.fast.sampling import duration, sample
from rlcore.experiments.fast.world import check_parts
from rlcore.experiments.runs import Job, Played
from rlcore.support.pool import Progress, cores

if TYPE_CHECKING:
    from concurrent.futures import Executor

#: Processor seconds by the plain loop: for a job to be worth loading numba, and to be worth a line.
WORTH_NUMBA, WORTH_SAYING = 1.5, 5.0
STATES = 15_000  # To tabulate so many takes as long again.
NO_NUMBA = "numba is not installed"


def play(
    job: Job,
    runs: range,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
) -> Iterator[Played]:
    """Batches of `runs`, in order. NoShortcut means to drop them and use the plain loop.

    `note` has then been told why, and how long that will take, if the job is long.
    """
    note, reason, given = note or (lambda line: None), "", False
    if lockstep.suits(job, runs):
        try:
            with _declining_errors():
                for played in lockstep.play(job, runs, executor, progress):
                    given = True
                    yield played
            return
        except NoShortcut as declined:
            reason = str(declined)

    count = len(runs) * len(job.ns) * len(job.alphas) * job.repeats
    size = len(job.learner.env.states()) * job.repeats
    worth = WORTH_NUMBA * (1 + size / STATES) / count  # for one run
    try:
        first = sample(job, sorted(job.ns)[len(job.ns) // 2], min(0.1, worth), hopeless=worth / 2)
    except (InputError, RunError):
        raise NoShortcut from None  # the plain loop meets it too, and in its proper order
    if first.whole < worth:
        raise NoShortcut
    try:
        if not given:
            with _declining_errors():
                check_parts(job)
                drawing(job.learner.env)
                if job.greedy and not greedy.is_exact(job.learner):
                    raise NoShortcut("the greedy policy has to be scored by playing it")
                if not importlib.util.find_spec("numba"):
                    raise NoShortcut(NO_NUMBA)
                from rlcore.experiments.fast.compiled import batches

                yield from batches.play(job, runs, first, executor, progress, note)
            return
    except NoShortcut as declined:
        reason = str(declined)
    if reason:
        _say(job, count, reason, note)
    raise NoShortcut


@contextmanager
def _declining_errors() -> Iterator[None]:
    """Leave an unforeseen error to the plain loop, which explains it if it matters."""
    try:
        yield
    except (NoShortcut, InputError, RunError):
        raise
    except Exception as error:
        raise NoShortcut(f"the accelerator met {type(error).__name__} ({error})") from error


def _say(job: Job, count: int, reason: str, note: Callable[[str], None]) -> None:
    with suppress(InputError, RunError):
        samples = [sample(job, n, enough=0.5 / len(job.ns)) for n in job.ns]
        seconds = count * sum(one.whole for one in samples) / len(samples)
        if seconds > WORTH_SAYING:
            about = f"about {duration(seconds / min(cores(), count))}"
            if reason == NO_NUMBA:
                note(f"This will take {about}. To save most of that: pip install numba")
            else:
                note(f"Using the plain loop, which will take {about}: {reason}.")
