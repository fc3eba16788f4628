from rlcore.grading import Mistake

HINTS = [
    "There are two ways in which the best action can get picked. What are they? And on a new "
    "table, where every value is 0, which action is the best?",
    "Give each of the m actions epsilon / m. Then find all k actions whose value equals the "
    "highest, and add (1 - epsilon) / k to each of those.",
    "Take the values 3, 7, 7, 1 and epsilon = 0.2. Each action gets 0.05, and the two best get 0.4 "
    "more: 0.05, 0.45, 0.45, 0.05, which totals 1.",
]

SHARES = "explore + exploit if a in best else explore"
OTHERS = "(len(actions) - len(best))"

MISTAKES = [
    Mistake("first-index-ties", edits={"== highest]": "== highest][:1]"}),
    Mistake("epsilon-inverted", edits={"epsilon = self.epsilon": "epsilon = 1 - self.epsilon"}),
    # These differ in what they do when actions tie.
    *(
        Mistake("exploration-excludes-greedy", edits={SHARES: shares})
        for shares in [
            f"exploit if a in best else epsilon / {OTHERS}",
            f"(exploit if a in best else epsilon / {OTHERS}) if {OTHERS} else 1 / len(actions)",
            f"exploit + 0 * epsilon / {OTHERS} if a in best else epsilon / {OTHERS}",
            "exploit if a in best else epsilon / (len(actions) - 1)",
            "(a in best) * exploit + (1 - (a in best) / len(best)) * epsilon / (len(actions) - 1)",
        ]
    ),
]
