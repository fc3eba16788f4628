"""Every benchmark beside its baseline, as the tables of docs/performance.md.

python tests/benchmarks/run.py [sweep] [loop] [off_policy] [growth] [commands] [grading]
"""

import importlib.util
import io
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import baselines
import class_grading
import numpy as np

import rlcore
from rlcore import experiments, tracing
from rlcore.experiments.runs import fresh
from rlcore.experiments.sweeps import NS
from rlcore.loading import Recipe

HERE = Path(__file__).resolve().parent
RLCORE = [sys.executable, "-m", "rlcore"]
FILES = {
    "mine.py": """from rlcore import ReturnEstimator
class Mine(ReturnEstimator):
    learns = "V"
    def estimate(self, window, values):
        G = sum(window.gamma**k * r for k, r in enumerate(window.rewards))
        if not window.terminated:
            G += window.gamma ** len(window.rewards) * values[window.states[-1]]
        return G
""",
    "rightward.py": """from rlcore import FixedPolicy
policy = FixedPolicy({state: {"left": 0.4, "right": 0.6} for state in range(1, 20)})
""",
    "big.txt": "S" + "." * 99 + "\n" + ("." * 100 + "\n") * 98 + "." * 99 + "G\n",
}
# Started from a small process, since a child's peak memory counts what its parent held.
MEASURE = """import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss, status)
"""


def process(command):
    """Seconds for the whole process, and the megabytes of its largest process."""
    report = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)])
    seconds, peak, status = map(float, report.split())
    assert status == 0, command
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def side_by_side(commands, rounds):
    """Median seconds and megabytes of each command, run in turns after one round of warming up."""
    results = [[process(command) for command in commands] for _ in range(rounds + 1)]
    return np.median(results[1:], axis=0)


def timed(function):
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def sweep():
    if not importlib.util.find_spec("numba"):
        sys.exit("The sweep's baseline needs numba: pip install numba")
    commands = {
        "numba, warm cache": [sys.executable, HERE / "numba_sweep.py"],
        "`rlcore sweep`": [*RLCORE, "sweep"],
        "`rlcore sweep --estimator mine.py`": [*RLCORE, "sweep", "--estimator", "mine.py"],
    }
    if shutil.which("taskset"):
        commands["`rlcore sweep`, held to one core"] = ["taskset", "-c", "0", *RLCORE, "sweep"]
    results = side_by_side(commands.values(), rounds=21)
    table(
        ["Program", "Seconds", "MB", "Speed"],
        (
            [name, f"{seconds:.3f}", f"{mb:.0f}", f"{results[0, 0] / seconds:.2f}×"]
            for name, (seconds, mb) in zip(commands, results, strict=True)
        ),
    )


def loop():
    def ours(episodes, **settings):
        return sum(end.length for end in Recipe(n=4, **settings)().train(episodes))

    sarsa = partial(baselines.sarsa_on_the_cliff, 2000, 4)
    cliff = partial(ours, 2000, env="cliff", estimator="sarsa")
    pairs = {
        "SARSA on the cliff, script with `np.argmax(row)`": (sarsa, cliff),
        "The same, script with `row.argmax()`": (partial(sarsa, np.ndarray.argmax), cliff),
        "TD on the walk": (partial(baselines.td_on_the_walk, 500, 4), partial(ours, 500)),
    }

    def row(name):
        rounds = [[np.divide(*timed(f)) * 1e6 for f in pairs[name]] for _ in range(15)]
        theirs, mine = np.median(rounds, axis=0)
        return [name, f"{theirs:.2f}", f"{mine:.2f}", f"{theirs / mine:.2f}×"]

    table(["n = 4", "Script, µs a step", "rlcore, µs a step", "Speed"], map(row, pairs))


def off_policy():
    def row(name):
        recipe = Recipe(estimator=name, policy="uniform", target_policy="rightward.py")
        with ThreadPoolExecutor(1) as one_core:
            shortcut, _ = timed(partial(experiments.sweep, recipe, executor=one_core))
        # The learner alone, with no scoring, at one of the 50 α and on 20 of the 100 runs.
        learners = [fresh(recipe(), run, 0, n=n) for run in range(20) for n in NS]
        plain = timed(lambda: [learner.train(10) for learner in learners])[0] * 250
        return [f"`{name}`", f"{plain:.0f}", f"{shortcut:.2f}", f"{plain / shortcut:.0f}×"]

    names = ["off-policy-td", "per-decision-td", "off-policy-sarsa", "expected-sarsa", "q-sigma"]
    table(["Estimator", "Plain loop, s", "Shortcut, s", "Speed"], map(row, names))


def command_rows(lines, rounds):
    for line in lines:
        ((seconds, mb),) = side_by_side([[*RLCORE, *line.split()]], rounds)
        yield [f"`rlcore {line}`", f"{seconds:.2f}", f"{mb:.0f}"]


def growth():
    lines = ["--runs 1000", "--runs 10000", "--episodes 100", "--episodes 1000"]
    table(["Command", "Seconds", "MB"], command_rows([f"sweep {line}" for line in lines], 1))


def first_line():
    started = time.perf_counter()
    with subprocess.Popen([*RLCORE, "trace"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        seconds = time.perf_counter() - started
        child.stdout.read()
    return seconds


def commands():
    walk = "--env random-walk --set size=1001"
    subprocess.run([*RLCORE, "start", "work"], check=True, stdout=subprocess.DEVNULL)
    small = ["--help", "trace", "compare mine.py td", "train", "dial", "quiz --worksheet"]
    shutil.copy(class_grading.COURSE / "ex12_tree_backup.py", "work")
    small += ["check work/ex12_tree_backup.py"]
    large = [
        f"trace {walk} --max-steps 100000 --seed 1",
        f"trace {walk} --max-steps 100000 --seed 1 --format jsonl",
        f"trace {walk} --max-steps 1000 -n 512",
        "trace --env big.txt --estimator sarsa --max-steps 1000",
        "trace --env gym:Taxi-v4 --estimator tree-backup --target-policy greedy -n 8",
        f"train {walk} --max-steps 100000 --episodes 5 --runs 2",
        "train --env big.txt --gamma 0.99 --max-steps 10000 --episodes 20 --runs 2",
        "train --env gym:Taxi-v4 --estimator sarsa --episodes 500 --runs 2",
        f"sweep {walk} --max-steps 10000",
        "sweep -n 1,2,4,8,16,32,64,128,256,512",
        "sweep --env cliff --estimator sarsa --alpha 0.1,0.3,0.5 --episodes 100 --runs 10",
        "dial --env gridworld --gamma 0.95",
    ]
    seconds = statistics.median(first_line() for _ in range(11))
    rows = [["The first line of `rlcore trace`", f"{seconds:.2f}", ""], *command_rows(small, 5)]
    table(["Command", "Seconds", "MB"], [*rows, *command_rows(large, 1)])

    long_walk = Recipe(settings={"size": 1001}, max_steps=100_000, seed=1)
    taxi, big = Recipe(env="gym:Taxi-v4")(), Recipe(env="big.txt")()
    calls = {
        "`sweep()`": experiments.sweep,
        "`train`, 1,001 states, 2 runs of 5 episodes": partial(
            experiments.train, long_walk, runs=2, episodes=5
        ),
        "`dial`, 19 states": partial(experiments.dial, Recipe()),
        "`trace`, 100,000 steps": lambda: tracing.trace(long_walk(), out=io.StringIO()),
        "`optimal_values`, Taxi": partial(rlcore.optimal_values, taxi.env, 0.99),
        "`true_values`, 100 × 100": partial(rlcore.true_values, big.env, big.policy, 1.0),
        "`optimal_values`, 100 × 100": partial(rlcore.optimal_values, big.env, 0.99),
    }
    table(["Call", "Seconds"], ([name, f"{timed(call)[0]:.2f}"] for name, call in calls.items()))


def grading():
    print()
    class_grading.main()


if __name__ == "__main__":
    benchmarks = {f.__name__: f for f in (sweep, loop, off_policy, growth, commands, grading)}
    chosen, sys.argv[1:] = sys.argv[1:] or list(benchmarks), []
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, text in FILES.items():
            Path(name).write_text(text, encoding="utf-8")
        for name in chosen:
            benchmarks[name]()
