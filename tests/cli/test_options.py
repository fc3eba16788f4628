"""Lists of settings, saved tables, and the formats of `train`."""

import csv
import json

import pytest
from click.testing import CliRunner

from rlcore.cli.main import cli
from rlcore.experiments import train
from rlcore.loading import Recipe

BRIEF = "--runs 1 --episodes 1 --max-steps 5"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(cli, command.split())
    assert result.exit_code == status, result.output
    return result.output if status else result.stdout


def lines(command):
    return [json.loads(line) for line in run(f"{command} --format json").splitlines()]


def test_each_line_has_the_listed_settings_that_its_parts_take():
    found = lines(
        f"train --estimator td,q-sigma --set sigma=0,1 --epsilon 0.1,0.3 --set size=5 {BRIEF}"
    )
    assert [(line["estimator"], line["settings"]) for line in found] == [
        ("td", {}),
        *(("q-sigma", {"epsilon": e, "sigma": s}) for e in (0.1, 0.3) for s in (0, 1)),
    ]


def test_trains_json_and_csv_hold_what_python_gives():
    options = "train --env cliff --estimator sarsa --runs 2 --episodes 3 --max-steps 9 --gamma 0.5"
    recipe = Recipe(env="cliff", estimator="sarsa", max_steps=9, gamma=0.5)
    result = train(recipe, runs=2, episodes=3, settings={"epsilon": 0.5}, decay={"alpha": 0.5})
    options += " --epsilon 0.1,0.5 --decay alpha=0.5"
    line = lines(options)[1]
    assert (line["n"], line["alpha"], line["errors"]) == (4, 0.1, None)
    assert line["returns"] == result.returns.mean(axis=0).tolist()
    assert line["greedy_return"] == pytest.approx(result.greedy_returns.mean())
    rows = list(csv.DictReader(run(f"{options} --format csv").splitlines()))
    returns = [float(row["return"]) for row in rows if row["epsilon"] == "0.5"]
    assert returns == result.returns.ravel().tolist() and rows[0]["error"] == ""


def test_tables_can_be_listed_and_traces_bring_their_own_n():
    plain, *traces = lines("sweep --values state-values,traces --set lam=0,1 --alpha 0.3 --runs 2")
    assert (plain["settings"], len(plain["n"])) == ({"values": "state-values"}, 6)
    assert (traces[0]["settings"], traces[0]["n"]) == ({"values": "traces", "lam": 0}, [1])
    assert traces[0]["mean"][0] == pytest.approx(plain["mean"][0])


def test_a_point_of_figure_12_8():
    (line,) = lines("sweep --values traces --set lam=0.4 --set trace=dutch --alpha 0.72")
    assert round(line["mean"][0][0], 6) == 0.276690


def test_a_sweep_says_in_how_many_runs_the_greedy_policy_never_ends():
    options = "--env windy --estimator sarsa -n 1 --alpha 0.5 --runs 2 --episodes 1 --max-steps 500"
    endless = lines(f"train {options}")[0]["never_ends"]
    assert lines(f"sweep {options} --metric greedy")[0]["never_ends"] == [[endless]]
    assert f"never ends in {endless} run" in run(f"sweep {options} --metric greedy")


def test_brackets_and_quotes_make_one_value(tmp_path):
    (tmp_path / "f.py").write_text(
        "import rlcore\nclass Mine(rlcore.NStepTD):\n    def __init__(self, x=None): pass"
    )
    found = lines(f"train --estimator f.py --set x=(1,2),'a,b',no,=cmd {BRIEF}")
    assert [line["settings"]["x"] for line in found] == [[1, 2], "a,b", False, "=cmd"]
    assert "'=cmd" in run(f"train --estimator f.py --set x=1,=cmd {BRIEF} --format csv")


def test_no_means_false_and_a_random_lake_follows_the_seed():
    pytest.importorskip("gymnasium")

    def lake(seed=0, **settings):
        return Recipe(env="gym:FrozenLake-v1", seed=seed, settings=settings)().env

    assert [len(lake(is_slippery=x).transitions(0, 1)) for x in ("no", "Off", "yes")] == [1, 1, 3]
    maps = [lake(seed, map_name=None).gymnasium_env.unwrapped.desc.tolist() for seed in (1, 1, 2)]
    assert maps[0] == maps[1] != maps[2]
    assert "yes or no" in run("train --env gym:FrozenLake-v1 --set is_slippery=nope", status=2)


def test_a_saved_table_is_where_another_command_starts():
    cliff = "--env cliff --estimator q-learning -n 1"
    run(f"train {cliff} --alpha 1 --runs 1 --episodes 150 --save q.json")
    (line,) = lines(f"train {cliff} --load q.json --frozen --runs 1 --episodes 2")
    assert (line["returns"], line["greedy_return"]) == ([-13, -13], -13)
    run(f"train {cliff} --load q.json --frozen --policy uniform {BRIEF} --save same.json")
    with open("q.json") as first, open("same.json") as second:
        assert json.load(first) == json.load(second)
    assert "Q((3,0), up) is now −13" in run(f"dial {cliff} --load q.json --episodes 5")
    assert "another world" in run("trace --env windy --estimator sarsa --load q.json", status=2)


OWN = """import gymnasium, rlcore
class Line(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(2)
    def reset(self, seed=None, options=None):
        self.at = 0
        return 0, {}
    def step(self, action):
        self.at += action
        return self.at, -1, self.at == 2, False, {}
class Averages(rlcore.ValueTable):
    holds = "Q"
    def __init__(self): self.q = {}
    def __getitem__(self, key): return self.q.get(key, 0.0)
    def __setitem__(self, key, value): self.q[key] = value
    def learn(self, key, target, alpha, weight, window):
        self[key] += alpha / 4 * (target - self[key])
"""


def test_a_users_q_table_in_a_plain_gymnasium_world_with_alpha_above_1(tmp_path):
    pytest.importorskip("gymnasium")
    (tmp_path / "f.py").write_text(OWN)
    options = "--env f.py --values f.py --estimator sarsa -n 1 --alpha 2 --runs 1 --episodes 20"
    output = run(f"train {options}")
    assert "−2.000" in output and "Estimated by playing" in output
    assert lines(f"sweep {options} --metric greedy")[0]["mean"] == [[pytest.approx(-2)]]


def test_a_script_with_its_own_loop_is_not_run_and_is_pointed_to_the_audit(tmp_path):
    (tmp_path / "loop.py").write_text("1 / 0\nwhile True:\n    s, r, done = env.step(a)")
    assert "rlcore.grading.audit" in run("trace --estimator loop.py", status=2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "command", ["train --runs 2", "sweep -n 1 --alpha 0.1,0.5 --runs 2", "dial"]
)
def test_the_largest_rewards_end_in_no_raw_error(command):
    pytest.importorskip("matplotlib")
    options = "--set left_reward=1e308 --set size=3 --episodes 9 --plot a.svg"
    result = CliRunner().invoke(cli, f"{command} {options}".split())
    assert result.exit_code == 0 or result.output.splitlines()[-1].startswith("Error: ")
    assert "nan" not in result.output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --set size=5 --set size=7", "gives size twice"),
        ("trace --set size=5 --set size=7", "gives size twice"),
        ("train --decay alpha=0.9 --decay alpha=0.5", "gives alpha twice"),
        ("train --estimator sarsa --epsilon 0.1 --set epsilon=0.2", "both give epsilon"),
        ("trace --epsilon 0.3", "No part of this run takes epsilon"),
        ("sweep --estimator sarsa --policy softmax --epsilon 0.3", "takes epsilon"),
        ("train --decay sigma=0.9", "has a parameter 'sigma'"),
        ("sweep --episodes 1000000000", "from 1 to 20,000,000"),
        ("sweep --episodes 1e9", "from 1 to 20,000,000, but it is 1000000000"),
        ("train --steps 1e12", "steps must be"),
        ("dial --episodes 1e9", "from 1 to 1,000,000"),
        ("dial --warmup 1e9", "warmup must be"),
        ("sweep --alpha 0.5,2", "at most 1"),
        ("sweep --values traces -n 1,4", "Traces need n = 1"),
        ("sweep --metric greedy", "needs action values"),
        ("train -n 1,2 --save t.json", "these lists make 2"),
        ("train --smooth 5", "Add --plot"),
    ],
)
def test_bad_input_is_refused_before_anything_is_printed(command, message):
    output = run(command, status=2)
    assert message in output and output.count("\n") == 1
