"""Make code that sets no seed repeatable, so that grading an answer again gives the same marks."""

from __future__ import annotations

import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


@contextmanager
def seeded(key: object) -> Iterator[None]:
    """Within the block, `key` decides the global generators, and any that are made with no seed."""
    seed, entropy = random.Random.seed, vars(np.random.bit_generator)
    randbits = entropy.get("randbits")  # where numpy turns when it is given no seed

    def seed_from_key(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, random.getrandbits(64) if a is None else a, version)

    random.seed(number := zlib.crc32(ascii(key).encode()))
    np.random.seed(number)
    random.Random.seed, entropy["randbits"] = seed_from_key, random.getrandbits  # type: ignore[method-assign]
    try:
        yield
    finally:
        random.Random.seed, entropy["randbits"] = seed, randbits  # type: ignore[method-assign]
