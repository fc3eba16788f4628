"""Watching a learner: each update explained, printed, stepped through or compared."""

from rlcore.formula.explanation import explain
from rlcore.tracing.comparison import compare
from rlcore.tracing.printing import trace

__all__ = ["compare", "explain", "trace"]
