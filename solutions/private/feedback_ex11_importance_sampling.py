from rlcore.grading import estimator_mistakes

HINTS = [
    "Q(s, a) asks what happens if you take a. Does it matter, then, how likely b was to take a? "
    "Now look at the window's last action: would the target change if it were another?",
    "Multiply all of window.ratios but the first. That also holds at the episode's end, since a "
    "terminal state has no action and so no ratio.",
    "With three steps and the ratios 7, 2, 3, 5, the weight is 2*3*5 = 30. If the third step ends "
    "the episode, the ratios are 7, 2, 3, and the weight is 6. A single step to the end has 1.",
]

MISTAKES = estimator_mistakes("Q", "ratio-applied-twice")
