"""What is typed after an option: a value, a list of them, or NAME=VALUE."""

import ast
import contextlib
import re
from collections.abc import Sequence
from typing import Any

from rlcore.errors import InputError


def literal(text: str) -> Any:
    """What was typed as a Python value, such as 5, 0.5, inf or (1, 2); otherwise the text."""
    if text.capitalize() in ("True", "False", "None"):
        text = text.capitalize()
    for parse in (int, float, ast.literal_eval):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return parse(text)
    return text


def amount(text: str) -> Any:
    """As `literal`, for a whole number, which may be written as 1e6."""
    value = literal(text)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def split(text: str) -> list[str]:
    """The items of a list, each once. A comma inside brackets or quotes separates nothing.

    >>> split("0.5, (1, 2),'a,b',0.5")
    ['0.5', '(1, 2)', "'a,b'"]
    """
    items, depth = [""], 0
    for piece in re.findall(r"""(?<!\w)(?:"[^"]*"|'[^']*')|.""", text, re.DOTALL):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if piece == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += piece
    return list(dict.fromkeys(filter(None, map(str.strip, items)))) or [text]


def named(option: str, pairs: Sequence[str], lists: bool) -> dict[str, list[Any]]:
    """The values given for each name. Without `lists` there is one, and 1,2 is a tuple."""
    found: dict[str, list[Any]] = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes NAME=VALUE, such as sigma=0.5, but it got {pair!r}.")
        if name in found:
            advice = (
                f"To try several values, list them: {option} {name}=A,B" if lists else "Keep one."
            )
            raise InputError(f"{option} gives {name} twice. {advice}")
        found[name] = [literal(item) for item in (split(text) if lists else [text])]
    return found
