"""The quiz: stop before an update, ask what it will be, and then show the working."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

import attrs

from rlcore.display import text
from rlcore.display.output import Output
from rlcore.display.text import Page, as_bad, as_good, bold, muted, number
from rlcore.grading.mistakes.catalogue import Mistake
from rlcore.grading.mistakes.flaws import consistent_mistakes
from rlcore.learner import NStepLearner
from rlcore.quiz.questions import Question, episode_lines, policy_lines, value_lines
from rlcore.tracing import narration
from rlcore.tracing.selection import typed_form
from rlcore.tracing.timeline import timeline

RECENT = 8  # steps that a question shows, unless its window needs more


@attrs.frozen
class Answer:
    """A number as it was typed."""

    value: float
    #: Half a unit of its last decimal if it has two or more, since it may have been rounded.
    rounding: float

    @classmethod
    def read(cls, typed: str) -> Answer | None:
        """None if it is not a number.

        >>> {Answer.read(typed).value for typed in ("0.25", ".25", "1/4", "0,25", " + 1 / 4 ")}
        {0.25}
        """
        typed = typed.replace("−", "-").replace(",", ".")
        unsigned = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
        found = re.fullmatch(rf"\s*([-+]?)\s*({unsigned})\s*(?:/\s*({unsigned})\s*)?", typed)
        if not found or len(typed) > 60 or not Fraction(found[3] or 1):
            return None
        value = float(Fraction(found[1] + found[2]) / Fraction(found[3] or 1))
        decimals = re.fullmatch(r"\d*\.(\d\d+)", found[2])
        rounding = 0.5 * 10.0 ** -len(decimals[1]) if decimals and not found[3] else 0.0
        return cls(value, min(rounding, 0.05 * abs(value)))

    def tolerance(self, question: Question) -> float:
        """How far off it may be, by its own rounding and by that of the numbers shown."""
        return self.rounding * (1 + 1e-9) + question.uncertainty


class Quiz:
    """Asks three things about each update, and keeps the score."""

    def __init__(self, learner: NStepLearner, output: Output, read: Callable[[], str]) -> None:
        """`read` gives the next line that is typed, or raises EOFError."""
        self._learner, self._output, self._read = learner, output, read
        self._page, self._holds = output.page, learner.values.holds
        self.right = self.asked = 0

    def run(self, questions: Iterable[Question]) -> None:
        page, write = self._page, self._output.write
        advice = "Answer like 0.25 or 1/4; two decimals will do. Enter alone skips, and q quits."
        write([*page.flow(narration.title(self._learner)), *page.wrap(advice, muted)])
        try:
            for count, question in enumerate(questions, start=1):
                write(["", page.rule(f"Question {count}"), "", *self._situation(question), ""])
                self._ask_entry(question)
                target = self._ask_number(question, "Toward what target G?", None)
                self._ask_number(question, "What is its new value?", self._learner.alpha, target)
                write(["", *working(question, self._learner, page)])
        except (EOFError, KeyboardInterrupt):
            write([""])
        write(["", bold(f"Score: {self.right} of {self.asked}.")])

    def _situation(self, question: Question) -> Iterator[str]:
        moment, page = question.moment, self._page
        step = moment.step
        first = max(0, min(moment.tau - 1, step.t + 1 - RECENT))
        yield from episode_lines(moment, first, page)
        yield ""
        states = [then.state for then in moment.steps[first : step.t + 1]]
        states += [] if step.terminated else [step.next_state]
        yield from value_lines(question, states, self._learner.env, page)
        yield from policy_lines([question], page)
        now = f"The agent has just taken step t = {step.t}."
        if moment.in_flush:
            now = f"The episode has had {text.count(moment.tau, 'update')} so far."
        yield from ["", *page.wrap(f"{now} An update is due.")]

    def _ask(self, prompt: str) -> str:
        self._output.write([bold(prompt) + " "], end="")
        typed = self._read().strip()
        if typed.lower() in ("q", "quit", "exit"):
            raise EOFError
        return typed

    def _mark(self, right: bool, verdict: str, notes: Sequence[str] = ()) -> None:
        self.right, self.asked = self.right + right, self.asked + 1
        lines = [f"{as_good('Right.') if right else as_bad('No.')} {verdict}".rstrip()]
        lines += [line for note in notes for line in self._page.narrowed(2).wrap(note)]
        self._output.write([f"  {line}" for line in lines])

    def _ask_entry(self, question: Question) -> None:
        update, n = question.update, self._learner.n
        form = "state" if self._holds == "V" else "state, action"
        typed = self._ask(f"Which entry moves? ({form})")
        typed = re.sub(r"^[VQvq]\s*[(\[](.*)[)\]]$", r"\1", typed)
        right = typed_form(typed).lower() == typed_form(update.key).lower()
        t = question.moment.step.t
        why = f"Updates run behind: τ = t − n + 1 = {t} − {n} + 1 = {update.tau}."
        if question.moment.in_flush:
            why = f"The flush takes the oldest visit that is still waiting: τ = {update.tau}."
        entry = text.entry(self._holds, update.key)
        self._mark(right, "" if right else f"It is {entry}.", [] if right else [why])

    def _ask_number(
        self, question: Question, prompt: str, alpha: float | None, target: Answer | None = None
    ) -> Answer | None:
        """Ask for the target; or with `alpha`, for the new value, after `target` was answered."""
        update = question.update
        while (typed := self._ask(prompt)) and not Answer.read(typed):
            self._output.write(["  That is not a number. Type one like 0.25, -3 or 1/4."])
        answer, truth = Answer.read(typed), update.target if alpha is None else update.new
        if answer is None:
            self._mark(False, f"It is {number(truth, 6)}.")
            return None
        tolerance = answer.tolerance(question)
        if abs(answer.value - truth) <= tolerance:
            self._mark(True, "" if answer.value == truth else f"It is {number(truth, 6)}.")
            return answer
        notes = []
        if alpha and target:
            follows = update.old + alpha * update.weight * (target.value - update.old)
            if abs(answer.value - follows) <= tolerance:
                notes = ["That follows from your target: the step itself is right."]
        notes = notes or _diagnosis(question, answer, alpha)
        self._mark(False, f"It is {number(truth, 6)}.", notes)
        return answer


def _diagnosis(question: Question, answer: Answer, alpha: float | None) -> list[str]:
    """A sentence for each known mistake that would lead to this answer."""
    if question.explanation.terms is None:  # the known mistakes are mistakes in a sum
        return []
    found: list[Mistake] = []
    # It calls the estimator on made-up states, on which one of the user's own may print or fail.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
        tolerance = answer.tolerance(question)
        found = consistent_mistakes(
            answer.value, *question.before, alpha=alpha, tolerance=tolerance
        )
    notes = [f"Consistent with {mistake.id}: {mistake.why}" for mistake in found[:2]]
    if others := [mistake.id for mistake in found[2:]]:
        notes.append(f"Also consistent with {', '.join(others)}.")
    return notes


def working(question: Question, learner: NStepLearner, page: Page) -> list[str]:
    """The update as the trace shows it."""
    moment, body = question.moment, narration.body(page)
    drawn = timeline(moment, learner.n, learner.values.holds, body)
    worked = narration.working(question.update, question.explanation, learner, body)
    when = text.as_window(f"τ = {moment.tau}")
    return narration.in_margin("", drawn, page) + narration.in_margin(when, worked, page)
