"""Grade one answer: have a child observe it, and compare that with what the solution did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from rlcore.display.text import Page
from rlcore.grading import feedback
from rlcore.grading.checks import Case
from rlcore.grading.course.exercise import Exercise, RecordedCheck, digest
from rlcore.grading.examination import Examination, Trial
from rlcore.grading.observations import TOLERANCE, Plain, Raised, fingerprint, show
from rlcore.grading.process.runner import Runner, Session, Stopped
from rlcore.grading.results import CheckResult, Finding, Result, Status

MOST_SOURCE_BYTES = 2**20
_PAGE = Page()


def grade(
    exercise: Exercise,
    source: bytes | None,
    runner: Runner,
    path: str = "",
    *,
    case: str | None = None,
    page: Page = _PAGE,
) -> Result:
    """Grade the contents of a student's file, or None if there is no file.

    `path` is how messages name the file. The feedback is laid out for `page`, and is about the
    smallest failing case, unless `case` names another.
    """
    judge = _Judge(Examination(exercise, source or b""), path or f"{exercise.stem}.py", case, page)
    if source is None:
        return judge.nothing("missing", f"There is no file {exercise.stem}.py.")
    if len(source) > MOST_SOURCE_BYTES:
        return judge.nothing("stopped", "The file is larger than 1 MB, the limit for an answer.")
    return judge.grade(runner)


@attrs.define
class _Judge:
    exam: Examination
    path: str
    case: str | None
    page: Page

    @property
    def exercise(self) -> Exercise:
        return self.exam.exercise

    def grade(self, runner: Runner) -> Result:
        exam = self.exam
        with runner.session() as session:
            try:
                exam.try_listed(session)
                failures = self.smallest_failures()
                workings = exam.workings(session, failures)
            except Stopped as stop:
                return self.stopped(stop, session)
            try:
                exam.try_secret(session)
            except Stopped as stop:
                return self.nothing("stopped", feedback.stopped_unseen(stop))
        if built_in := exam.borrowed_from(runner):
            return self.nothing("borrowed", feedback.borrowed(built_in))
        explanations = self.explanations()
        if not explanations and (counts := exam.looks_up_answers()):
            return self.nothing("hard-coded", feedback.hard_coded(*counts))
        return self.marks(failures, workings, explanations)

    def size(self, trial: Trial) -> int:
        """Roughly how many numbers a case has. The one that was asked for comes before all."""
        return -1 if trial.label == self.case else sum(map(repr(trial.sample.case).count, ",:"))

    def smallest_failures(self) -> list[Trial]:
        """One for each check that has failed so far, the smallest first."""
        failing = filter(None, map(self.exam.failures, self.exercise.checks))
        return sorted((min(trials, key=self.size) for trials in failing), key=self.size)

    def explanations(self) -> list[tuple[Finding, ...]]:
        """Each smallest set of mistakes that behaves, on every sample, just as the answer does."""
        if all(trial.right for trial in self.exam.trials):
            return []
        mark = fingerprint([trial.actual for trial in self.exam.trials])
        sets = [
            key.split()
            for key, marks in self.exercise.variants.items()
            if any(abs(x - mark) < TOLERANCE for x in marks)
        ]
        smallest = [ids for ids in sets if len(ids) == min(map(len, sets))]
        return [tuple(Finding(i, self.exercise.reasons[i]) for i in ids) for ids in smallest]

    def marks(
        self,
        failures: Sequence[Trial],
        workings: dict[str, Plain],
        explanations: Sequence[tuple[Finding, ...]],
    ) -> Result:
        exam, secret = self.exam, self.exercise.undisclosed
        told = (tuple(f for f in findings if f.id not in secret) for findings in explanations)
        diagnosis = feedback.diagnosis(list(dict.fromkeys(filter(None, told))))
        reports = {t.check.name: self.report(t, workings.get(t.label), diagnosis) for t in failures}
        texts = []
        for place, check in enumerate(self.exercise.checks):
            if not exam.failures(check) and all(exam.new_cases.get(place, [False])):
                texts.append("")
            elif check.hidden:
                texts.append(feedback.HIDDEN)
            elif place in exam.missed:
                texts.append(f"{feedback.UNSEEN}\n\n{self.describe(check, exam.missed[place])}")
            else:
                texts.append(reports.get(check.name, feedback.UNSEEN))
        status: Status = "failed" if any(texts) else "passed"
        text = next(filter(None, [*reports.values(), *texts]), "")
        listed = [trial for trial in exam.trials if not trial.check.hidden]
        shown = [trial for trial in listed if trial.label == self.case] or failures[:1]
        if shown and shown[0].right:
            passes = f"This case passes, with the result {show(shown[0].actual)}."
            text = f"{self.describe(shown[0].check, shown[0].sample.case)}\n\n{passes}"
        untouched = all(texts) and digest(exam.source) == self.exercise.stub and not self.case
        if untouched or all(_is_blank(trial.actual) for trial in exam.trials):
            status, text = "not-started", feedback.NOT_STARTED
            texts = [text] * len(texts)
        return self.result(
            status,
            texts,
            text,
            mistakes=explanations[0] if explanations else (),
            alternatives=tuple(explanations[1:]),
            printed=feedback.printed([exam.printed, *(t.printed for t in shown or listed)]),
            case=shown[0].label if shown and not shown[0].right else None,
        )

    def describe(self, check: RecordedCheck, case: Case) -> str:
        return feedback.section("Input:", self.exercise.definition(check).describe(case))

    def report(self, trial: Trial, working: Plain, diagnosis: str) -> str:
        """A failure in full."""
        check, sample = trial.check, trial.sample
        definition, page = self.exercise.definition(check), self.page.narrowed(2)
        contrast = definition.contrast(working, sample.working, page) if working else []
        blocks = [
            f"Fails: {check.title}",
            self.describe(check, sample.case),
            feedback.outcome(trial.actual, sample.expected, self.exam.source),
            feedback.section("Term by term:", contrast) if contrast else "",
            diagnosis,
            feedback.replay(self.path, trial.label),
        ]
        return "\n\n".join(filter(None, blocks))

    def stopped(self, stop: Stopped, session: Session) -> Result:
        """The result when the child ended before it was shown anything secret."""
        exam, label = self.exam, None
        if stop.cause == "error" and _is_blank(Raised(stop.detail)):
            return self.nothing("not-started", feedback.NOT_STARTED)
        blocks = [feedback.stopped(stop, exam.source, self.exercise.stem)]
        waiting = list(self.exercise.samples(hidden=False).items())[len(exam.trials) :]
        if exam.printed is not None and waiting:
            label, (check, sample) = waiting[0]
            blocks += [self.describe(check, sample.case), feedback.replay(self.path, label)]
        before = session.printed[:-1] if exam.printed is None else [exam.printed]
        printed = feedback.printed([*before, session.printed[-1]])
        return self.nothing("stopped", "\n\n".join(blocks), printed=printed, case=label)

    def nothing(self, status: Status, text: str, **more: Any) -> Result:
        """No points, for one reason."""
        return self.result(status, [text] * len(self.exercise.checks), text, **more)

    def result(self, status: Status, texts: Sequence[str], text: str, **more: Any) -> Result:
        """`texts` has the feedback for each check, which is "" if it passed."""
        exercise = self.exercise
        checks = tuple(
            CheckResult(
                name="hidden" if check.hidden else check.name,
                title="Hidden check" if check.hidden else check.title,
                points=check.points,
                passed=not why,
                hidden=check.hidden,
                feedback=feedback.tidy(why),
            )
            for check, why in zip(exercise.checks, texts, strict=True)
        )
        return Result(
            stem=exercise.stem,
            title=exercise.title,
            status=status,
            checks=checks,
            feedback=feedback.tidy(text),
            points_to_come=0 if exercise.hidden_code else exercise.hidden_points,
            **more,
        )


def _is_blank(actual: Plain | Raised) -> bool:
    return isinstance(actual, Raised) and actual.text.startswith("NotImplementedError")
