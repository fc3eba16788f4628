"""Sharing a job out among engines, and putting what they played together."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numba.core import event

from rlcore.experiments.fast.compiled.engine import Engine, Task
from rlcore.experiments.fast.declining import NoShortcut
from rlcore.experiments.fast.sampling import Sample
from rlcore.experiments.runs import Job, Played
from rlcore.support.pool import Progress, cores, spread

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_NUMBERS = 1_000_000  # in each array of a batch, if one run's are no more
TASKS = 200  # enough to share work evenly and to show progress
SPEED = 150  # roughly, against the plain loop
COMPILING = "Compiling the loop with numba. This takes some seconds, and is done only once."


class _Engines:
    """Makes a worker's engine. A forked worker inherits ours, with all that it has recorded."""

    def __init__(self, *given: Any) -> None:
        self.given, self.idle = given, [Engine(*given)]

    def __getstate__(self) -> dict[str, Any]:
        return {"given": self.given, "idle": []}

    def __call__(self) -> Callable[[Task], Played | int]:
        return self.play

    def play(self, task: Task) -> Played | int:
        try:
            engine = self.idle.pop()
        except IndexError:  # in another process, or else other threads have them all
            engine = Engine(*self.given)
        played = engine(task)
        self.idle.append(engine)
        return played


class _Announcer(event.Listener):
    def __init__(self, note: Callable[[str], None]) -> None:
        self.note: Callable[[str], None] | None = note

    def on_start(self, _: object) -> None:
        if self.note:
            self.note(COMPILING)
        self.note = None

    def on_end(self, _: object) -> None:
        pass


def play(
    job: Job,
    runs: range,
    first: Sample,
    executor: Executor | None,
    progress: Progress | None,
    note: Callable[[str], None],
) -> Iterator[Played]:
    """Play `runs` in the kernel, once it has given `first` to the bit."""
    settings = list(product(job.ns, job.alphas))
    if job.seed >= 2**96:
        raise NoShortcut("the seed is too large for the kernel")
    count = len(runs) * len(settings)
    seconds = first.whole * count
    engines = _Engines(job, count, 1 + min(seconds / 100, 6), first.seconds / first.steps)
    (engine,) = engines.idle
    with event.install_listener("numba:compile", _Announcer(note)):
        trial = engine(Task(range(1), first.n, first.alpha), first.steps)
    if isinstance(trial, int) or not _same(trial, first.played):
        raise NoShortcut("a trial run of the kernel did not agree with it")

    if max(job.ns) > 5 and len(runs) >= 20:  # Record here what forked workers would each record.
        alive = (lambda _: progress(0, 0)) if progress else None
        engine(Task(runs[: len(runs) // 20][:20], max(job.ns), first.alpha), progress=alive)

    numbers = len(settings) * (job.episodes + job.tables * len(engine.world.keys))
    size = min(MOST_NUMBERS // numbers, math.ceil(count / TASKS), len(runs)) or 1
    batches = [runs[start : start + size] for start in range(0, len(runs), size)]
    tasks = [Task(batch, n, alpha) for batch in batches for n, alpha in settings]
    if progress and len(tasks) == 1 and not executor:
        results = iter([engine(tasks[0], progress=lambda done: progress(int(done * 100), 100))])
        progress(100, 100)
    else:
        long = seconds / SPEED > 0.1 * cores()
        portable = job.portable and long  # a worker that is not forked must load numba again
        results = spread(
            engines, tasks, executor=executor, progress=progress, long=long, portable=portable
        )
    for batch in batches:
        found: list[Any] = []
        for result in islice(results, len(settings)):
            found.append(result)
            if result == batch[0]:  # no error can come before this one
                break
        if failures := [(run, i) for i, run in enumerate(found) if isinstance(run, int)]:
            run, i = min(failures)
            job.plain(run, *settings[i])  # raises the error, in the plain loop's words
            raise NoShortcut("the kernel stopped at something that only Python can do")
        yield _joined(found, (len(batch), len(job.ns), len(job.alphas)))


def _same(got: Played, due: Played) -> bool:
    names = ["diverged"] if due.diverged.any() else ["returns", "lengths", "errors", "tables"]
    pairs = [(getattr(got, name), getattr(due, name)) for name in names]
    return all(b is None or np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def _joined(settings: list[Played], shape: tuple[int, ...]) -> Played:
    """What the same runs gave at every n and α, as one."""
    fields: dict[str, Any] = {}
    for name in attrs.fields_dict(Played):
        parts = [getattr(played, name) for played in settings]
        if parts[0] is None or parts[0].ndim == 3:
            fields[name] = None if parts[0] is None else np.hstack(parts).reshape(shape)
        else:
            whole = np.full((shape[0], len(parts), max(part.shape[-1] for part in parts)), np.nan)
            for i, part in enumerate(parts):
                whole[:, i, : part.shape[-1]] = part[:, 0, 0]
            fields[name] = whole.reshape(*shape, -1)
    return Played(**fields)
