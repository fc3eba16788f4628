"""The stretch of experience that one update is made from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from rlcore.environment import Action, Environment, State
from rlcore.errors import InputError
from rlcore.policy import Policy
from rlcore.support.bridge import Pictured


class _NoPolicy(Policy):
    def probabilities(self, state: State) -> dict[Action, float]:
        raise InputError("This window was built without a policy. Pass Window(target_policy=...).")

    def __repr__(self) -> str:
        return "None"


NO_POLICY = _NoPolicy()
_new, _set = object.__new__, object.__setattr__


def _tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(items)


@attrs.frozen(kw_only=True, slots=False)
class Window(Pictured):
    """All that has been seen from time τ up to the horizon h = min(τ + n, T).

    Index 0 is time τ: `actions[k]` was taken in `states[k]` and earned `rewards[k]`.

    To build one by hand, give `states`, `rewards` and `gamma`, and whatever else your estimator
    reads. `ratios` follows from `target_policy` and `behavior_probs`, or else is all 1.

    >>> Window(states="ABC", actions=["right"] * 3, rewards=[1, 2], gamma=0.5).ratios
    (1.0, 1.0, 1.0)
    """

    #: τ, the time of the visit that is being updated.
    tau: int = 0
    #: S_τ … S_h
    states: tuple[State, ...] = attrs.field(converter=_tuple)
    #: A_τ … A_h. A_h is absent when S_h is terminal.
    actions: tuple[Action, ...] = attrs.field(default=(), converter=_tuple)
    #: R_τ+1 … R_h
    rewards: tuple[float, ...] = attrs.field(converter=_tuple)
    #: γ, the discount.
    gamma: float
    #: Whether S_h is terminal. False at a time limit, which still bootstraps.
    terminated: bool = False
    #: π: the learner's target policy, or else its only policy.
    target_policy: Policy = NO_POLICY
    #: b(A_k|S_k) for each action, as it was when the action was drawn.
    behavior_probs: tuple[float, ...] = attrs.field(default=(), converter=_tuple)
    #: ρ_k = π(A_k|S_k) / b(A_k|S_k) for each action, with π read at this update. On-policy, 1.
    ratios: tuple[float, ...] = attrs.field(default=(), converter=_tuple)
    #: The world, if the window comes from one. It is only asked for its actions.
    env: Environment | None = attrs.field(default=None, repr=False, eq=False)

    def key(self, kind: str) -> Any:
        """The entry that this window updates: S_τ in a "V" table, and (S_τ, A_τ) in a "Q" one."""
        return (self.states[0], self.actions[0]) if kind == "Q" else self.states[0]

    def open_actions(self, state: State) -> Sequence[Action]:
        """Every action open in `state`. With no `env`, those that `target_policy` lists."""
        if self.env is None:
            return tuple(self.target_policy.probabilities(state))
        return self.env.actions(state)

    @staticmethod
    def unchecked(fields: dict[str, Any]) -> Window:
        """A window of every field, taken on trust: the loop has no time to check each step's."""
        window = _new(Window)
        _set(window, "__dict__", fields)
        return window

    def __attrs_post_init__(self) -> None:
        steps = len(self.rewards)
        if steps == 0:
            raise InputError("A window holds at least one step, but its rewards are empty.")
        choices = steps if self.terminated else steps + 1
        for name in ("states", "actions", "behavior_probs", "ratios"):
            given, due = len(getattr(self, name)), steps + 1 if name == "states" else choices
            if given != due and (given or name == "states"):
                ending = "ends" if self.terminated else "does not end"
                raise InputError(
                    f"A window with {steps} reward(s) that {ending} in a terminal state needs "
                    f"{due} {name}, but it has {given}."
                )
        if not all(0 < b <= 1 + 1e-6 for b in self.behavior_probs):
            raise InputError(
                "An action that was taken had a probability above 0 and at most 1, but "
                f"behavior_probs is {self.behavior_probs}."
            )
        if not self.ratios:
            ratios = (1.0,) * choices
            if self.actions and self.behavior_probs and self.target_policy is not NO_POLICY:
                ratios = importance_ratios(
                    self.target_policy, self.states, self.actions, self.behavior_probs
                )
            _set(self, "ratios", ratios)


def importance_ratios(
    pi: Policy, states: Sequence[State], actions: Sequence[Action], probs: Sequence[float]
) -> tuple[float, ...]:
    """ρ_k = π(A_k|S_k) / b(A_k|S_k) for each action, with π as it is now."""
    visits = zip(states, actions, probs, strict=False)  # a terminal state has no action
    return tuple([pi.probability(state, action) / b for state, action, b in visits])
