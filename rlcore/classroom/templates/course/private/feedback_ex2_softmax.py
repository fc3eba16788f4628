"""Hints, given one at a time, and wrong variants of the solution for the grader to recognise."""

from rlcore.grading import Mistake

HINTS = [
    "What must the probabilities add up to?",
    "Give each action the weight exp(value / temperature), then divide by the weights' total.",
    "For values 0 and 2 at temperature 2, the weights are 1 and e, so the first has 1 / (1 + e).",
]

MISTAKES = [
    Mistake(
        "temperature-multiplies",
        "The values are multiplied by the temperature, so a hotter policy explores less.",
        edits={"best) / temperature": "best) * temperature"},
    ),
    Mistake(
        "weights-not-normalised",
        "The weights are not divided by their total, so they are not probabilities.",
        edits={"weight / sum(weights)": "weight"},
    ),
]
