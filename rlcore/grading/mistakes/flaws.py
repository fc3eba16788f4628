"""The old name of distortions.py, until its importers have moved."""

from rlcore.grading.mistakes.distortions import consistent_mistakes, estimator_mistakes
from rlcore.grading.mistakes.unrolled import Distortion as Flaw

__all__ = ["Flaw", "consistent_mistakes", "estimator_mistakes"]
