"""The estimators: hand arithmetic, then identities between them, then convergence."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore import FixedPolicy, NStepLearner, Update, Window, loading

PI = FixedPolicy({0: {"a": 0.75, "b": 0.25}, 1: {"a": 0.25, "b": 0.75}, 2: {"a": 0.25, "b": 0.75}})
TABLES = {
    "V": {0: 1, 1: 4, 2: 8},
    "Q": {(0, "a"): 1, (0, "b"): 0, (1, "a"): 4, (1, "b"): 8, (2, "a"): 4, (2, "b"): 16},
}
ON_POLICY = ["td", "sarsa", "lambda"]
OFF_POLICY = [name for name in loading.ESTIMATORS if name not in [*ON_POLICY, "q-learning"]]


@pytest.mark.parametrize(
    ("name", "going_on", "ending"),
    [
        ("td", (4, 1), (2, 1)),
        ("off-policy-td", (4, 0.75), (2, 0.75)),
        ("per-decision-td", (4.75, 1), (3.25, 1)),
        ("lambda", (3.5, 1), (2.5, 1)),
        ("sarsa", (6, 1), (2, 1)),
        ("off-policy-sarsa", (6, 1.5), (2, 0.5)),
        ("expected-sarsa", (5.25, 0.5), (2, 0.5)),
        ("per-decision-sarsa", (5.625, 1), (4, 1)),
        ("tree-backup", (5.0625, 1), (4.25, 1)),
        ("q-sigma", (5.34375, 1), (4.125, 1)),
    ],
)
def test_target_and_weight_by_hand(name, going_on, ending):
    estimator = loading.load("estimator", name)
    for terminated, expected in [(False, going_on), (True, ending)]:
        window = Window(
            states=[0, 1, 2],
            actions="aab"[: 3 - terminated],
            behavior_probs=[0.5, 0.5, 0.25][: 3 - terminated],
            rewards=[1, 2],
            gamma=0.5,
            terminated=terminated,
            target_policy=PI,
        )
        target = estimator.estimate(window, TABLES[estimator.learns])
        assert (target, estimator.weight(window)) == expected


def test_sarsa_bootstraps_from_the_action_taken_and_not_the_best():
    window = Window(states=[0, 1], actions="aa", rewards=[1], gamma=0.5)
    assert rlcore.NStepSarsa().estimate(window, {(1, "a"): 2, (1, "b"): 8}) == 2


def test_the_ratios_that_weight_a_q_update():
    window = Window(states="ABCD", rewards=[0, 0, 0], gamma=0.5, ratios=[7, 2, 3, 5])
    assert rlcore.OffPolicySarsa().weight(window) == 30
    assert rlcore.ExpectedSarsa().weight(window) == 6


@st.composite
def windows(draw):
    steps, terminated = draw(st.integers(1, 6)), draw(st.booleans())

    def some(items, count):
        return draw(st.lists(items, min_size=count, max_size=count))

    return Window(
        states=some(st.integers(0, 2), steps + 1),
        actions=some(st.sampled_from("ab"), steps + 1 - terminated),
        behavior_probs=some(st.floats(0.2, 1), steps + 1 - terminated),
        rewards=some(st.floats(-5, 5), steps),
        gamma=draw(st.floats(0, 1)),
        terminated=terminated,
        target_policy=PI,
    )


def target(estimator, window):
    return pytest.approx(estimator.estimate(window, TABLES[estimator.learns]), abs=1e-9)


@given(windows(), st.floats(0, 1))
def test_the_lambda_return_is_the_average_of_the_n_step_returns(window, lam):
    def n_step(k):
        tail = 0 if window.terminated and k == m else TABLES["V"][window.states[k]]
        return sum(window.gamma**i * x for i, x in enumerate([*window.rewards[:k], tail]))

    m = len(window.rewards)
    average = (1 - lam) * sum(lam ** (k - 1) * n_step(k) for k in range(1, m))
    assert average + lam ** (m - 1) * n_step(m) == target(rlcore.LambdaReturn(lam), window)
    assert n_step(m) == target(rlcore.NStepTD(), window)


@given(windows(), st.floats(0, 1))
def test_q_sigma_is_a_weighted_sum_of_expected_td_errors(window, sigma):
    Q, pairs = TABLES["Q"], list(zip(window.states, window.actions, strict=False))
    G, trace = Q[pairs[0]], 1.0
    for k, reward in enumerate(window.rewards):
        after = window.states[k + 1]
        expected = sum(p * Q[after, a] for a, p in PI.probabilities(after).items())
        G += trace * (reward + window.gamma * expected * (k + 1 < len(pairs)) - Q[pairs[k]])
        if k + 1 < len(pairs):
            pi = PI.probability(*pairs[k + 1])
            trace *= window.gamma * (sigma * window.ratios[k + 1] + (1 - sigma) * pi)
    assert target(rlcore.QSigma(sigma), window) == G


@given(windows())
def test_the_ends_of_q_sigma_are_tree_backup_and_per_decision_sarsa(window):
    for sigma, other in [(0, rlcore.TreeBackup()), (1, rlcore.PerDecisionSarsa())]:
        assert rlcore.QSigma(sigma).estimate(window, TABLES["Q"]) == target(other, window)


def cliff(estimator, greedy_target=False, **settings):
    env = rlcore.CliffWalking()
    values = rlcore.ActionValues(env)
    pi = rlcore.Greedy(env, values) if greedy_target else None
    policy = rlcore.EpsilonGreedy(env, values, 0.2)
    return NStepLearner(env, policy, values, estimator, target_policy=pi, max_steps=60, **settings)


def updates(learner, episodes):
    return (event for event in learner.events(episodes) if isinstance(event, Update))


def test_one_step_tree_backup_with_a_greedy_target_is_q_learning():
    learner = cliff(rlcore.TreeBackup(), greedy_target=True, n=1, gamma=0.9, alpha=0.5)
    Q = dict(learner.values)
    for step in learner.events(20):
        if isinstance(step, rlcore.Step):
            after = step.next_state
            best = 0 if step.terminated else max(Q[after, a] for a in learner.env.actions(after))
            key = step.state, step.action
            Q[key] += 0.5 * (step.reward + 0.9 * best - Q[key])
    assert dict(learner.values) == pytest.approx(Q)


@pytest.mark.parametrize("n", [1, 1000, math.inf])
def test_one_step_is_td_zero_and_many_steps_are_monte_carlo(n):
    env = rlcore.RandomWalk(5)
    values, V = rlcore.StateValues(env), dict.fromkeys(range(7), 0.0)
    policy = rlcore.UniformPolicy(env)
    learner = NStepLearner(env, policy, values, rlcore.NStepTD(), n=n, alpha=0.25, gamma=0.9)
    for _ in range(10):
        steps = [event for event in learner.events(1) if isinstance(event, rlcore.Step)]
        for step in steps:
            td_zero = step.reward + 0.9 * V[step.next_state]
            monte_carlo = 0.9 ** (len(steps) - 1 - step.t) * steps[-1].reward
            V[step.state] += 0.25 * ((td_zero if n == 1 else monte_carlo) - V[step.state])
    assert {state: values[state] for state in V} == pytest.approx(V)


def test_on_policy_every_ratio_is_exactly_one_though_the_policy_moves():
    learner = cliff(rlcore.OffPolicySarsa(), n=5)
    assert {ratio for update in updates(learner, 5) for ratio in update.window.ratios} == {1.0}


@pytest.mark.parametrize("name", OFF_POLICY)
def test_off_policy_estimators_converge_to_the_target_policys_values(name):
    env, estimator = rlcore.RandomWalk(2), loading.load("estimator", name)
    # v(1) = −0.2 + 0.8 v(2) and v(2) = 0.8 + 0.2 v(1); under the behavior policy they are ∓1/3.
    v1, v2 = 11 / 21, 19 / 21
    exact = {1: v1, 2: v2}
    if estimator.learns == "Q":
        exact = {(1, "left"): -1, (1, "right"): v2, (2, "left"): v1, (2, "right"): 1}
    values = (rlcore.StateValues if estimator.learns == "V" else rlcore.ActionValues)(env)
    pi = FixedPolicy({state: {"left": 0.2, "right": 0.8} for state in env.states()})
    learner = NStepLearner(env, rlcore.UniformPolicy(env), values, estimator, n=3, target_policy=pi)
    for learner.alpha, episodes in [(0.05, 500), (0.005, 2000), (0.0005, 6000)]:
        learner.train(episodes)
    assert dict(values) == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("name", ON_POLICY)
def test_on_policy_estimators_refuse_a_target_policy_and_name_another(name):
    with pytest.raises(rlcore.InputError, match=r"is on-policy.*Use .*off-policy-"):
        loading.Recipe(estimator=name, target_policy="uniform")()


def test_a_subclass_with_its_own_weight_may_run_off_policy():
    class Mine(rlcore.NStepSarsa):
        def weight(self, window):
            return math.prod(window.ratios[1:])

    mine, built_in = (cliff(e, greedy_target=True, n=3) for e in (Mine(), rlcore.OffPolicySarsa()))
    assert mine.train(3) == built_in.train(3)


def test_q_learning_takes_no_target_policy():
    with pytest.raises(rlcore.InputError, match="no correction.*Use TreeBackup"):
        loading.Recipe(estimator="q-learning", target_policy="greedy")()
