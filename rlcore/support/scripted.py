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


@contextlib.contextmanager
def scripted(
    learner: NStepLearner,
    actions: str | Sequence[Action] | None,
    drawn: Sequence[tuple[Action, float]] = (),
) -> Iterator[Callable[[Iterable[Event]], Iterator[Event]]]:
    """Within the block, every episode takes `actions`, if there are any.

    They are a list, or text such as "right,right,left" or "RRL". If they run out before the episode
    ends, that is a time limit. To replay another learner's episode, give what it had `drawn` too:
    each action with the probability that it had there.

    Pass the run's events through the function that this gives, to have left-over actions refused.
    """
    if actions is None:
        yield iter
        return
    script = _Script(learner, actions, drawn)
    policy, target, limit = learner.policy, learner.target_policy, learner.max_steps
    if limit is not None and limit < len(script.words):
        raise InputError(f"There are {len(script.words)} actions, but max_steps is only {limit}.")
    learner.policy, learner.max_steps = script, len(script.words)
    learner.target_policy = None if target is policy else target
    try:
        yield script.checked
    finally:
        learner.policy, learner.target_policy, learner.max_steps = policy, target, limit


class _Script(Policy):
    """The learner's policy, but that it picks the actions of the script."""

    def __init__(
        self,
        learner: NStepLearner,
        actions: str | Sequence[Action],
        drawn: Sequence[tuple[Action, float]],
    ) -> None:
        self._learner, self._policy, self._drawn = learner, learner.policy, drawn
        typed = re.findall(r"[^\s,;]+", actions) if isinstance(actions, str) else actions
        self.words = list(typed)
        self._episode, self._taken = -1, 0
        if not self.words:
            raise InputError("The list of actions is empty. Write it like right,right,left.")
        if isinstance(actions, str) and len(self.words) == 1 and self._are_initials(actions):
            self.words = list(self.words[0])

    def probabilities(self, state: State) -> Mapping[Action, float]:
        return self._policy.probabilities(state)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._policy, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> Policy:
        return copy.deepcopy(self._policy, memo)  # the script belongs to this run alone

    def pick(self, state: State, u: float) -> tuple[Action, float]:
        if self._episode != self._learner.episodes_begun:
            self._episode, self._taken = self._learner.episodes_begun, 0
        self._taken += 1
        if self._drawn:
            return self._drawn[self._taken - 1]
        if self._taken > len(self.words):  # SARSA's tail needs one more, which is never taken
            return self._policy.pick(state, u)
        word, env = self.words[self._taken - 1], self._learner.env
        name = env.state_name(state) or repr(state)
        where = f"Action {self._taken} of the list, {word!r}, is impossible in state {name}"
        meant = self._meant(word, env.actions(state))
        if len(meant) != 1:
            names = [env.action_name(action) or repr(action) for action in env.actions(state)]
            raise InputError(f"{where}. The actions there are {', '.join(names)}.")
        probability = self._policy.probability(state, meant[0])
        if probability == 0:
            raise InputError(f"{where}: the policy never takes it. Try another policy.")
        return meant[0], probability

    def checked(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            yield event
            if isinstance(event, EpisodeEnd) and (left := self.words[event.length :]):
                raise InputError(
                    f"Episode {event.episode} ended after {event.length} of the {len(self.words)} "
                    f"actions, so {len(left)} would be left over. Shorten the list."
                )

    def _name(self, action: Action) -> str:
        return (self._learner.env.action_name(action) or str(action)).lower()

    def _are_initials(self, word: str) -> bool:
        env, word = self._learner.env, word.strip().lower()
        names = set(map(self._name, {a for state in env.states() for a in env.actions(state)}))
        is_a_name = any(name.startswith(word) for name in names)
        return word.isalpha() and not is_a_name and set(word) <= {name[:1] for name in names}

    def _meant(self, word: Any, actions: Sequence[Action]) -> list[Action]:
        """What a word may stand for: itself, a value or name in any case, or a name it begins."""
        typed = str(word).lower()
        return (
            [action for action in actions if action == word]
            or [action for action in actions if typed in (str(action).lower(), self._name(action))]
            or [a for a in actions if not typed.isdigit() and self._name(a).startswith(typed)]
        )
