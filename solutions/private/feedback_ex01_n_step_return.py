from rlcore.grading import Mistake

HINTS = [
    "How many steps must you wait for rewards[0]? For rewards[2]? And how many steps have passed "
    "when you stand in the state that the bootstrap describes?",
    "rewards[k] is worth gamma**k times its amount. With n = len(rewards), the bootstrap is worth "
    "gamma**n times its amount. G is the sum of all those.",
    "For rewards [4, 2, 8], gamma = 0.5 and a bootstrap of 16, the weights are 1, 0.5, 0.25 and "
    "then 0.125. So G = 4 + 1 + 2 + 2 = 9.",
]

TAIL = "gamma ** len(rewards)"
MISTAKES = [
    Mistake("bootstrap-discounted-once", edits={TAIL: "gamma"}),
    Mistake("bootstrap-discount-off-by-one", edits={TAIL: f"{TAIL} * gamma"}),
    Mistake("bootstrap-discount-off-by-one", edits={TAIL: f"{TAIL} / gamma"}),
    Mistake("bootstrap-undiscounted", edits={TAIL: "1"}),
    Mistake("no-bootstrap", edits={TAIL: "0"}),
    Mistake("rewards-undiscounted", edits={"G += gamma**k": "G += 1"}),
    Mistake("first-reward-discounted", edits={"G +=": "G += gamma *"}),
    Mistake("reversed-discount", edits={"gamma**k": "gamma ** (len(rewards) - 1 - k)"}),
    # These two differ only when the last reward is dropped as well.
    Mistake("reversed-discount", edits={"G += gamma**k": "G = gamma * G + 1"}),
    Mistake("first-reward-dropped", edits={"* reward\n": "* reward * (k > 0)\n"}),
    Mistake("last-reward-dropped", edits={"enumerate(rewards)": "enumerate(rewards[:-1])"}),
    Mistake("reward-index-shift", edits={"* reward\n": "* [*rewards, 0][k + 1]\n"}),
    Mistake("reward-index-shift", edits={"* reward\n": "* (2 * rewards)[k + 1]\n"}),
    Mistake("reward-index-shift", edits={"* reward\n": "* [0, *rewards][k]\n"}),
    Mistake("reward-index-shift", edits={"* reward\n": "* rewards[k - 1]\n"}),
]
