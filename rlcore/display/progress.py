"""A progress bar on standard error that appears only once a run has proved to be long."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rlcore.display.console import console
from rlcore.display.text import printable

PATIENCE = 1.0  # seconds


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with (done, total). Off a terminal it writes a line each tenth.

    A total of 0 is a sign of life from work that cannot be counted.
    """
    started = time.monotonic()
    with contextlib.ExitStack() as stack:
        show: Callable[[int, int], None] | None = None

        def report(done: int, total: int) -> None:
            nonlocal show
            if (
                show is None
                and (done < total or not total)
                and time.monotonic() - started > PATIENCE
            ):
                show = stack.enter_context(_bar(label)) if sys.stderr.isatty() else _lines(label)
            if show:
                show(done, total)

        yield report


@contextlib.contextmanager
def _bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich import progress  # slow to import, and most runs are over too soon to need it

    shown = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    times = (
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    # No refreshing thread: worker processes may be forked while the bar is up.
    bar = progress.Progress(
        *shown,
        *times,
        console=console(sys.stderr),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    task, drawn = bar.add_task(printable(label), total=None), 0.0

    def show(done: int, total: int) -> None:
        nonlocal drawn
        if time.monotonic() - drawn > 0.1:
            drawn = time.monotonic()
            bar.update(task, completed=done, total=total or None, refresh=True)

    with bar:
        yield show


def _lines(label: str) -> Callable[[int, int], None]:
    tenths = -1

    def show(done: int, total: int) -> None:
        nonlocal tenths
        if 10 * done // (total or 1) > tenths:
            tenths = 10 * done // (total or 1)
            print(f"{label}: {done / (total or 1):.0%}", file=sys.stderr, flush=True)

    return show
