"""Watching a learner: each update explained, printed, stepped through or compared.

`trace` and `compare` are imported on first use, so that `explanation` can be had on its own.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rlcore.tracing.comparison import compare
    from rlcore.tracing.explanation import explain
    from rlcore.tracing.printing import trace

__all__ = ["compare", "explain", "trace"]

_HOMES = {"compare": "comparison", "explain": "explanation", "trace": "printing"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
