"""Checking students' answers. A course's files import what they need from here.

Every exercise is graded in one way. A check calls the answer on some cases and returns what it
saw. That happens in a child process, which hands back plain data. The parent compares it with
what the same check saw of the solution, and of the solution with known mistakes put in.
"""

from rlcore.grading.checks import check
from rlcore.grading.estimator_checks import estimator_check, return_check
from rlcore.grading.loops.auditing import audit
from rlcore.grading.loops.checks import loop_check, replay_check
from rlcore.grading.mistakes.catalogue import Mistake
from rlcore.grading.mistakes.distortions import estimator_mistakes
from rlcore.grading.mistakes.signs import signs

__all__ = [
    "Mistake",
    "audit",
    "check",
    "estimator_check",
    "estimator_mistakes",
    "loop_check",
    "replay_check",
    "return_check",
    "signs",
]
