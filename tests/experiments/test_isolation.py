"""Each run gives what its learner would give alone in a fresh process, or else is refused."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

import rlcore
from rlcore import InputError, NStepLearner
from rlcore.cli.main import cli
from rlcore.experiments import dial, sweep, train
from rlcore.loading import Recipe
from rlcore.support.copies import parts_of
from rlcore.support.isolation import Outside
from rlcore.support.user_code import forget_files

GRID = {"n": [1, 4], "alpha": [0.1, 0.4], "runs": 3, "episodes": 3}
SMALL = {"size": 5}


@pytest.fixture
def file(tmp_path, monkeypatch):
    def write(text):
        (tmp_path / "f.py").write_text("from rlcore import *\n" + text, encoding="utf-8")
        return "f.py"

    monkeypatch.chdir(tmp_path)
    return write


def table(setup, place, body=""):
    return f"""{setup}
class Table(ValueTable):
    holds = "V"
    {body}
    def __getitem__(self, key): return {place}[key]
    def __setitem__(self, key, value): {place}[key] = value
"""


ZEROS = "dict.fromkeys(range(7), 0.0)"
SHARED_TABLES = {
    "class body": table("", "self.entries", f"entries = {ZEROS}"),
    "global": table(f"entries = {ZEROS}", "entries"),
    "array": table("import numpy as np\nentries = np.zeros(7)", "entries"),
    "default argument": table(f"def store(entries={ZEROS}): return entries", "store()"),
    "closure": table(f"store = (lambda entries: lambda: entries)({ZEROS})", "store()"),
    "cache": table(f"import functools\nstore = functools.cache(lambda: {ZEROS})", "store()"),
    "object": table(f"class Box: pass\nbox = Box()\nbox.entries = {ZEROS}", "box.entries"),
}


@pytest.mark.parametrize("kind", SHARED_TABLES)
def test_entries_kept_outside_a_table_do_not_leak_from_run_to_run(file, kind):
    right = sweep(Recipe(settings=SMALL), **GRID).mean
    recipe = Recipe(values=file(SHARED_TABLES[kind]), settings=SMALL)
    assert sweep(recipe, **GRID).mean == pytest.approx(right)
    with ThreadPoolExecutor(2) as threads:
        assert sweep(recipe, **GRID, executor=threads).mean == pytest.approx(right)


@pytest.mark.parametrize("experiment", [train, dial])
@pytest.mark.parametrize("kind", SHARED_TABLES)
def test_such_a_table_ends_with_the_values_of_a_plain_one(file, experiment, kind):
    right = experiment(Recipe(settings=SMALL), episodes=20).learner
    shared = Recipe(values=file(SHARED_TABLES[kind]), settings=SMALL)
    kept = experiment(shared, episodes=20).learner
    states = right.env.states()
    assert [kept.values[s] for s in states] == pytest.approx([right.values[s] for s in states])
    assert kept.episodes_begun == right.episodes_begun


def test_such_a_table_is_refused_where_its_values_cannot_be_listed(file):
    class Unlisted(rlcore.Environment):
        def reset(self, rng):
            return 0

        def actions(self, state):
            return ["stop"]

        def step(self, action, rng):
            return rlcore.Outcome(1, 1.0, terminated=True)

    env, table = Unlisted(), Recipe(values=file(SHARED_TABLES["class body"]))().values
    learner = NStepLearner(env, rlcore.UniformPolicy(env), table, rlcore.NStepTD(), n=1, alpha=0.5)
    with pytest.raises(InputError, match=r"keeps what it learns in Table\.entries"):
        train(learner, runs=1, episodes=2)


def counting(setup, step):
    return f"""{setup}
class Counting(NStepTD):
    def estimate(self, window, values):
        {step}
        return super().estimate(window, values) + 1 / (1 + calls)
"""


COUNTERS = [
    counting("calls = 0", "global calls; calls += 1"),
    counting("", "calls = Counting.calls = getattr(Counting, 'calls', 0) + 1"),
    counting("seen = []", "seen.append(0); calls = len(seen)"),
    counting("import random\nrandom.seed(1)", "calls = random.random()"),
    counting("import numpy as np\nrng = np.random.default_rng(1)", "calls = rng.random()"),
]


@pytest.mark.parametrize("text", COUNTERS)
def test_each_run_equals_one_that_has_just_loaded_the_file(file, text):
    recipe = Recipe(estimator=file(text), settings=SMALL)
    result = train(recipe, runs=3, episodes=2)
    for run in range(3):
        forget_files()
        x = recipe()
        NStepLearner(x.env, x.policy, x.values, x.estimator, n=4, seed=[run, 0]).train(2)
        errors = [x.values[s] - (s / 3 - 1) for s in range(1, 6)]
        assert result.errors[run, -1] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


@pytest.mark.parametrize("draw", ["random.random()", "np.random.rand()", "rng.random()"])
def test_an_unseeded_generator_gives_each_run_numbers_of_its_own(file, draw):
    file(f"""import random, numpy as np
rng = np.random.default_rng()
class Noise(Environment):
    def actions(self, state): return [0]
    def reset(self, _): return 0
    def step(self, action, _): return Outcome(1, {draw}, terminated=True)
""")
    returns = train(Recipe(env="f.py"), runs=4, episodes=1).returns
    assert len(set(returns.ravel())) == 4
    assert (train(Recipe(env="f.py"), runs=4, episodes=1).returns == returns).all()


@pytest.mark.parametrize(("step", "named"), [("calls = 0", False), ("calls = env.size", True)])
def test_only_code_that_names_a_part_is_kept_from_the_accelerators(file, step, named):
    file(counting("env = RandomWalk()", step))
    parts = parts_of(Recipe(env="f.py", estimator="f.py")())
    assert Outside(parts.values()).names_a_part == named


def test_a_shared_iterator_is_refused(file):
    file(counting("import itertools\nticks = itertools.count()", "calls = next(ticks)"))
    with pytest.raises(InputError, match="ticks, an iterator"):
        sweep(Recipe(estimator="f.py"), **GRID)


def test_what_one_settings_constructor_leaves_does_not_reach_the_next(file):
    body = """entries = {}
    def __init__(self, initial=0.0):
        for state in range(7): self.entries.setdefault(state, initial)"""
    recipe = Recipe(values=file(table("", "self.entries", body)), settings=SMALL)
    for initial in (0.0, 0.5):
        right = sweep(Recipe(settings=SMALL), settings={"initial": initial}, **GRID).mean
        assert sweep(recipe, settings={"initial": initial}, **GRID).mean == pytest.approx(right)


def test_a_policy_that_looks_at_a_global_world_sees_the_runs_own(file):
    file("""
class Corridor(Environment):
    def actions(self, state): return ["wait", "leave"]
    def reset(self, rng): self.clock = 0; return 0
    def step(self, action, rng):
        self.clock += 1
        return Outcome(0, 1, terminated=action == "leave")
env = Corridor()
env.clock = 0
class Patient(Policy):
    def probabilities(self, state): return {"leave" if env.clock == 3 else "wait": 1}
""")
    recipe = Recipe(env="f.py:env", policy="f.py", max_steps=9)
    assert (train(recipe, runs=2, episodes=2).lengths == 4).all()


WORLD = "env = CliffWalking()\nQ = ActionValues(env)\n"
INSTANCE = WORLD + "policy = EpsilonGreedy(env, Q, 0.1)"
GLOBAL = (
    WORLD
    + """class Mine(Policy):
    def probabilities(self, state):
        return {max(env.actions(state), key=lambda a: Q.get((state, a), 0)): 1}
"""
)


def run(command):
    return CliRunner().invoke(cli, f"{command} --env f.py --policy f.py --max-steps 20".split())


@pytest.mark.parametrize("text", [INSTANCE, GLOBAL], ids=["instance", "global"])
@pytest.mark.parametrize(
    "command", ["train", "sweep", "dial", "trace", "quiz", "compare expected-sarsa"]
)
def test_every_command_refuses_a_policy_that_reads_a_table_nobody_trains(file, text, command):
    file(text)
    result = run(f"{command} --estimator sarsa")
    assert result.exit_code == 2
    assert "does not train" in result.output and "--values f.py:Q" in result.output


@pytest.mark.parametrize("command", ["compare f.py td", "compare td f.py", "quiz --estimator f.py"])
def test_an_estimator_is_refused_for_that_too(file, command):
    file("""V = StateValues(RandomWalk())
class Mine(NStepTD):
    def estimate(self, window, values): return super().estimate(window, V)
""")
    assert "does not train" in CliRunner().invoke(cli, command.split()).output


def test_the_advice_gives_what_the_built_in_parts_give(file):
    file(INSTANCE)
    result = run("train --estimator sarsa --values f.py:Q --runs 2 --episodes 3 --format json")
    right = train(Recipe(env="cliff", estimator="sarsa", max_steps=20), runs=2, episodes=3)
    assert json.loads(result.stdout)["returns"] == right.returns.mean(axis=0).tolist()


def test_a_policy_may_read_a_table_that_was_filled_in_on_purpose(file):
    file(INSTANCE + "\nQ[(3, 0), 'up'] = 1")
    assert "add --values action-values" in run("trace --estimator sarsa").output
    assert run("trace --estimator sarsa --values action-values").exit_code == 0
    assert run("trace --estimator td").exit_code == 0


def test_a_global_table_that_is_the_runs_own_cannot_be_copied(file):
    file(GLOBAL)
    result = run("train --estimator sarsa --values f.py:Q")
    assert result.exit_code == 2 and "global variable or a closure (Q)" in result.output


def test_an_estimator_that_closes_over_the_table_is_refused():
    def build():
        env = rlcore.RandomWalk()
        table = rlcore.StateValues(env)

        class Closed(rlcore.NStepTD):
            def estimate(self, window, values):
                return super().estimate(window, table)

        return NStepLearner(env, rlcore.UniformPolicy(env), table, Closed(), n=4)

    with pytest.raises(InputError, match=r"The estimator, Closed, reads .* closure \(table\)"):
        train(build)


def test_an_attribute_is_not_taken_for_the_global_of_the_same_name(file):
    file("""env = CliffWalking()
values = ActionValues(env)
class Mine(Greedy):
    def probabilities(self, state):
        return {max(env.actions(state), key=lambda a: self.values[state, a]): 1}
""")
    assert run("train --estimator sarsa --values f.py:values --runs 1 --episodes 1").exit_code == 0
