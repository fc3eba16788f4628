from rlcore.grading import estimator_mistakes

HINTS = [
    "If you ran SARSA on this window a thousand times, drawing the last action anew each time, "
    "what would its bootstrap be on average? Do you need to draw anything to know?",
    "For the last state s, loop over window.target_policy.probabilities(s).items() and add up "
    "p * values[s, action]. That sum takes the place of SARSA's Q, with the same gamma**m.",
    "Take rewards 4 and 2 and gamma = 0.5. In the last state the values are 8 and 20, and their "
    "probabilities 0.75 and 0.25. The expectation is 6 + 5 = 11, so G = 4 + 1 + 0.25*11 = 7.75.",
]

MISTAKES = estimator_mistakes("Q")
