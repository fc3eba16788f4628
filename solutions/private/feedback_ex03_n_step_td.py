from rlcore.grading import estimator_mistakes

HINTS = [
    "This is exercise 1 again, but you must look up the bootstrap. Which of the window's "
    "states does it belong to? And when is there no bootstrap at all?",
    "With m = len(window.rewards), add up gamma**k * rewards[k]. Then, unless window.terminated, "
    "add gamma**m times the value of states[m], the last state.",
    "Take states A, B, C, rewards 4 and 2, gamma = 0.5 and V(C) = 8. Then G = 4 + 0.5*2 + 0.25*8 = "
    "7. If C is terminal, G = 4 + 0.5*2 = 5, although the table still says 8.",
]

MISTAKES = estimator_mistakes("V")
