"""The compiled loop gives the plain loop's numbers to the bit, and its errors."""

import math
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rlcore
from rlcore import loading
from rlcore.experiments import fast
from rlcore.experiments.runs import Job
from rlcore.experiments.schedules import schedules
from rlcore.loading import Recipe

pytest.importorskip("numba")

from rlcore.experiments.fast.compiled import answers  # noqa: E402


def job_of(setup, decay=None, **given):
    given = {"ns": (1, 3), "alphas": (0.3,), "episodes": 8, "tables": True, **given}
    learner = setup() if callable(setup) else setup
    return Job(setup=learner, schedules=schedules(learner, decay), **given)


def random_policy(rng, env, values, covering):
    kinds = ["uniform", "fixed"] + ["greedy", "softmax"] * 2 * (values.holds == "Q")
    match rng.choice(kinds):
        case "uniform":
            return rlcore.UniformPolicy(env)
        case "greedy":
            return rlcore.EpsilonGreedy(env, values, rng.choice([0.1, 0.3, 1 if covering else 0]))
        case "softmax":
            return rlcore.Softmax(env, values, rng.uniform(0.5, 2))
    table = {}
    for state in env.states():
        actions = list(env.actions(state))
        some = rng.sample(actions, len(actions) if covering else rng.randint(1, len(actions)))
        odds = [rng.uniform(0.2, 1) for _ in some]
        table[state] = {action: p / sum(odds) for action, p in zip(some, odds, strict=True)}
    return rlcore.FixedPolicy(table)


def random_learner(seed, env, estimator):
    rng = random.Random(seed)
    table = rlcore.StateValues if estimator.learns == "V" else rlcore.ActionValues
    values = table(env, initial=rng.choice([0, 0.7]))
    off_policy = not estimator.off_policy_version and rng.random() < 0.7
    return rlcore.NStepLearner(
        env,
        random_policy(rng, env, values, covering=True),
        values,
        estimator,
        n=1,
        gamma=rng.choice([1, 0.9]),
        max_steps=rng.choice([5, 30]),
        target_policy=random_policy(rng, env, values, covering=False) if off_policy else None,
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", loading.ESTIMATORS)
def test_every_built_in_estimator_in_random_worlds(agrees, random_world, name, seed):
    env = random_world(seed, most=[2, 4, 11][seed])
    learner = random_learner(f"{name}{seed}", env, loading.ESTIMATORS[name]())
    agrees(job_of(learner, ns=(1, 3), seed=seed * 2**40))


def random_estimator(seed):
    """Source code such as a student might write, around a random expression."""
    rng = random.Random(seed)
    leaves = ["G", "G", "r", "q", "g", "w.ratios[k]", "w.behavior_probs[k]", "0.5", "-1", "self.c"]
    leaves += ["pi.probability(s, a)", "max(v[s, b] for b in w.open_actions(s))"]
    leaves += ["sum(p * v[s, b] for b, p in pi.probabilities(s).items())"]
    forms = ["{} + {}", "{} - {}", "0.5 * {} + {}", "r + g * {}", "{} * math.tanh({})", "-{}"]
    forms += ["max({}, {})", "min({}, {}, 1)", "abs({})", "float({})", "{} / (1 + {} ** 2)"]
    forms += [
        "sum([r, r + {}, q])",
        "math.fsum([{}, {}, q])",
        "np.sum([{}, {}])",
        "np.max([{}, {}])",
    ]
    forms += ["{} if {} > 0 else r", "{} if a == w.actions[0] else {}", "math.sqrt(abs({}))"]
    forms += ["{} if s == 'B' else {}", "math.exp(-abs({}))", "math.log(1 + abs({}))"]

    def expression(depth):
        if not depth:
            return rng.choice(leaves)
        return f"({rng.choice(forms).format(expression(depth - 1), expression(depth - 1))})"

    space = {"rlcore": rlcore, "math": math, "np": np, "__name__": "student"}
    source = f"""
class Mine(rlcore.ReturnEstimator):
    learns, c = "Q", 0.3
    def estimate(self, w, v):
        G, g, pi = 0.0 if w.terminated else v[w.states[-1], w.actions[-1]], w.gamma, w.target_policy
        for k in reversed(range(len(w.rewards))):
            s, a, r = w.states[k], w.actions[k], w.rewards[k]
            q = v[s, a]
            G = r + 0.5 * {expression(2)}
        return G
    def weight(self, w):
        return {rng.choice(["1", "min(1.0, math.prod(w.ratios[1:]))", "w.behavior_probs[0]"])}
"""
    exec(source, space)
    return space["Mine"]()


@pytest.mark.parametrize("seed", range(25))
def test_random_estimators_in_random_worlds(agrees, random_world, seed):
    agrees(job_of(random_learner(seed, random_world(seed), random_estimator(seed)), ns=(2,)))


@pytest.mark.parametrize("total", [sum, math.fsum, np.sum])
def test_long_sums_are_rounded_as_python_and_numpy_round_them(
    agrees, estimator_of, total, monkeypatch
):
    monkeypatch.setattr("rlcore.experiments.fast.sampling.FIRST_BUDGET", 1)

    def estimate(w, v):
        terms = [w.gamma**k * (reward + 0.1) for k, reward in enumerate(w.rewards)]
        return total([*terms, v[w.states[-1]]])

    env = rlcore.RandomWalk(199)
    parts = env, rlcore.UniformPolicy(env), rlcore.StateValues(env), estimator_of(estimate)
    learner = rlcore.NStepLearner(*parts, n=1, gamma=0.99, max_steps=190)
    agrees(job_of(learner, ns=(11, 140), episodes=1), runs=1)


@pytest.mark.parametrize("forward", [False, True])
def test_monte_carlo_with_windows_too_rare_to_record(agrees, estimator_of, monkeypatch, forward):
    monkeypatch.setattr(answers, "SHORT", 12)
    learner = Recipe(gamma=0.9, settings={"size": 9})()
    if forward:
        learner.estimator = estimator_of(
            lambda w, v: sum(w.gamma**k * r for k, r in enumerate(w.rewards))
        )
    agrees(job_of(learner, ns=(math.inf,), errors=True))


@pytest.mark.parametrize("trace", ["accumulating", "replacing", "dutch"])
@pytest.mark.parametrize("name", ["td", "sarsa", "q-learning"])
def test_eligibility_traces(agrees, random_world, name, trace):
    env, estimator = random_world(7), loading.ESTIMATORS[name]()
    trace = "replacing" if (name, trace) == ("q-learning", "dutch") else trace
    values = rlcore.EligibilityTraces(env, estimator, 0.8, trace, initial=0.1)
    policy = rlcore.UniformPolicy(env) if name == "td" else rlcore.EpsilonGreedy(env, values, 0.3)
    learner = rlcore.NStepLearner(env, policy, values, estimator, n=1, gamma=0.9)
    agrees(job_of(learner, decay={"lam": 0.9}, ns=(1,), episodes=20))


def test_aggregated_states_share_an_entry(agrees):
    agrees(job_of(Recipe(values="aggregation"), errors=True))


@pytest.mark.parametrize(
    "recipe, decay",
    [
        (Recipe(env="cliff", estimator="sarsa"), {"alpha": 0.9, "epsilon": 0.8}),
        (Recipe(env="cliff", estimator="q-sigma", max_steps=50), {"sigma": lambda k: k % 3 / 2}),
        (Recipe(env="cliff", estimator="sarsa", policy="softmax"), {"temperature": 0.8}),
    ],
)
def test_settings_follow_their_schedules(agrees, recipe, decay):
    agrees(job_of(recipe, decay, alphas=(0.2, 0.5), ns=(2,), episodes=5), runs=1)


@pytest.mark.parametrize("max_steps", [None, 50])
def test_a_budget_of_steps_cuts_the_last_episode(agrees, max_steps):
    recipe = Recipe(env="windy", estimator="sarsa", settings={"slip": 0.2}, max_steps=max_steps)
    agrees(job_of(recipe, steps=400, episodes=400))


@pytest.mark.parametrize(
    "name, settings",
    [
        ("FrozenLake-v1", {}),
        ("CliffWalking-v1", {"max_episode_steps": 40, "is_slippery": True}),
        ("Taxi-v4", {"max_episode_steps": 30}),
        ("Taxi-v4", {"max_episode_steps": 30, "action_mask": True}),
    ],
)
def test_gymnasiums_worlds_keep_their_numbers(agrees, name, settings):
    pytest.importorskip("gymnasium")
    recipe = Recipe(env=f"gym:{name}", estimator="q-learning", settings=settings)
    agrees(job_of(recipe, ns=(2,)), runs=1)


def test_random_starts_are_drawn_as_reset_draws_them(agrees):
    class Anywhere(rlcore.RandomWalk):
        uses_rng = True

        def starts(self):
            return {1: 0.25, 3: 0.5, 4: 0.25}

    env = Anywhere(5)
    parts = env, rlcore.UniformPolicy(env), rlcore.StateValues(env), rlcore.NStepTD()
    agrees(job_of(rlcore.NStepLearner(*parts, n=1), errors=True))


def test_the_draws_are_counted_so_that_a_run_can_go_on(agrees):
    (played,) = agrees(job_of(Recipe(), ns=(2,)), runs=1)
    assert played.drawn.item() == played.lengths.sum()  # one for each action


def test_threads_of_an_executor_give_the_same_numbers(agrees):
    with ThreadPoolExecutor(3) as executor:
        agrees(job_of(Recipe(estimator="tree-backup"), episodes=3), runs=4, executor=executor)


def test_a_long_run_reports_progress_on_the_way(eager):
    reports = []
    job = job_of(Recipe(), ns=(4,), episodes=20_000)
    list(fast.play(job, range(1), progress=lambda done, total: reports.append(done / total)))
    assert len(reports) > 3 and reports == sorted(reports) and reports[-1] == 1


def test_a_setting_that_overflows_is_marked_as_diverged(agrees, estimator_of):
    learner = Recipe()()
    learner.estimator = estimator_of(lambda w, v: 1e99 * v[w.states[0]] + 1 if w.rewards[1:] else 1)
    played = agrees(job_of(learner))[0]
    assert played.diverged[0, :, 0].tolist() == [False, True]


def failing_learner(kind, estimator_of):
    """It fails only far from the start, where the trial run does not get."""
    env = rlcore.RandomWalk(59)
    uniform = {state: {"left": 0.5, "right": 0.5} for state in env.states()}
    policy, target, estimator = rlcore.FixedPolicy(uniform), None, rlcore.OffPolicyTD()
    if kind == "coverage":
        policy, target = rlcore.FixedPolicy(uniform | {59: {"right": 1}}), policy
    elif kind == "endless":
        policy = rlcore.FixedPolicy(uniform | {58: {"right": 1}, 59: {"left": 1}})
    elif kind == "no row":
        policy = rlcore.FixedPolicy({state: uniform[state] for state in range(1, 59)})
    else:
        estimator = estimator_of(lambda w, v: 1 / (w.rewards[-1] - 1))
    values = rlcore.StateValues(env)
    return rlcore.NStepLearner(env, policy, values, estimator, n=1, target_policy=target)


@pytest.mark.parametrize("kind", ["coverage", "endless", "no row", "division"])
def test_the_first_error_is_the_plain_loops(eager, estimator_of, monkeypatch, kind):
    monkeypatch.setattr("rlcore.support.loop_errors.STEP_LIMIT", 5000)
    monkeypatch.setattr("rlcore.experiments.fast.sampling.FIRST_BUDGET", 20)
    job = job_of(failing_learner(kind, estimator_of), episodes=3)
    with pytest.raises(Exception) as due:
        [job.plain(run, n, 0.3) for run in range(5) for n in job.ns]
    with pytest.raises(due.type) as got:
        list(fast.play(job, range(5)))
    assert str(got.value) == str(due.value)
