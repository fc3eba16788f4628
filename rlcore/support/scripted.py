"""Episodes whose actions are given in advance, as on a lecturer's whiteboard."""

from __future__ import annotations

import contextlib
import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from rlcore.environment import Action, State
from rlcore.errors import InputError
from rlcore.events import EpisodeEnd
from rlcore.learner import NStepLearner
from rlcore.policy import Policy

Event = TypeVar("Event")
Pick = Callable[[State, float], tuple[Action, float]]


class _Steered(Policy):
    """`policy`, but with `pick` in the place of its draws."""

    def __init__(self, policy: Policy, pick: Pick) -> None:
        self._policy, self._pick = policy, pick

    def probabilities(self, state: State) -> Mapping[Action, float]:
        return self._policy.probabilities(state)

    def pick(self, state: State, u: float) -> tuple[Action, float]:
        return self._pick(state, u)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._policy, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> Policy:
        return copy.deepcopy(self._policy, memo)  # the steering belongs to this run alone


@contextlib.contextmanager
def steered(learner: NStepLearner, pick: Pick) -> Iterator[None]:
    """Within the block, the learner's actions and their probabilities come from `pick`."""
    policy, target = learner.policy, learner.target_policy
    learner.policy = _Steered(policy, pick)
    learner.target_policy = None if target is policy else target
    try:
        yield
    finally:
        learner.policy, learner.target_policy = policy, target


@contextlib.contextmanager
def scripted(
    learner: NStepLearner, actions: str | Sequence[Action] | None
) -> Iterator[Callable[[Iterable[Event]], Iterator[Event]]]:
    """Within the block, every episode takes `actions`, if there are any.

    Pass the run's events through the function that this gives, to have left-over actions refused.
    """
    if actions is None:
        yield iter
        return
    script, limit = _Script(learner, actions), learner.max_steps
    if limit is not None and limit < len(script.words):
        raise InputError(f"There are {len(script.words)} actions, but max_steps is only {limit}.")
    learner.max_steps = len(script.words)
    try:
        with steered(learner, script.pick):
            yield script.checked
    finally:
        learner.max_steps = limit


class _Script:
    """The actions of every episode: a list, or text such as "right,right,left" or "RRL".

    If they run out before the episode ends, that is a time limit.
    """

    def __init__(self, learner: NStepLearner, actions: str | Sequence[Action]) -> None:
        self._learner, self._policy = learner, learner.policy
        typed = re.findall(r"[^\s,;]+", actions) if isinstance(actions, str) else actions
        self.words = list(typed)
        self._episode, self._taken = -1, 0
        if not self.words:
            raise InputError("The list of actions is empty. Write it like right,right,left.")
        if isinstance(actions, str) and len(self.words) == 1 and self._are_initials(actions):
            self.words = list(self.words[0])

    def _are_initials(self, word: str) -> bool:
        env, word = self._learner.env, word.strip().lower()
        names = {str(a).lower() for state in env.states() for a in env.actions(state)}
        is_a_name = any(name.startswith(word) for name in names)
        return word.isalpha() and not is_a_name and set(word) <= {name[:1] for name in names}

    def pick(self, state: State, u: float) -> tuple[Action, float]:
        if self._episode != self._learner.episodes_begun:
            self._episode, self._taken = self._learner.episodes_begun, 0
        if self._taken == len(self.words):  # SARSA's tail needs one more, which is never taken
            return self._policy.pick(state, u)
        word, open_ = self.words[self._taken], self._learner.env.actions(state)
        self._taken += 1
        where = f"Action {self._taken} of the list, {word!r}, is impossible in state {state!r}"
        action = _meant(word, open_)
        if len(action) != 1:
            raise InputError(f"{where}. The actions there are {', '.join(map(repr, open_))}.")
        probability = self._policy.probability(state, action[0])
        if probability == 0:
            raise InputError(f"{where}: the policy never takes it. Try another policy.")
        return action[0], probability

    def checked(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            yield event
            if isinstance(event, EpisodeEnd) and (left := self.words[event.length :]):
                raise InputError(
                    f"Episode {event.episode} ended after {event.length} of the {len(self.words)} "
                    f"actions, so {len(left)} would be left over. Shorten the list."
                )


def _meant(word: Any, actions: Sequence[Action]) -> list[Action]:
    """The actions that a word may stand for: itself, its name in any case, or a name it begins."""
    name = str(word).lower()
    return (
        [action for action in actions if action == word]
        or [action for action in actions if str(action).lower() == name]
        or [a for a in actions if isinstance(a, str) and a.lower().startswith(name)]
    )
