"""A world of your own: the windy grid.

A state is a tuple (row, column), counted from (0, 0) at the top left. An action moves the agent
one cell, and the wind of the column that it is leaving blows it that many rows upward:

    new row = row + the move's rows − wind[column]
    new column = column + the move's columns

Work out both in full, and only then bring them back inside the grid if they have left it. Every
step pays −1, the last one too. The episode terminates when a step ends on the goal. Being blown
past the goal does not count, and there is no time limit. (This is example 6.5.)

>>> world = WindyWorld(start=(3, 6))
>>> world.reset(rng=None)
(3, 6)
>>> world.step("right", rng=None)  # the goal is at (3, 7), but the wind in column 6 is 2
Outcome(state=(1, 7), reward=-1.0, terminated=False, truncated=False)

You pass when your world follows these rules for any wind, size, start and goal, without one of
rlcore's grids. To check it, and then to see SARSA cross it:

    rlcore check 8
    rlcore train --env ex08_windy_world.py --estimator sarsa --alpha 0.5
"""

from typing import Any

from rlcore import Environment, Outcome

Cell = tuple[int, int]
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


class WindyWorld(Environment):
    def __init__(
        self,
        wind: tuple[int, ...] = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0),  # for each column, 0 or more
        rows: int = 7,
        start: Cell = (3, 0),
        goal: Cell = (3, 7),
    ) -> None:
        self.wind, self.rows, self.start, self.goal = wind, rows, start, goal

    def actions(self, state: Cell) -> list[str]:
        return list(MOVES)

    def reset(self, rng: Any) -> Cell:
        """Put the agent on the start, and return that state. This world has no use for `rng`."""
        raise NotImplementedError("Replace this line with your answer.")

    def step(self, action: str, rng: Any) -> Outcome:
        """Move the agent, and return Outcome(new state, reward, terminated=...)."""
        raise NotImplementedError("Replace this line with your answer.")
