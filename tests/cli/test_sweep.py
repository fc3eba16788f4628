"""`rlcore sweep`, and through it the shared options and the handling of errors."""

import csv
import json
import os
import signal
import subprocess
import sys

import pytest

from rlcore.cli.main import cli
from rlcore.experiments import sweep

SMALL = ["-n", "1,inf", "--alpha", "0.1,0.5", "--runs", "5"]
MINE = """import rlcore
print("loading")
def helper(G):
    return {}
class Mine(rlcore.NStepTD):
    def estimate(self, window, values):
        return helper(super().estimate(window, values))
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    def run_sweep(*arguments, mine="G"):
        (tmp_path / "mine.py").write_text(MINE.format(mine), encoding="utf-8")
        with pytest.raises(SystemExit) as exit_:
            cli(["sweep", *arguments])
        return (exit_.value.code, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return run_sweep


def test_text_says_what_ran_and_fits_80_columns_in_ascii():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii", "COLUMNS": "80"}
    command = [sys.executable, "-m", "rlcore", "sweep"]
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert lines[0] == "Sweep of NStepTD on RandomWalk(size=19, left_reward=-1)"
    assert "4 0.38 0.267322 0.005782 <- best" in [" ".join(line.split()) for line in lines]
    assert max(map(len, lines)) <= 80


def test_json_has_a_line_for_each_estimator_and_none_of_the_users_prints(run):
    status, out, err = run("--estimator", "td,mine.py", "--format", "json", *SMALL)
    expected = sweep(n=[1, float("inf")], alpha=[0.1, 0.5], runs=5)
    assert (status, err) == (0, "loading\n")
    assert list(map(json.loads, out.splitlines())) == [
        {
            "estimator": name,
            "metric": "rms",
            "n": [1, "inf"],
            "alpha": [0.1, 0.5],
            "mean": expected.mean.tolist(),
            "stderr": expected.stderr.tolist(),
            "settings": {},
        }
        for name in ("td", "mine.py")
    ]


def test_csv_has_a_row_for_each_cell(run):
    rows = list(csv.DictReader(run("--format", "csv", *SMALL)[1].splitlines()))
    assert [(row["n"], row["alpha"]) for row in rows] == [
        (n, alpha) for n in ("1", "inf") for alpha in ("0.1", "0.5")
    ]
    assert float(rows[1]["mean"]) == pytest.approx(sweep(n=1, alpha=0.5, runs=5).mean[0, 0])


def test_a_diverged_cell_is_null_in_json_and_named_in_text(run):
    explosive = {"mine": "1e200 * G + 1"}
    arguments = ["--estimator", "mine.py", "-n", "1", "--alpha", "0.1,0.5", "--runs", "5"]
    out = run(*arguments, "--format", "json", **explosive)[1]
    assert json.loads(out)["mean"] == [[None, None]]
    assert "diverged" in run(*arguments, **explosive)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-n 0", "n must be a whole number"),
        ("-n 1,2.5", "it is 2.5"),
        ("--alpha nan", "alpha must be"),
        ("--gamma 0,9", "gamma must be a number from 0 to 1, but it is '0,9'"),
        ("--epsilon 2", "epsilon must be"),
        ("--episodes 0", "episodes must be"),
        ("--max-steps x", "max_steps must be"),
        ("--seed -1", "seed must be"),
        ("--env clif", "Did you mean 'cliff'"),
        ("--estimator mine", "write mine.py"),
        ("--estimator sarsa --values state-values", "holds Q"),
        ("--set sise=5", "Did you mean 'size'"),
        ("--set size", "NAME=VALUE"),
        ("--set size=five", "size must be"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, arguments, message):
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_an_exception_shows_the_users_frames_only(run):
    status, _, err = run("--estimator", "mine.py", *SMALL, mine="G / 0")
    frames = [line for line in err.splitlines() if line.startswith("  File")]
    assert status == 1
    assert [frame.split()[-1] for frame in frames] == ["estimate", "helper"]
    assert err.splitlines()[-1].startswith("ZeroDivisionError")


def test_a_syntax_error_shows_its_line(run):
    status, _, err = run("--estimator", "mine.py", mine="G +")
    assert status == 1
    assert 'mine.py", line 4' in err
    assert "user_code" not in err


LIMITED = ["--max-steps", "100"]
SPAWNING = """import multiprocessing, sys
from rlcore.cli.main import main
from rlcore.support import pool as parallel
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    cores = int(sys.argv.pop())
    parallel.WORTH_A_POOL, parallel.cores = 0, lambda: cores
    main()
"""


def test_spawned_workers_load_a_users_file_and_give_the_same_numbers(tmp_path):
    (tmp_path / "mine.py").write_text(MINE.format("G").replace("TD", "Sarsa"), encoding="utf-8")
    command = [sys.executable, "-c", SPAWNING, "sweep", "--estimator", "mine.py", *SMALL]
    alone, shared = (
        subprocess.run(
            [*command, *LIMITED, "--format", "json", cores], cwd=tmp_path, capture_output=True
        )
        for cores in ("1", "3")
    )
    assert json.loads(alone.stdout) == json.loads(shared.stdout)
    assert alone.stderr.count(b"loading") == 1 < shared.stderr.count(b"loading")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups to signal")
def test_ctrl_c_ends_a_long_sweep_quietly():
    command = [sys.executable, "-m", "rlcore", "sweep", "--env", "cliff", "--estimator", "sarsa"]
    command += ["--runs", "10000"]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **streams) as child:
        assert any(line.startswith("Sweeping") for line in child.stderr)
        os.killpg(child.pid, signal.SIGINT)
        try:
            assert child.communicate(timeout=30)[1].strip() == "Aborted!"
        finally:
            child.kill()
