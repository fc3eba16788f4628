"""Hints, given one at a time."""

HINTS = [
    "Run this file to see your score. Does it rise with more episodes, or stay stuck?",
    "A large n learns fast at first, but its targets include the exploring moves. Try ending on a "
    "small n and a small α.",
]
