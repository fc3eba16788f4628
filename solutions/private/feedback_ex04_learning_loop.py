from rlcore.grading import Mistake

HINTS = [
    "Every visit is updated exactly once, in order. For the visit at time tau, where does its "
    "window end? When is the state there worth 0, and when must you look it up?",
    "Let h = min(tau + n, T). Add gamma**(k - tau) * rewards[k] for k from tau to h - 1. Add "
    "gamma**(h - tau) * values[states[h]], unless h == T and the episode terminated.",
    "Let n = 3 and gamma = 0.5, and let an episode go from A to B for a reward of 1, with V(B) = "
    "8. If time ran out at B, the target for A is 1 + 0.5*8 = 5: one power of gamma, not three. "
    "If B is terminal, the target is 1.",
]

EPISODES = "for episode in episodes:"
CLOCK = "range(T + n - 1)"
GUARD = "if tau < 0:"
TIMES = "range(tau, h)"
POWER = "gamma ** (k - tau)"
REWARD = "rewards[k]"
ENDING = "not episode.terminated:"
TAIL = "gamma ** (h - tau)"
LAST = "values[states[h]]"
UPDATED = "state = states[tau]"

FLUSH_ONLY = "if tau < 0 and t < T:"
# All the episodes as one, the first state of each standing where the one before ended.
ONE_STREAM = """
    states = [s for e in episodes for s in e.states[:-1]] + episodes[-1].states[-1:]
    after = [None] + [s for e in episodes for s in e.states[1:]]
    rewards = [r for e in episodes for r in e.rewards]
    for episode in [Episode(states, rewards, *episodes[-1][2:])]:
""".strip()

MISTAKES = [
    Mistake("no-flush", edits={CLOCK: "range(T)"}),
    Mistake("no-flush", edits={CLOCK: "range(max(T, n))"}),
    Mistake("short-episode-lost", edits={CLOCK: "range(T + n - 1 if T >= n else 0)"}),
    Mistake("negative-tau", edits={GUARD: FLUSH_ONLY}),
    Mistake("negative-tau", edits={GUARD: "if tau < 0 and t < T - 1:"}),
    Mistake("negative-tau", edits={GUARD: "if False:"}),
    Mistake("negative-tau", edits={GUARD: FLUSH_ONLY, REWARD: "[0, *rewards][k + 1]"}),
    Mistake("negative-tau", edits={GUARD: "if False:", REWARD: "[0, *rewards][k + 1]"}),
    Mistake(
        "negative-tau",
        edits={
            GUARD: FLUSH_ONLY,
            TIMES: "range(tau, tau + len(rewards[tau:h]))",
            REWARD: "rewards[tau:h][k - tau]",
        },
    ),
    Mistake(
        "negative-tau",
        edits={
            CLOCK: "range(min(T, n) - 1, T + n - 1)",
            GUARD: "if False:",
            TIMES: "range(tau, tau + len(rewards[tau:h]))",
            REWARD: "rewards[tau:h][k - tau]",
        },
    ),
    Mistake("negative-tau", edits={GUARD: "if (tau := max(tau, 0) if t >= T else tau) < 0:"}),
    Mistake("n-off-by-one", edits={EPISODES: f"n += 1\n    {EPISODES}"}),
    Mistake("n-off-by-one", edits={EPISODES: f"n = max(1, n - 1)\n    {EPISODES}"}),
    Mistake("ring-of-n", edits={UPDATED: "state = states[tau + n if tau + n <= T else tau]"}),
    Mistake("ring-of-n", edits={UPDATED: "state = states[tau + n if tau + n < T else tau]"}),
    Mistake("ring-of-n", edits={UPDATED: "state = states[tau + 1 if tau + n <= T else tau]"}),
    Mistake("ring-of-n", edits={UPDATED: "state = states[tau + 1 if n <= T else tau]"}),
    Mistake("window-crosses-episodes", edits={EPISODES: ONE_STREAM}),
    Mistake(
        "window-crosses-episodes",
        edits={EPISODES: ONE_STREAM, LAST: "(after[h] not in ('end', 'goal')) * values[after[h]]"},
    ),
    Mistake("time-limit-as-terminal", edits={ENDING: "False:"}),
    Mistake("time-limit-as-terminal", edits={ENDING: "episode.truncated:"}),
    Mistake("bootstrap-from-terminal", edits={ENDING: "True:"}),
    Mistake("bootstrap-from-terminal", edits={ENDING: f"tau + n == T or {ENDING}"}),
    Mistake("bootstrap-from-wrong-state", edits={LAST: "values[states[tau + 1]]"}),
    Mistake("bootstrap-from-wrong-state", edits={LAST: "values[states[h - 1]]"}),
    Mistake("full-discount-on-short-window", edits={TAIL: "gamma**n"}),
    Mistake("bootstrap-discounted-once", edits={TAIL: "gamma"}),
    Mistake("bootstrap-discount-off-by-one", edits={TAIL: f"{TAIL} * gamma"}),
    Mistake("bootstrap-discount-off-by-one", edits={TAIL: f"{TAIL} / gamma"}),
    Mistake("bootstrap-undiscounted", edits={TAIL: "1"}),
    Mistake("no-bootstrap", edits={TAIL: "0"}),
    Mistake("rewards-undiscounted", edits={POWER: "1"}, parts="start"),
    Mistake(
        "first-reward-discounted",
        edits={"G = 0.0": "G, rewards = 0.0, [gamma * r for r in episode.rewards]"},
        parts="start",
    ),
    Mistake("reversed-discount", edits={POWER: "gamma ** (h - 1 - k)"}),
    Mistake("last-reward-dropped", edits={TIMES: "range(tau, h - 1)"}),
    Mistake("last-reward-dropped", edits={TIMES: "range(tau, min(h, T - 1))"}),
    Mistake("reward-index-shift", edits={REWARD: "[*rewards, 0][k + 1]"}),
    Mistake("reward-index-shift", edits={REWARD: "[0, *rewards][k]"}),
    Mistake("reward-index-shift", edits={REWARD: "rewards[k - 1]"}),
]
