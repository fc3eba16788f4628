"""What a check saw, as plain data: making it, comparing it, summing it up and showing it."""

import dataclasses
import math
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from decimal import Decimal
from itertools import repeat
from numbers import Integral, Real
from typing import Any, TypeAlias

import attrs

#: None, a bool, a number, a string, or lists and string-keyed dicts of those: what JSON can hold.
Plain: TypeAlias = Any

TOLERANCE = 1e-6
MOST_ITEMS = 50_000
MOST_DEPTH = 20
_NUMBER = (int, float)


@attrs.frozen
class Raised:
    """What is observed in place of a value, when the call ends in an exception."""

    text: str
    #: The lines of the student's file that it passed through, the innermost last.
    lines: tuple[int, ...] = ()


class NotPlain(TypeError):
    """A value that cannot be handed from one process to another."""


def plain(value: Any) -> Plain:
    """`value` without the differences that do not matter, such as numpy's types or tuples.

    >>> import numpy as np
    >>> plain({(1, "up"): np.array([0.5]), "done": np.True_, "times": range(2)})
    {"(1, 'up')": [0.5], 'done': True, 'times': [0, 1]}
    """
    room = MOST_ITEMS

    def convert(item: Any, depth: int) -> Plain:
        nonlocal room
        room -= 1
        if room < 0 or depth > MOST_DEPTH:
            raise NotPlain(f"The result has over {MOST_ITEMS:,} items or {MOST_DEPTH} levels.")
        if item is None or type(item) in (float, bool, str):
            return item
        if isinstance(item, list | tuple):
            return [convert(part, depth + 1) for part in item]
        if type(item) is dict:  # as any mapping, but before the slower tests
            return {name(key, depth): convert(part, depth + 1) for key, part in item.items()}
        if isinstance(item, Integral):
            return int(item) if abs(int(item)) < 2**1000 else math.inf
        if isinstance(item, Real | Decimal):
            return float(item)
        if hasattr(item, "tolist"):
            return convert(item.tolist(), depth + 1)
        if isinstance(item, str):
            return "".join(item)
        if isinstance(item, Mapping):
            return {name(key, depth): convert(part, depth + 1) for key, part in item.items()}
        if isinstance(item, Set):
            return sorted((convert(part, depth + 1) for part in item), key=show)
        if attrs.has(type(item)):
            return convert(attrs.asdict(item, recurse=False), depth)
        if dataclasses.is_dataclass(type(item)):
            return convert(dataclasses.asdict(item), depth)
        if isinstance(item, Iterable):
            return [convert(part, depth + 1) for part in item]
        raise NotPlain(f"Expected numbers, strings, lists or dicts, not {type(item).__name__}.")

    def name(key: Any, depth: int) -> str:
        text = convert(key, depth + 1)
        if isinstance(text, list):
            return f"({show(text)[1:-1]})"
        return text if isinstance(text, str) else show(text)

    return convert(value, 0)


def agree(actual: Plain | Raised, expected: Plain, tolerance: float = 0.0) -> bool:
    """Whether two observations are the same, but for rounding errors and `tolerance`.

    >>> agree({"G": [0.1 + 0.2]}, {"G": [0.3]}), agree(0.301, 0.3), agree(10**9 + 1, 10**9)
    (True, False, False)
    """
    return _match(actual, expected, lambda x, y: _close(x, y, TOLERANCE, TOLERANCE + tolerance))


def _close(actual: float, expected: float, relative: float, absolute: float) -> bool:
    whole = type(expected) is type(actual) is int
    return math.isclose(actual, expected, rel_tol=0 if whole else relative, abs_tol=absolute)


def _match(actual: Plain | Raised, expected: Plain, close: Callable[[Any, Any], bool]) -> bool:
    if isinstance(expected, _NUMBER) and isinstance(actual, _NUMBER):
        return close(actual, expected)
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(_match, actual, expected, repeat(close)))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return actual.keys() == expected.keys() and all(
            _match(actual[key], expected[key], close) for key in expected
        )
    return bool(actual == expected)


def _is_single(x: float) -> bool:
    """Whether single precision holds `x` exactly, as it does all that was worked out in it."""
    return abs(x) < 1e38 and struct.unpack("f", struct.pack("f", x))[0] == x


def _largest(item: Any) -> float:
    """The size of the largest float in a case."""
    if isinstance(item, dict | list | tuple):
        return max(map(_largest, item.values() if isinstance(item, dict) else item), default=0.0)
    return abs(item) if isinstance(item, float) and math.isfinite(item) else 0.0


@attrs.frozen(kw_only=True)
class Standard:
    """What makes a result right. See `check` for the fields."""

    tolerance: float | None = None
    at_least: float | None = None

    @property
    def is_exact(self) -> bool:
        """Whether all right answers give the same result, but for rounding errors."""
        return not self.tolerance and self.at_least is None

    def accepts(
        self, actual: Plain | Raised, expected: Plain, case: Any = None, fresh: bool = False
    ) -> bool:
        """Whether a result is right, though it may have been worked out in single precision.

        Where terms cancel, the rounding error goes with the size of the `case`'s numbers, not the
        result's. A `fresh` case may cancel as badly as the seed likes, so it gets more room. That
        lets no slip through that the listed cases show.

        >>> Standard().accepts(0.50002, 0.5), Standard().accepts(0.50002, 0.5, {"V": [600.0]})
        (False, True)
        """
        if self.at_least is not None:
            return isinstance(actual, int | float) and self.at_least <= actual < math.inf
        if agree(actual, expected, self.tolerance or 0.0):
            return True
        relative = TOLERANCE * (500 if fresh else 10)
        absolute = TOLERANCE * min(max(_largest(case), 1), 100)

        def close(x: float, y: float) -> bool:
            counts = x % 1 == y % 1 == 0 and abs(y) < 2**20  # no rounding makes those differ
            room = 20 if _is_single(x) and not counts else 1
            return _close(x, y, room * relative, room * absolute + (self.tolerance or 0.0))

        return _match(actual, expected, close)

    def telling(self, actual: Plain | Raised, expected: Plain) -> Plain | Raised:
        """As much of a result as tells one mistake from another. A score is too much luck."""
        return expected if self.at_least is not None or self.accepts(actual, expected) else actual


def fingerprint(observed: Plain | Raised) -> float:
    """One number that stands for all of `observed`, so that a course's record can be small.

    Unlike a hash it moves only a little when the numbers do, so rounding errors do not change it.
    """
    return sum((2 + math.sin(i * i)) * x for i, x in enumerate(_numbers(observed, [])))


def _numbers(item: Plain | Raised, numbers: list[float]) -> list[float]:
    if isinstance(item, _NUMBER) and math.isfinite(item):
        numbers.append(math.asinh(item))  # so that large values do not drown small ones
    elif isinstance(item, list):
        numbers.append(len(item))
        for part in item:
            _numbers(part, numbers)
    elif isinstance(item, dict):
        for key in sorted(item):
            _numbers(item[key], _numbers(key, numbers))
    else:
        text = "an exception" if isinstance(item, Raised) else ascii(item)
        numbers.append(zlib.crc32(text.encode()) / 2**32)
    return numbers


def rounded(item: Plain) -> Plain:
    """`item` with ten significant digits, which are the same on every platform."""
    if isinstance(item, list):
        return [rounded(part) for part in item]
    if isinstance(item, dict):
        return {key: rounded(part) for key, part in item.items()}
    return float(f"{item:.10g}") + 0.0 if isinstance(item, float) else item


def show(item: Plain) -> str:
    """`item` on one line, with enough digits to see any difference that counts.

    >>> show({"A": [0.1 + 0.2, 4.0, "up"]})
    "{A: [0.3, 4, 'up']}"
    """
    if isinstance(item, list):
        return f"[{', '.join(map(show, item))}]"
    if isinstance(item, dict):
        return f"{{{', '.join(f'{key}: {show(part)}' for key, part in item.items())}}}"
    return f"{item + 0.0:.8g}" if isinstance(item, float) else repr(item)


def differences(
    actual: Plain, expected: Plain, path: str = "", tolerance: float = 0.0
) -> Iterator[tuple[str, str, str]]:
    """(where, expected, actual) for each place at which the two disagree.

    >>> list(differences({"V": {"A": 1, "B": 2}}, {"V": {"A": 1, "B": 3}}))
    [('V[B]', '3', '2')]
    """
    if agree(actual, expected, tolerance):
        return
    parts: Iterable[Any] = ()
    if isinstance(actual, dict) and isinstance(expected, dict) and actual.keys() == expected.keys():
        parts = expected
    elif isinstance(actual, list) and isinstance(expected, list) and len(show(expected)) > 60:
        parts = range(len(expected)) if len(actual) == len(expected) else ()
    if not parts:
        yield path, show(expected), show(actual)
    for part in parts:
        where = part if isinstance(part, str) and not path else f"{path}[{part}]"
        yield from differences(actual[part], expected[part], where, tolerance)
