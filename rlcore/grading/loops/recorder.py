"""Making a Log of a loop, from its environment's steps and its table's changes."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import numpy as np

from rlcore.environment import Action, Outcome, State
from rlcore.errors import InputError
from rlcore.grading.loops.log import Episode, Log, Write
from rlcore.grading.loops.watching import Path, changes, path_of
from rlcore.return_estimator import ReturnEstimator
from rlcore.value_table import Key


def _named(path: Path) -> Any:
    return path[0] if len(path) == 1 else path


def _blank(table: Any) -> float:
    """What a defaultdict gives for an entry that it lacks, and otherwise 0."""
    while isinstance(table, defaultdict) and table.default_factory:
        table = table.default_factory()
        if not isinstance(table, defaultdict):
            return next((float(new) for *_, new in changes([table], {})), 0.0)
    return 0.0


class Recorder:
    """Tell it of each reset and step, and have it `look` whenever the table may have changed."""

    def __init__(self, table: Any, initial: float | None = None) -> None:
        self.table, self._copy = table, dict[Any, Any]()
        self.blank = _blank(table) if initial is None else initial
        self.start = {path: new for path, _, new in changes(table, self._copy)}
        self.episodes: list[Episode] = []
        #: Their keys are still paths, and their numbers of any type.
        self.writes: list[Write] = []
        self.steps = 0
        self._added: list[Path] = []
        self._single = False  # whether anything is in single precision

    def look(self, line: int | None = None) -> None:
        when = (len(self.episodes) - 1, len(self.episodes[-1].rewards)) if self.episodes else None
        for path, old, new in changes(self.table, self._copy):
            self._single |= isinstance(new, np.float32)
            if old is None:
                old = self.blank
                self._added.append(path)
            if old != new and not math.isnan(old):
                self.writes.append(Write(path, old, new, line, when))

    def reset(self, result: Any) -> None:
        with_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        self.episodes.append(Episode([_named(path_of(result[0] if with_info else result))]))

    def step(self, action: Action, result: Any) -> None:
        match result:
            case Outcome(state, reward, terminated=terminated, truncated=truncated):
                pass
            case (state, reward, terminated, truncated, _):
                pass
            case (state, reward, done, *rest) if len(rest) < 2:
                info = rest[0] if rest and isinstance(rest[0], dict) else {}
                truncated = info.get("TimeLimit.truncated", False)
                terminated = done and not truncated
            case _:
                raise InputError(
                    "step() must return (state, reward, done), with or without an info, or "
                    f"Gymnasium's five values, but it returned {result!r:.80}."
                )
        if not self.episodes or self.episodes[-1].terminated:
            raise InputError("The loop takes a step with no episode under way. Call reset() first.")
        episode = self.episodes[-1]
        episode.actions.append(_named(path_of(action)))
        episode.states.append(_named(path_of(state)))
        episode.rewards.append(float(reward))
        episode.terminated, episode.truncated = bool(terminated), bool(truncated)
        self._single |= isinstance(reward, np.float32)
        self.steps += 1

    def log(self, estimator: ReturnEstimator, known_actions: int = 0, **settings: Any) -> Log:
        """`known_actions` is how many numbered actions there are, for a table that grows."""
        taken = [action for episode in self.episodes for action in episode.actions]
        size = len(path_of(taken[0])) if taken else 1

        def key(path: Path) -> Key:
            if estimator.learns == "V":
                return _named(path)
            return _named(path[:-size]), _named(path[-size:])

        start = {key(path): float(value) for path, value in self.start.items()}
        actions: dict[State, list[Action]] = {}
        if estimator.learns == "Q":
            pairs = [*start, *map(key, self._added)]
            for state, action in start:
                actions.setdefault(state, []).append(action)
            every = list(dict.fromkeys([*range(known_actions), *(a for _, a in pairs), *taken]))
            for state in (state for episode in self.episodes for state in episode.states):
                if self._added or state not in actions:
                    actions[state] = every
        return Log(
            estimator=estimator,
            start=start,
            blank=self.blank,
            actions=actions,
            episodes=self.episodes,
            writes=[
                Write(key(w.key), float(w.old), float(w.new), w.line, w.when) for w in self.writes
            ],
            precision=1e-5 if self._single else 1e-9,
            **settings,
        )
