"""Notice an answer that patches rlcore or pytest.

A patch cannot earn a mark, since the marks are given in another process. This is only so that the
student is told what happened, rather than shown results that make no sense.
"""

import re
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

WATCHED = ("rlcore", "pytest", "_pytest", "pluggy")
#: The search takes as long as the checks do, so it is made only for code that has such words.
MAY_PATCH = re.compile(rb"(?<!self)\.\w+ *=(?!=)|setattr|patch|__dict__|vars\(")


def planted(answer: ModuleType, filename: str) -> tuple[str, list[int]] | None:
    """The name of something of the student's that now stands in those packages, and its line."""
    for name, value in _attributes():
        if type(value) in (staticmethod, classmethod):
            value = value.__func__
        kind = value if isinstance(value, type) else type(value)
        if kind is FunctionType and value is not kind and value.__code__.co_filename == filename:
            return name, [value.__code__.co_firstlineno]
        if getattr(kind, "__module__", None) in (answer.__name__, "unittest.mock"):
            return name, []
    return None


def _attributes() -> Iterator[tuple[str, Any]]:
    for title, module in list(sys.modules.items()):
        if title.partition(".")[0] in WATCHED and isinstance(module, ModuleType):
            for name, value in list(vars(module).items()):
                yield f"{title}.{name}", value
                if isinstance(value, type) and value.__module__ == title:
                    yield from ((f"{title}.{name}.{k}", v) for k, v in vars(value).items())
