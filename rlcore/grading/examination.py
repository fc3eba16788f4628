"""Put questions to a child that runs an answer, and keep what it replies."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from random import Random
from typing import Any, NamedTuple

from rlcore.grading.checks import SIZES, Case, checks_in
from rlcore.grading.course.exercise import Exercise, RecordedCheck, Sample, digest
from rlcore.grading.observations import Plain, Raised, agree, fingerprint
from rlcore.grading.process.runner import Runner, Session, Stopped
from rlcore.grading.supplied import Files, helpers, importable

#: What is no accident of one call, and so ends the examination.
_TAMPERING = ("patch", "garbled", "wall")


class Trial(NamedTuple):
    """One sample, and what the answer did on it."""

    check: RecordedCheck
    sample: Sample
    #: The name by which `rlcore check --case` knows the sample.
    label: str
    actual: Plain | Raised
    printed: str
    right: bool
    #: Why the child ended on this sample, if it did. The check's later samples are not tried.
    stop: Stopped | None = None


class Examination:
    """All that is found out about one answer. Its child lives until the `with` block ends.

    A call that ends the child, as an endless loop does, fails the check that made it. The other
    checks are then put to a new child.
    """

    def __init__(self, exercise: Exercise, source: bytes, runner: Runner, beside: Files) -> None:
        self.exercise, self.source = exercise, source
        self.trials: list[Trial] = []
        #: What the answer printed as it was loaded.
        self.printed = ""
        #: For each check that passed its samples, by its place: whether each new case was right.
        self.new_cases: dict[int, list[bool]] = {}
        #: For each of those, a case from the pool that was wrong. These are no secret.
        self.missed: dict[int, Case] = {}
        #: For each of those, why the child ended on a new case.
        self.stopped_unseen: dict[int, Stopped] = {}
        self._runner, self._beside = runner, beside
        self._stack = ExitStack()
        self._session: Session | None = None
        self._hidden = self._hurried = self._called_in_loading = False
        #: The built-ins that were called on the listed cases, and on all the visible checks' cases.
        self._called: dict[str, Plain] = {}
        self._called_later: dict[str, Plain] = {}
        #: Each (check's name, case, result) for the visible checks' new cases.
        self._unlisted: list[tuple[str, Case, Plain | Raised]] = []

    def __enter__(self) -> Examination:
        return self

    def __exit__(self, *_: object) -> None:
        self._session = None
        self._stack.close()

    def failures(self, check: RecordedCheck) -> list[Trial]:
        return [trial for trial in self.trials if trial.check is check and not trial.right]

    def passes(self, place: int) -> bool:
        """Whether the check at that place was right on its samples, and then on new cases."""
        return all(self.new_cases.get(place, [False]))

    def try_listed(self) -> None:
        """Run the visible checks' samples. Raises Stopped if the answer cannot be examined."""
        session = self._start()
        try:
            self._load(session)
        finally:
            self.printed = "".join(session.printed)
        session.ask("inspect")
        self._called_in_loading = bool(session.ask("called"))
        for check in self.exercise.checks:
            if not check.hidden:
                self._try_samples(check)
        if self._session:
            self._session.ask("inspect")

    def ask(self, request: str, cases: Sequence[tuple[Any, ...]]) -> list[Plain | Raised]:
        """The child's reply for each (name of a check, case). No mark depends on these."""
        replies: list[Plain | Raised] = []
        with suppress(Stopped):
            for reply in self._replies(request, cases):
                replies.append(reply)
        return replies + [Raised("")] * (len(cases) - len(replies))

    @contextmanager
    def reopened(self) -> Iterator[Session]:
        """A new child that has the answer and the visible checks, and has seen nothing secret."""
        self._hidden = False
        with self:
            session = self._start()
            self._load(session)
            yield session

    def try_secret(self) -> None:
        """Run new cases and hidden checks. Nothing that the child says from now on may be shown."""
        for place, check in enumerate(self.exercise.checks):  # the hidden ones come last
            try:
                if check.hidden:
                    self._reveal_hidden_checks()
                    self._try_samples(check)
                if not self.failures(check):
                    self.new_cases[place] = self._try_new_cases(place)
            except Stopped as stop:
                self.new_cases[place] = [False]
                if not check.hidden:
                    self.stopped_unseen[place] = stop

    def borrowed_from(self) -> str | None:
        """A built-in that the answer called, if skewing those changes a check that passed."""
        called = {**self._called, **self._called_later}
        suspects = [name for name in called if name not in self.exercise.allowed]
        if not suspects:
            return None
        passed = [t for t in self.trials if not t.check.hidden and not self.failures(t.check)]
        seen = [*((t.check.name, t.sample.case, t.actual) for t in passed), *self._unlisted]
        cases = [(name, case) for name, case, _ in seen]
        before = [actual for *_, actual in seen]

        def again(skewed: list[str], from_the_start: bool) -> Iterator[Plain | Raised]:
            session = self._start()
            session.ask("skew", skewed if from_the_start else [])
            self._load(session)
            session.ask("skew", skewed)
            return self._replies("observe", cases)

        self._hidden = False
        for from_the_start in {False, self._called_in_loading}:
            with self, suppress(Stopped):
                if not all(trial.check.is_exact for trial in passed):
                    before = list(again([], False))  # random results depend on the cases' order
                for usual, actual in zip(before, again(suspects, from_the_start), strict=True):
                    # Failing is not another answer: it is what an honest comparison would do.
                    if not isinstance(actual, Raised | None) and not agree(actual, usual):
                        return str(self._called.get(suspects[0], "code"))[:60]
        return None

    def looks_up_answers(self) -> tuple[int, int] | None:
        """(failed, tried), if so many new cases fail that passing the listed ones was no luck."""
        checks = self.exercise.checks
        groups = [
            rights
            for place, rights in self.new_cases.items()
            if checks[place].is_exact and not checks[place].hidden
        ]
        together = [right for rights in groups for right in rights]
        if len(together) >= 12 and together.count(False) >= 0.6 * len(together):
            return together.count(False), len(together)
        for rights in groups:
            if len(rights) >= 6 and not any(rights):
                return len(rights), len(rights)
        return None

    def _start(self) -> Session:
        given = self.exercise.given
        files = {**helpers(self.source, self._beside, given), **given}
        self.__exit__()
        session = self._stack.enter_context(self._runner.session(self.exercise.extra_seconds))
        self._session = session
        session.ask("place", files)
        return session

    def _load(self, session: Session) -> None:
        session.ask("define", marshal.dumps(self.exercise.code(hidden=False)))
        session.load(self.exercise.stem, self.source)
        if self._hurried:
            session.ask("hurry")
        if self._hidden:
            session.ask("define", marshal.dumps(self.exercise.code(hidden=True)))

    def _reveal_hidden_checks(self) -> None:
        if self._session and not self._hidden:
            self._hidden = True
            self._session.ask("define", marshal.dumps(self.exercise.code(hidden=True)))
        self._hidden = True

    def _replies(self, request: str, cases: Sequence[tuple[Any, ...]]) -> Iterator[Plain | Raised]:
        """The reply for each case, from a new child if the last one has ended."""
        if not cases:
            return
        try:
            if self._session is None:
                self._load(self._start())
            assert self._session is not None
            for place, asked in enumerate(cases):
                reply = self._session.reply() if place else self._session.ask(request, cases)
                yield self._concluded(reply, *asked) if request == "observe" else reply
        except Stopped as stop:
            stop.printed = self._session.printed[-1] if self._session else ""
            self._session, self._hurried = None, True
            raise

    def _concluded(self, reply: Plain | Raised, name: str, case: Case) -> Plain | Raised:
        if isinstance(reply, Raised):
            return reply
        (check,) = (x for x in self.exercise.checks if (x.name, x.hidden) == (name, self._hidden))
        return self.exercise.definition(check).concluded(reply, case)

    def _note_calls(self, called: dict[str, Plain]) -> None:
        """This is asked after each check, since a later one may end the child."""
        if not self._hidden:
            (reply,) = self._replies("called", [()])
            called.update(reply if isinstance(reply, dict) else {})

    def _try_samples(self, check: RecordedCheck) -> None:
        replies = self._replies("observe", [(check.name, sample.case) for sample in check.samples])
        for label, sample in check.labelled().items():
            try:
                actual = next(replies)
            except Stopped as stop:
                if stop.cause in _TAMPERING:
                    raise
                self.trials.append(
                    Trial(check, sample, label, Raised(""), stop.printed, False, stop)
                )
                return
            assert self._session is not None
            right = check.accepts(actual, sample.expected, sample.case)
            self.trials.append(
                Trial(check, sample, label, actual, self._session.printed[-2], right)
            )
        self._note_calls(self._called)

    def _try_new_cases(self, place: int) -> list[bool]:
        check = self.exercise.checks[place]

        def results(cases: Sequence[Case]) -> list[Plain | Raised]:
            replies = list(self._replies("observe", [(check.name, case) for case in cases]))
            if not check.hidden:
                self._unlisted += [(check.name, *x) for x in zip(cases, replies, strict=True)]
            return replies

        def rights(samples: Sequence[Sample]) -> list[bool]:
            replies = results([sample.case for sample in samples])
            return [
                check.accepts(reply, sample.expected, sample.case, fresh=True)
                for reply, sample in zip(replies, samples, strict=True)
            ]

        spares = self._spares(check)
        marks = map(fingerprint, results([case for case, _ in spares]))
        found = [abs(x - mark) < 0.01 for x, (_, mark) in zip(marks, spares, strict=True)]
        if not all(found):
            self.missed[place] = spares[found.index(False)][0]
        found += rights(check.fresh)
        if found:
            self._note_calls(self._called_later)
        # An answer that wears out with use now fails the old cases too. It has looked nothing up.
        worn_out = check.is_exact and not all(found) and not all(rights(check.samples))
        return [False] if worn_out else found

    def _spares(self, check: RecordedCheck) -> list[tuple[Case, float]]:
        """A case of each size from the pool. Which ones depends on the answer's own text."""
        if not check.pool:
            return []
        rng = Random(f"{self.exercise.salt} {check.name} {digest(self.source)}")
        picks = [(size, rng.choice(list(enumerate(m)))) for size, m in enumerate(check.pool, 1)]
        with importable(given := self.exercise.given):  # `draw` may read them
            code = self.exercise.code(check.hidden)
            definition = checks_in(code)[check.name] if given else self.exercise.definition(check)
            if definition.drawn(check.name, SIZES[-1]) != check.samples[-1].case:
                return []  # this Python or this rlcore draws other cases than were recorded
            return [
                (definition.drawn(f"{check.name} {seed}", size), mark)
                for size, (seed, mark) in picks
                if mark is not None
            ]
