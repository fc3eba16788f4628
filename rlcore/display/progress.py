"""A progress bar on standard error that appears only once a run has proved to be long."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

PATIENCE = 1.0  # seconds


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with (done, total). Off a terminal it writes a line each tenth."""
    started = time.monotonic()
    with contextlib.ExitStack() as stack:
        show: Callable[[int, int], None] | None = None

        def report(done: int, total: int) -> None:
            nonlocal show
            if show is None and done < total and time.monotonic() - started > PATIENCE:
                show = stack.enter_context(_bar(label)) if sys.stderr.isatty() else _lines(label)
            if show:
                show(done, total)

        yield report


@contextlib.contextmanager
def _bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # No refreshing thread: worker processes may be forked while the bar is up.
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task = bar.add_task(escape(label))
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _lines(label: str) -> Callable[[int, int], None]:
    tenths = -1

    def show(done: int, total: int) -> None:
        nonlocal tenths
        if 10 * done // total > tenths:
            tenths = 10 * done // total
            print(f"{label}: {done / total:.0%}", file=sys.stderr, flush=True)

    return show
