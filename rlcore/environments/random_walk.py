"""The random walk of the book's examples 6.2 and 7.1."""

from collections.abc import Sequence

from rlcore.environment import Outcome
from rlcore.environments.model import ModelEnvironment
from rlcore.support import validation

LARGEST = 1_000_000


class RandomWalk(ModelEnvironment):
    """States 1 … `size` in a line, starting in the middle; 0 and `size` + 1 are terminal.

    Stepping off the right end pays 1, stepping off the left end pays `left_reward`, and every
    other step pays 0. The walk is random because the policy is: the moves themselves are certain.

    >>> RandomWalk(5).transitions(5, "right")
    [(1.0, Outcome(state=6, reward=1.0, terminated=True, truncated=False))]
    """

    uses_rng = False

    def __init__(self, size: int = 19, left_reward: float = -1.0) -> None:
        super().__init__()
        self._size = validation.whole("size", size, most=LARGEST)
        self._left_reward = validation.finite("left_reward", left_reward)
        self.start = (self.size + 1) // 2

    @property
    def size(self) -> int:
        return self._size

    @property
    def left_reward(self) -> float:
        return self._left_reward

    def states(self) -> Sequence[int]:
        return range(1, self.size + 1)

    def actions(self, state: int) -> Sequence[str]:
        return ("left", "right")

    def state_name(self, state: int) -> str | None:
        """Example 6.2 draws its five states as A to E, between two squares."""
        return dict(enumerate("■ABCDE■")).get(state) if self.size == 5 else None

    def transitions(self, state: int, action: str) -> Sequence[tuple[float, Outcome]]:
        arrival = state + {"left": -1, "right": 1}[action]
        ends = {0: self.left_reward, self.size + 1: 1.0}
        return [(1.0, Outcome(arrival, ends.get(arrival, 0.0), terminated=arrival in ends))]
