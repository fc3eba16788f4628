"""The quiz: stop before an update, ask what it will be, and then show the working."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import attrs

from rlcore.display.console import Output
from rlcore.display.lines import Line, Piece
from rlcore.display.text import Names, count, number
from rlcore.display.theme import as_bad, as_good, bold, muted, rule
from rlcore.learner import NStepLearner
from rlcore.quiz.questions import DIGITS, Question, episode_lines, policy_lines, value_lines
from rlcore.quiz.replies import Reply
from rlcore.tracing import narration
from rlcore.tracing.selection import typed_form
from rlcore.value_table import moved

#: The known mistakes that would give an answer, as grading's `consistent_mistakes` finds them.
Diagnose: TypeAlias = Callable[..., Sequence[Any]]

RECENT = 8  # steps that a question shows, unless its window needs more
ADVICE = "Answer like 0.25, 1/4 or 1+0.5*2. Type ? for help, Enter to skip, q to quit."
TYPING = "Type a number, to two decimals or more, or a sum with + - * / ^ and brackets."


class Quiz:
    """Asks three things about each update, and keeps the score."""

    def __init__(
        self, learner: NStepLearner, output: Output, read: Callable[[], str], diagnose: Diagnose
    ) -> None:
        """`read` gives the next line that is typed, or raises EOFError."""
        self._learner, self._output, self._read, self._diagnose = learner, output, read, diagnose
        self._page, self._holds, self._names = output.page, learner.values.holds, Names(learner.env)
        self.right = self.asked = 0

    def run(self, questions: Iterable[Question]) -> None:
        page, write = self._page, self._output.write
        write([*page.flow(narration.title(self._learner)), *page.wrap(muted(ADVICE))])
        try:
            for k, question in enumerate(questions, start=1):
                write(["", rule(f"Question {k}", page), "", *self._situation(question), ""])
                self._ask_entry(question)
                target = self._ask_target(question)
                if question.moment.is_usual:  # or else only the table knows
                    self._ask_value(question, target)
                write(["", *narration.story(question.moment, self._learner, page)])
        except (EOFError, KeyboardInterrupt):
            write([""])
        write(["", bold(f"Score: {self.right} of {self.asked}.")])

    def _situation(self, question: Question) -> Iterator[Piece]:
        moment, page, env = question.moment, self._page, self._learner.env
        step = moment.step
        first = max(0, min(moment.tau - 1, step.t + 1 - RECENT))
        yield from episode_lines(moment, first, self._names, page)
        yield ""
        yield from value_lines(question, question.states(first), env, page)
        yield from policy_lines([question], self._names, page)
        now = f"The agent has just taken step t = {step.t}."
        if moment.in_flush:
            now = f"The episode has had {count(moment.tau, 'update')} so far."
        yield ""
        yield from page.wrap(f"{now} An update is due.")

    def _say(self, *sentences: Piece) -> None:
        lines = [line for one in sentences for line in self._page.narrowed(2).wrap(one)]
        self._output.write(["  " + line for line in lines])

    def _ask(self, prompt: str, *help: str) -> str:
        while True:
            self._output.write([bold(prompt) + " "], end="")
            typed = self._read().strip()
            if typed.lower() in ("q", "quit", "exit"):
                raise EOFError
            if typed.lower() not in ("?", "help"):
                return typed
            self._say(*map(muted, help))

    def _mark(self, right: bool, verdict: str, notes: Sequence[str] = ()) -> None:
        self.right, self.asked = self.right + right, self.asked + 1
        self._say(
            Line(as_good("Right.") if right else as_bad("No."), " ", verdict).rstrip(), *notes
        )

    def _ask_entry(self, question: Question) -> None:
        update, n, t = question.update, self._learner.n, question.moment.step.t
        form = "state" if self._holds == "V" else "state, action"
        typed = self._ask(
            f"Which entry {'is updated' if question.moment.others else 'moves'}? ({form})",
            "A visit waits until n rewards have followed it, or until the episode is over. Find "
            f"the oldest visit that is still waiting, and type its {form.replace(',', ' and')}.",
        )
        entry = self._names.entry(self._holds, update.key)
        typed, named = (re.sub(r"^[VQvq]\s*[(\[](.*)[)\]]$", r"\1", x) for x in (typed, entry))
        right = typed_form(typed).lower() in {typed_form(x).lower() for x in (update.key, named)}
        why = f"Updates run behind: τ = t − n + 1 = {t} − {n} + 1 = {update.tau}."
        if question.moment.in_flush:
            why = f"The flush takes the oldest visit that is still waiting: τ = {update.tau}."
        self._mark(right, "" if right else f"It is {entry}.", [] if right else [why])

    def _ask_target(self, question: Question) -> Reply | None:
        reply = self._ask_number(
            "Toward what target G?",
            f"G is what {narration.name(self._learner.estimator)} makes of the "
            f"{count(len(question.update.window.rewards), 'reward')} since that visit, and of the "
            "table as it is now. Each step further on is discounted by one more γ, and a terminal "
            "state is worth 0.",
        )
        self._judge(question, reply, question.update.target, None)
        return reply

    def _ask_value(self, question: Question, target: Reply | None) -> None:
        update, alpha = question.update, question.moment.alpha
        weight = "·weight" if question.off_policy or update.weight != 1 else ""
        reply = self._ask_number("What is its new value?", f"new = old + α{weight}·(G − old).")
        follows = moved(update.old, target.value, alpha, update.weight) if target else None
        self._judge(question, reply, update.new, alpha, follows)

    def _ask_number(self, prompt: str, help: str) -> Reply | None:
        while (typed := self._ask(prompt, help, TYPING)) and not Reply.read(typed):
            self._say(f"That is not a number. {TYPING}")
        return Reply.read(typed)

    def _judge(
        self,
        question: Question,
        reply: Reply | None,
        truth: float,
        alpha: float | None,
        follows: float | None = None,
    ) -> None:
        """Mark a target; or with `alpha` a new value, which `follows` from the reply before it."""
        verdict = f"It is {number(truth, DIGITS)}."
        if reply is None:
            self._mark(False, verdict)
        elif abs(reply.value - truth) <= question.tolerance(reply):
            self._mark(True, "" if reply.value == truth else verdict)
        elif follows is not None and abs(reply.value - follows) <= question.tolerance(reply):
            self._mark(False, verdict, ["That follows from your target: the step itself is right."])
        else:
            self._mark(False, verdict, self._diagnosis(question, reply, alpha))

    def _diagnosis(self, question: Question, reply: Reply, alpha: float | None) -> list[str]:
        """A sentence for each known mistake that would lead to this reply."""
        if question.explanation.held is None:  # the known mistakes are mistakes in a sum
            return []
        found: Sequence[Any] = []
        window = attrs.evolve(question.update.window, target_policy=question.pi)
        call = question.estimator, window, question.values.table
        # It calls the estimator on made-up states, on which a user's own may print or fail.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
            tolerance = question.tolerance(reply)
            found = self._diagnose(reply.value, *call, alpha=alpha, tolerance=tolerance)
        notes = [f"Consistent with {mistake.id}: {mistake.why}" for mistake in found[:2]]
        if others := [mistake.id for mistake in found[2:]]:
            notes.append(f"Also consistent with {', '.join(others)}.")
        return notes
