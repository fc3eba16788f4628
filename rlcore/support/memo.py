"""Remembering what a policy works out again and again. It about halves the time of a step."""

from collections.abc import Callable
from typing import Any, TypeVar

from rlcore.environment import Action, Environment, State
from rlcore.errors import ContractError

Result = TypeVar("Result")

#: A memo starts afresh after this many results, so that memory stays bounded.
MOST_RESULTS = 100_000


class Memo(dict[Any, Result]):
    """`memo[key]` is `function(*fixed, key)`, which is called once for each key.

    >>> Memo(pow, 2)[5]
    32
    """

    def __init__(self, function: Callable[..., Result], *fixed: Any) -> None:
        self.function, self.fixed = function, fixed

    def __missing__(self, key: Any) -> Result:
        if len(self) >= MOST_RESULTS:
            self.clear()
        result = self[key] = self.function(*self.fixed, key)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self.function,), {"fixed": self.fixed}  # a copy starts empty


def open_actions(env: Environment, state: State) -> tuple[Action, ...]:
    """`env.actions(state)`, checked."""
    actions = env.actions(state)
    if actions is None or len(actions) == 0 or len(set(actions)) < len(actions):
        raise ContractError(
            f"{type(env).__name__}.actions({state!r}) must list one or more actions, each once, "
            f"but it gave {actions!r}. Reach a terminal state with terminated=True."
        )
    return tuple(actions)
