"""Experiments on a learner: `train`, `sweep` and `dial`. `plots` draws their results.

Each is imported on first use, so that a command pays only for its own.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rlcore.experiments.curves import Curves
    from rlcore.experiments.dials import Dial, dial
    from rlcore.experiments.sweeps import Sweep, sweep
    from rlcore.experiments.training import train
    from rlcore.experiments.variants import combinations

__all__ = ["Curves", "Dial", "Sweep", "combinations", "dial", "sweep", "train"]

_HOMES = {
    "curves": ["Curves"],
    "dials": ["Dial", "dial"],
    "sweeps": ["Sweep", "sweep"],
    "training": ["train"],
    "variants": ["combinations"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
