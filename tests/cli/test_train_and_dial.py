import json

import pytest
from click.testing import CliRunner

from rlcore.cli.main import cli
from rlcore.experiments import train
from rlcore.loading import Recipe


def run(command, status=0, charset="utf-8"):
    result = CliRunner(charset=charset).invoke(cli, command.split())
    assert result.exit_code == status, result.output
    return result.output


def words(output):
    return [line.split() for line in output.splitlines()]


def test_train_says_what_it_runs_and_prints_what_python_gives():
    output = run("train -n 1,inf --alpha 0.2 --runs 3 --episodes 4 --seed 2")
    assert output.startswith("Training NStepTD on RandomWalk(size=19")
    errors = train(n=1, alpha=0.2, runs=3, episodes=4, seed=2).errors[:, 3]
    cell = ["3", f"{errors.mean():.3f}", "±", f"{errors.std(ddof=1) / 3**0.5:.3f}"]
    assert cell in [line[:4] for line in words(output)]
    assert "Final V of run 0: n = ∞" in output and "Return per episode" in output


def test_figure_7_4_is_one_command():
    output = run(
        "train --env gridworld --estimator sarsa -n 1,10 --episodes 1 --runs 1 "
        "--actions RRURUURRRDDRDDLLU"
    )
    _, one, ten = output.split("Final max Q")
    assert [sum(map(table.count, "↑↓←→")) for table in (one, ten)] == [1, 10]


def test_many_settings_are_folded_to_fit_the_page():
    output = run("train --estimator td,lambda -n 1,2,4 --runs 2 --episodes 2 --set size=5")
    assert max(map(len, output.splitlines())) <= 80
    assert output.count("λ-return, n = 4") == 2


def test_a_grids_true_values_follow_the_learned_ones():
    assert "True V" in run("train --env maze --gamma 0.9 --runs 1 --episodes 1")


@pytest.mark.parametrize("command", ["train --runs 2 --episodes 2 -n 1,inf", "dial --episodes 9"])
def test_a_stream_that_cannot_encode_greek_gets_words(command):
    output = run(command, charset="ascii")
    assert "gamma = 1" in output and "\\" not in output


def test_the_dial_shows_one_visit_and_says_what_it_measures():
    output = run("dial --episodes 50 -n 1,2")
    assert "V(15) is now 0.0518; its true value is 0.5." in output
    assert ["1", "0.000", "16", "0.145", "0.145"] in words(output)
    assert ["Monte", "Carlo", "1.000", "the", "end", "-", "1.000"] in words(output)
    assert "not the speed of learning" in " ".join(output.split())


@pytest.mark.parametrize("state", ["2,0", "(2,0)"])
def test_the_dial_takes_a_cell_and_an_action(state):
    command = "dial --env cliff --estimator sarsa --warmup 50 --episodes 30 --max-steps 100"
    assert "Q((2,0), up) is now" in run(f"{command} --policy uniform --state {state} --action up")


@pytest.mark.parametrize(
    "command, message",
    [
        ("train --plot curves.jpg", "must end in .png"),
        ("dial --plot nowhere/dial.png", "a folder that exists"),
        ("train --runs 0", "runs must be"),
        ("train --set sizes=5", "Did you mean 'size'"),
        ("train --env missing.txt", "Cannot read the map missing.txt"),
        ("dial --state north", "'north' is not a non-terminal state"),
        ("dial --state [1]", "[1] is not a non-terminal state"),
    ],
)
def test_bad_input_gets_one_message(command, message):
    output = run(command, status=2)
    assert message in output and "Traceback" not in output


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--set sigma=0,0.5,1 --decay sigma=1:0.9", [(0, 1), (0.5, 1), (1, 1), (1, 0.9)]),
        ("--set sigma=0.5 --decay sigma=1:0.9", [(0.5, 1), (1, 0.9)]),
        ("--set sigma=0,1 --decay sigma=1,0.9", [(0, 1), (1, 1), (1, 0.9)]),
        ("--decay sigma=1:0.9,1:0.5", [(1, 0.9), (1, 0.5)]),
    ],
)
def test_a_decay_with_a_start_is_one_more_setting(options, expected):
    command = "train --estimator q-sigma --policy uniform --runs 1 --episodes 3 --format json"
    lines = list(map(json.loads, run(f"{command} {options}").splitlines()))
    assert [tuple(line["settings"].values()) for line in lines] == expected
    recipe = Recipe(estimator="q-sigma", policy="uniform")
    for line, (sigma, factor) in zip(lines, expected, strict=True):
        alone = train(
            recipe, runs=1, episodes=3, settings={"sigma": sigma}, decay={"sigma": factor}
        )
        assert line["errors"] == pytest.approx(alone.errors[0])
