"""Hints, given one at a time. loop_check names the usual mistakes in a loop by itself."""

HINTS = [
    "After a step, which visit has just got the last of its n rewards?",
    "Keep the visits that await an update in one list, and their rewards in another. Update the "
    "oldest when there are n of them, and all of them when the episode is over.",
    "With γ = 0.5, rewards 1 and 2, and a best value of 8 after them, G = 1 + 0.5 × 2 + 0.25 × 8.",
]
