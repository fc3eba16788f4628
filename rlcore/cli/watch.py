"""`rlcore check --watch`: check again after each save, on one screen."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from time import sleep

from rlcore.cli import check_report
from rlcore.cli.hint import hint_blocks, one_more_hint
from rlcore.display.console import Output
from rlcore.display.lines import Line, Page
from rlcore.display.theme import muted
from rlcore.errors import InputError
from rlcore.grading.results import Result, next_to_work_on
from rlcore.grading.work import AnswerFile
from rlcore.tracing.stepping.terminal import full_screen

POLL_SECONDS = 0.25
#: The paragraphs that give way on a small screen, by how they begin, the first to go first.
_SPARE = ("Replay", "Result:", "Input:", "Term by term:", "Your code printed:", "Hint")


def keep_watch(
    files: Sequence[AnswerFile], graded: Callable[..., list[Result]], out: Output
) -> None:
    """Compare the files' contents, since file events and times are unreliable on WSL."""
    contents: Mapping[AnswerFile, object] = {}
    results: dict[AnswerFile, Result] = {}
    hints: list[list[Line]] = []
    screen_or_none = full_screen() if _has_keys(out) else nullcontext()
    with suppress(KeyboardInterrupt), screen_or_none as terminal:
        while True:
            now = {file: (file.read(), file.beside()) for file in files}
            if changed := [file for file in files if contents.get(file) != now[file]]:
                results |= zip(changed, graded(changed), strict=True)
                shown = _to_show(results, changed[0] if contents else None)
                contents, hints = now, []
            if terminal is None:
                if changed:
                    out.write([*screen([*results.values()], results[shown], out.page), ""])
                sleep(POLL_SECONDS)
                continue
            page, rows = terminal.size()
            terminal.draw(screen([*results.values()], results[shown], page, rows, hints))
            key = terminal.key(POLL_SECONDS)
            if key in ("q", "end"):
                return
            if key == "h":
                hints = _hints(shown, page)
            elif key:
                hints = []


def _has_keys(out: Output) -> bool:
    return sys.stdin.isatty() and out.console.file.isatty() and not out.console.is_dumb_terminal


def _to_show(results: dict[AnswerFile, Result], saved: AnswerFile | None) -> AnswerFile:
    """The file that was just saved, if there is anything to say of it, or else the next to do."""
    if saved and (results[saved].status != "passed" or results[saved].printed):
        return saved
    unfinished = next_to_work_on(results.values())
    return next((f for f in results if results[f] is unfinished), saved or [*results][-1])


def _hints(file: AnswerFile, page: Page) -> list[list[Line]]:
    try:
        return hint_blocks(file.exercise().hints, one_more_hint(file), page)
    except InputError as error:
        return [page.wrap(str(error))]


def screen(
    results: Sequence[Result],
    shown: Result,
    page: Page,
    rows: int | None = None,
    hints: Sequence[list[Line]] = (),
) -> list[Line]:
    """The progress and the title, then as much of the feedback, or the hints, as `rows` hold."""
    top = [check_report.marks(results) + "  " + check_report.summary(results)]
    title, subtitle = check_report.heading(shown, page)
    top += [title, check_report.marks(shown.checks) + "  " + subtitle]
    blocks = [*hints] or check_report.blocks(shown)
    if rows is None:
        body = [line for block in blocks for line in (Line(), *block)]
        return [*top, *body, Line(), muted("Watching for changes. Press Ctrl-C to stop.")]

    room, whole = rows - len(top) - 1, len(blocks)
    blocks = [[part for line in block for part in page.wrap(line)] for block in blocks]
    for start in _SPARE:
        for block in [block for block in blocks if str(block[0]).startswith(start)]:
            if len(blocks) > 1 and sum(len(each) + 1 for each in blocks) > room:
                blocks.remove(block)
    body = [line for block in blocks for line in (Line(), *block)]
    keys = "h next hint · space back · q quit" if hints else "h hint · q quit"
    more = not hints and (len(blocks) < whole or len(body) > room)
    status = muted(f"Watching · {keys}" + " · `rlcore check` shows more" * more)
    return [*top, *[*body, *[Line()] * room][: max(room, 0)], status]
