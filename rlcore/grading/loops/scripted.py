"""A world whose episodes are written out, so that a check can give a loop the hard cases."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np

from rlcore.grading.checks import Case
from rlcore.grading.loops.recorder import Recorder

STATES, ACTIONS = 6, 3
#: The last state is the terminal one.
TERMINAL = STATES - 1


@attrs.frozen
class Cases:
    """Draws runs with γ < 1, a table with no zeros, revisits, and episodes short and long."""

    learns: str
    ns: Sequence[int]
    ending: str

    def __call__(self, rng: Random, size: int) -> Case:
        n = self.ns[(size - 1) % len(self.ns)]
        numbers = [x / 2 for x in rng.sample([*range(-20, 0), *range(1, 21)], STATES * ACTIONS)]
        rows = [numbers[s * ACTIONS : (s + 1) * ACTIONS] for s in range(STATES)]
        lengths = [n + size // 2, rng.randint(1, max(1, n - 1)), n + rng.randint(0, 3)]
        return {
            "episodes": [self._episode(rng, steps, size) for steps in lengths[: 1 + size // 3]],
            "values": rows if self.learns == "Q" else [row[0] for row in rows],
            "n": n,
            "alpha": 0.5 if size < 3 else rng.choice([0.1, 0.4]),
            "gamma": 0.5 if size < 3 else rng.choice([0.8, 0.9]),
        }

    def _episode(self, rng: Random, steps: int, size: int) -> dict[str, Any]:
        ends = self.ending == "terminal" or (self.ending == "any" and rng.random() < 0.5)
        states = [t % TERMINAL if size < 5 else rng.randrange(TERMINAL) for t in range(steps + 1)]
        return {
            "states": [*states[:-1], TERMINAL] if ends else states,
            "rewards": [float(rng.choice([*range(-9, 0), *range(1, 10)])) for _ in range(steps)],
            "terminated": ends,
        }


def table_of(case: Case, kind: str) -> Any:
    """The case's table as an "array", a "dict" or a dict of "rows"."""
    rows = case["values"]
    if kind == "array":
        return _array(rows)
    if kind == "dict" and isinstance(rows[0], list):
        return {(s, a): q for s, row in enumerate(rows) for a, q in enumerate(row)}
    return {s: _array(row) if isinstance(row, list) else row for s, row in enumerate(rows)}


def _array(rows: list[Any]) -> Any:
    """Of floats, unless the numbers are a formula's stand-ins."""
    array = np.array(rows, dtype=object)
    return array.astype(float) if type(array.flat[0]) is float else array


class ScriptedWorld:
    """Plays the case's episodes whatever the actions, and tells `recorder` of each step."""

    n_states, n_actions = STATES, ACTIONS

    def __init__(self, case: Case, step_returns: int, recorder: Recorder) -> None:
        self._episodes, self._size, self._recorder = case["episodes"], step_returns, recorder
        rng = Random(0)
        self.observation_space = SimpleNamespace(n=STATES)
        self.action_space = SimpleNamespace(n=ACTIONS, sample=lambda: rng.randrange(ACTIONS))

    def reset(self, *_: Any, **__: Any) -> Any:
        begun = len(self._recorder.episodes)
        assert begun < len(self._episodes), f"The loop begins more than {begun} episodes."
        state = self._episodes[begun]["states"][0]
        self._recorder.reset(state)
        return (state, {}) if self._size == 5 else state

    def step(self, action: Any) -> tuple[Any, ...]:
        assert self._recorder.episodes, "The loop takes a step before it calls reset()."
        episode = self._episodes[len(self._recorder.episodes) - 1]
        t = len(self._recorder.episodes[-1].rewards)
        assert t < len(episode["rewards"]), "The loop takes a step after the episode's end."
        assert action in range(ACTIONS), f"The actions are 0 to {ACTIONS - 1}, not {action!r}."
        state, reward, done = (
            episode["states"][t + 1],
            episode["rewards"][t],
            t + 1 == len(episode["rewards"]),
        )
        terminated, cut = done and episode["terminated"], done and not episode["terminated"]
        self._recorder.step(int(action), (state, reward, terminated, cut, {}))
        rest: dict[int, list[Any]] = {
            3: [done],
            4: [done, {"TimeLimit.truncated": cut}],
            5: [terminated, cut, {}],
        }
        return state, reward, *rest[self._size]
