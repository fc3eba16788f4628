"""The trace, compare and the quiz, with tables and estimators that do more than the usual."""

import io
import json
import random
import re

import numpy as np
import pytest

import rlcore
from rlcore import EligibilityTraces, NStepLearner, NStepTD, RandomWalk, UniformPolicy
from rlcore.display.console import Output
from rlcore.quiz.asking import Quiz
from rlcore.quiz.questions import questions
from rlcore.quiz.worksheet import write_worksheet
from rlcore.tracing import compare, selection, trace


class Linear(rlcore.ValueTable):
    """V(s) = w₀ + w₁·(s − 3), by semi-gradient descent."""

    holds = "V"

    def __init__(self):
        self.w = np.zeros(2)

    def __getitem__(self, s):
        return float(self.w @ (1, s - 3))

    def __setitem__(self, s, value):
        raise AssertionError("Nothing but learn may change this table.")

    def learn(self, s, target, alpha, weight, window):
        self.w += alpha * weight * (target - self[s]) * np.array((1, s - 3))


def learner(values, estimator=None, **settings):
    env = RandomWalk(5)
    settings = {"n": 1, "alpha": 0.5, **settings}
    return NStepLearner(env, UniformPolicy(env), values, estimator or NStepTD(), **settings)


def traced(learner, *args, **kwargs):
    out = io.StringIO()
    trace(learner, *args, out=out, **kwargs)
    return out.getvalue()


def test_the_trace_shows_what_a_table_of_features_holds():
    # The last step has error 1 in E, whose features are (1, 2). So w = (0.5, 1).
    page = traced(learner(Linear()), actions="rrr")
    assert "V(E) : 0 → 2.5   by the table's own update" in page
    assert "V(A) 0 → −1.5   V(B) 0 → −0.5   V(C) 0 → 0.5   V(D) 0 → 1.5" in page
    last = json.loads(traced(learner(Linear()), actions="rrr", format="jsonl").splitlines()[-2])
    assert last["others"] == [[1, 0, -1.5], [2, 0, -0.5], [3, 0, 0.5], [4, 0, 1.5]]


def test_compare_asks_the_table_what_each_update_would_do():
    class Doubled(NStepTD):
        def estimate(self, window, values):
            return 2 * super().estimate(window, values)

    out = io.StringIO()
    compare(Doubled(), NStepTD(), learner(Linear()), actions="rrr", out=out)
    assert re.findall(r"V\(E\) : 0 → (\S+)", out.getvalue()) == ["5", "2.5"]


def test_the_quiz_does_not_ask_for_a_value_that_only_the_table_knows(tmp_path):
    run, out = learner(Linear()), io.StringIO()
    asked = list(questions(run, 1, "rrr", changed=True))
    Quiz(run, Output(out), iter(["E", "1"]).__next__, lambda *a, **k: []).run(asked)
    assert "Score: 2 of 2." in out.getvalue() and "0 → 2.5" in out.getvalue()
    sheet, _ = write_worksheet(run, asked, tmp_path / "sheet.txt", "Sheet")
    assert "The table before update 1" in sheet.read_text(encoding="utf-8")


def test_one_error_fans_out_over_the_earlier_states():
    table = EligibilityTraces(RandomWalk(5), NStepTD(), lam=0.5)
    rows = re.findall(r"V\((.)\) +z = (\S+) +█* +0 → (\S+)", traced(learner(table), actions="rrr"))
    assert rows == [("E", "1", "0.5"), ("D", "0.5", "0.25"), ("C", "0.25", "0.125")]


def test_a_cut_of_the_traces_is_told_only_after_an_exploratory_action():
    estimator = rlcore.NStepQLearning()
    table = EligibilityTraces(RandomWalk(5), estimator)
    table[4, "right"] = table[5, "left"] = 1
    steps = traced(learner(table, estimator), actions="rrr").split("\nt = ")[1:]
    assert ["were cut" in step for step in steps] == [False, False, True]


SHARED = np.random.default_rng()


@pytest.mark.parametrize("source", ["random", "global", "own"])
def test_a_table_that_draws_at_first_read_learns_the_same_however_it_is_traced(source):
    def fresh():
        random.seed(1)
        SHARED.bit_generator.state = np.random.default_rng(1).bit_generator.state

        class Lazy(rlcore.ValueTable):
            holds, entries = "V", {}

            def __init__(self):
                self.rng = random.Random(1)

            def __getitem__(self, key):
                rng = {"random": random, "global": SHARED, "own": self.rng}[source]
                if key not in self.entries:
                    self.entries[key] = rng.random()
                return self.entries[key]

            def __setitem__(self, key, value):
                self.entries[key] = value

        return learner(Lazy(), n=2, max_steps=3)

    alone = fresh()
    alone.train(4)
    for format in ("text", "jsonl"):
        watched = fresh()
        traced(watched, 4, format=format)
        assert watched.values.entries == alone.values.entries


class Writing(NStepTD):
    def estimate(self, window, values):
        values[window.states[0]] += 1
        return super().estimate(window, values)


@pytest.mark.parametrize("other", [Writing(), NStepTD()])
def test_compare_says_that_an_estimator_wrote_to_the_table(other):
    for pair in [(Writing(), other), (other, Writing())]:
        with pytest.raises(rlcore.ContractError, match=r"Writing wrote to the table.*V\(C\)"):
            compare(*pair, out=io.StringIO())


def test_the_trace_says_that_an_estimator_wrote_to_the_table():
    run = learner(rlcore.StateValues(RandomWalk(5)), Writing())
    assert "wrote to the table:  V(C) 0 → 1" in traced(run, actions="r")
    assert run.values[3] == 0.5


@pytest.mark.parametrize(
    "states, why",
    [
        ([3, 4], "10 steps: the world has no terminal"),
        ([], "50 steps: the policy"),
        ([3, 4, 5], "100 steps: the policy"),
    ],
)
def test_an_episode_that_never_ends_does_not_flood_the_screen(states, why, monkeypatch):
    for name, value in {"PATIENCE": 10, "MOST_STEPS": 50, "MOST_STEPS_TO_AN_END": 100}.items():
        monkeypatch.setattr(selection, name, value)
    monkeypatch.setattr(RandomWalk, "states", lambda self: states)
    env, policy = RandomWalk(5), rlcore.FixedPolicy({3: {"right": 1}, 4: {"left": 1}})
    run, out = NStepLearner(env, policy, rlcore.StateValues(env), NStepTD(), n=1), io.StringIO()
    with pytest.raises(rlcore.RunError, match=why):
        trace(run, out=out)
    assert out.getvalue().count("takes") == 11
    run.max_steps = 120
    assert traced(run).count("takes") == 120


def test_a_long_episode_that_ends_is_shown_whole(monkeypatch):
    whole = traced(learner(rlcore.StateValues(RandomWalk(5)), n=3), 5)
    monkeypatch.setattr(selection, "PATIENCE", 2)
    assert traced(learner(rlcore.StateValues(RandomWalk(5)), n=3), 5) == whole


def test_continuous_states_are_rounded_for_people_and_whole_for_programs():
    class Drift(rlcore.Environment):
        continuous = True

        def actions(self, state):
            return ["go"]

        def reset(self, rng):
            return (1 / 3, 0.0)

        def step(self, action, rng):
            return rlcore.Outcome((2 / 3, 1e-5), 1, truncated=True)

    class Flat(Linear):
        def __getitem__(self, s):
            return float(self.w[0])

        def learn(self, s, target, alpha, weight, window):
            self.w[0] += alpha / 4 * (target - self[s])

    def run(format):
        env = Drift()
        parts = env, UniformPolicy(env), Flat(), NStepTD()
        return traced(NStepLearner(*parts, n=1, alpha=2), format=format)

    assert "G = R₁ + γ·V(0.6667,1e-05)" in run("text") and "0 → 0.5" in run("text")
    assert f"V({2 / 3},1e-05)" in run("jsonl")
