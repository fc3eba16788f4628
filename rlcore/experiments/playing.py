"""Playing all the runs of a job: by an accelerator if one can, and otherwise by the loop itself."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import attrs
import numpy as np

from rlcore.environment import Environment
from rlcore.experiments import fast, greedy
from rlcore.experiments.runs import Floats, Job, Played, is_control
from rlcore.experiments.schedules import owners
from rlcore.support import validation
from rlcore.support.pool import Progress, spread

if TYPE_CHECKING:
    from concurrent.futures import Executor

Kept = TypeVar("Kept")
Note: TypeAlias = Callable[[str], None]

#: Three numbers are kept for each episode of a run, and by `train` for those of all its runs.
MOST_EPISODES = 20_000_000
LARGE = 20_000  # states, whose exact values take long enough to be worth a word


def why_no_truth(job: Job) -> str:
    """Why the table has no fixed values to be measured against; or "" if it may have."""
    learner = job.learner
    if is_control(learner):
        return "The policy learned about follows the table, so it has no fixed values to aim at."
    for name in job.schedules:
        if any(owner in (learner.pi, learner.env) for owner in owners(learner, name)):
            return f"The policy's values change with {name}, so there are none to compare with."
    return ""


@attrs.frozen
class Crew:
    """Who does the work, and who is told how it goes."""

    executor: Executor | None = None
    progress: Progress | None = None
    note: Note | None = None

    @contextlib.contextmanager
    def solving(self, env: Environment) -> Iterator[None]:
        """Show signs of life while a large world is solved, which has no steps to count."""
        size, done = len(env.states()), threading.Event()

        def tick() -> None:
            while self.progress and not done.wait(0.25):
                self.progress(0, 0)

        if size > LARGE and self.note:
            self.note(f"Solving for exact values over {size:,} states.")
        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            done.set()
            clock.join()  # before any worker is forked

    def accelerated(self, job: Job, runs: int, keep: Callable[[Played], Kept]) -> list[Kept]:
        """What `keep` makes of each batch of runs; or nothing, if they are left to the loop."""
        try:
            batches = fast.play(
                job, range(runs), executor=self.executor, progress=self.progress, note=self.note
            )
            return [keep(self._scored(job, batch)) for batch in batches]
        except fast.NoShortcut:
            return []
        finally:
            job.outside.restore()

    def _scored(self, job: Job, batch: Played) -> Played:
        if not job.greedy or batch.tables is None:
            return batch
        tables = list(batch.tables.reshape(-1, len(job.keys)))
        scores = spread(
            partial(_scorer, job), tables, executor=self.executor, portable=job.portable
        )
        return attrs.evolve(batch, greedy=np.reshape(list(scores), (*batch.diverged.shape, 2)))


def _scorer(job: Job) -> Callable[[Floats], greedy.Score]:
    learner = job.start(0, job.ns[0], job.alphas[0])

    def score(table: Floats) -> greedy.Score:
        if not np.isfinite(table).all():
            return greedy.Score(math.nan, False)
        for key, value in zip(job.keys, table.tolist(), strict=True):
            learner.values[key] = value
        return greedy.score(learner, job.model)

    return score


def run_length(episodes: int | None, steps: int | None, usual: int) -> dict[str, Any]:
    """A job's `episodes` and `steps`. Under a budget, episodes have no limit by default."""
    if steps is None:
        episodes = usual if episodes is None else episodes
        return {"episodes": validation.whole("episodes", episodes, most=MOST_EPISODES)}
    steps = validation.whole("steps", steps, most=MOST_EPISODES)
    most = steps if episodes is None else validation.whole("episodes", episodes)
    return {"episodes": min(most, steps), "steps": steps}
