import pytest
from click.testing import CliRunner

from rlcore.cli.diagram import command
from rlcore.errors import InputError

MINE = """
from rlcore import ReturnEstimator

class Mine(ReturnEstimator):
    learns = "Q"

    def __init__(self, env, beta=0.5):
        self.env, self.beta = env, beta

    def estimate(self, window, values):
        last = window.states[-1]
        return self.beta * max(values[last, a] for a in self.env.actions(last))
"""


def run(*args):
    return CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False).output


def test_a_students_estimator_stands_beside_those_of_figure_7_5(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    text = run(tmp_path / "mine.py", "--set", "beta=0.25")
    assert "β·max(" in text and "weight = ρ₁·ρ₂·ρ₃·ρ₄" in text
    run(tmp_path / "mine.py", "--plot", tmp_path / "figure.svg")
    figure = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    for words in ("OffPolicySarsa", "TreeBackup", "ExpectedSarsa", "QSigma", "Mine", "γ·π₁·[R₂"):
        assert words in figure


@pytest.mark.parametrize(
    "args, words",
    [(["-n", 7], "n"), (["--only"], "1 to 7 estimators"), (["--set", "sigm=1"], "sigma")],
)
def test_what_cannot_be_drawn_is_refused(args, words):
    with pytest.raises(InputError, match=words):
        run(*args)
