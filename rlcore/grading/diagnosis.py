"""Name and report what an examination found. Which checks pass is the examination's to say."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from rlcore.display.lines import Page
from rlcore.grading import feedback
from rlcore.grading.checks import Case
from rlcore.grading.course.exercise import Exercise, RecordedCheck, digest
from rlcore.grading.examination import Examination, Trial
from rlcore.grading.investigation import Findings, exact_matches, investigate, size
from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.observations import Plain, Raised, fingerprint, show
from rlcore.grading.process.runner import Stopped
from rlcore.grading.results import CheckResult, Result, Status


@attrs.define
class Diagnosis:
    exam: Examination
    #: How messages name the answer's file.
    path: str
    #: The label of the case that the student asked about, if any.
    case: str | None
    page: Page
    #: Whether to take the time to look for the lines that hold the mistakes.
    locate: bool
    _workings: dict[str, Plain] = attrs.field(init=False, factory=dict)

    @property
    def exercise(self) -> Exercise:
        return self.exam.exercise

    def look_closer(self) -> None:
        """Ask the child about the failures, while it has still seen nothing secret."""
        trials = [t for t in self.smallest_failures() if t.sample.working and not t.stop]
        replies = self.exam.ask("explain", [(t.check.name, t.sample.case) for t in trials])
        for trial, reply in zip(trials, replies, strict=True):
            if not isinstance(reply, Raised):
                self._workings[trial.label] = reply

    def size(self, trial: Trial) -> int:
        """The case that was asked for comes before all."""
        return -1 if trial.label == self.case else size(trial)

    def smallest_failures(self) -> list[Trial]:
        """One for each visible check that has failed, the smallest first."""
        visible = [check for check in self.exercise.checks if not check.hidden]
        failing = filter(None, map(self.exam.failures, visible))
        return sorted((min(trials, key=self.size) for trials in failing), key=self.size)

    def explanations(self) -> list[tuple[Finding, ...]]:
        """Each smallest set of mistakes that behaves, on every sample, just as the answer does."""
        return exact_matches(self.exercise, self.exam.trials)

    def result(self) -> Result:
        """The result of an answer that was examined to the end."""
        exam, failures = self.exam, self.smallest_failures()
        untouched = digest(exam.source) == self.exercise.stub and not self.case
        blank = all(_is_blank(trial.actual) for trial in exam.trials)
        found = Findings(self.explanations())
        if not (untouched or blank):
            found = investigate(exam, self._workings, self.locate)
        secret = self.exercise.undisclosed
        told = [tuple(f for f in each if f.id not in secret) for each in found.explanations]
        told = list(dict.fromkeys(filter(None, told)))
        lines = found.mending or sorted({n for each in told[:1] for f in each for n in f.lines})
        diagnosis = [
            feedback.diagnosis(told, found.whole),
            feedback.look_at(exam.source, lines, enough=bool(found.mending)),
        ]
        reports = {trial.check.name: self.report(trial, diagnosis) for trial in failures}
        texts = []
        for place, check in enumerate(self.exercise.checks):
            if exam.passes(place):
                texts.append("")
            elif check.hidden:
                texts.append(feedback.HIDDEN)
            elif place in exam.stopped_unseen:
                texts.append(feedback.stopped_unseen(exam.stopped_unseen[place]))
            elif place in exam.missed:
                texts.append(f"{feedback.UNSEEN}\n\n{self.describe(check, exam.missed[place])}")
            else:
                texts.append(reports.get(check.name, feedback.UNSEEN))
        status: Status = "failed" if any(texts) else "passed"
        if all(texts) and (exam.stopped_unseen or any(trial.stop for trial in failures[:1])):
            status = "stopped"
        text = next(filter(None, [*reports.values(), *texts]), "")
        listed = [trial for trial in exam.trials if not trial.check.hidden]
        shown = [trial for trial in listed if trial.label == self.case] or failures[:1]
        if shown and shown[0].right:
            passes = f"This case passes, with the result {show(shown[0].actual)}."
            text = f"{self.describe(shown[0].check, shown[0].sample.case)}\n\n{passes}"
        if not lines and failures:
            lines = _last_line(failures[0].stop or failures[0].actual)
        if blank or (untouched and all(texts)):
            status, text, lines = "not-started", feedback.NOT_STARTED, ()
            texts = [text] * len(texts)
        return self._result(
            status,
            texts,
            text,
            mistakes=found.explanations[0] if found.explanations else (),
            alternatives=tuple(found.explanations[1:]),
            lines=lines,
            behavior=_behavior(listed) if status == "failed" else "",
            printed=feedback.printed([exam.printed, *(t.printed for t in shown or listed)]),
            case=shown[0].label if shown and not shown[0].right else None,
        )

    def describe(self, check: RecordedCheck, case: Case) -> str:
        return feedback.section("Input:", self.exercise.definition(check).describe(case))

    def report(self, trial: Trial, diagnosis: Sequence[str]) -> str:
        """A failure in full."""
        check, sample = trial.check, trial.sample
        case, replay = self.describe(check, sample.case), feedback.replay(self.path, trial.label)
        if trial.stop:
            why = feedback.stopped(trial.stop, self.exam.source, self.exercise.stem)
            return "\n\n".join([why, case, replay])
        definition, page = (
            self.exercise.definition(check),
            self.page.narrowed(2),
        )
        working = self._workings.get(trial.label)
        contrast = definition.contrast(working, sample.working, page) if working else []
        blocks = [
            f"Fails: {check.title}",
            case,
            feedback.outcome(check, trial.actual, sample.expected, self.exam.source),
            feedback.section("Term by term:", contrast) if contrast else "",
            *diagnosis,
            replay,
        ]
        return "\n\n".join(filter(None, blocks))

    def stopped(self, stop: Stopped) -> Result:
        """The result of an answer that could not be loaded, or that tampered with the child."""
        if stop.cause == "error" and _is_blank(Raised(stop.detail)):
            return self.nothing("not-started", feedback.NOT_STARTED)
        text = feedback.stopped(stop, self.exam.source, self.exercise.stem)
        printed = feedback.printed([self.exam.printed])
        return self.nothing("stopped", text, printed=printed, lines=_last_line(stop))

    def nothing(self, status: Status, text: str, **more: Any) -> Result:
        """No points, for one reason."""
        return self._result(status, [text] * len(self.exercise.checks), text, **more)

    def _result(self, status: Status, texts: Sequence[str], text: str, **more: Any) -> Result:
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


def _last_line(ending: Plain | Raised | Stopped) -> tuple[int, ...]:
    """The student's line on which a call failed, if it did."""
    return ending.lines[-1:] if isinstance(ending, Raised | Stopped) else ()


def _behavior(trials: Sequence[Trial]) -> str:
    kinds = [
        t.actual.text.partition(":")[0] if isinstance(t.actual, Raised) else "" for t in trials
    ]
    return f"{fingerprint([[trial.actual for trial in trials], kinds]):.4f}"
