"""Run the checks on an exercise's solution, and on the solution with mistakes put in."""

from __future__ import annotations

import ast
import io
import math
import pickle
import re
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from rlcore.errors import InputError
from rlcore.grading.checks import SIZES, Case, Check, checks_in, compiled
from rlcore.grading.course import markers
from rlcore.grading.course.exercise import Exercise, RecordedCheck, Sample, digest, literal
from rlcore.grading.estimator_checks import checks_for
from rlcore.grading.mistakes.catalogue import Mistake, edited, sets_of
from rlcore.grading.mistakes.flaws import estimator_mistakes
from rlcore.grading.observations import TOLERANCE, Plain, Raised, agree, fingerprint, plain, rounded
from rlcore.grading.process.borrowing import Spies
from rlcore.loading import classes_in, parameters
from rlcore.return_estimator import ReturnEstimator

#: How many spare cases of each size a student's copy of a check has fingerprints for.
POOL = 10


@attrs.frozen
class Source:
    """The files of one exercise, as its author wrote them. Those that are absent are ""."""

    stem: str
    solution: str
    stub: str
    visible: str
    hidden: str
    feedback: str


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def companions(stem: str) -> list[str]:
    """Where an exercise's visible checks, hidden checks and feedback are, in a course's source."""
    return [
        f"checks/test_{stem}.py",
        f"private/test_hidden_{stem}.py",
        f"private/feedback_{stem}.py",
    ]


def read_source(path: Path) -> Source:
    solution, stub = markers.split(read_text(path), str(path))
    files = [path.parent / name for name in companions(path.stem)]
    texts = [read_text(file) if file.exists() else "" for file in files]
    try:
        compile(solution, path.name, "exec", dont_inherit=True)
        compile(stub, f"the stub of {path.name}", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(
            f"Line {error.lineno} of {error.filename} is not valid Python: {error.msg}. "
            "Markers must stand around whole statements."
        ) from None
    return Source(path.stem, solution, stub, *texts)


def record(source: Source, seed: str | None = None) -> Exercise:
    """The exercise as students have it or, given a seed, with hidden checks and fresh cases."""
    with _as_the_authors_fault(source.stem), redirect_stdout(io.StringIO()):
        visible, mistakes = (source.visible, []) if source.visible else _defaults(source)
        feedback = vars(_module(source.feedback, f"feedback_{source.stem}"))
        _refuse_what_would_be_ignored(source, feedback)
        mistakes = [*feedback.get("MISTAKES", ()), *mistakes]
        texts = {False: visible, True: source.hidden}
        with Spies() as spies:
            solution = _module(source.solution, source.stem)
            everything = [
                (_record_check(name, check, hidden, solution, seed), check)
                for hidden, text in texts.items()
                for name, check in checks_in(
                    compiled(text, f"test_{'hidden_' * hidden}{source.stem}.py")
                ).items()
            ]
        if all(recorded.hidden for recorded, _ in everything):
            raise InputError(f"{companions(source.stem)[0]} has no checks. Write one with @check.")
        if source.hidden.strip() and not any(recorded.hidden for recorded, _ in everything):
            raise InputError(f"{companions(source.stem)[1]} has no checks. Write one with @check.")
        kept = [pair for pair in everything if seed is not None or not pair[0].hidden]
        variants = _variants(source, kept, mistakes, complete=len(kept) == len(everything))
        shown = [pair for pair in kept if not pair[0].hidden]
        public = variants if shown == kept else _variants(source, shown, mistakes, complete=False)
        hints = feedback.get("HINTS", [])
        if isinstance(hints, str) or not all(isinstance(hint, str) for hint in hints):
            raise InputError(f"HINTS of {source.stem} must be a list of strings.")
    named = {name for key in variants for name in key.split()}
    about = ast.get_docstring(ast.parse(source.stub)) or source.stem
    return Exercise(
        stem=source.stem,
        title=about.splitlines()[0].rstrip("."),
        hints=list(hints),
        stub=digest(source.stub.encode()),
        visible_code=visible,
        hidden_code="" if seed is None else source.hidden,
        checks=tuple(recorded for recorded, _ in kept),
        hidden_points=sum(recorded.points for recorded, _ in everything if recorded.hidden),
        reasons={mistake.id: mistake.why for mistake in mistakes if mistake.id in named},
        variants=variants,
        undisclosed=sorted(named.difference(*map(str.split, public))),
        allowed=sorted(spies.called),
    )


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


@contextmanager
def _as_the_authors_fault(stem: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [
            f"{f.filename}, line {f.lineno}" for f in frames if f.filename.endswith(f"{stem}.py")
        ]
        if isinstance(error, InputError) and not own:
            raise
        text = "".join(traceback.format_exception_only(error)).strip()
        text = str(error) if isinstance(error, InputError) else text
        raise InputError(f"{(own or [stem])[-1]}: {text}") from None


def _module(text: str, name: str) -> ModuleType:
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    exec(compile(text, f"{name}.py", "exec", dont_inherit=True), vars(module))
    return module


def _defaults(source: Source) -> tuple[str, list[Mistake]]:
    """The checks and the mistakes for an exercise that is one estimator."""
    classes = classes_in(_module(source.solution, source.stem), ReturnEstimator)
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
        shown = parameters(getattr(_module(source.stub, source.stem), name))
    return checks_for(name, estimator, shown), estimator_mistakes(estimator.learns)


def _observe(check: Check, answer: ModuleType, case: Case) -> Plain:
    return plain(check.observe(answer, **pickle.loads(pickle.dumps(case))))  # it may change a case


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
        expected = _observe(check, solution, case)
        if not agree(_observe(check, solution, case), expected):
            raise InputError(
                f"{name} sees NaN, or different results on two runs, from the solution on {case}. "
                "No answer could be sure to pass. Put any random seed in the case."
            )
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
        return None if case in listed else round(fingerprint(_observe(check, solution, case)), 4)

    fresh, pool = [], []
    if seed is None:
        pool = [[spare(check.drawn(f"{name} {k}", size)) for k in range(POOL)] for size in sizes]
    else:
        fresh = [check.drawn(f"{name} secret {seed}", size) for size in sizes]
    return RecordedCheck(
        name=name,
        title=check.title,
        points=check.points,
        hidden=hidden,
        samples=samples,
        fresh=tuple(sample(case) for case in fresh if case not in listed),
        pool=pool,
    )


def _variants(
    source: Source,
    checks: Sequence[tuple[RecordedCheck, Check]],
    mistakes: Sequence[Mistake],
    complete: bool,
) -> dict[str, list[float]]:
    """The fingerprint of each set of mistakes, unless a smaller set behaves in the same way."""
    cases = [(check, sample.case) for recorded, check in checks for sample in recorded.samples]
    right = [sample.expected for recorded, _ in checks for sample in recorded.samples]
    solution = _module(source.solution, source.stem)
    ready = [check.flawed(solution, case) for check, case in cases]

    def observed(chosen: Sequence[Mistake]) -> list[Plain] | None:
        text = edited(source.solution, chosen)
        if text is None:
            return None
        flaws = [mistake.flaw for mistake in chosen if mistake.flaw]
        answer, flawed = solution, ready
        if text != source.solution:
            answer = _module(text, source.stem)
            flawed = [check.flawed(answer, case) if flaws else None for check, case in cases]
        return [
            _or_raised(run, flaws) if run else _or_raised(_observe, check, answer, case)
            for (check, case), run in zip(cases, flawed, strict=True)
        ]

    # Flaws rename the states, so they say nothing about an estimator that cares for their names.
    flaws_apply = agree(observed([]), right)
    useful = []
    for mistake in mistakes:
        if not agree(observed([mistake]), right):
            useful += [mistake] * (flaws_apply or not mistake.flaw)
        elif complete and not mistake.flaw:
            raise InputError(
                f"Mistake({mistake.id!r}) of {source.stem} passes every check, so it would earn "
                f"full marks. Add a case on which it is wrong. Its edits: {mistake.edits}"
            )

    found: list[tuple[float, list[str]]] = [(fingerprint(right), [])]
    for chosen in sets_of(useful):
        results = observed(chosen)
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


def _or_raised(function: Callable[..., Any], *arguments: Any) -> Plain | Raised:
    with suppress(Exception):
        return function(*arguments)
    return Raised("")
