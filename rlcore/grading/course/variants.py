"""Record how the solution behaves with mistakes put in, so that answers can be matched to them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

import attrs

from rlcore.errors import InputError
from rlcore.grading.checks import Check
from rlcore.grading.course.exercise import RecordedCheck
from rlcore.grading.course.source import Source, as_module, observe
from rlcore.grading.mistakes.catalogue import Mistake, edited, sets_of
from rlcore.grading.observations import TOLERANCE, Plain, Raised, agree, fingerprint

#: For the identities of some mistakes, the result on each sample from the first, as far as known.
Known: TypeAlias = dict[tuple[int, ...], list[Plain | Raised]]


class Variants:
    """The solution's wrong variants on some checks.

    If those are `complete`, with none held back, a mistake that passes them all is refused.
    `known` keeps what has been observed, so that variants on more checks need not repeat it.
    """

    def __init__(
        self,
        source: Source,
        checks: Sequence[tuple[RecordedCheck, Check]],
        mistakes: Sequence[Mistake],
        complete: bool,
        known: Known,
    ) -> None:
        self._known = known
        self._source, self._checks = source, [recorded for recorded, _ in checks]
        self._samples = [(check, x) for recorded, check in checks for x in recorded.samples]
        self._right = [sample.expected for _, sample in self._samples]
        self._solution = as_module(source.solution, source.stem)
        self._ready = [check.distorted(self._solution, x.case) for check, x in self._samples]
        # Distortions rename the states, so they say nothing of an estimator that cares for names.
        distortions_apply = agree(self._observed([]), self._right)
        self._useful: list[tuple[Mistake, Any]] = []
        for mistake in mistakes:
            if not agree(results := self._observed([mistake]), self._right):
                self._useful += [(mistake, results)] * (distortions_apply or not mistake.distortion)
            elif complete and not mistake.distortion:
                raise InputError(
                    f"Mistake({mistake.id!r}) of {source.stem} passes every check that could name "
                    "it, which one with at_least= cannot. Add a case on which it is wrong. "
                    f"Its edits: {mistake.edits}"
                )

    def together(self) -> dict[str, list[float]]:
        """The fingerprint of each set of mistakes, unless a smaller set behaves in the same way."""
        found: list[tuple[float, list[str]]] = [(fingerprint(self._right), [])]
        for chosen in sets_of([mistake for mistake, _ in self._useful]):
            results = self._observed(chosen)
            if results is None or all(isinstance(result, Raised) for result in results):
                continue
            mark, ids = fingerprint(results), sorted(mistake.id for mistake in chosen)
            same = [others for x, others in found if math.isclose(x, mark, abs_tol=TOLERANCE)]
            if all(len(others) == len(ids) and others != ids for others in same):
                found.append((mark, ids))
        variants: dict[str, list[float]] = {}
        for mark, ids in found[1:]:
            variants.setdefault(" ".join(ids), []).append(round(mark, 7))
        return variants

    def by_check(self) -> list[RecordedCheck]:
        """The checks, each with the fingerprint that each single mistake has on it."""
        variants: list[dict[str, list[float | None]]] = [{} for _ in self._checks]
        for mistake, results in self._useful:
            rest = iter(results or self._right)
            for check, marks in zip(self._checks, variants, strict=True):
                own = list(islice(rest, len(check.samples)))
                passes = agree(own, [sample.expected for sample in check.samples])
                mark = None if passes else round(fingerprint(own), 7)
                marks.setdefault(mistake.id, []).append(mark)
        return [attrs.evolve(c, variants=v) for c, v in zip(self._checks, variants, strict=True)]

    def _observed(self, chosen: Sequence[Mistake]) -> list[Plain | Raised] | None:
        text = edited(self._source.solution, chosen)
        if text is None:
            return None
        results = self._known.setdefault(tuple(map(id, chosen)), [])
        samples = self._samples[len(results) :]
        distortions = [mistake.distortion for mistake in chosen if mistake.distortion]
        answer, distorted = self._solution, self._ready[len(results) :]
        if samples and text != self._source.solution:
            answer = as_module(text, self._source.stem)
            distorted = [
                check.distorted(answer, sample.case) if distortions else None
                for check, sample in samples
            ]
        for (check, sample), run in zip(samples, distorted, strict=True):
            actual = sample.expected
            if run:
                actual = _or_raised(run, distortions)
            elif chosen and check.at_least is None:  # a training run is long, and tells nothing
                actual = _or_raised(observe, check, answer, sample.case)
            results.append(check.telling(actual, sample.expected))
        return results[: len(self._samples)]


def _or_raised(function: Callable[..., Any], *arguments: Any) -> Plain | Raised:
    with suppress(Exception):
        return function(*arguments)
    return Raised("")
