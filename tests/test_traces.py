"""Eligibility traces, against the methods that they reduce to and against direct programs."""

import numpy as np
import pytest

import rlcore
from rlcore import EligibilityTraces, InputError, NStepLearner, Step
from rlcore.testing import check

METHODS = [rlcore.NStepTD, rlcore.NStepSarsa, rlcore.NStepQLearning]


def learner(estimator, env=None, table=None, *, alpha=0.3, gamma=0.9, seed=0, n=1, **settings):
    env = env or rlcore.RandomWalk(5)
    values = table(env) if table else EligibilityTraces(env, estimator, **settings)
    control = values.holds == "Q"
    policy = rlcore.EpsilonGreedy(env, values, 0.3) if control else rlcore.UniformPolicy(env)
    return NStepLearner(env, policy, values, estimator, n=n, alpha=alpha, gamma=gamma, seed=seed)


def episodes(run, count):
    return [[e for e in run.events(1) if isinstance(e, Step)] for _ in range(count)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("trace", ["accumulating", "replacing"])
def test_lambda_0_is_the_one_step_method_to_the_bit(method, trace):
    table = rlcore.StateValues if method.learns == "V" else rlcore.ActionValues
    traced, plain = learner(method(), lam=0, trace=trace), learner(method(), table=table)
    assert traced.train(20) == plain.train(20)
    assert dict(traced.values) == dict(plain.values)


@pytest.mark.parametrize("lam", [0, 0.6, 1])
def test_dutch_traces_equal_the_online_lambda_return(lam):
    run, alpha, gamma = learner(rlcore.NStepTD(), lam=lam, trace="dutch", initial=0.2), 0.3, 0.9
    v = dict.fromkeys(range(1, 6), 0.2)
    for steps in episodes(run, 4):
        start, tails = dict(v), []
        for h in range(1, len(steps) + 1):  # section 12.4: at each horizon, redo every update
            tails.append(0.0 if steps[h - 1].terminated else v[steps[h - 1].next_state])
            v = dict(start)
            for t in range(h):
                returns = [
                    sum(gamma**i * steps[t + i].reward for i in range(k))
                    + gamma**k * tails[t + k - 1]
                    for k in range(1, h - t + 1)
                ]
                G = (1 - lam) * sum(lam**k * g for k, g in enumerate(returns[:-1]))
                G += lam ** (h - t - 1) * returns[-1]
                v[steps[t].state] += alpha * (G - v[steps[t].state])
    assert dict(run.values) == pytest.approx(v, abs=1e-12)


@pytest.mark.parametrize("watkins", [False, True])
def test_control_matches_a_program_with_arrays(watkins):
    run = learner(METHODS[1 + watkins](), lam=0.8)
    q, column, cuts = np.zeros((7, 2)), {"left": 0, "right": 1}, 0
    for steps in episodes(run, 30):
        z = np.zeros_like(q)
        for step, after in zip(steps, [*steps[1:], None], strict=True):
            taken = q[after.state, column[after.action]] if after else 0
            tail = q[after.state].max() if after and watkins else taken
            z[step.state, column[step.action]] += 1
            q += 0.3 * (step.reward + 0.9 * tail - q[step.state, column[step.action]]) * z
            z *= 0.9 * 0.8 * (taken == tail)
            cuts += taken != tail
    assert (cuts > 5) == watkins
    assert dict(run.values) == pytest.approx({(s, a): q[s, column[a]] for s, a in run.values})


@pytest.mark.parametrize(
    ("trace", "lam", "alpha", "rms"),
    [
        ("accumulating", 0.8, 0.32, 0.266225),
        ("replacing", 0.8, 0.48, 0.254273),
        ("dutch", 0.9, 0.26, 0.279723),
    ],
)
def test_figures_12_6_and_12_8_have_the_published_errors(trace, lam, alpha, rms):
    env, errors = rlcore.RandomWalk(19), []
    for r in range(100):
        run = learner(
            rlcore.NStepTD(), env, alpha=alpha, gamma=1, seed=[r, 0], lam=lam, trace=trace
        )
        for _ in range(10):
            run.train()
            errors.append(
                np.mean([(run.values[s] - (s / 10 - 1)) ** 2 for s in range(1, 20)]) ** 0.5
            )
    assert np.mean(errors) == pytest.approx(rms, abs=5e-7)


@pytest.mark.parametrize(
    ("estimator", "settings", "reason"),
    [
        (rlcore.NStepTD(), {"n": 3}, "need n = 1"),
        (rlcore.NStepTD(), {"alpha": 1.5}, "at most 1"),
        (rlcore.NStepTD(), {"trace": "duch"}, "Did you mean 'dutch'"),
        (rlcore.ExpectedSarsa(), {}, "none of those"),
        (rlcore.TreeBackup(), {}, "none of those"),
        (rlcore.NStepQLearning(), {"trace": "dutch"}, "no such method"),
    ],
)
def test_a_combination_that_is_no_known_method_is_refused(estimator, settings, reason):
    with pytest.raises(InputError, match=reason):
        learner(estimator, **settings).train(3)


def test_a_target_policy_is_refused():
    run = learner(rlcore.OffPolicyTD())
    run.target_policy = rlcore.FixedPolicy(dict.fromkeys(range(1, 6), {"right": 1}))
    with pytest.raises(InputError, match="no importance ratios"):
        run.train()


def test_an_estimator_other_than_the_one_that_the_traces_were_made_for_is_refused():
    run = learner(rlcore.NStepSarsa())
    run.estimator = rlcore.NStepQLearning()
    with pytest.raises(InputError, match="the estimator gave"):
        run.train(30)


def test_overflow_is_divergence():
    with pytest.raises(rlcore.Diverged):
        learner(rlcore.NStepTD(), rlcore.RandomWalk(19), alpha=1, gamma=1, lam=1).train(1000)


@pytest.mark.parametrize("method", METHODS)
def test_traces_keep_the_rules_of_a_table(method):
    assert check(EligibilityTraces(rlcore.RandomWalk(5), method())) is None
