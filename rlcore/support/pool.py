"""Spreading independent tasks over the cores, or over any `concurrent.futures.Executor`."""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rlcore.errors import RunError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Called with (done, total) as work is finished.
Progress: TypeAlias = Callable[[int, int], None]
#: Called once where the work is done. It gives the function that does one task.
Prepare: TypeAlias = Callable[[], Callable[[Item], Result]]

#: Seconds of work. Linux forks its workers; elsewhere each must start Python afresh.
WORTH_A_POOL = 0.07 if sys.platform == "linux" else 0.5
CHUNKS = 200  # enough to share work evenly and to show progress, and few enough to send cheaply
AHEAD = 128  # chunks that may be under way at once


def cores() -> int:
    """How many cores this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows allows a pool no more


def spread(
    prepare: Prepare[Item, Result],
    tasks: Sequence[Item],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    long: bool = False,
    portable: bool = False,
) -> Iterator[Result]:
    """`prepare()(task)` for each task, in order. Tasks and results must be picklable.

    With no `executor`, work starts in this process and moves to every core once it proves to be
    long, or at once if it is known to be `long`. A new interpreter would rerun a user's script, and
    could not find a notebook's classes. So where there is no fork, work leaves this process only if
    `prepare` is `portable`.
    """
    for done, result in enumerate(_results(prepare, tasks, executor, long, portable), 1):
        if progress:
            progress(done, len(tasks))
        yield result


def _results(
    prepare: Prepare[Item, Result],
    tasks: Sequence[Item],
    executor: Executor | None,
    long: bool,
    portable: bool,
) -> Iterator[Result]:
    alone = partial(_work_alone, prepare)
    if executor:
        yield from _in_order(executor, alone, tasks, alone)
        return
    can_share = cores() > 1 and (portable or sys.platform == "linux")
    work, started = None, 0.0
    for done, task in enumerate(tasks):
        if can_share and long and len(tasks) - done > 1:
            with _pool(prepare, None if portable else "fork") as pool:
                yield from _in_order(pool, _work_in_pool, tasks[done:], alone)
            return
        if work is None:
            work, started = prepare(), time.perf_counter()
        yield work(task)
        long = (time.perf_counter() - started) / (done + 1) * (len(tasks) - done - 1) > WORTH_A_POOL


def _in_order(
    executor: Executor,
    work: Callable[[Sequence[Item]], list[Result]],
    tasks: Sequence[Item],
    alone: Callable[[Sequence[Item]], object],
) -> Iterator[Result]:
    from concurrent.futures import BrokenExecutor

    size = max(1, min(len(tasks) // CHUNKS, CHUNKS))
    sent: deque[tuple[Future[list[Result]], Sequence[Item]]] = deque()
    try:
        for start in range(0, len(tasks), size):
            chunk = tasks[start : start + size]
            sent.append((executor.submit(work, chunk), chunk))
            while len(sent) > AHEAD or (sent and start + size >= len(tasks)):
                future, chunk = sent.popleft()
                if future.exception() and not isinstance(future.exception(), BrokenExecutor):
                    alone(chunk)  # fail here too, so that the error has the user's frames
                yield from future.result()
    finally:
        if work is alone:  # the caller's executor lives on; our own pool is ended
            for future, _ in sent:
                future.cancel()


def as_finished(prepare: Prepare[Item, Result], tasks: Iterable[Item]) -> Iterator[Result]:
    """`prepare()(task)` for each task, always in other processes, and in the order they finish.

    Only a few tasks are drawn ahead of the workers, so few are ever in memory.
    """
    from concurrent.futures import FIRST_COMPLETED, wait

    running: set[Future[list[Result]]] = set()
    with _pool(prepare, None) as pool:
        for task in tasks:
            running.add(pool.submit(_work_in_pool, [task]))
            if len(running) >= 3 * cores():
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result()[0] for future in done)
        yield from (future.result()[0] for future in running)


class WorkerKilled(RunError):
    """A process of the pool was ended from outside, perhaps for want of memory."""


@contextmanager
def _pool(prepare: Prepare[Any, Any], start_method: str | None) -> Iterator[Executor]:
    """A process for each core. After an error or Ctrl-C they are ended, and not waited for."""
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context(start_method)
    with ProcessPoolExecutor(cores(), context, _start_worker, (prepare,)) as pool:
        try:
            yield pool
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            # One may have been halfway through sending a result, and the pool would wait for the
            # rest for as long as anyone could write it. It has no public way to say that none can.
            pool._result_queue._writer.close()  # type: ignore[attr-defined]
            if isinstance(error, BrokenExecutor):
                raise WorkerKilled("A worker process was killed. Run the command again.") from None
            raise


_work: Callable[[Any], Any]  # in a worker of our own pool, what `prepare` gave


def _start_worker(prepare: Prepare[Any, Any]) -> None:
    import multiprocessing
    import signal
    import threading

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    sys.stdout = sys.stderr  # standard output is for results
    _work = prepare()


def _work_in_pool(chunk: Sequence[Any]) -> list[Any]:
    return list(map(_work, chunk))


def _work_alone(prepare: Prepare[Item, Result], chunk: Sequence[Item]) -> list[Result]:
    return list(map(prepare(), chunk))
