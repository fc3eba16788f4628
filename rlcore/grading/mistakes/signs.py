"""Naming a mistake by the signs that it leaves, whatever else is wrong with the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from rlcore.grading.mistakes.catalogue import Finding, sentence_for
from rlcore.grading.observations import Plain


class Seen(NamedTuple):
    """One listed case, on which the answer returned something, right or wrong."""

    case: dict[str, Any]
    actual: Plain
    expected: Plain
    #: `Check.working` of the answer and of the solution, or None.
    working: Plain = None
    due: Plain = None


#: Gets the cases of all the checks that share it, and gives the mistakes that they show.
Reader: TypeAlias = Callable[[Sequence[Seen]], Iterable[Finding]]
#: True if one piece of evidence shows a mistake, False if it rules it out, None if it cannot tell.
Test: TypeAlias = Callable[[Any], bool | None]


def shown(test: Test, evidence: Iterable[Any]) -> bool:
    """Whether some of the evidence shows the mistake, and none of it rules the mistake out."""
    verdicts = set()
    for piece in evidence:
        with suppress(ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
            verdicts.add(test(piece))  # an answer's result can have any shape
        if False in verdicts:
            return False
    return True in verdicts


def signs(*tests: Test) -> Callable[[Sequence[Any]], list[Finding]]:
    """A reader for `@check(read=...)`, from functions of one `Seen` that give True, False or None.

    A function's name is the mistake's id. Its docstring says why that is wrong, and may be left
    out for the ids in the catalogue.

    >>> def no_bootstrap(seen):
    ...     return seen.actual == 0 if seen.expected else None
    >>> [found.id for found in signs(no_bootstrap)([Seen({}, 0, 4), Seen({}, 0, 0)])]
    ['no-bootstrap']
    """
    findings = {}
    for test in tests:
        name = test.__name__.replace("_", "-")
        findings[test] = Finding(name, " ".join((test.__doc__ or sentence_for(name)).split()))
    return lambda seen: [finding for test, finding in findings.items() if shown(test, seen)]
