from rlcore.grading import Mistake

HINTS = [
    "Take n = 2. After step 0 you have seen one reward: is that enough for any update? And when "
    "the episode ends, which visits are still waiting?",
    "After a step t before the last, update tau = t - n + 1, but only if tau >= 0. After the last "
    "step, update each tau from max(0, T - n) up to T - 1.",
    "For n = 2 and T = 4 the schedule is [[], [0], [1], [2, 3]]. For n = 5 and T = 2 it is "
    "[[], [0, 1]]: the flush starts at 0, not at T - n = -3.",
]

PLACE = "schedule[min(due, T - 1)].append(tau)"
TIMES = "for tau in range(T)"
MISTAKES = [
    Mistake("no-flush", edits={PLACE: f"due < T and {PLACE}"}),
    Mistake("no-flush", edits={PLACE: f"(due < T or tau == 0) and {PLACE}"}),
    Mistake("short-episode-lost", edits={TIMES: "for tau in range(T if T >= n else 0)"}),
    Mistake("short-episode-lost", edits={TIMES: "for tau in range(T if T > n else 0)"}),
    Mistake("negative-tau", edits={TIMES: "for tau in range(min(0, T - n), T)"}),
    Mistake("negative-tau", edits={TIMES: "for tau in range(min(0, T - n + 1), T)"}),
    Mistake("negative-tau", edits={TIMES: "for tau in range(1 - n, T)"}),
    Mistake("n-off-by-one", edits={"    schedule: list": "    n += 1\n    schedule: list"}),
    Mistake("n-off-by-one", edits={"due = tau + n - 1": "due = tau + max(0, n - 2)"}),
]
