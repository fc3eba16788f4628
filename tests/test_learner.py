"""The loop: hand arithmetic first, then an independent plain loop, then what it refuses."""

import copy
import itertools
import math
import pickle
import tracemalloc
from collections import defaultdict

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore import (
    ActionValues,
    EpisodeEnd,
    EpsilonGreedy,
    NStepLearner,
    NStepSarsa,
    NStepTD,
    Outcome,
    RandomWalk,
    StateValues,
    Step,
    UniformPolicy,
    Update,
)
from rlcore.support import loop_errors


class Chain(rlcore.Environment):
    """A → B → C → …, paying these rewards, and then `ending` on the last step."""

    def __init__(self, rewards, **ending):
        self.rewards, self.ending = rewards, ending or {"terminated": True}

    def actions(self, state):
        return ["on"]

    def reset(self, rng):
        self.t = 0
        return "A"

    def step(self, action, rng):
        self.t += 1
        ending = self.ending if self.t == len(self.rewards) else {}
        return Outcome("ABCDEFG"[self.t], self.rewards[self.t - 1], **ending)


def learner_on(env, estimator=None, table=(), **settings):
    values = StateValues(env)
    for state in table:
        values[state] = table[state]
    settings = {"n": 2, "alpha": 0.5, **settings}
    return NStepLearner(env, UniformPolicy(env), values, estimator or NStepTD(), **settings)


def updates(learner, episodes=1):
    return [event for event in learner.events(episodes) if isinstance(event, Update)]


@pytest.mark.parametrize(
    ("n", "expected"),
    [(1, [0, 0, 0.5]), (2, [0, 0.5, 0.5]), *[(n, [0.5] * 3) for n in (3, 4, 10**9, math.inf)]],
)
def test_the_last_reward_reaches_n_states_back(n, expected):
    learner = learner_on(Chain([0, 0, 1]), n=n)
    assert learner.train(1) == [EpisodeEnd(episode=0, total_reward=1, length=3)]
    assert [learner.values[state] for state in "ABC"] == expected


def test_updates_lag_n_steps_and_the_flush_shrinks_the_window():
    seen = [
        ("step", event.t) if isinstance(event, Step) else (event.tau, event.window.states)
        for event in list(learner_on(Chain([1, 2, 4])).events(1))[:-1]
    ]
    assert seen == [
        ("step", 0),
        ("step", 1),
        (0, tuple("ABC")),
        ("step", 2),
        (1, tuple("BCD")),
        (2, tuple("CD")),
    ]


@pytest.mark.parametrize(
    "settings",
    [{"env": Chain([1, 2]), "max_steps": 1}, {"env": Chain([1], truncated=True)}],
)
def test_time_limit_still_bootstraps(settings):
    step, update, _ = learner_on(**settings, table={"B": 8}, n=3, gamma=0.5).events(1)
    assert (step.terminated, step.truncated) == (False, True)
    assert (update.target, update.window.actions) == (5, ("on", "on"))


@pytest.mark.parametrize("max_steps", [None, 1])
def test_a_terminal_state_is_worth_nothing_even_at_the_time_limit(max_steps):
    env = Chain([1], terminated=True, truncated=True)
    step, update, _ = learner_on(env, table={"B": 8}, gamma=0.5, max_steps=max_steps).events(1)
    assert (step.terminated, step.truncated) == (True, False)
    assert (update.target, update.window.actions) == (1, ("on",))


class Noisy(rlcore.Environment):
    """Four states with chance in everything, and no model."""

    def actions(self, state):
        return [0, 1, 2]

    def reset(self, rng):
        self.state = int(rng.integers(4))
        return self.state

    def step(self, action, rng):
        self.state = (self.state + action + int(rng.integers(2))) % 4
        return Outcome(self.state, rng.normal(), terminated=rng.random() < 0.15)


def the_books_pseudocode(env, control, n, alpha, gamma, max_steps, seed, episodes):
    table, rng = defaultdict(lambda: 0.5), np.random.default_rng(seed)

    def choose(s):
        q = [table[s, a] if control else 0 for a in env.actions(s)]
        chances = [0.3 / len(q) + 0.7 * (x == max(q)) / q.count(max(q)) for x in q]
        return env.actions(s)[int(np.searchsorted(np.cumsum(chances), rng.random(), "right"))]

    for _ in range(episodes):
        S, R, T = [env.reset(rng)], [None], math.inf
        A = [choose(S[0])]
        for t in itertools.count():
            if t < T:
                outcome = env.step(A[t], rng)
                S.append(outcome.state)
                R.append(outcome.reward)
                A.append(None if outcome.terminated else choose(S[-1]))
                if outcome.terminated or t + 1 == max_steps:
                    T = t + 1
            tau = t - n + 1
            if tau >= 0:
                keys = list(zip(S, A, strict=True)) if control else S
                h = min(tau + n, T)
                G = sum(gamma ** (i - tau - 1) * R[i] for i in range(tau + 1, h + 1))
                if A[h] is not None:
                    G += gamma ** (h - tau) * table[keys[h]]
                table[keys[tau]] += alpha * (G - table[keys[tau]])
            if tau == T - 1:
                break
    return table


@given(
    make_env=st.sampled_from([Noisy, lambda: RandomWalk(5)]),
    control=st.booleans(),
    n=st.integers(1, 12),
    alpha=st.sampled_from([0.05, 0.5, 0.9]),
    gamma=st.sampled_from([0.0, 0.5, 1.0]),
    max_steps=st.none() | st.integers(1, 9),
    seed=st.integers(0, 10_000),
)
def test_it_equals_the_books_pseudocode(make_env, control, **settings):
    env = make_env()
    values = (ActionValues if control else StateValues)(env, initial=0.5)
    policy = EpsilonGreedy(env, values, 0.3) if control else UniformPolicy(env)
    learner = NStepLearner(env, policy, values, NStepSarsa() if control else NStepTD(), **settings)
    learner.train(2)
    list(learner.events(2))
    expected = the_books_pseudocode(make_env(), control, **settings, episodes=4)
    assert {key: values[key] for key in expected} == pytest.approx(expected, abs=1e-12)


def test_episodes_go_on_counting_across_calls():
    learner = learner_on(RandomWalk(3))
    ends = [*learner.train(2), list(learner.events(1))[-1], *learner.train(1)]
    assert [end.episode for end in ends] == [0, 1, 2, 3]
    assert ends == learner_on(RandomWalk(3)).train(4)


def test_events_are_lazy_and_immutable():
    learner = learner_on(Chain([1, 2, 4]), n=1)
    events = learner.events(1)
    step = next(events)
    assert learner.values["A"] == 0
    update = next(events)
    assert learner.values["A"] == update.new == 0.5
    for record, field in [(step, "reward"), (update, "new"), (update.window, "gamma")]:
        with pytest.raises(attrs.exceptions.FrozenInstanceError):
            setattr(record, field, 0)


def test_an_episode_that_was_overtaken_cannot_go_on():
    learner = learner_on(RandomWalk(5))
    events = learner.events(1)
    next(events)
    learner.train(1)
    with pytest.raises(rlcore.RunError, match="begun another"):
        next(events)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_trained_learner_goes_on_as_the_original_would(duplicate):
    env = rlcore.CliffWalking()
    values = ActionValues(env)
    learner = NStepLearner(env, EpsilonGreedy(env, values), values, NStepSarsa(), n=2)
    learner.train(3)
    twin = duplicate(learner)
    assert twin.train(5) == learner.train(5)
    assert dict(twin.values) == dict(values)


def test_a_long_episode_needs_no_more_memory_than_its_window():
    env = RandomWalk(5)
    bouncing = rlcore.FixedPolicy({3: {"left": 1}, 2: {"right": 1}})
    learner = NStepLearner(env, bouncing, StateValues(env), NStepTD(), n=4, max_steps=20_000)
    tracemalloc.start()
    learner.train(1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000


def test_a_flush_that_would_take_hours_is_refused(monkeypatch):
    monkeypatch.setattr(loop_errors, "FLUSH_LIMIT", 3)
    assert learner_on(Chain([0] * 6), n=3).train(1)[0].length == 6
    with pytest.raises(rlcore.RunError, match="smaller n, or set max_steps"):
        learner_on(Chain([0] * 4), n=math.inf).train(1)


def test_an_endless_episode_stops_and_names_max_steps(monkeypatch):
    monkeypatch.setattr(loop_errors, "STEP_LIMIT", 3)
    assert learner_on(Chain([0] * 3)).train(1)[0].length == 3
    assert learner_on(Chain([0] * 6), max_steps=5).train(1)[0].length == 5
    with pytest.raises(rlcore.RunError, match="max_steps"):
        learner_on(Chain([0] * 4)).train(1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("n", n) for n in (0, -1, 2.5, math.nan, -math.inf, True, "3", None)]
    + [("alpha", alpha) for alpha in (0, 1.5, -0.1, math.nan, "0.1")]
    + [("gamma", gamma) for gamma in (-0.1, 1.01, math.nan)]
    + [("max_steps", 0), ("max_steps", 1.5), ("seed", -1), ("seed", "x")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(rlcore.InputError, match=f"^{name} must be"):
        learner_on(RandomWalk(), **{name: value})


def returning(target, weight=1.0, **members):
    members = {"estimate": lambda *_: target, "weight": lambda *_: weight, **members}
    return type("Mine", (rlcore.ReturnEstimator,), {"learns": "V", **members})()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (NStepSarsa(), "NStepSarsa learns Q, but StateValues holds V"),
        (NStepTD, r"Call the class: NStepTD\("),
        (returning(0, learns=None), 'does not say what it learns.*learns = "V"'),
        (returning(0, learns="v"), "says 'v' for what it learns"),
    ],
)
def test_parts_that_do_not_fit_are_refused(estimator, message):
    with pytest.raises(rlcore.InputError, match=message):
        learner_on(RandomWalk(), estimator)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (returning(None), r"estimate\(\).*None.*V\('A'\) at tau = 0 in episode 0.*`return`"),
        (returning(math.nan), r"estimate\(\).*gave nan.*tau = 0"),
        (returning([1.0]), r"estimate\(\).*gave \[1.0\]"),
        (returning(np.ones(2)), r"estimate\(\).*gave array"),
        (returning(1.0, None), r"weight\(\).*None"),
    ],
)
def test_a_target_that_is_no_number_names_the_update_and_leaves_the_table(estimator, message):
    learner = learner_on(Chain([1]), estimator)
    with pytest.raises(rlcore.ContractError, match=message):
        learner.train(1)
    assert learner.values["A"] == 0


def test_overflow_stops_the_run_and_names_the_update():
    learner = learner_on(Chain([1]), returning(1.0, weight=1e200))
    with pytest.raises(rlcore.Diverged, match=r"V\('A'\) at tau = 0 in episode 1"):
        learner.train(5)


def test_a_step_that_returns_a_tuple_is_explained():
    env = Chain([1])
    env.step = lambda action, rng: ("B", 1.0, True)
    with pytest.raises(rlcore.ContractError, match=r"Chain.step must return Outcome"):
        learner_on(env).train(1)


def test_behavior_that_never_tries_a_needed_action_is_refused():
    env = RandomWalk(3)
    rightward = rlcore.FixedPolicy({state: {"left": 0, "right": 1} for state in env.states()})
    settings = {"n": 1, "target_policy": UniformPolicy(env)}
    learner = NStepLearner(env, rightward, StateValues(env), rlcore.OffPolicyTD(), **settings)
    with pytest.raises(rlcore.InputError, match="never takes action 'left' in state 2"):
        learner.train(1)


def test_ratios_pair_the_behavior_of_then_with_the_target_of_now():
    env = RandomWalk(5)
    values = ActionValues(env)
    behavior, target = EpsilonGreedy(env, values, 0.5), EpsilonGreedy(env, values, 0.2)
    drawn, stale = [], 0

    class Watching(rlcore.OffPolicySarsa):
        def weight(self, window):
            nonlocal stale
            visits = list(zip(window.states, window.actions, strict=False))
            assert window.behavior_probs == tuple(drawn[window.tau :])
            now = [target.probability(*visit) for visit in visits]
            assert window.ratios == tuple(np.divide(now, window.behavior_probs))
            stale += window.behavior_probs != tuple(behavior.probability(*v) for v in visits)
            return 1.0

    def pick(state, u):
        action, probability = rlcore.Policy.pick(behavior, state, u)
        drawn.append(probability)
        return action, probability

    behavior.pick = pick
    learner = NStepLearner(env, behavior, values, Watching(), n=3, target_policy=target)
    for _ in range(20):
        drawn.clear()
        learner.train(1)
    assert stale > 0
