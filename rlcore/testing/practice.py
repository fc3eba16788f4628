"""A small world in which mistakes show, since no two of its numbers need be alike.

The book's walk hides most mistakes: its rewards, its table and its terminal entries are all 0.
"""

from __future__ import annotations

import random
from collections.abc import Sequence

from rlcore.environments.table import TableEnvironment
from rlcore.policies import FixedPolicy
from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.value_table import ValueTable

STATES = "ABCDE"
MOVES = {"left": -1, "right": 1, "stay": 0}


class PracticeWalk(TableEnvironment):
    """A walk from the middle of A … E, in which each move pays a different one of `rewards`."""

    def __init__(
        self,
        rng: random.Random,
        rewards: Sequence[float],
        actions: Sequence[str],
        right: str = "end",
    ) -> None:
        self._ends = ["end", right]
        line = ["end", *STATES, right]
        moves = [(s, a, line[line.index(s) + MOVES[a]]) for s in STATES for a in actions]
        paid = rng.sample(rewards, len(moves))
        rows = [(*move, r) for move, r in zip(moves, paid, strict=True)]
        super().__init__(rows, start="C", terminal=self._ends)
        self._choices = actions

    def table(self, holds: str, rng: random.Random, numbers: Sequence[float]) -> ValueTable:
        """Different numbers everywhere. The terminal state's entry is not 0, and must go unused."""
        keys = [(s, a) for s in STATES for a in self._choices] if holds == "Q" else list(STATES)
        terminal, *others = rng.sample([x for x in numbers if x], len(keys) + 1)
        values = (ActionValues if holds == "Q" else StateValues)(self, initial=terminal)
        for key, value in zip(keys, others, strict=True):
            values[key] = float(value)
        return values

    def policy(self, rng: random.Random, chances: Sequence[float]) -> FixedPolicy:
        """A policy with these probabilities, dealt to the actions anew in each state."""
        deals = {state: rng.sample(chances, len(chances)) for state in [*STATES, *self._ends]}
        return FixedPolicy({s: dict(zip(self._choices, deals[s], strict=True)) for s in deals})
