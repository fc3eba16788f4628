"""What states, actions and entries are called."""

from typing import Any

import attrs

from rlcore.environment import Action, Environment, State


def printable(text: str) -> str:
    r"""`text` with its control characters spelled out.

    >>> print(printable("a\x1b[2J"))
    a\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def label(thing: Any, rounded: bool = False) -> str:
    """A state or an action, as short as it can be written.

    >>> label("left"), label((3, 0)), label((-0.52345678, 0.25), rounded=True)
    ('left', '(3,0)', '(-0.5235,0.25)')
    """
    if isinstance(thing, tuple):
        return f"({','.join([label(part, rounded) for part in thing])})"
    return f"{thing:.4g}" if rounded and isinstance(thing, float) else printable(str(thing))


@attrs.frozen
class Names:
    """What people call the states, actions and entries of `env`. With none, their exact labels."""

    env: Environment | None = None

    def state(self, state: State) -> str:
        name = None if self.env is None else self.env.state_name(state)
        return label(state if name is None else name, rounded=self.env is not None)

    def action(self, action: Action) -> str:
        name = None if self.env is None else self.env.action_name(action)
        return label(action if name is None else name)

    def entry(self, holds: str, key: Any) -> str:
        """A table's entry: V(C), V(3,0) or Q(C, left)."""
        if holds == "Q" and isinstance(key, tuple) and len(key) == 2:
            return f"Q({self.state(key[0])}, {self.action(key[1])})"
        name = self.state(key)
        return holds + name if isinstance(key, tuple) and name[:1] == "(" else f"{holds}({name})"
