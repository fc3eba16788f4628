from rlcore.grading import Mistake

HINTS = [
    "Which entries of the table are not estimates at all? And if n = 4 beat n = 8 on walks of its "
    "own, could you tell whether it was better or only luckier?",
    "The error is sqrt(mean((values - true_values)[1:-1] ** 2)). Draw all the runs' walks first. "
    "Then, for each n, alpha and run: make a table of float zeros, and for each walk, learn and "
    "then score.",
    "With 2 runs of 3 walks and 4 settings, new_run is called 2 times, 8 tables are made, and each "
    "setting's result is the mean of 6 scores. Scores of 0.5, 0.4, 0.3 and 0.6, 0.4, 0.2 give 0.4.",
]

DRAW = "for walks in all_walks:"
FRESH = "values = np.zeros(size + 2)"
SCORE = "scores.append(score(values))"
LEARN = "learn(values, walk, n, alpha)"
ROOT = "np.sqrt(np.mean(errors**2))"
SHARED = "results = {}"

MISTAKES = [
    Mistake("wrong-rms", edits={"[1:-1]": ""}),
    Mistake("wrong-rms", edits={"[1:-1]": "[1:]"}),
    Mistake("wrong-rms", edits={ROOT: "np.mean(errors**2)"}),
    Mistake("wrong-rms", edits={ROOT: "np.mean(errors**2)", "[1:-1]": ""}),
    Mistake("wrong-rms", edits={ROOT: "np.sqrt(np.sum(errors**2))"}),
    Mistake("wrong-episodes-scored", edits={SCORE: f"walk is walks[-1] and {SCORE}"}),
    Mistake("wrong-episodes-scored", edits={LEARN: f"walk is walks[0] and {SCORE}; {LEARN}"}),
    Mistake("wrong-episodes-scored", edits={LEARN: SCORE, SCORE: LEARN}),
    Mistake(
        "wrong-episodes-scored",
        edits={
            LEARN: f"walk is walks[0] and {SCORE}; {LEARN}",
            "len(scores)": "(len(scores) - runs)",
        },
    ),
    Mistake(
        "walks-not-shared",
        edits={
            "[new_run() for _ in": "[0 for _ in",
            DRAW: "for walks in [new_run() for _ in all_walks]:",
        },
    ),
    Mistake("integer-table", edits={FRESH: "values = np.full(size + 2, 0)"}),
    Mistake("aliased-table", edits={SHARED: f"{SHARED}; {FRESH}", FRESH: "pass"}),
    Mistake("aliased-table", edits={"scores = []": f"scores = []; {FRESH}", FRESH: "pass"}),
    Mistake(
        "aliased-table",
        edits={
            SHARED: f"{SHARED}; tables = {{id(walks): np.zeros(size + 2) for walks in all_walks}}",
            FRESH: "values = tables[id(walks)]",
        },
    ),
]
