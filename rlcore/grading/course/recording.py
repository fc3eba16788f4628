"""Run the checks on an exercise's solution, and on the solution with mistakes put in."""

from __future__ import annotations

import ast
import copy
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from types import ModuleType

import attrs

from rlcore.errors import InputError
from rlcore.grading.checks import SIZES, Case, Check, checks_code, checks_in
from rlcore.grading.course.exercise import Exercise, RecordedCheck, Sample, digest, literal
from rlcore.grading.course.source import Source, as_module, as_the_author, companions, observe
from rlcore.grading.course.variants import Known, Variants
from rlcore.grading.estimator_checks import checks_for
from rlcore.grading.mistakes.catalogue import Mistake
from rlcore.grading.mistakes.distortions import estimator_mistakes
from rlcore.grading.observations import agree, fingerprint, plain, rounded, show
from rlcore.grading.process.borrowing import Spies
from rlcore.grading.process.seeding import seeded
from rlcore.grading.results import total
from rlcore.loading import classes_in, parameters
from rlcore.return_estimator import ReturnEstimator

#: How many spare cases of each size a student's copy of a check has fingerprints for.
POOL = 10


def record(source: Source, seed: str | None = None) -> Exercise:
    """The exercise as students have it or, given a seed, with hidden checks and fresh cases."""
    with as_the_author(source):
        visible, mistakes = (source.visible, []) if source.visible else _defaults(source)
        feedback = vars(as_module(source.feedback, f"feedback_{source.stem}"))
        _refuse_what_would_be_ignored(source, feedback)
        mistakes = [*feedback.get("MISTAKES", ()), *mistakes]
        texts = {False: visible, True: source.hidden}
        solution = as_module(source.solution, source.stem)
        everything = [
            (_record_check(name, check, hidden, solution, seed), check)
            for hidden, text in texts.items()
            for name, check in checks_in(checks_code(text, source.stem, hidden)).items()
        ]
        if all(recorded.hidden for recorded, _ in everything):
            raise InputError(f"{companions(source.stem)[0]} has no checks. Write one with @check.")
        if source.hidden.strip() and not any(recorded.hidden for recorded, _ in everything):
            raise InputError(f"{companions(source.stem)[1]} has no checks. Write one with @check.")
        kept = [pair for pair in everything if seed is not None or not pair[0].hidden]
        complete = len(kept) == len(everything)
        shown = [pair for pair in kept if not pair[0].hidden]
        known: Known = {}  # the visible checks come first in `kept`
        public = Variants(source, shown, mistakes, complete and shown == kept, known)
        variants = told = public.together()
        if shown != kept:
            variants = Variants(source, kept, mistakes, complete, known).together()
        checks = (*public.by_check(), *(recorded for recorded, _ in kept if recorded.hidden))
        hints = feedback.get("HINTS", [])
        if isinstance(hints, str) or not all(isinstance(hint, str) for hint in hints):
            raise InputError(f"HINTS of {source.stem} must be a list of strings.")
    named = {name for key in variants for name in key.split()}
    about = ast.get_docstring(ast.parse(source.stub)) or source.stem
    exercise = Exercise(
        stem=source.stem,
        title=about.splitlines()[0].rstrip("."),
        hints=list(hints),
        stub=digest(source.stub.encode()),
        visible_code=visible,
        hidden_code="" if seed is None else source.hidden,
        checks=checks,
        hidden_points=total(recorded.points for recorded, _ in everything if recorded.hidden),
        reasons={mistake.id: mistake.why for mistake in mistakes if mistake.id in named},
        variants=variants,
        undisclosed=sorted(named.difference(*map(str.split, told))),
        allowed=[],
        given=source.given,
    )
    return attrs.evolve(exercise, allowed=_built_ins_called(source, exercise))


def _built_ins_called(source: Source, exercise: Exercise) -> list[str]:
    """By the solution, as a child would run it. What judges it may call others."""
    with as_the_author(source), Spies() as spies:
        solution = as_module(source.solution, source.stem)
        for recorded, check in exercise.definitions():
            for sample in (*recorded.samples, *recorded.fresh):
                plain(check.observe(solution, **copy.deepcopy(sample.case)))
    return sorted(spies.reached)


def _refuse_what_would_be_ignored(source: Source, feedback: Collection[str]) -> None:
    visible, hidden, private = companions(source.stem)
    for name in feedback:
        meant = name.upper().removesuffix("S") + "S"
        if meant in ("HINTS", "MISTAKES") and meant not in feedback and name != "Mistake":
            raise InputError(f"{private} defines {name}, which is not read. Call it {meant}.")
    for path, text in ((visible, source.visible), (hidden, source.hidden)):
        names = re.findall(r"^(?:def +(test\w*) *\(|(test\w*) *=)", text, re.MULTILINE)
        for name, times in Counter(map("".join, names)).items():
            if times > 1:
                raise InputError(f"{path} has {times} checks called {name}. Rename all but one.")


def _defaults(source: Source) -> tuple[str, list[Mistake]]:
    """The checks and the mistakes for an exercise that is one estimator."""
    classes = classes_in(as_module(source.solution, source.stem), ReturnEstimator)
    found = {name: cls for name, cls in classes.items() if hasattr(cls, "learns")}
    if len(found) != 1:
        raise InputError(
            f"{source.stem}.py needs checks in {companions(source.stem)[0]}. They can be left "
            f'out for a file with one ReturnEstimator that says learns = "V" or "Q", but this '
            f"one has {len(found)}."
        )
    ((name, estimator),) = found.items()
    shown: Collection[str] = ()  # an answer need take only the parameters that the stub shows
    with suppress(Exception):
        shown = parameters(getattr(as_module(source.stub, source.stem), name))
    return checks_for(name, estimator, shown), estimator_mistakes(estimator.learns)


def _record_check(
    name: str, check: Check, hidden: bool, solution: ModuleType, seed: str | None
) -> RecordedCheck:
    def sample(case: Case, explained: bool = False) -> Sample:
        try:
            case = {**literal(repr(case))}
        except (ValueError, SyntaxError, TypeError):
            raise InputError(
                f"A case of {name} must be a dict of plain Python numbers, strings, lists, tuples "
                f"and dicts, but it is {case!r}. Build other objects inside the check."
            ) from None
        expected = observe(check, solution, case)
        if check.required not in (None, expected):
            raise InputError(
                f"The solution does not pass {name}: {expected}. Mend it, or else the check."
            )
        if check.at_least is not None:
            if not isinstance(expected, int | float):
                raise InputError(
                    f"{name} has at_least=, so it must return one number, its score. For the "
                    f"solution it returns {show(expected)[:100]}."
                )
            return Sample(case, check.at_least)
        again = observe(check, solution, case, attempt=0) if check.is_exact else expected
        if not agree(again, expected):
            raise InputError(
                f"{name} sees NaN, or different results on two runs, from the solution on {case}. "
                "No answer could be sure to pass. If the answer draws random numbers, give the "
                "check tolerance= or at_least=. If the check does, put their seed in the case."
            )
        with seeded((case, None)):
            working = check.working(solution, case) if explained else None
        return Sample(case, rounded(expected), rounded(plain(working)))

    sizes = SIZES if check.draw else ()
    listed = [*check.cases, *(check.drawn(name, size) for size in sizes)]
    samples = tuple(sample(case, explained=not hidden) for case in listed)
    if listed[len(check.cases) :] != [check.drawn(name, size) for size in sizes]:
        raise InputError(
            f"The draw of {name} gives other cases each time, so regrading could change marks. "
            "Take all its randomness from its argument rng."
        )
    if all(sample.expected is None for sample in samples):
        raise InputError(
            f"{name} returns nothing. A check must return what it saw of the answer, which is "
            "then compared with the solution's outside the student's process. An assert alone "
            "runs inside it, where it could be switched off."
        )

    def spare(case: Case) -> float | None:
        return None if case in listed else round(fingerprint(observe(check, solution, case)), 4)

    fresh, pool = [], []
    if seed is None and check.is_exact:
        pool = [[spare(check.drawn(f"{name} {k}", size)) for k in range(POOL)] for size in sizes]
    elif seed is not None:
        fresh = [check.drawn(f"{name} secret {seed}", size) for size in sizes]
    return RecordedCheck(
        name=name,
        title=check.title,
        points=check.points,
        hidden=hidden,
        samples=samples,
        fresh=tuple(sample(case) for case in fresh if case not in listed),
        pool=pool,
        tolerance=check.tolerance,
        at_least=check.at_least,
        seconds=check.seconds,
    )
