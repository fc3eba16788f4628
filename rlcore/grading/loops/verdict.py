"""The first update of a log that is wrong, missing, early or extra, put into words."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from rlcore.display.equations import in_one_line, side_by_side
from rlcore.display.lines import Page
from rlcore.display.text import digits_to_tell, number
from rlcore.formula.explanation import Explanation, Term, explain
from rlcore.grading.loops.habits import RIGHT, Habit, loop_with
from rlcore.grading.loops.log import Log, Write
from rlcore.grading.loops.replay import Due, Replay
from rlcore.support.names import Names
from rlcore.window import Window


@attrs.frozen
class Verdict:
    """Where a log parts from the right loop. `replay` stands just before that."""

    replay: Replay
    #: "wrong", "missing", "early" or "extra".
    kind: str
    due: Due | None
    write: Write | None

    @classmethod
    def of(cls, log: Log) -> Verdict | None:
        """None if every update is right."""
        replay = Replay(log, RIGHT).run()
        if replay.agrees:
            return None
        due, write = replay.due, replay.write

        def is_for(update: Due) -> bool:
            return write is not None and write.key in [r.key for r in replay.results(update)]

        if write is None or (due and write.when and write.when[0] > due.number):
            return cls(replay, "missing", due, None)
        if due and is_for(due) and not replay.is_early(due):
            return cls(replay, "wrong", due, write)
        recent = [x for x in replay.idle if not write.when or (x.number, x.h) == write.when]
        if idle := next(filter(is_for, recent), None):  # it should have changed nothing
            return cls(replay, "wrong", idle, write)
        if due and is_for(due):
            return cls(replay, "early", due, write)
        if due and not replay.is_early(due):
            return cls(replay, "missing", due, write)
        return cls(replay, "extra", None, write)

    @property
    def line(self) -> int | None:
        """The line that made the write; for one that is missing, that of the latest before it."""
        near = [self.write, *self.replay.log.writes[self.replay.explained - 1 :][:1]]
        return next((write.line for write in near if write and write.line), None)

    @property
    def headline(self) -> str:
        if self.due is None:
            assert self.write is not None
            when = self.write.when
            where = f" in episode {when[0]}, after {when[1]} steps," if when else ""
            return f"an update of {self._entry(self.write.key)}{where} is extra"
        entry, due = self._entry(self.replay.results(self.due)[0].key), self.due
        return f"the update of {entry} for τ = {due.tau} in episode {due.number} is {self.kind}"

    def details(self, habits: Sequence[Habit], page: Page) -> list[str]:
        """What was due and what was done. If `habits` explain the log, they give its terms."""
        replay, due, write, lines = self.replay, self.due, self.write, []
        if due is None:
            assert write is not None
            return [f"No update was due, but {self._done(write, 4)}."]
        result = min(replay.results(due), key=lambda r: abs(r.new - (write.new if write else 0)))
        digits = digits_to_tell(result.new, write.new) if write else 4
        old, new, G = (
            number(x, digits) for x in (replay.table[result.key], result.new, result.target)
        )
        lines.append(f"Due: {self._entry(result.key)} moves from {old} to {new}, toward G = {G}.")
        window = replay.window(due, result.action)
        expected, yours = explain(replay.log.estimator, window, replay.table), None
        if write is None:
            lines.append("Yours: the episode went by with no such change.")
        elif self.kind == "missing":
            lines.append(f"Yours: in its place, {self._done(write, digits)}.")
        else:
            target = write.old + (write.new - write.old) / replay.log.alpha
            lines.append(
                f"Yours: {self._done(write, digits)}, toward G = {number(target, digits)}."
            )
            terms = write.terms or self._terms_with(habits)
            yours = (
                Explanation(tau=due.tau, target=target, weight=1, terms=terms) if terms else None
            )
        if self.kind == "early" and write and write.when:
            lines.append(f"That was after {write.when[1]} steps, but its window takes {due.h}.")
        text = [str(line) for sentence in lines for line in page.wrap(sentence)]
        if yours is None:
            return [*text, f"due  G = {in_one_line(expected, page, page.columns - 9)}"]
        if yours.terms and expected.held:  # a max as it fell out, to line up with the loop's terms
            expected = Explanation(
                tau=due.tau, target=expected.target, weight=1, terms=expected.held
            )
        return [*text, *map(str, side_by_side(expected, yours, ("due", "yours"), page))]

    def _done(self, write: Write, digits: int) -> str:
        who = f"line {write.line}" if write.line else "your code"
        old, new = number(write.old, digits), number(write.new, digits)
        return f"{who} moves {self._entry(write.key)} from {old} to {new}"

    def _entry(self, key: object) -> str:
        return Names().entry(self.replay.table.holds, key)

    def _terms_with(self, habits: Sequence[Habit]) -> list[Term] | None:
        """The sum with which a loop that has `habits` makes the write."""
        log, loop = self.replay.log, loop_with(habits)
        theirs = Replay(log, loop).run(until=self.replay.explained)
        made = (
            theirs.due and theirs.explained == self.replay.explained and theirs.fitting(theirs.due)
        )
        if not (habits and made and theirs.due) or loop.stale or loop.rule is not RIGHT.rule:
            return None
        terms = []
        for what, power, value in theirs.terms(theirs.due, made.action):
            parts = (
                [Term("reward", f"R{what + 1}", 1, value, 1, 0)] if isinstance(what, int) else []
            )
            if isinstance(what, Window) and loop.tail_action:
                label = self._entry((what.states[0], made.action))
                parts = [Term("value", label, 1, value, 1, 0)]
            elif isinstance(what, Window):
                found = explain(log.estimator, what, theirs.table).held
                if found is None:
                    return None
                parts = [term for term in found if term.kind == "value"]
            scale = log.gamma**power
            terms += [attrs.evolve(t, coefficient=t.factor * scale, power=power) for t in parts]
        return terms
