"""`audit`, on a script as learners write one, and on that script with each mistake put in."""

import math
import sys
from collections import defaultdict

import gymnasium
import numpy as np
import pytest

from rlcore import ExpectedSarsa, InputError, NStepQLearning, NStepSarsa, NStepTD, RunError
from rlcore.grading import audit

SCRIPT = """\
def episode(env, Q, n, alpha, gamma, rng):
    def act(state):
        return int(rng.integers(2)) if rng.random() < 0.4 else int(np.argmax(Q[state]))

    states, rewards, T = [env.reset()[0]], [None], math.inf
    actions = [act(states[0])]
    for t in range(10**6):
        if t < T:
            state, reward, ended, cut, _ = env.step(actions[t])
            states.append(state)
            rewards.append(reward)
            actions.append(act(state))
            T = t + 1 if ended or cut else T
        tau = t - n + 1
        if tau >= 0:
            h = min(tau + n, T)
            G = sum(gamma ** (k - tau - 1) * rewards[k] for k in range(tau + 1, h + 1))
            if h < T or not ended:
                G += gamma ** (h - tau) * Q[states[h]][actions[h]]
            s, a = states[tau], actions[tau]
            Q[s][a] += alpha * (G - Q[s][a])
        if tau >= T - 1:
            break
"""
WRITE_LINE = 21
POWER, TAIL, LAST = "gamma ** (k - tau - 1)", "gamma ** (h - tau)", "Q[states[h]][actions[h]]"
MISTAKES = [
    ("bootstrap-discounted-once", TAIL, "gamma"),
    ("bootstrap-discount-off-by-one", TAIL, "gamma ** (h - tau + 1)"),
    ("bootstrap-undiscounted", TAIL, "1"),
    ("no-bootstrap", TAIL, "0"),
    ("full-discount-on-short-window", TAIL, "gamma**n"),
    ("rewards-undiscounted", POWER, "1"),
    ("first-reward-discounted", POWER, "gamma ** (k - tau)"),
    ("reversed-discount", POWER, "gamma ** (h - k)"),
    ("reward-index-shift", "rewards[k]", "(rewards[k - 1] or 0)"),
    ("last-reward-dropped", "h + 1))", "h))"),
    ("bootstrap-from-terminal", "h < T or not ended", "True"),
    ("time-limit-as-terminal", "h < T or not ended", "h < T"),
    ("bootstrap-from-wrong-state", LAST, "Q[states[tau + 1]][actions[tau + 1]]"),
    ("bootstrap-from-wrong-state", LAST, "Q[states[h - 1]][actions[h - 1]]"),
    ("max-instead-of-sample", LAST, "max(Q[states[h]])"),
    ("next-action-redrawn", LAST, "Q[states[h]][act(states[h])]"),
    ("next-action-redrawn", "env.step(actions[t])", "env.step(act(states[t]))"),
    ("n-off-by-one", "    states, rewards, T =", "    n += 1; states, rewards, T ="),
    ("wrong-update-rule", "(G - Q[s][a])", "G"),
    ("no-flush", "tau >= T - 1", "t >= T - 1"),
    ("short-episode-lost", "if tau >= 0:", "if tau >= 0 and T >= n:"),
    (
        "negative-tau",
        "if tau >= 0:",
        "if tau >= 0 or (T < n and tau == -1 and rewards.__setitem__(0, 0) is None):",
    ),
    (
        "ring-of-n",
        "states[tau], actions[tau]",
        "(states[h], actions[h]) if tau + n < T else (states[tau], actions[tau])",
    ),
]


class Walk:
    """States 1 to 5 between two ends. Every step pays something, and time runs out after 9."""

    def __init__(self):
        self.rng = np.random.default_rng(1)

    def reset(self):
        self.state, self.t = int(self.rng.integers(1, 6)), 0
        return self.state, {}

    def step(self, action):
        self.state, self.t = self.state + 2 * action - 1, self.t + 1
        return self.state, float(self.rng.integers(-5, 6)), self.state in (0, 6), self.t == 9, {}


def audited(script=SCRIPT, Q=None, estimator=None, env=None, episodes=60, n=3, **more):
    Q = np.random.default_rng(2).normal(size=(7, 2)) if Q is None else Q
    names, rng = {"np": np, "math": math}, np.random.default_rng(0)
    exec(script, names)
    with audit(
        env or Walk(), Q, estimator or NStepSarsa(), n=n, alpha=0.3, gamma=0.9, **more
    ) as env:
        for _ in range(episodes):
            names["episode"](env, Q, n, 0.3, 0.9, rng)
    return Q


def caught(*arguments, **keywords):
    with pytest.raises(RunError) as error:
        audited(*arguments, **keywords)
    return error.value


@pytest.mark.parametrize("n", [1, 3, 20])
@pytest.mark.parametrize(
    "table",
    [
        lambda: np.zeros((7, 2)),
        lambda: np.ones((7, 2), np.float32),
        lambda: {s: [0.0, 0.0] for s in range(7)},
        lambda: [[0, 0] for _ in range(7)],
        lambda: defaultdict(lambda: np.full(2, 5.0)),
    ],
)
def test_a_right_script_agrees_with_any_table(table, n, capsys):
    audited(Q=table(), n=n, episodes=20)
    assert "updates agree with NStepSarsa" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "old", "new"), MISTAKES, ids=[x[0] for x in MISTAKES])
def test_each_mistake_is_named_and_its_write_located(name, old, new):
    assert SCRIPT.count(old) == 1
    error = caught(SCRIPT.replace(old, new))
    assert (error.mistakes, error.line) == ([name], WRITE_LINE)


def test_three_mistakes_at_once_are_all_named():
    script = SCRIPT.replace(POWER, "1").replace(TAIL, "gamma").replace("tau >= T - 1", "t >= T - 1")
    assert set(caught(script).mistakes) == {
        "rewards-undiscounted",
        "bootstrap-discounted-once",
        "no-flush",
    }


def test_the_two_sums_are_shown_term_by_term():
    message = str(caught(SCRIPT.replace(TAIL, "gamma")))
    assert "γ³·Q(" in message and "+ γ·Q(" in message and f"line {WRITE_LINE} moves" in message


def test_a_mistake_that_is_not_in_the_catalogue_is_caught_and_gets_no_name():
    error = caught(SCRIPT.replace("(G - Q[s][a])", "(3 * G - Q[s][a])"))
    assert (error.mistakes, error.line) == ([], WRITE_LINE) and "is wrong" in str(error)


def test_mistakes_in_the_table_are_named():
    assert caught(Q=np.zeros((7, 2), int)).mistakes == ["integer-table"]
    assert caught(Q=[[0.0, 0.0]] * 7).mistakes == ["aliased-table"]


def test_q_learning_and_expected_sarsa_are_told_from_sarsa():
    audited(SCRIPT.replace(LAST, "max(Q[states[h]])"), estimator=NStepQLearning())
    expected = "(0.6 * max(Q[states[h]]) + 0.4 * np.mean(Q[states[h]]))"
    audited(SCRIPT.replace(LAST, expected), estimator=ExpectedSarsa(), epsilon=0.4)
    assert caught(estimator=NStepQLearning()).mistakes == ["sample-instead-of-max"]


def test_the_audit_changes_nothing_in_a_gymnasium_run_and_stops_after_its_updates(capsys):
    def env():
        world = gymnasium.make("CliffWalking-v1", max_episode_steps=30)
        world.reset(seed=0)
        return world

    earlier, names = sys.gettrace(), {"np": np, "math": math}
    watched = audited(Q=np.zeros((48, 4)), env=env(), episodes=20, updates=100)
    exec(SCRIPT, names)
    Q, world, rng = np.zeros((48, 4)), env(), np.random.default_rng(0)
    for _ in range(20):
        names["episode"](world, Q, 3, 0.3, 0.9, rng)
    assert (watched == Q).all() and sys.gettrace() is earlier
    said = " ".join(capsys.readouterr().out.split())
    assert "rest of the run is not checked" in said and "a terminal entry that is not 0" in said


class Chain:
    """(0, 0) → (0, 1) → (0, 2) → (0, 3), with the lesson's three values or the old four."""

    def __init__(self, *info):
        self.info = info

    def reset(self):
        self.at = 0
        return 0, 0

    def step(self, action):
        self.at += 1
        return (0, self.at), float(self.at), self.at == 3, *self.info


@pytest.mark.parametrize("env", [Chain(), Chain({})])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_a_loop_in_the_block_itself_that_updates_after_the_episode_is_right(env, order, capsys):
    V = {}
    with audit(env, V, NStepTD(), n=math.inf, alpha=0.5, gamma=1) as env:
        for _ in range(3):
            states, rewards = [env.reset()], [env.step("go")[1] for _ in range(3)]
            states += [(0, 1), (0, 2)]
            for t in order:
                V[states[t]] = 0.5 * V.get(states[t], 0) + 0.5 * sum(rewards[t:])
    said = " ".join(capsys.readouterr().out.split())
    assert "all 9 updates agree" in said and "γ < 1" in said


def test_a_window_that_runs_on_into_the_next_episode_is_named():
    V, seen, paid = defaultdict(float), [], []
    with (
        pytest.raises(RunError) as error,
        audit(Chain(), V, NStepTD(), n=2, alpha=0.5, gamma=0.9) as env,
    ):
        for _ in range(4):
            state, done = env.reset(), False
            while not done:
                seen.append(state)
                state, reward, done = env.step("go")
                paid.append(reward)
                if len(paid) >= 2:
                    G = paid[-2] + 0.9 * paid[-1] + 0.81 * V[state]
                    V[seen[-2]] += 0.5 * (G - V[seen[-2]])
    assert error.value.mistakes == ["window-crosses-episodes"]


def test_a_loop_that_leaves_an_episode_at_its_own_step_limit_is_not_blamed():
    assert audited(SCRIPT.replace("tau >= T - 1", "tau >= T - 1 or (t == 3 and T > 4)")).shape == (
        7,
        2,
    )


def test_the_scripts_own_error_is_left_as_it_is():
    with pytest.raises(ZeroDivisionError):
        audited(SCRIPT.replace("tau = t - n + 1", "tau = t - n + 1; 1 / (t - 5)"))


def test_a_table_with_other_keys_and_a_block_with_no_step_are_refused():
    with pytest.raises(InputError, match="own states"):
        audited(estimator=NStepTD())
    with pytest.raises(InputError, match="saw no step"):
        audited(episodes=0)
