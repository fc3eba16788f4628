import pytest
from click.testing import CliRunner

from rlcore.cli.main import cli

Q_LEARNING = """
import rlcore

class QLearning(rlcore.ReturnEstimator):
    learns = "Q"

    def __init__(self, env):
        self.env = env

    def estimate(self, window, values):
        last = window.states[-1]
        tail = 0 if window.terminated else max(values[last, a] for a in self.env.actions(last))
        return window.rewards[0] + window.gamma * tail
"""


@pytest.mark.parametrize(
    "arguments, status, expected",
    [
        ("lambda td", 1, "≠"),
        ("lambda td --set lam=1", 0, "made to expose mistakes"),
        ("lambda td -n 1", 0, "They agree"),
        ("lambda td --set size=7", 1, "on RandomWalk(size=7"),
        ("q.py tree-backup", 1, "γ·max("),
        ("q.py tree-backup -n 1 --env cliff --target-policy greedy --episodes 2", 0, "They agree"),
        ("td td --actions rrr", 0, "They agree on all 3 updates."),
        ("-n 1,4", 0, "n = 1 beside n = 4"),
        ("td td -n 1,inf", 0, "The table with n = ∞"),
        ("td -n 1,2,4,8,16,32 --env random-walk", 0, "│  n = 32"),
        ("td", 2, "Name two estimators"),
        ("td sarsa", 2, "learns Q"),
        ("td sarsa -n 1,2", 2, "learn the same"),
        ("td td --set sigma=1", 2, "No part of this run"),
    ],
)
def test_compare_says_what_it_found(arguments, status, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.py").write_text(Q_LEARNING, encoding="utf-8")
    result = CliRunner().invoke(cli, ["compare", *arguments.split()])
    assert (result.exit_code, expected in result.output) == (status, True), result.output


def test_a_world_with_no_terminal_state_is_refused_as_soon_as_in_a_trace(tmp_path):
    (ring := tmp_path / "ring.py").write_text(
        "from rlcore import TableEnvironment\n"
        "env = TableEnvironment([(0, 'on', 1, 1), (1, 'on', 0, 0)], terminal=[])\n"
    )
    command = ["compare", "td", "td", "--env", str(ring)]
    result = CliRunner().invoke(cli, command)
    assert result.exit_code == 1
    assert "after 1,000 steps: the world has no terminal state" in result.output
    limited = CliRunner().invoke(cli, [*command, "--max-steps", "1100", "--episodes", "1"])
    assert "agree on all 1,100 updates" in limited.output
