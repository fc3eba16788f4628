"""Lets `pytest` run the checks and add up their points."""

from rlcore.grading.pytest_support import (  # noqa: F401
    pytest_ignore_collect,
    pytest_terminal_summary,
)
