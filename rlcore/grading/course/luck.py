"""Find a check that a right answer would pass or fail by luck.

Two right answers can use the same seed in different ways, and so draw different numbers. The
solution stands in for them all: it is run again, with its draws taken from another stream.
"""

from __future__ import annotations

import random
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any
from unittest.mock import patch

import numpy as np

from rlcore.errors import InputError
from rlcore.grading.checks import checks_in
from rlcore.grading.course import markers
from rlcore.grading.course.exercise import Exercise, RecordedCheck
from rlcore.grading.course.source import Source, as_module, observe
from rlcore.grading.observations import Plain, show

#: A check is tried on this many other seeds, and on more while that has taken under SECONDS.
FEWEST_TRIES, MOST_TRIES, SECONDS = 10, 100, 2.0
_NOT_DRAWS = ("seed", "spawn", "get_state", "set_state", "bit_generator")


def try_other_seeds(source: Source, exercise: Exercise, check: RecordedCheck) -> int:
    """Refuse a check that the solution fails on other draws. Returns how many seeds were tried."""
    filename, marked = f"{source.stem}.py", markers.marked_lines(source.solution)

    def may_differ(caller: FrameType) -> bool:
        """Whether another right answer could get another number from this draw."""
        stack = (x for x in traceback.walk_stack(caller) if x[0].f_globals is not vars(random))
        if check.is_exact:  # so supplied code may draw: it does that in one way for everyone
            frame, line = next(stack)
            return frame.f_code.co_filename == filename and line in marked
        return check.at_least is not None or any(f.f_code.co_filename == filename for f, _ in stack)

    if check.tolerance == 0:  # the exercise prescribes each draw
        return 0
    tries: list[list[Plain]] = []
    start = time.process_time()
    while len(tries) < (MOST_TRIES if time.process_time() - start < SECONDS else FEWEST_TRIES):
        with _other_draws(len(tries), may_differ) as drawn:
            definition = checks_in(exercise.code(check.hidden))[check.name]
            solution = as_module(source.solution, source.stem)
            results = [observe(definition, solution, x.case, len(tries)) for x in check.samples]
        if not drawn and not tries:
            return 0
        tries.append(results)
    wanted = [sample.expected for sample in check.samples]
    if failed := sum(not all(map(check.accepts, results, wanted)) for results in tries):
        raise InputError(
            f"{check.name} of {filename} depends on luck. The solution draws random numbers, and "
            f"fails it on {failed} of {len(tries)} other seeds, as right answers would. "
            + _advice(check, tries, wanted)
        )
    return len(tries)


def _advice(check: RecordedCheck, tries: list[list[Plain]], wanted: list[Plain]) -> str:
    if check.at_least is not None:
        lowest = show(min(map(min, tries)))
        return f"Its lowest score was {lowest}. Set at_least= well below that, or train for longer."
    gap = max(_gap(results, wanted) for results in tries)
    advice = "Return something steadier, such as frequencies or a score for at_least=."
    if gap < float("inf"):
        advice = (
            f"Its results moved by up to {gap:.2g}. Give the check tolerance={2 * gap:.2g}, and "
            "more draws if that is too loose, or return a score for at_least=."
        )
    prescribed = " If the exercise prescribes every draw, say so with tolerance=0."
    return advice + prescribed * check.is_exact


def _gap(actual: Plain, expected: Plain) -> float:
    """The least tolerance under which the two agree."""
    if isinstance(actual, int | float) and isinstance(expected, int | float):
        return abs(actual - expected)
    if isinstance(actual, dict) and isinstance(expected, dict) and actual.keys() == expected.keys():
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return max(map(_gap, actual, expected), default=0.0)
    return 0.0 if actual == expected else float("inf")


@contextmanager
def _other_draws(seed: int, chosen: Callable[[FrameType], bool]) -> Iterator[set[str]]:
    """Take the draws of `chosen` callers from other generators. Yields the names of those made."""
    drawn: set[str] = set()

    def diverted(owner: Any, name: str, spare: Any) -> Callable[..., Any]:
        own, other, skipped = getattr(owner, name), getattr(spare, name), isinstance(owner, type)

        def draw(*arguments: Any, **keywords: Any) -> Any:
            if not chosen(sys._getframe(1)):
                return own(*arguments, **keywords)
            drawn.add(name)
            return other(*arguments[skipped:], **keywords)

        return draw

    def draws(spare: Any) -> list[str]:
        return [name for name in dir(spare) if name[0] != "_" and name not in _NOT_DRAWS]

    def subclass(spare: Any) -> type:
        """numpy's own classes cannot be changed."""
        kind = type(spare)
        return type(kind.__name__, (kind,), {x: diverted(kind, x, spare) for x in draws(spare)})

    stream = 0x5EED + seed  # not 0, which the case itself may well use
    python, legacy, default_rng = (
        random.Random(stream),
        np.random.RandomState(stream),
        np.random.default_rng,
    )
    generator = subclass(default_rng(stream))
    changes: list[tuple[Any, str, Any]] = [
        (np.random, "default_rng", lambda seed=None: generator(default_rng(seed).bit_generator)),
        (np.random, "RandomState", subclass(legacy)),
        *(
            (np.random, name, diverted(np.random, name, legacy))
            for name in draws(legacy)
            if hasattr(np.random, name)
        ),
    ]
    for owner in (random, random.Random):  # all of Python's draws come down to these two
        changes += [(owner, x, diverted(owner, x, python)) for x in ("random", "getrandbits")]
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(patch.object(*change))
        yield drawn
