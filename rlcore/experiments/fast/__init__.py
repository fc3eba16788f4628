"""The accelerators. Each gives the plain loop's numbers, or declines."""

from rlcore.experiments.fast.choice import play
from rlcore.experiments.fast.declining import NoShortcut

__all__ = ["NoShortcut", "play"]
