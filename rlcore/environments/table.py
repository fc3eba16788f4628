"""Any small MDP, written out as a table of transitions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rlcore.environment import Action, Outcome, State, hashable
from rlcore.environments.model import ModelEnvironment
from rlcore.errors import ContractError, InputError, suggest
from rlcore.support import validation
from rlcore.support.distribution import TOLERANCE


class TableEnvironment(ModelEnvironment):
    """Each row is (state, action, next state, reward), and then a probability unless it is 1.

    `terminal` is the terminal state, or a list of them. Episodes begin in `start`, which by default
    is the first row's state.

    >>> coin = TableEnvironment(
    ...     [("A", "flip", "A", 0, 0.5), ("A", "flip", "end", 1, 0.5), ("A", "quit", "end", 0)],
    ...     terminal="end")
    >>> coin.actions("A")
    ('flip', 'quit')
    """

    _shared = ("_moves", "_table")

    def __init__(
        self, rows: Iterable[Sequence[Any]], *, start: State = None, terminal: Any = "end"
    ) -> None:
        super().__init__()
        self._table: dict[State, dict[Action, list[tuple[float, Outcome]]]] = {}
        ends = list(terminal) if isinstance(terminal, list | set) else [terminal]
        for number, row in enumerate(rows, start=1):
            try:
                self._add(row, ends)
            except (InputError, ContractError) as error:
                raise InputError(f"Row {number} of the table, {row!r}: {error}") from None
        if not self._table:
            raise InputError("The table has no rows. Give it one for each transition.")
        self.start = next(iter(self._table)) if start is None else hashable(start)
        if self.start not in self._table:
            advice = suggest(str(start), map(str, self._table))
            raise InputError(f"The start {start!r} has no rows in the table. {advice}")
        moves = [(state, action) for state in self._table for action in self._table[state]]
        for state, action in moves:
            self._check(state, action, ends)
        self.uses_rng = any(len(self.transitions(*move)) > 1 for move in moves)

    def _add(self, row: Any, ends: list[State]) -> None:
        if not (isinstance(row, tuple | list) and len(row) in (4, 5)):
            raise InputError("a row is (state, action, next state, reward[, probability]).")
        state, action, arrival, reward, probability = (*row, 1.0)[:5]
        if state in ends:
            raise InputError(f"{state!r} is terminal, so no action can be taken in it.")
        reward = validation.finite("the reward", reward)
        outcome = Outcome(arrival, reward, terminated=arrival in ends)
        outcomes = self._table.setdefault(hashable(state), {}).setdefault(action, [])
        outcomes.append((validation.fraction("the probability", probability), outcome))

    def _check(self, state: State, action: Action, ends: list[State]) -> None:
        where = f"The rows for action {action!r} in state {state!r}"
        total = sum(p for p, _ in self.transitions(state, action))
        if abs(total - 1) > TOLERANCE:
            raise InputError(
                f"{where} must have probabilities that total 1, but they total {total:.9g}. "
                "A row is (state, action, next state, reward, probability)."
            )
        for _, outcome in self.transitions(state, action):
            if not outcome.terminated and outcome.state not in self._table:
                raise InputError(
                    f"{where} lead to {outcome.state!r}, which has no rows and is not one of the "
                    f"terminal states {ends}. Mend its spelling, add its rows, or list it in "
                    "terminal=[...]."
                )

    def states(self) -> Sequence[State]:
        return tuple(self._table)

    def actions(self, state: State) -> Sequence[Action]:
        return tuple(self._table.get(state, ()))

    def transitions(self, state: State, action: Action) -> Sequence[tuple[float, Outcome]]:
        return self._table[state][action]
