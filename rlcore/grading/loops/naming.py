"""Which mistakes a loop has: the fewest with which a loop makes every write that this one made."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, zip_longest
from typing import TypeAlias

from rlcore.formula.explanation import explain
from rlcore.grading.loops.habits import HABITS, RIGHT, Habit, loop_with
from rlcore.grading.loops.log import Log
from rlcore.grading.loops.replay import Replay
from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.mistakes.signs import signs
from rlcore.grading.mistakes.sums import Sums, read_off
from rlcore.support.names import Names

Habits: TypeAlias = tuple[Habit, ...]

MOST_MISTAKES = 5
#: How many of the best additions are followed up, at each turn.
BRANCHES = 3


def explanations(logs: Sequence[Log], budget: int) -> list[Habits]:
    """Sets of mistakes, each of which explains every write of all the logs.

    The search gives up after going through `budget` updates.
    """
    search = _Search(logs, budget)
    if not (found := search.completed((), at_once=1) or search.completed((), at_once=2)):
        return []
    for habit in found:  # one that was taken early may have been made needless by a later one
        if not search.first_failing(rest := tuple(h for h in found if h is not habit)):
            found = rest
    swaps = (
        _with(tuple(h for h in found if h is not habit), [other])
        for habit in found
        for other in search.habits
        if other.id != habit.id and (habit.is_loose or not other.is_loose)
    )
    equals = [found, *(swap for swap in swaps if not search.first_failing(swap))]
    if tight := [habits for habits in equals if not any(habit.is_loose for habit in habits)]:
        equals = tight
    equals.sort(key=lambda habits: sorted(map(HABITS.index, habits)))
    return list({frozenset(h.id for h in habits): habits for habits in reversed(equals)}.values())[
        ::-1
    ]


def partly(logs: Sequence[Log]) -> list[Finding]:
    """The mistakes that show by themselves, where no set of mistakes explains every write."""
    found = read_off(pair for log in logs for pair in sums(log))
    for terminated in (False, True):  # the flush may be missing after one kind of end alone
        found += signs(no_flush)([x for x in logs if x.episodes[0].terminated == terminated])
    return list(dict.fromkeys(found))


def no_flush(log: Log) -> bool | None:
    unmade = _unmade(log)
    return unmade >= log.n - 1 if unmade is not None and log.writes and log.n > 2 else None


def _unmade(log: Log) -> int | None:
    """How many updates are missing at the end of a lone episode. None if others are out of step."""
    replay = Replay(log, RIGHT)
    due = [replay.results(each)[0].key for each in replay.schedule()]
    made = [write.key for write in log.writes]
    return len(due) - len(made) if len(log.episodes) == 1 and made == due[: len(made)] else None


def sums(log: Log) -> Iterator[Sums]:
    """Each write's recorded sum beside the one that was due, while the two keep in step."""
    replay, names = Replay(log, RIGHT), Names()
    if _unmade(log) is None:
        return
    for due, write in zip(replay.schedule(), log.writes, strict=False):
        result, holds = replay.results(due)[0], replay.table.holds
        window = replay.window(due, result.action)
        keys = zip_longest(window.states, window.actions) if holds == "Q" else window.states
        due_terms = explain(log.estimator, window, replay.table).held
        if due_terms and write.terms:
            yield Sums(
                due=due_terms,
                given=write.terms,
                path=[names.entry(holds, key) for key in keys],
                gamma=log.gamma,
                terminated=window.terminated,
                timed_out=due.h == len(due.episode.rewards) and not window.terminated,
                tau=due.tau,
                n=replay.n,
            )
        replay.table[write.key] = write.new


def _with(habits: Habits, more: Sequence[Habit]) -> Habits:
    """`more` take the place of those that set the same dials."""
    dials = {dial for habit in more for dial in habit.dials}
    return (*(habit for habit in habits if not dials & habit.dials.keys()), *more)


class _Search:
    def __init__(self, logs: Sequence[Log], budget: int) -> None:
        self.logs, self.budget, self.spent = logs, budget, 0
        self._habits: Habits = ()
        self._loop = RIGHT
        self._replays: dict[int, Replay] = {}
        idle = {"tail_action"} if all(log.estimator.learns == "V" for log in logs) else set()
        idle |= {"joined"} if all(1 in (len(log.episodes), log.n) for log in logs) else set()
        self.habits = [habit for habit in HABITS if not idle & habit.dials.keys()]

    def replay(self, habits: Habits, log: Log) -> Replay:
        # A set of habits is tried on log after log, and often again on the same one.
        if habits != self._habits:
            self._habits, self._loop, self._replays = habits, loop_with(habits), {}
        if not (replay := self._replays.get(id(log))):
            replay = self._replays[id(log)] = Replay(log, self._loop).run()
        self.spent += replay.updates + 5
        return replay

    def progress(self, habits: Habits, log: Log) -> int:
        replay = self.replay(habits, log)
        return 2 * replay.explained + replay.agrees

    def first_failing(self, habits: Habits) -> Log | None:
        return next((log for log in self.logs if not self.replay(habits, log).agrees), None)

    def completed(self, habits: Habits, at_once: int) -> Habits | None:
        """`habits` and as many more as it takes. Those that get furthest are tried first."""
        if not (failing := self.first_failing(habits)):
            return habits
        here, so_far = self.progress(habits, failing), self.total(habits)
        for size in range(1, min(at_once, MOST_MISTAKES - len(habits)) + 1):
            tried = (_with(habits, more) for more in self.additions(habits, failing, size))
            totals = [(self.total(x), x) for x in tried if self.progress(x, failing) > here]
            for total, better in sorted(totals, key=lambda pair: -pair[0])[:BRANCHES]:
                if total > so_far and (found := self.completed(better, at_once)) is not None:
                    return found
        return None

    def total(self, habits: Habits) -> int:
        return sum(self.progress(habits, log) for log in self.logs)

    def additions(self, habits: Habits, failing: Log, size: int) -> Iterable[Habits]:
        """Of several at once, each must make a difference to where `habits` get stuck."""

        def stop(habits: Habits) -> object:
            replay = self.replay(habits, failing)
            return replay.explained, replay.due and (replay.due[2:], replay.results(replay.due))

        here = stop(habits)
        telling = [
            h for h in self.habits if size == 1 or h.is_loose or stop(_with(habits, [h])) != here
        ]
        for more in combinations(telling, size):
            dials = [dial for habit in more for dial in habit.dials]
            if len(set(dials)) == len(dials) and self.spent < self.budget:
                yield more
