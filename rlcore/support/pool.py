"""Spreading independent tasks over the cores, or over any `concurrent.futures.Executor`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rlcore.experiments.runs import Setup
from rlcore.loading import Recipe

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Task = TypeVar("Task")
Result = TypeVar("Result")
#: Called with (done, total) as work is finished.
Progress: TypeAlias = Callable[[int, int], None]
#: Each future, and the chunk of tasks that it is for.
Submitted: TypeAlias = "dict[Future[Any], Sequence[Any]]"

#: Seconds of work. Linux forks its workers; elsewhere each must start Python afresh.
WORTH_A_POOL = 0.07 if sys.platform == "linux" else 0.5
CHUNKS = 200  # enough to share work evenly and to show progress, and few enough to send cheaply


def spread(
    prepare: Callable[[Setup], Callable[[Task], Result]],
    setup: Setup,
    tasks: Sequence[Task],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    long: bool = False,
) -> list[Result]:
    """`[prepare(setup)(task) for task in tasks]`, with `prepare` called where the work is done.

    With no `executor`, work starts in this process and moves to every core once it proves to be
    long, or at once if it is known to be `long`. `prepare`, tasks and results must be picklable.
    """
    results: list[Result] = []
    for result in _results(prepare, setup, tasks, executor, long):
        results.append(result)
        if progress:
            progress(len(results), len(tasks))
    return results


def _results(
    prepare: Callable[[Setup], Callable[[Task], Result]],
    setup: Setup,
    tasks: Sequence[Task],
    executor: Executor | None,
    long: bool,
) -> Iterator[Result]:
    alone = partial(_work_alone, prepare, setup)
    if executor:
        futures = _submit(executor, alone, tasks)
        try:
            yield from _gather(futures, alone)
        finally:
            for future in futures:
                future.cancel()
        return
    # A new interpreter would rerun a user's script, and could not find a notebook's classes. So
    # without fork, only the command line's recipes are sent to other processes unasked.
    can_share = cores() > 1 and (isinstance(setup, Recipe) or sys.platform == "linux")
    work, done, started = None, 0, 0.0
    while done < len(tasks):
        if can_share and long and len(tasks) - done > 1:
            with _pool(prepare, setup) as pool:
                yield from _gather(_submit(pool, _work_in_pool, tasks[done:]), alone)
            return
        if work is None:
            work, started = prepare(setup), time.perf_counter()
        yield work(tasks[done])
        done += 1
        long = (time.perf_counter() - started) / done * (len(tasks) - done) > WORTH_A_POOL


def _gather(futures: Submitted, alone: Callable[[Sequence[Any]], object]) -> Iterator[Any]:
    for future, chunk in futures.items():
        if future.exception():
            alone(chunk)  # fail here too, so that the error has the user's frames
        yield from future.result()


def _submit(executor: Executor, work: Callable[..., Any], tasks: Sequence[Any]) -> Submitted:
    size = max(1, len(tasks) // CHUNKS)
    chunks = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    return {executor.submit(work, chunk): chunk for chunk in chunks}


def cores() -> int:
    """How many cores this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows allows a pool no more


@contextmanager
def _pool(prepare: Callable[[Setup], Any], setup: Setup) -> Iterator[Executor]:
    """A process for each core. After an error or Ctrl-C they are ended, and not waited for."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context(None if isinstance(setup, Recipe) else "fork")
    others = set(context.active_children())
    with ProcessPoolExecutor(cores(), context, _start_worker, (prepare, setup)) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(context.active_children()) - others:
                worker.terminate()
            raise


_work: Callable[[Any], Any]  # in a worker of our own pool, what `prepare` gave


def _start_worker(prepare: Callable[[Setup], Any], setup: Setup) -> None:
    import signal

    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    sys.stdout = sys.stderr  # standard output is for results
    _work = prepare(setup)


def _work_in_pool(chunk: Sequence[Any]) -> list[Any]:
    return [_work(task) for task in chunk]


def _work_alone(
    prepare: Callable[[Setup], Callable[[Task], Result]], setup: Setup, chunk: Sequence[Task]
) -> list[Result]:
    return list(map(prepare(setup), chunk))
