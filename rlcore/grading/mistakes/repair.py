"""Search for small changes that make an answer pass."""

from typing import Any


def repair(source: bytes, answer: Any, checks: Any, samples: Any, thorough: bool) -> Any:
    raise NotImplementedError("The search is being written.")
