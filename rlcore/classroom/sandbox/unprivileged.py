"""Confine a submission inside Gradescope's container, where the grader is root."""

import os
from contextlib import suppress
from pathlib import Path

from rlcore.classroom.sandbox import linux

NOBODY = 65534


def confine(scratch: Path) -> None:
    """Become a user who owns nothing but `scratch`, and add the guards that the kernel has."""
    with suppress(OSError):
        linux.restrict_files(scratch)
    if os.geteuid() == 0:
        os.chown(scratch, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    with suppress(OSError):
        linux.restrict_system_calls()
