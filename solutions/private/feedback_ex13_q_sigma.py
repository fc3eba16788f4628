from rlcore.grading import Mistake, estimator_mistakes

HINTS = [
    "Put sigma = 0 into the equation, and expand the expected value. What cancels, and which "
    "method is left? What remains of a step whose c is 0?",
    "Start with G = rewards[-1] if the window terminated, or else the value of the last state and "
    "action. Then for k = len(actions) - 1 down to 1, work out c and the expected value at "
    "states[k], and the surprise G - values[states[k], actions[k]]. Then set G = rewards[k - 1] + "
    "gamma * (expected + c * surprise).",
    "Let gamma = sigma = 0.5, with rewards 1 and 2. The last state's expected value is 13 and its "
    "surprise is 0, so G = 2 + 6.5 = 8.5. In the middle state the expected value is 7, and the "
    "action taken has Q = 4, pi = 0.25 and rho = 0.5, so c = 0.375. The target is 1 + 0.5*(7 + "
    "0.375*(8.5 - 4)) = 5.34375.",
]

STEP = "expected + c * surprise"
# At the last state of an unfinished window, most people write the expected value out by itself.
INSIDE = "expected if k == len(rewards) else"
# Tree backup's part is whole, but sampling's is just ρ G.
HALF = "c * G + (1 - self.sigma) * (expected - pi[actions[k]] * values[states[k], actions[k]])"

MISTAKES = [
    Mistake("control-variate-missing", edits={STEP: "c * G"}, parts="tail"),
    Mistake("control-variate-missing", edits={STEP: HALF}, parts="tail"),
    Mistake("control-variate-missing", edits={STEP: f"{INSIDE} {HALF}"}, parts="tail"),
    Mistake("taken-action-left-in-leaves", edits={STEP: "expected + c * G"}),
    Mistake("taken-action-left-in-leaves", edits={STEP: f"{INSIDE} expected + c * G"}),
    Mistake(
        "expectation-under-behavior", edits={"pi.get(actions[k], 0.0)": "window.behavior_probs[k]"}
    ),
    Mistake(
        "sigma-inverted",
        "Sigma is used as the share of the expectation. It is the share of sampling, so sigma = 0 "
        "is tree backup.",
        edits={"self.sigma = sigma": "self.sigma = 1 - sigma"},
    ),
    *estimator_mistakes("Q", "control-variate-missing", "ratio-applied-twice"),
]
