"""Every benchmark beside its baseline, as the tables of docs/performance.md. It needs Linux.

python tests/benchmarks/run.py [control] [figure] [jobs] [growth] [loop] [commands] [grading]
"""

import io
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import chain
from pathlib import Path

import baselines
import class_grading
import numpy as np

import rlcore
from rlcore import experiments, tracing
from rlcore.loading import Recipe

HERE = Path(__file__).resolve().parent
RLCORE = [sys.executable, "-m", "rlcore"]
CONTROL = "sweep --env windy -n 1,3,5 --alpha 0.1,0.2,0.3,0.4,0.5,0.6 --episodes 100"
MINE = """from rlcore import ReturnEstimator
class Mine(ReturnEstimator):
    learns = {!r}
    def estimate(self, window, values):
        G = sum(window.gamma**k * r for k, r in enumerate(window.rewards))
        if not window.terminated:
            G += window.gamma ** len(window.rewards) * values[{}]
        return float(G)
"""
FILES = {
    "my_td.py": MINE.format("V", "window.states[-1]"),
    "my_sarsa.py": MINE.format("Q", "window.states[-1], window.actions[-1]"),
    "rightward.py": """from rlcore import FixedPolicy
policy = FixedPolicy({state: {"left": 0.4, "right": 0.6} for state in range(1, 20)})
""",
    "jumps.py": """from rlcore import Outcome
from rlcore.environments.model import ModelEnvironment
class Jumps(ModelEnvironment):
    start = 500
    def states(self):
        return range(1, 1001)
    def actions(self, state):
        return (-1, 1)
    def transitions(self, state, action):
        ends, pay = [min(max(state + action * k, 0), 1001) for k in range(1, 101)], {0: -1, 1001: 1}
        return [(0.01, Outcome(end, pay.get(end, 0), terminated=end in pay)) for end in ends]
""",
    "big.txt": "S" + "." * 99 + "\n" + ("." * 100 + "\n") * 98 + "." * 99 + "G\n",
    "huge.txt": "S" + "." * 499 + "\n" + ("." * 500 + "\n") * 498 + "." * 499 + "G\n",
}
#: Each long job, its runs, and how few of them the plain loop is timed on.
JOBS = [
    ("sweep --env cliff --estimator sarsa --alpha 0.1,0.3,0.5,0.7,0.9", 1000, 4),
    ("train --env cliff --estimator sarsa,q-learning -n 1 --alpha 0.5 --episodes 500", 1000, 10),
    ("train --env windy --estimator sarsa -n 1 --alpha 0.5 --steps 8000", 1000, 20),
    (f"{CONTROL} --estimator q-sigma --set slip=0.1 --decay sigma=0.9", 100, 1),
    ("sweep --env cliff --estimator expected-sarsa --policy softmax -n 1,4 --alpha 0.5", 5000, 40),
    ("sweep --env cliff --estimator tree-backup --target-policy greedy -n 8 --alpha 0.5", 2000, 10),
    ("sweep --env cliff --estimator ex12_tree_backup.py -n 1,2,4 --alpha 0.2,0.5", 1000, 8),
    ("sweep --env cliff --estimator q-learning -n 1 --episodes 200 --metric greedy", 100, 1),
    ("sweep --values traces --set lam=0,0.4,0.8,0.9,0.95", 100, 1),
    ("sweep --estimator per-decision-td --target-policy rightward.py", 100, 1),
    ("sweep --env jumps.py --values aggregation --set groups=20", 100, 1),
    ("train --env gym:FrozenLake-v1 --estimator sarsa --episodes 5000", 100, 1),
    ("train --env gym:Taxi-v4 --estimator q-learning -n 1 --episodes 2000", 50, 1),
    ("sweep -n 1,2,4,8,16,32,64,128,256,512", 100, 1),
    ("sweep --env cliff --estimator sarsa -n inf --alpha 0.1 --max-steps 500", 1000, 20),
    ("sweep --estimator lambda -n inf", 100, 4),
]
# Started from a small process, since a child's peak memory counts what its parent held.
MEASURE = """import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024, sum(usage[:2]), status)
"""
# The command with no accelerator, on one core. Its last line is the time spent playing episodes.
PLAINLY = """import atexit, os, runpy, time
from rlcore.experiments import fast, runs
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
def decline(*args, **options):
    raise fast.NoShortcut
def timed(*args, play=runs.Job.play, **options):
    spent.append(-time.process_time())
    try:
        return play(*args, **options)
    finally:
        spent.append(time.process_time())
fast.play, runs.Job.play, spent = decline, timed, []
atexit.register(lambda: print(sum(spent)))
runpy.run_module("rlcore", run_name="__main__")
"""


def rlcore_command(line):
    return [*RLCORE, *shlex.split(line)]


def process(command):
    """The whole process's seconds, its largest process's megabytes, and the processor's seconds."""
    report = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)])
    *figures, status = map(float, report.split())
    assert status == 0, command
    return figures


def side_by_side(commands, rounds):
    """The medians for each command, run in turns after one round of warming up."""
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


def race(title, commands, rounds, cold=False):
    """Each command against the first. A cold start has an empty cache of compiled code."""

    def row(name, seconds, mb, _):
        cells = [name, f"{seconds:.2f}", f"{mb:.0f}", f"{results[0, 0] / seconds:.2f}×"]
        if cold:
            with tempfile.TemporaryDirectory() as cache:
                afresh = ["env", f"NUMBA_CACHE_DIR={cache}", *commands[name]]
                cells.append(f"{process(afresh)[0]:.1f}")
        return cells

    results = side_by_side(commands.values(), rounds)
    header = [title, "Seconds", "MB", "Speed", *["Seconds, cold"] * cold]
    table(header, map(row, commands, *results.T))


def control():
    baseline = [sys.executable, HERE / "numba_control.py"]
    ours = rlcore_command(f"{CONTROL} --estimator sarsa --runs 100 --format json")
    means = json.loads(subprocess.check_output(ours, stderr=subprocess.DEVNULL))["mean"]
    due = json.loads(subprocess.check_output([*baseline, "100"]))
    np.testing.assert_allclose(np.ravel(means), np.ravel(due), rtol=1e-12)
    commands = {"numba, written for this job": [*baseline, 1000]}
    for option in ("--estimator sarsa", "--estimator my_sarsa.py"):
        commands[f"`{option}`"] = rlcore_command(f"{CONTROL} {option} --runs 1000")
    race("1,000 runs", commands, rounds=5, cold=True)


def figure():
    for runs, rounds in [(100, 11), (1000, 5)]:
        commands = {"numba, written for this job": [sys.executable, HERE / "numba_sweep.py", runs]}
        for line in ("sweep", "sweep --estimator my_td.py"):
            commands[f"`rlcore {line}`"] = rlcore_command(f"{line} --runs {runs}")
        race(f"{runs:,} runs", commands, rounds)


def jobs():
    def row(line, runs, few):
        seconds, _, processor = process(rlcore_command(f"{line} --runs {runs}"))
        plainly = [sys.executable, "-c", PLAINLY, *shlex.split(line), "--runs", str(few)]
        plain = float(subprocess.check_output(plainly, stderr=subprocess.DEVNULL).split()[-1])
        plain *= runs / few
        figures = f"{seconds:.1f} {processor:.1f} {plain:.0f} {plain / processor:.0f}×"
        return [f"`{line} --runs {runs}`".replace(CONTROL, "CONTROL"), *figures.split()]

    process(rlcore_command(f"{CONTROL} --estimator sarsa"))  # compiles, if that is still to do
    header = ["`rlcore …`", "Seconds", "Processor", "Plain loop", "Gain"]
    table(header, (row(*job) for job in JOBS))


def command_rows(lines, rounds=0):
    for line in lines:
        command = rlcore_command(line)
        seconds, mb, _ = side_by_side([command], rounds)[0] if rounds else process(command)
        yield [f"`rlcore {line}`".replace(CONTROL, "CONTROL"), f"{seconds:.2f}", f"{mb:.0f}"]


def growth():
    lines = [f"{CONTROL} --estimator sarsa --runs {runs}" for runs in (100, 1000, 10000)]
    lines += ["sweep --runs 10000", "sweep --episodes 100", "sweep --episodes 1000"]
    table(["Command", "Seconds", "MB"], command_rows(lines))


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
        rounds = [[np.divide(*timed(f)) * 1e6 for f in pairs[name]] for _ in range(7)]
        theirs, mine = np.median(rounds, axis=0)
        return [name, f"{theirs:.2f}", f"{mine:.2f}", f"{theirs / mine:.2f}×"]

    table(["n = 4", "Script, µs a step", "rlcore, µs a step", "Speed"], map(row, pairs))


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
    shutil.copy("ex12_tree_backup.py", "work")
    small = ["--help", "trace", "trace --step --out run.html", "compare my_td.py td", "train"]
    small += ["dial", "quiz --worksheet", "check work/ex12_tree_backup.py"]
    large = [
        "trace --episodes 300",
        "trace --env cliff --estimator tree-backup --episodes 10",
        f"trace {walk} --max-steps 10000 --seed 1",
        f"trace {walk} --max-steps 10000 --seed 1 --format jsonl",
        f"trace {walk} --max-steps 1000 -n 512",
        f"trace {walk} --max-steps 1000 --step --out long.html",
        "trace --env big.txt --estimator sarsa --max-steps 1000",
        "trace --env gym:Taxi-v4 --estimator tree-backup --target-policy greedy -n 8",
        f"train {walk} --max-steps 100000 --episodes 5 --runs 2",
        "train --env big.txt --gamma 0.99 --max-steps 10000 --episodes 20 --runs 2",
        "train --env huge.txt --gamma 0.99 --max-steps 1000 --episodes 2 --runs 1",
        f"sweep {walk} --max-steps 10000",
        "dial --env gridworld --gamma 0.95",
    ]
    seconds = statistics.median(first_line() for _ in range(11))
    rows = [["The first line of `rlcore trace`", f"{seconds:.2f}", ""], *command_rows(small, 3)]
    table(["Command", "Seconds", "MB"], chain(rows, command_rows(large)))

    long_walk = Recipe(settings={"size": 1001}, max_steps=10_000, seed=1)
    taxi, big = Recipe(env="gym:Taxi-v4")(), Recipe(env="big.txt")()
    calls = {
        "`sweep()`": experiments.sweep,
        "`train()`": experiments.train,
        "`dial`, 19 states": partial(experiments.dial, Recipe()),
        "`trace`, 10,000 steps": lambda: tracing.trace(long_walk(), out=io.StringIO()),
        "`optimal_values`, Taxi": partial(rlcore.optimal_values, taxi.env, 0.99),
        "`true_values`, 100 × 100": partial(rlcore.true_values, big.env, big.policy, 1.0),
        "`optimal_values`, 100 × 100": partial(rlcore.optimal_values, big.env, 0.99),
        "`optimal_values`, a chain of 100,001": partial(
            rlcore.optimal_values, rlcore.RandomWalk(100_001), 1.0
        ),
    }
    table(["Call", "Seconds"], ([name, f"{timed(call)[0]:.2f}"] for name, call in calls.items()))


def grading():
    print()
    class_grading.main()


if __name__ == "__main__":
    benchmarks = {f.__name__: f for f in (control, figure, jobs, growth, loop, commands, grading)}
    chosen, sys.argv[1:] = sys.argv[1:] or list(benchmarks), []
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, text in FILES.items():
            Path(name).write_text(text, encoding="utf-8")
        shutil.copy(class_grading.COURSE / "ex12_tree_backup.py", ".")
        for name in chosen:
            benchmarks[name]()
