"""Put questions to a child that runs an answer, and keep what it replies."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from rlcore.grading.checks import SIZES, Case
from rlcore.grading.course.exercise import Exercise, RecordedCheck, Sample, digest
from rlcore.grading.observations import Plain, Raised, agree, fingerprint
from rlcore.grading.process.runner import Runner, Session, Stopped


class Trial(NamedTuple):
    """One sample, and what the answer did on it."""

    check: RecordedCheck
    sample: Sample
    #: The name by which `rlcore check --case` knows the sample.
    label: str
    actual: Plain | Raised
    printed: str
    right: bool


class Examination:
    """All that is found out about one answer. A method raises Stopped if the child ends."""

    def __init__(self, exercise: Exercise, source: bytes) -> None:
        self.exercise, self.source = exercise, source
        self.trials: list[Trial] = []
        #: What the answer printed as it was loaded. None until that has been done.
        self.printed: str | None = None
        #: For each check that passed its samples, by its place: whether each new case was right.
        self.new_cases: dict[int, list[bool]] = {}
        #: For each of those, a case from the pool that was wrong. These are no secret.
        self.missed: dict[int, Case] = {}
        #: The built-ins that were called on the listed cases, and on all the visible checks' cases.
        self._called: Plain = {}
        self._called_later: Plain = {}
        #: Each (check's name, case, result) for the visible checks' new cases.
        self._unlisted: list[tuple[str, Case, Plain | Raised]] = []
        self._called_in_loading = False

    def failures(self, check: RecordedCheck) -> list[Trial]:
        return [trial for trial in self.trials if trial.check is check and not trial.right]

    def try_listed(self, session: Session) -> None:
        """Load the answer, and run the visible checks' samples."""
        self._load(session)
        printed = "".join(session.printed)
        self._called_in_loading = bool(session.ask("inspect"))
        self.printed = printed
        self._try_samples(session, hidden=False)
        self._called = session.ask("inspect")

    def workings(self, session: Session, trials: Sequence[Trial]) -> dict[str, Plain]:
        """How the answer came by its result on those of the trials whose check can tell."""
        trials = [trial for trial in trials if trial.sample.working is not None]
        cases = [(trial.check.name, trial.sample.case) for trial in trials]
        replies = zip(trials, _ask(session, cases, "explain"), strict=True)
        return {trial.label: reply for trial, reply in replies if not isinstance(reply, Raised)}

    def try_secret(self, session: Session) -> None:
        """Run new cases and hidden checks. Nothing that the child says from now on may be shown."""
        self._try_passing_checks(session, hidden=False)
        self._called_later = session.ask("inspect")
        if any(check.hidden for check in self.exercise.checks):
            with suppress(Stopped):  # which costs the hidden checks that are left, and no others
                session.ask("define", marshal.dumps(self.exercise.code(hidden=True)))
                self._try_samples(session, hidden=True)
                self._try_passing_checks(session, hidden=True)

    def _try_passing_checks(self, session: Session, hidden: bool) -> None:
        for place, check in enumerate(self.exercise.checks):
            if check.hidden == hidden and not self.failures(check):
                self.new_cases[place] = self._try_new_cases(session, place)

    def borrowed_from(self, runner: Runner) -> str | None:
        """A built-in that the answer called, if skewing those changes a check that passed."""
        called, later = (
            x if isinstance(x, dict) else {} for x in (self._called, self._called_later)
        )
        labels = [label for label in {**called, **later} if label not in self.exercise.allowed]
        if not labels:
            return None
        passed = [t for t in self.trials if not t.check.hidden and not self.failures(t.check)]
        seen = [*((t.check.name, t.sample.case, t.actual) for t in passed), *self._unlisted]
        cases = [(name, case) for name, case, _ in seen]
        for from_the_start in {False, self._called_in_loading}:
            with suppress(Stopped), runner.session() as session:
                session.ask("skew", labels if from_the_start else [])
                self._load(session)
                session.ask("skew", labels)
                for (_, _, before), actual in zip(seen, _ask(session, cases), strict=True):
                    # Failing is not another answer: it is what an honest comparison would do.
                    if not isinstance(actual, Raised | None) and not agree(actual, before):
                        return str(called.get(labels[0], "code"))[:60]
        return None

    def looks_up_answers(self) -> tuple[int, int] | None:
        """(failed, tried), if so many new cases fail that passing the listed ones was no luck."""
        checks = self.exercise.checks
        groups = [rights for place, rights in self.new_cases.items() if not checks[place].hidden]
        together = [right for rights in groups for right in rights]
        if len(together) >= 12 and together.count(False) >= 0.6 * len(together):
            return together.count(False), len(together)
        for rights in groups:
            if len(rights) >= 6 and not any(rights):
                return len(rights), len(rights)
        return None

    def _load(self, session: Session) -> None:
        session.ask("define", marshal.dumps(self.exercise.code(hidden=False)))
        session.load(self.exercise.stem, self.source)

    def _try_samples(self, session: Session, hidden: bool) -> None:
        samples = self.exercise.samples(hidden)
        replies = _ask(session, [(check.name, sample.case) for check, sample in samples.values()])
        for (label, (check, sample)), actual in zip(samples.items(), replies, strict=True):
            right = agree(actual, sample.expected)
            self.trials.append(Trial(check, sample, label, actual, session.printed[-2], right))

    def _try_new_cases(self, session: Session, place: int) -> list[bool]:
        check = self.exercise.checks[place]

        def results(cases: Sequence[Case]) -> list[Plain | Raised]:
            replies = list(_ask(session, [(check.name, case) for case in cases]))
            if not check.hidden:
                self._unlisted += [(check.name, *x) for x in zip(cases, replies, strict=True)]
            return replies

        def rights(samples: Sequence[Sample]) -> list[bool]:
            replies = results([sample.case for sample in samples])
            return [agree(r, sample.expected) for r, sample in zip(replies, samples, strict=True)]

        spares = self._spares(check)
        marks = map(fingerprint, results([case for case, _ in spares]))
        found = [abs(x - mark) < 0.01 for x, (_, mark) in zip(marks, spares, strict=True)]
        if not all(found):
            self.missed[place] = spares[found.index(False)][0]
        found += rights(check.fresh)
        # An answer that wears out with use now fails the old cases too. It has looked nothing up.
        return found if all(found) or all(rights(check.samples)) else [False]

    def _spares(self, check: RecordedCheck) -> list[tuple[Case, float]]:
        """A case of each size from the pool. Which ones depends on the answer's own text."""
        if not check.pool:
            return []
        definition = self.exercise.definition(check)
        if definition.drawn(check.name, SIZES[-1]) != check.samples[-1].case:
            return []  # this Python or this rlcore draws other cases than were recorded
        rng = Random(f"{self.exercise.salt} {check.name} {digest(self.source)}")
        picks = [(size, rng.choice(list(enumerate(m)))) for size, m in enumerate(check.pool, 1)]
        return [
            (definition.drawn(f"{check.name} {seed}", size), mark)
            for size, (seed, mark) in picks
            if mark is not None
        ]


def _ask(
    session: Session, cases: Sequence[tuple[str, Case]], request: str = "observe"
) -> Iterator[Plain | Raised]:
    """The child's reply for each (name of a check, case)."""
    for number in range(len(cases)):
        yield session.reply() if number else session.ask(request, cases)
