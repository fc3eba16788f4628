"""What the learner reports as it goes. Episodes and times count from 0."""

from typing import TypeAlias

import attrs

from rlcore.environment import Action, Outcome, State
from rlcore.support.bridge import Pictured
from rlcore.value_table import Key
from rlcore.window import Window


@attrs.frozen
class Step:
    """At time `t` the agent took `action` in `state`, and got `reward` and `next_state`."""

    episode: int
    t: int
    state: State
    action: Action
    reward: float
    next_state: State
    terminated: bool
    truncated: bool

    @classmethod
    def of(
        cls, episode: int, t: int, state: State, action: Action, outcome: Outcome, over: bool
    ) -> "Step":
        """The step that had `outcome`. An episode that is `over` and not terminated was cut."""
        ended = outcome.terminated
        return cls(
            episode, t, state, action, outcome.reward, outcome.state, ended, over and not ended
        )


@attrs.frozen
class Update(Pictured):
    """The entry `key`, visited at time `tau`, moved from `old` to `new`, as read from the table.

    Unless the table has an update of its own, new = old + α · weight · (target − old).
    """

    episode: int
    tau: int
    key: Key
    window: Window
    target: float
    weight: float
    old: float
    new: float


@attrs.frozen
class EpisodeEnd:
    """The episode and its flush are over. `total_reward` is not discounted."""

    episode: int
    total_reward: float
    length: int


Event: TypeAlias = Step | Update | EpisodeEnd
