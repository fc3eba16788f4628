"""Going through a log beside a loop, right or mistaken, for as long as the two agree.

Each write is judged against the table as it then stood, so it does not matter whether a loop
updates as it goes or after the episode.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rlcore.environment import Action, State
from rlcore.environments.model import ModelEnvironment
from rlcore.grading.loops.habits import RIGHT, Loop
from rlcore.grading.loops.log import Episode, Log, Write
from rlcore.policies import EpsilonGreedy
from rlcore.policy import Policy
from rlcore.value_table import Key, ValueTable
from rlcore.window import NO_POLICY, Window

_RETURN_DIALS = ("rewards", "power", "ends", "tail_power", "tail_time", "tail_action")


class Due(NamedTuple):
    """An update that a loop makes: of time `tau`, in the episode with that `number`."""

    number: int
    episode: Episode
    tau: int
    h: int
    #: It may be left out, since the loop gave up the episode before its end.
    optional: bool


class Result(NamedTuple):
    """One thing that an update may come to. There are several if its last action was not seen."""

    key: Key
    action: Action
    target: float
    new: float


class _World(ModelEnvironment):
    """All that an estimator or a policy may ask of the loop's world: its actions."""

    def __init__(self, log: Log) -> None:
        self._actions = log.actions

    def actions(self, state: State) -> Sequence[Action]:
        return self._actions.get(state, [None])

    def states(self) -> Sequence[State]:
        return ()

    def transitions(self, state: State, action: Action) -> Sequence[Any]:
        return ()


class Shadow(ValueTable):
    """The loop's table at some point of the log."""

    def __init__(self, log: Log) -> None:
        self.holds, self._start, self._blank = log.estimator.learns, log.start, log.blank
        self.written: dict[Key, float] = {}

    def __getitem__(self, key: Key) -> float:
        return self.written[key] if key in self.written else self._start.get(key, self._blank)

    def __setitem__(self, key: Key, value: float) -> None:
        self.written[key] = value


class Replay:
    """After `run`, `write` is the first that `loop` does not explain, and `due` what it wanted."""

    def __init__(self, log: Log, loop: Loop) -> None:
        self.log, self.loop, self._world = log, loop, _World(log)
        longest = sum(len(episode.rewards) for episode in log.episodes) + 1
        self.n = max(1, int(longest if log.n == math.inf else log.n) + loop.extra_n)
        self.table = self._source = Shadow(log)
        self.is_usual = all(getattr(loop, x) == getattr(RIGHT, x) for x in _RETURN_DIALS)
        #: How many writes have been explained, and how many updates gone through.
        self.explained = self.updates = 0
        self.due: Due | None = None
        #: The updates since the last write, which changed nothing.
        self.idle: list[Due] = []
        self._terminal = {episode.states[-1] for episode in log.episodes if episode.terminated}
        self._noise = 1e-12 * max((abs(r) for e in log.episodes for r in e.rewards), default=0)

    @property
    def write(self) -> Write | None:
        return self.log.writes[self.explained] if self.explained < len(self.log.writes) else None

    @property
    def agrees(self) -> bool:
        return self.due is None and self.write is None

    def run(self, until: float = math.inf) -> Replay:
        """Go on while the two agree, or up to the update that explains write number `until`."""
        for due in self.schedule():
            self.due = due
            if due.tau == 0 and self.loop.stale:
                self._source = Shadow(self.log)
                self._source.written = dict(self.table.written)
            spare = self.loop.before_0(len(due.episode.rewards), self.n) if due.tau == 0 else 0
            while not (fits := self.fitting(due)) and self._pass_over(due, spare):
                spare -= 1
            if self.write is None and self.log.cut_short and self.log.writes:
                break
            if self.write and self.is_early(due) or fits and self.explained >= until:
                return self
            if fits:
                self._apply()
            elif due.optional or any(self._is_idle(due, result) for result in self.results(due)):
                self.idle.append(due)
            else:
                return self
            self.updates += 1
        self.due = None
        while self._pass_over(None, 0):
            pass
        return self

    def fitting(self, due: Due) -> Result | None:
        """The result of `due` that the next write is, if it is one."""
        if write := self.write:
            for result in self.results(due):
                if result.key == write.key and self._near(due, result, write.new):
                    return result
        return None

    def is_early(self, due: Due) -> bool:
        """Whether the next write came before the loop had seen the window of `due`."""
        when = self.write and self.write.when
        return bool(when and not self.loop.joined and when < (due.number, due.h))

    def results(self, due: Due) -> list[Result]:
        loop, episode, table, estimator = self.loop, due.episode, self.table, self.log.estimator
        T = len(episode.rewards)
        visit = loop.visit(due.tau, self.n, T)
        keys = [state := episode.states[visit]]
        if table.holds == "Q":
            taken = episode.actions[visit if visit < T else due.tau]
            unseen = loop.any_entry or (visit == T and not episode.terminated)
            keys = [(state, a) for a in (self._world.actions(state) if unseen else [taken])]
        found = []
        for action in self._last_actions(due):
            if self.is_usual and not loop.joined:
                target = estimator.estimate(self.window(due, action), self._source)
            else:
                target = sum(self.log.gamma**power * x for _, power, x in self.terms(due, action))
            for key in keys:
                old, read = table[key], (self._source if loop.stale == "error" else table)[key]
                new = old - read + loop.rule(read, target, self.log.alpha)
                found.append(Result(key, action, target, new))
        return found

    def window(self, due: Due, last_action: Action) -> Window:
        episode, tau, h = due.episode, due.tau, due.h
        ended = h == len(episode.rewards) and episode.terminated
        actions = [*(episode.actions[tau:h] or [None] * (h - tau)), *[last_action] * (not ended)]
        return self._window(
            tau, episode.states[tau : h + 1], actions, episode.rewards[tau:h], ended
        )

    def terms(self, due: Due, action: Action) -> Iterator[tuple[Any, int, float]]:
        """(what, power of γ, value): each reward by its time, and the tail by a window."""
        loop, episode, tau, h = self.loop, due.episode, due.tau, due.h
        T, zero = len(episode.rewards), self.log.gamma == 0
        for k, t in enumerate(loop.rewards(tau, h, T)):
            if 0 <= t < T and ((power := loop.power(k, h - tau, tau)) >= 0 or not zero):
                yield t, power, episode.rewards[t]
        state = episode.states[loop.tail_time(tau, h)]
        if loop.joined == "kept" and h in self._ends:
            state, terminated = self._ends[h]
            if terminated:
                return
        if not loop.ends(episode, tau + self.n - T, self.n):
            tail = self._window(tau, [state] * 2, [action] * 2, [0.0], False, gamma=1.0)
            own = self.log.estimator.estimate(tail, self._source)
            value = self._source[state, action] if loop.tail_action else own
            yield tail, loop.tail_power(h - tau, self.n), value

    def _last_actions(self, due: Due) -> Sequence[Action]:
        """The action of the tail. One that was drawn and never taken may have been any."""
        if self.table.holds == "V":
            return [None]
        time, taken, how = (
            self.loop.tail_time(due.tau, due.h),
            due.episode.actions,
            self.loop.tail_action,
        )
        state = due.episode.states[time]
        if how == "best":
            return [max(self._world.actions(state), key=lambda a: self._source[state, a])]
        time = {"first": due.tau, "last": due.h}.get(how, time)
        return [taken[time]] if time < len(taken) and how != "any" else self._world.actions(state)

    def _window(
        self,
        tau: int,
        states: Any,
        actions: Any,
        rewards: Any,
        ended: bool,
        gamma: float | None = None,
    ) -> Window:
        pi: Policy = NO_POLICY
        if self.log.epsilon is not None and self.table.holds == "Q":
            pi = EpsilonGreedy(self._world, self._source, self.log.epsilon)
        ones = (1.0,) * len(actions)
        fields = {
            "tau": tau,
            "states": tuple(states),
            "actions": tuple(actions),
            "env": self._world,
        }
        fields |= {"rewards": tuple(rewards), "gamma": self.log.gamma if gamma is None else gamma}
        fields |= {"terminated": ended, "target_policy": pi, "behavior_probs": (), "ratios": ones}
        return Window.unchecked(fields)

    def schedule(self) -> Iterator[Due]:
        episodes = self._joined() if self.loop.joined else self.log.episodes
        for number, episode in enumerate(episodes):
            T, left = len(episode.rewards), not (episode.terminated or episode.truncated)
            is_last = number == len(episodes) - 1 and not self.loop.joined
            for tau in self.loop.times(T, self.n, episode):
                if tau < T:
                    optional = left and (is_last or tau + self.n >= T)
                    yield Due(number, episode, tau, min(tau + self.n, T), optional)

    def _joined(self) -> list[Episode]:
        stream, self._ends = Episode([]), {}
        for episode in self.log.episodes:
            stream.states[len(stream.rewards) :] = episode.states
            stream.rewards += episode.rewards
            stream.actions += episode.actions
            self._ends[len(stream.rewards)] = episode.states[-1], episode.terminated
        if self.loop.joined == "short":
            del stream.states[-1], stream.rewards[-1:]
        return [stream]

    def _near(self, due: Due, result: Result, value: float) -> bool:
        rewards = due.episode.rewards[due.tau : due.h]
        size = abs(self.table[result.key]) + abs(result.target) + sum(map(abs, rewards))
        return abs(value - result.new) <= self.log.precision * size + self._noise

    def _is_idle(self, due: Due, result: Result) -> bool:
        return self._near(due, result, self.table[result.key])

    def _pass_over(self, due: Due | None, spare: int) -> bool:
        """Let by a write that is no update: rounding, a terminal entry set to 0, or a spare one."""
        if not (write := self.write):
            return False
        rounding = abs(write.new - write.old) <= self.log.precision * abs(write.old) + self._noise
        zeroing = write.new == 0 and self.log.state_of(write.key) in self._terminal
        before_0 = due and spare > 0 and (not write.when or write.when < (due.number, self.n))
        if rounding or zeroing or before_0:
            self._apply()
        return bool(rounding or zeroing or before_0)

    def _apply(self) -> None:
        write = self.log.writes[self.explained]
        self.table[write.key] = write.new
        self.explained += 1
        self.idle = []
