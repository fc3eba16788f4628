"""Signs that any check can show: how all the wrong numbers relate to the right ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.mistakes.signs import Seen
from rlcore.grading.observations import Plain, agree

#: With fewer different numbers than this, a pattern could be chance.
FEWEST = 4


def read_numbers(failures: Sequence[Seen]) -> list[Finding]:
    """The first pattern that holds for every number that is wrong, in every case that fails."""
    try:
        cases = [list(_pairs(seen.actual, seen.expected)) for seen in failures]
    except (TypeError, ValueError):
        return []
    pairs = [pair for case in cases for pair in case]
    if len(set(pairs)) < FEWEST or not all(abs(given) < 1e300 for given, _ in pairs):
        return []

    def constant(relation: Callable[[float, float], float], some: Sequence[Plain]) -> bool:
        return all(agree(relation(*pair), relation(*some[0])) for pair in some)

    if all(agree(given, -due) for given, due in pairs):
        return [Finding("sign-flipped", "Each wrong number is the right one with the other sign.")]
    if all(agree(given, int(due)) or agree(given, round(due)) for given, due in pairs):
        return [Finding("fractions-lost", "Each wrong number is the right one made whole.")]
    if constant(lambda given, due: given - due, pairs):
        why = f"Each wrong number is the right one plus {pairs[0][0] - pairs[0][1]:.6g}."
        return [Finding("off-by-a-constant", why)]
    if not all(given and due for given, due in pairs):
        return []
    in_each = [constant(lambda given, due: given / due, case) for case in [pairs, *cases]]
    if in_each[0] or (all(in_each[1:]) and sum(len(set(case)) - 1 for case in cases) >= FEWEST):
        why = (
            "Within a case, the wrong numbers are all the same multiple of the right ones. Look "
            "for a factor or a divisor that is missing, or that is one too many."
        )
        return [Finding("off-by-a-factor", why)]
    return []


def _pairs(actual: Plain, expected: Plain) -> Iterator[tuple[float, float]]:
    """The (given, due) numbers that differ. It fails if anything else does."""
    if agree(actual, expected):
        return
    if {type(actual), type(expected)} <= {int, float}:
        yield actual, expected
    elif isinstance(actual, dict) and isinstance(expected, dict) and {*actual} == {*expected}:
        yield from (pair for key in expected for pair in _pairs(actual[key], expected[key]))
    elif isinstance(actual, list) and isinstance(expected, list):
        for parts in zip(actual, expected, strict=True):
            yield from _pairs(*parts)
    else:
        raise TypeError("The two differ in more than their numbers.")
