"""Noticing writes to a table that is somebody else's: an array, a dict, or rows in either.

The table cannot be swapped for one that tells, since the user's own variables hold it. So it is
compared with a copy after each line of the user's that assigns to an item.
"""

from __future__ import annotations

import dis
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from types import CodeType, FrameType
from typing import Any, TypeAlias

import numpy as np

from rlcore import errors
from rlcore.errors import InputError
from rlcore.support.validation import is_number

#: The indices that lead to an entry, with tuples spread out: Q[(3, 0)][1] is at (3, 0, 1).
Path: TypeAlias = tuple[Any, ...]
#: In the copy of a row, the key for that row as a whole.
_SEEN = object()
_STORES = ("STORE_SUBSCR", "STORE_SLICE")
#: Their lines assign to items of their own.
_LIBRARIES = tuple(os.path.dirname(module.__file__ or "") + os.sep for module in (np, errors))


def path_of(index: Any) -> Path:
    if isinstance(index, np.ndarray | np.generic):
        index = index.tolist()
    if isinstance(index, tuple | list):
        return tuple(part for item in index for part in path_of(item))
    return (index,)


def changes(table: Any, copy: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """(path, old, new) for each entry that differs from `copy`, a dict which is brought up to date.

    An entry that is new has None for its old value.
    """
    if isinstance(table, np.ndarray):
        old = copy.get(None)
        if old is None or old.tobytes() != table.tobytes():
            copy[None] = table.copy()
            for at in (
                np.ndindex(table.shape) if old is None else np.argwhere(old != table).tolist()
            ):
                yield (*path, *at), old if old is None else old[tuple(at)], table[tuple(at)]
        return
    if not isinstance(table, dict | list):
        raise InputError(
            "The table must be a numpy array, or a dict or list of numbers or of rows, but "
            f"{'it holds' if path else 'it is'} {table!r:.60}."
        )
    with suppress(ValueError):  # which rows that are arrays raise
        if table == copy:
            return
    for index, item in table.items() if isinstance(table, dict) else enumerate(table):
        old = copy.get(index)
        if old is item or (type(old) is dict and _is_as_last_seen(item, old.get(_SEEN))):
            continue
        if not is_number(item):
            for inner, was, now in changes(item, copy.setdefault(index, {}), (index,)):
                yield (*path, *path_of(inner)), was, now
            copy[index][_SEEN] = item.tobytes() if isinstance(item, np.ndarray) else deepcopy(item)
        elif old != item:
            copy[index] = item
            yield (*path, *path_of(index)), old, item


def _is_as_last_seen(row: Any, seen: Any) -> bool:
    """One comparison for a whole row, since nearly all rows are as they were."""
    try:
        return bool((row.tobytes() if type(row) is np.ndarray else row) == seen)
    except ValueError:
        return False


def shares_rows(table: Any) -> bool:
    """Whether one row stands in two places, as in [[0, 0]] * 5."""
    items = table.values() if isinstance(table, dict) else table if isinstance(table, list) else ()
    rows = [item for item in items if not is_number(item)]
    return len(set(map(id, rows))) < len(rows) or any(map(shares_rows, rows))


@functools.lru_cache(maxsize=1024)
def _assigning_lines(code: CodeType) -> frozenset[int]:
    """The lines that assign to an item."""
    offsets = [op.offset for op in dis.get_instructions(code) if op.opname.startswith(_STORES)]
    spans = code.co_lines()
    return frozenset(line for a, b, line in spans if line and any(a <= x < b for x in offsets))


@contextmanager
def after_assignments(
    look: Callable[[int], None], caller: FrameType | None = None
) -> Iterator[None]:
    """Call `look(line)` after each line that assigns to an item, `caller`'s included."""
    earlier = sys.gettrace()

    def enter(frame: FrameType, event: str, argument: Any) -> Any:
        theirs = earlier(frame, event, argument) if earlier and inspect.isroutine(earlier) else None
        return follow(frame, theirs)

    def follow(frame: FrameType, theirs: Any) -> Any:
        ours = frame.f_code.co_filename.startswith(_LIBRARIES)
        lines, running = () if ours else _assigning_lines(frame.f_code), None

        def step(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal running, theirs
            if running:
                look(running)
            running = frame.f_lineno if frame.f_lineno in lines else None
            theirs = theirs and (theirs(frame, event, argument) or theirs)
            return step

        return step if lines else theirs

    callers = caller.f_trace if caller else None
    if caller:
        caller.f_trace = follow(caller, None)
    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(earlier)
        if caller:
            caller.f_trace = callers
