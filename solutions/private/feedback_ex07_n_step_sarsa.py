from rlcore.grading import estimator_mistakes

HINTS = [
    "The last state has a value for each of its actions. Which one describes what the agent is "
    "really going to do next? Does the window tell you?",
    "With m = len(window.rewards), add up gamma**k * rewards[k]. Then, unless window.terminated, "
    "add gamma**m * values[states[m], actions[m]].",
    "Take rewards 4 and 2 and gamma = 0.5. The window ends in C, where Q(C, left) = 8 and Q(C, "
    "right) = 20, and left was drawn. Then G = 4 + 0.5*2 + 0.25*8 = 7, though right looks better.",
]

MISTAKES = estimator_mistakes("Q")
