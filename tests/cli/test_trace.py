import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import rlcore
from rlcore.cli.main import cli

MINE = """
import rlcore

class Mine(rlcore.ReturnEstimator):
    learns = "V"

    def estimate(self, window, values):
        print("estimating", window.tau)
        return sum(window.rewards) + window.gamma * values[window.states[-1]]

class Line(rlcore.Environment):
    def actions(self, state): return ["go"]
    def reset(self, rng):
        self.at = 0
        return "s0"
    def step(self, action, rng):
        self.at += 1
        return rlcore.Outcome(f"s{self.at}", 1, terminated=self.at == 4)

class Right(rlcore.Policy):
    def probabilities(self, state): return {"right": 1}

class Table(rlcore.ValueTable):
    holds = "V"
    def __init__(self): self.entries = {}
    def __getitem__(self, key): return self.entries.get(key, 2)
    def __setitem__(self, key, value): self.entries[key] = value
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE, encoding="utf-8")


def trace(arguments=""):
    return CliRunner().invoke(cli, ["trace", *arguments.split()])


def test_with_no_options_it_shows_waiting_bootstrapping_and_the_flush_and_says_what_to_try():
    page = trace().output
    assert page.index("No update yet") < page.index("0.81·0.5 = 0.405") < page.index("Flush")
    assert "C ── 0 ─→ D" in page and "γ²·V(E)" in page and "window is the steps" in page
    assert len(page.splitlines()) <= 45 and page.endswith("rlcore trace --step\n")


def test_the_letters_are_only_labels():
    events = [json.loads(line) for line in trace("--format jsonl").output.splitlines()]
    assert [e["state"] for e in events if "state" in e] == [3, 4, 3, 2, 1, 2, 3, 4, 5]
    assert [t["label"] for t in events[3]["terms"]] == ["R1", "R2", "R3", "V(2)"]
    assert trace("--state 3").output == trace("--state c").output != trace("--state 4").output


def test_gymnasiums_actions_go_by_their_names():
    page = trace("--env gym:Taxi-v4 --estimator sarsa --actions south,pick,3").output
    assert [name in page for name in ("takes south", "takes pickup", "takes west")] == [True] * 3


@pytest.mark.parametrize("command", ["trace --out", "quiz --worksheet"])
def test_a_map_is_not_written_over(command, tmp_path):
    (tmp_path / "ice.txt").write_text("S.G\n", encoding="utf-8")
    result = CliRunner().invoke(cli, f"{command} ice.txt --env ice.txt".split())
    assert result.exit_code == 2 and (tmp_path / "ice.txt").read_text(encoding="utf-8") == "S.G\n"
    assert not (tmp_path / "ice-key.txt").exists()


def test_a_frozen_table_is_followed_and_a_circle_is_cut_short(tmp_path):
    env = rlcore.RandomWalk(5)
    Q = rlcore.ActionValues(env)
    Q[3, "right"] = Q[4, "left"] = 1
    rlcore.save_table(Q, env, tmp_path / "q.json")
    page = trace("--estimator sarsa --load q.json --frozen").output
    assert page.count("In C, takes right") == page.count("In D, takes left") == 100
    assert "learning nothing" in page and "G =" not in page


def test_a_named_environment_gives_the_run_that_python_gives():
    lines = trace("--env random-walk --seed 3 --episodes 2 --format jsonl").output.splitlines()
    env = rlcore.RandomWalk()
    parts = env, rlcore.UniformPolicy(env), rlcore.StateValues(env), rlcore.NStepTD()
    events = rlcore.NStepLearner(*parts, n=3, alpha=0.5, gamma=0.9, seed=[0, 3]).events(2)
    assert [json.loads(line).get("new") for line in lines] == [
        getattr(e, "new", None) for e in events
    ]


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("--estimator mine.py", "G = R₁ + R₂ + R₃ + γ·V(B)"),
        ("--env mine.py --values mine.py", "V(s0) : 2 → 3.084"),
        ("--policy mine.py", "3 steps, total reward 1"),
        ("--values mine.py", "0.729·2"),
        ("--set size=7 --set initial=1", "0.729·1 "),
        ("--episode 2-3 --brief", "\n      3 "),
        ("--env cliff --max-steps 5 --state 3,0", "G − V(3,0)"),
        ("--env cliff --max-steps 5 --state 0,11", "No update matched."),
    ],
)
def test_options_and_a_students_own_parts_reach_the_trace(arguments, expected):
    result = trace(arguments)
    assert result.exit_code == 0 and expected in result.output


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--step", "needs a terminal"),
        ("--step --brief", "--brief is for the printed trace"),
        ("--episode 3-1", "such as 0,10-12"),
        ("--episode 5 --episodes 2", "would not be run"),
        ("--policy mine.py --actions left", "never takes it"),
        ("--out mine.py --format text", "will not be written over"),
        ("--out nowhere/trace.html", "folder that exists"),
        ("--out trace.png", ".svg"),
        ("--out t.tex", "Cannot write a .tex file"),
        ("my_loop.py", "rlcore.grading.audit"),
        ("--width 3", "from 40"),
    ],
)
def test_bad_input_gets_a_message(arguments, message):
    result = trace(arguments)
    assert result.exit_code == 2 and message in result.output


def process(*arguments, **environment):
    command = [sys.executable, "-m", "rlcore", "trace", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env={**os.environ, **environment}, **pipes)


def test_a_students_prints_appear_once_and_stay_out_of_json():
    out, err = process("--estimator", "mine.py", "--format", "jsonl").communicate()
    taus = [event["tau"] for event in map(json.loads, out.splitlines()) if "tau" in event]
    assert err.decode().splitlines() == [f"estimating {tau}" for tau in taus] != []


def test_an_endless_trace_streams_without_greek_and_ends_quietly_with_its_reader():
    with process("--episodes", "1000000000", PYTHONIOENCODING="cp1252") as running:
        head = b"".join(running.stdout.readline() for _ in range(25))
        running.stdout.close()
        assert running.stderr.read() == b""
    assert b"gamma^3*V(B)" in head
