from rlcore.grading import Mistake, estimator_mistakes

HINTS = [
    "If all m returns were equal to 5, what should their average be? What must the weights add up "
    "to, then? And which of the returns can meet a terminal state?",
    "For k = 1 ... m, the k-step return uses rewards[:k] and states[k]. Its weight is (1 - lam) * "
    "lam**(k - 1), except that the last one's is lam**(m - 1), with no 1 - lam.",
    "With m = 3 and lam = 0.5 the weights are 0.5, 0.25 and 0.25. If the three returns are 4, 8 "
    "and 16, the target is 2 + 2 + 4 = 8.",
]

EARNED = "(earned + "
REVERSED = "(sum(gamma ** (k - 1 - i) * r for i, r in enumerate(window.rewards[:k])) + "
MISTAKES = [
    # The first two are made in each of the m returns.
    Mistake("reversed-discount", edits={EARNED: REVERSED}, parts="order"),
    Mistake(
        "last-reward-dropped",
        edits={EARNED: f"{EARNED}-gamma ** (k - 1) * window.rewards[k - 1] + "},
    ),
    Mistake("bootstrap-from-wrong-state", edits={"window.states[k]": "window.states[k - 1]"}),
    Mistake("bootstrap-from-wrong-state", edits={"window.states[k]": "window.states[1]"}),
    Mistake(
        "lambda-inverted",
        "Lambda and 1 - lambda have changed places. Lambda = 0 is the one-step return.",
        edits={"self.lam = lam": "self.lam = 1 - lam"},
    ),
    *estimator_mistakes("V", "lambda-tail-weight"),
]
