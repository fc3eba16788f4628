"""Find the mistakes in an answer that fails, and the lines that hold them.

The surest evidence comes first. If the answer behaves just like a recorded variant of the solution,
that is the whole story. Otherwise its slips in Python are mended, and what is left is read for
signs, and compared with the variants one check at a time. No mark depends on any of it.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import attrs

from rlcore.grading.course.exercise import Exercise
from rlcore.grading.examination import Examination, Trial
from rlcore.grading.mistakes.catalogue import CATALOGUE, Finding
from rlcore.grading.mistakes.numbers import read_numbers
from rlcore.grading.mistakes.repair import mark_of
from rlcore.grading.mistakes.signs import Reader, Seen
from rlcore.grading.mistakes.slips import SLIPS
from rlcore.grading.observations import TOLERANCE, Plain, Raised, fingerprint
from rlcore.grading.process.runner import Session, Stopped
from rlcore.grading.workings import read_workings

#: A table gives 0 for a state that does not exist, so this one passes for no-bootstrap.
_IMPOSTOR = "entry-of-no-state"


@attrs.define
class Findings:
    #: Sets of mistakes. Where there are several, each explains the answer as well as the others.
    explanations: list[tuple[Finding, ...]] = attrs.field(factory=list)
    #: Whether the mistakes account for all that the answer does wrong.
    whole: bool = False
    #: The lines at which small changes make the answer pass every listed case.
    mending: Sequence[int] = ()


def size(trial: Trial) -> int:
    """Roughly how many numbers a case has."""
    return sum(map(repr(trial.sample.case).count, ",:"))


def exact_matches(exercise: Exercise, trials: Sequence[Trial]) -> list[tuple[Finding, ...]]:
    """Each smallest set of mistakes that behaves, on every sample, just as the answer does."""
    if all(trial.right for trial in trials):
        return []
    mark = _behavior(trials)
    sets = [
        key.split()
        for key, marks in exercise.variants.items()
        if any(abs(x - mark) < TOLERANCE for x in marks)
    ]
    smallest = [ids for ids in sets if len(ids) == min(map(len, sets))]
    return [tuple(Finding(i, exercise.reasons[i]) for i in ids) for ids in smallest]


def investigate(exam: Examination, workings: Mapping[str, Plain], locate: bool) -> Findings:
    """`workings` are those already known, by their trial's label. To `locate` takes longer."""
    exercise = exam.exercise
    listed = [t for t in exam.trials if not t.check.hidden and t.check.at_least is None]
    exact = exact_matches(exercise, exam.trials)
    if exact and any(sign.id == _IMPOSTOR for sign in _signs(exercise, listed, workings)):
        exact = []
    found = Findings(exact, whole=bool(exact))
    trials = [t for t in listed if exercise.definition(t.check).seconds is None]
    if all(t.right for t in trials) or any(t.stop for t in listed) or (exact and not locate):
        return found
    # Whatever the child says may be nonsense, and the student's code may end it at any time.
    with suppress(Stopped, TypeError, ValueError, LookupError), exam.reopened() as session:
        if not exact:
            found = _take_apart(exam, session, trials)
        if locate and not found.mending:
            slips, lines = _repair(session, exam.source, trials, thorough=True)
            if lines is not None:
                found.mending = sorted({*lines, *(n for slip in slips for n in slip.lines)})
    return found


def _take_apart(exam: Examination, session: Session, trials: Sequence[Trial]) -> Findings:
    """The slips, and the mistakes that remain once those are mended."""
    exercise = exam.exercise
    slips, lines = _repair(session, exam.source, trials, thorough=False)
    if slips and lines is not None:
        return Findings([(*slips,)], True, sorted({n for slip in slips for n in slip.lines}))
    if slips:
        trials = [
            t._replace(actual=x, right=t.check.accepts(x, t.sample.expected, t.sample.case))
            for t, x in zip(trials, _ask(exam, "observe", trials), strict=True)
        ]
        if exact := exact_matches(exercise, trials):
            return Findings([(*slips, *mistakes) for mistakes in exact], whole=True)
    worked = [t for t in trials if t.sample.working and _is_worth_working(exercise, t)]
    workings = dict(zip((t.label for t in worked), _ask(exam, "explain", worked), strict=True))
    parts = [*slips, *_by_check(exercise, trials), *_signs(exercise, trials, workings)]
    parts = parts or read_numbers([_seen(trial, None) for trial in trials if not trial.right])
    return Findings([(*{part.id: part for part in parts}.values(),)] if parts else [])


def _is_worth_working(exercise: Exercise, trial: Trial) -> bool:
    """An estimator's long windows take most of the time, and show nothing that the short do not."""
    samples = trial.check.samples
    few = samples[:5] if exercise.definition(trial.check).read is read_workings else samples
    return not isinstance(trial.actual, Raised) and any(trial.sample is x for x in few)


def _ask(exam: Examination, request: str, trials: Sequence[Trial]) -> list[Plain | Raised]:
    return exam.ask(request, [(trial.check.name, trial.sample.case) for trial in trials])


def _repair(
    session: Session, source: bytes, trials: Sequence[Trial], thorough: bool
) -> tuple[list[Finding], list[int] | None]:
    """The slips, and the other lines to change, or None if no way was found to pass every case."""
    samples = [
        (t.check.name, t.sample.case, t.sample.expected, mark_of(t.actual, t.right))
        for t in sorted(trials, key=size)
    ]
    reply: Plain = session.ask("repair", source, samples, thorough)
    places: dict[str, list[int]] = {}
    for name, line in reply["slips"]:
        places.setdefault(name, []).append(int(line))
    slips = [
        Finding(name, " ".join((inspect.getdoc(SLIPS[name]) or "").split()), lines)
        for name, lines in places.items()
    ]
    return slips, None if reply["lines"] is None else list(map(int, reply["lines"]))


def _signs(
    exercise: Exercise, trials: Sequence[Trial], workings: Mapping[str, Plain]
) -> Iterator[Finding]:
    """What each reader makes of the cases of all the checks that share it."""
    evidence: dict[Reader, list[Seen]] = {}
    for trial in trials:
        if (reader := exercise.definition(trial.check).read) and not isinstance(
            trial.actual, Raised
        ):
            evidence.setdefault(reader, []).append(_seen(trial, workings.get(trial.label)))
    for reader, cases in evidence.items():
        with suppress(Exception):  # a working is the child's word, and may be anything
            yield from list(reader(cases))


def _seen(trial: Trial, working: Plain | Raised) -> Seen:
    sample, working = trial.sample, None if isinstance(working, Raised) else working
    return Seen(sample.case, trial.actual, sample.expected, working, sample.working)


def _by_check(exercise: Exercise, trials: Sequence[Trial]) -> Iterator[Finding]:
    """Each mistake that alone gives the answer's result on every case of some failing check."""
    failed = {trial.check.name for trial in trials if not trial.right}
    passed = [c for c in exercise.checks if c.name not in failed and not c.hidden]
    for check in exercise.checks:
        own = [trial for trial in trials if trial.check is check]
        # Results that hardly vary, such as all 0 or all False, can come about in many ways.
        if check.name not in failed or len({repr(trial.actual) for trial in own}) < 3:
            continue
        mark = _behavior(own)
        names = {
            name
            for name, forms in check.variants.items()
            for form, x in enumerate(forms)
            if x is not None and abs(x - mark) < TOLERANCE
            if all(other.variants[name][form] is None for other in passed)
        }
        # Signs tell the catalogue's mistakes from their look-alikes better than numbers can.
        if len(names) == 1 and not (names <= {*CATALOGUE} and exercise.definition(check).read):
            (name,) = names
            scope = f'This accounts for every case of the check "{check.title}".'
            yield Finding(name, f"{exercise.reasons.get(name) or CATALOGUE[name]} {scope}")


def _behavior(trials: Sequence[Trial]) -> float:
    return fingerprint([t.check.telling(t.actual, t.sample.expected) for t in trials])
