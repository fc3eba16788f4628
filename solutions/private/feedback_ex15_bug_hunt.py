from rlcore.grading import Mistake

HINTS = [
    "Three questions. How many dicts does new_table make? How often is choose called for one "
    "state on the way? Does b give the same answer whenever you ask it?",
    "Each state needs a row of its own. The A_h in Q(S_h, A_h) is the one that is then taken. And "
    "in pi / b, the b is the probability that the action had at the moment when it was drawn.",
    "Say that left is drawn in A while it is greedy, with probability 0.9. Then an update makes "
    "right the greedy action, so b(A, left) becomes 0.1. If pi is 0.45, the ratio is still "
    "0.45 / 0.9 = 0.5. Asking b again gives 4.5, nine times too much.",
]

MISTAKES = [
    Mistake(
        "aliased-table",
        edits={
            "{state: dict.fromkeys(actions, 0.0) for state in states}": (
                "dict.fromkeys(states, dict.fromkeys(actions, 0.0))"
            )
        },
    ),
    Mistake("next-action-redrawn", edits={"[actions[h]]": "[choose(states[h])]"}),
    Mistake(
        "behavior-probability-recomputed", edits={"/ chances[k]": "/ b(states[k], actions[k])"}
    ),
    # Mistakes that a hunter may put in on the way.
    Mistake(
        "max-instead-of-sample", edits={"Q[states[h]][actions[h]]": "max(Q[states[h]].values())"}
    ),
    Mistake("full-discount-on-short-window", edits={"gamma ** (h - tau)": "gamma**n"}),
    Mistake(
        "time-limit-as-terminal",
        edits={
            "[tau:]))\n            if not outcome.terminated": "[tau:]))\n            if not over"
        },
    ),
    Mistake("ratio-includes-first-action", edits={"range(tau + 1,": "range(tau,"}),
    Mistake("ratio-stops-early", edits={"len(actions))": "h)"}),
    Mistake("no-flush", edits={"while not over or tau < len(rewards)": "while not over"}),
    Mistake("ratio-missing", edits={"alpha * rho": "alpha"}),
    Mistake("ratio-on-wrong-term", edits={"alpha * rho * (G": "alpha * (rho * G"}),
]
