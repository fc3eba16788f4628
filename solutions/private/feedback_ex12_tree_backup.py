from rlcore.grading import Mistake, estimator_mistakes

HINTS = [
    "Draw the tree for two steps. In the middle state, which action has something better than its "
    "estimate to offer? Is it easier to start at the root or at the far end?",
    "Start with G = rewards[-1], plus gamma times the last state's expected value unless it is "
    "terminal. Then for k = m - 1 down to 1, set G = rewards[k - 1] + gamma * (the sum of p * Q "
    "over the other actions of states[k], plus the probability of actions[k] times G).",
    "Let gamma = 0.5, with rewards 1 and 2. The last state's expected value is 13, so G = 2 + 6.5 "
    "= 8.5. In the middle state the action taken has probability 0.25, and the other has 0.75 and "
    "the value 8. So the target is 1 + 0.5*(0.75*8 + 0.25*8.5) = 5.0625.",
]

# Written as the expected value plus a share of the surprise, with b for the share.
SURPRISE = "(window.behavior_probs[k] - pi[actions[k]]) * (G - values[states[k], actions[k]])"
MISTAKES = [
    Mistake("expectation-under-behavior", edits={"sum(branches)": f"sum(branches, {SURPRISE})"}),
    *estimator_mistakes(
        "Q", "expectation-under-behavior", "taken-action-left-in-leaves", "ratio-applied-twice"
    ),
]
