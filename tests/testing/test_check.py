import collections
import math
import random

import numpy as np
import pytest

import rlcore
from rlcore import ContractError, InputError, Outcome, RandomWalk, loading
from rlcore.testing import agents, check, environments, estimators


def breaks(rule, part, *arguments):
    with pytest.raises(ContractError) as caught:
        check(part, *arguments)
    title, statement, seen, cause = str(caught.value).splitlines()
    assert title == f"{type(part).__name__} breaks a rule."
    assert (statement, cause) == (f"  Rule: {rule.statement}", f"  Likely cause: {rule.cause}")
    return seen


def altered(base, **members):
    return type("Altered", (base,), members)


class Coin(rlcore.Environment):
    """Flip until two heads have come."""

    def actions(self, state):
        return ["flip", "wait"]

    def reset(self, rng):
        self.heads = 0
        return 0

    def step(self, action, rng):
        self.heads += action == "flip" and rng.random() < 0.5
        return Outcome(self.heads, -1, terminated=self.heads == 2)


class ModelledCoin(Coin):
    chance = 0.5

    def states(self):
        return [0, 1]

    def transitions(self, state, action):
        p = self.chance * (action == "flip")
        return [(p, Outcome(state + 1, -1, terminated=state == 1)), (1 - p, Outcome(state, -1))]


def endless(self, action, rng):
    return Outcome(0, 0)


def forgetful_reset(self, rng):
    self.tries = getattr(self, "tries", 0) + 1
    self.heads = int(self.tries > 1)
    return self.heads


@pytest.mark.parametrize("name", loading.ENVIRONMENTS)
def test_the_environments_that_ship_pass(name):
    check(loading.load("environment", name, slip=0.1))


@pytest.mark.parametrize("name", loading.ESTIMATORS)
def test_the_estimators_that_ship_pass(name):
    check(loading.load("estimator", name))


def test_the_policies_and_tables_that_ship_pass_and_are_left_as_they_were():
    env = RandomWalk(7)
    q = rlcore.ActionValues(env)
    for part in (q, rlcore.StateValues(env), rlcore.StateAggregation(env, 2)):
        check(part)
        assert not any(part[key] for key in part)
    for part in (rlcore.UniformPolicy(env), rlcore.EpsilonGreedy(env, q), rlcore.Greedy(env, q)):
        check(part)


def test_correct_environments_pass_though_they_are_slow_to_end():
    check(Coin())
    check(ModelledCoin())
    check(altered(Coin, actions=lambda self, state: {"flip": 1, "wait": 0}.keys())())
    check(RandomWalk(2001))
    check(altered(Coin, step=endless)(), max_steps=10)


@pytest.mark.parametrize(
    "rule, members, seen",
    [
        ("RESET", {"reset": lambda self, rng: None}, "gave None"),
        ("RESET", {"reset": lambda self, rng: (0, {})}, "must be hashable"),
        ("ACTIONS", {"actions": lambda self, s: {"flip", "wait"}}, "actions(0) gave {"),
        ("ACTIONS", {"actions": lambda self, s: iter(["flip"])}, "iterator"),
        ("ACTIONS", {"actions": lambda self, s: ["flip", "flip"]}, "['flip', 'flip']"),
        ("ACTIONS", {"actions": lambda self, s: [] if s else ["flip"]}, "actions(1) gave []"),
        ("ACTIONS", {"actions": lambda self, s: random.sample(["flip", "wait"], 2)}, "and later"),
        ("STEP", {"step": lambda self, a, rng: (1, 0.0, True)}, "gave (1, 0.0, True)"),
        ("STEP", {"step": lambda self, a, rng: [][0]}, "in state 0 raised IndexError"),
        ("SEEDED", {"step": lambda self, a, rng: Coin.step(self, a, random)}, "fresh copy"),
        ("FORGETS", {"reset": forgetful_reset}, "once it had been used"),
        ("NO_RNG", {"uses_rng": False}, "drawn from"),
        ("LISTED", {"states": lambda self: [0]}, "went on from 1"),
        ("LISTED", {"states": lambda self: iter([0, 1])}, "has no len"),
        ("MODEL", {"transitions": lambda *_: [(0.9, Outcome(0, -1))]}, "total 1"),
        ("AGREES", {"chance": 0.6}, "probability 0.6, but it came"),
        ("AGREES", {"chance": 1.0}, "a step was 'flip'"),
    ],
)
def test_a_broken_environment_is_told_the_rule(rule, members, seen):
    assert seen in breaks(getattr(environments, rule), altered(ModelledCoin, **members)())


def test_an_environment_that_never_ends_is_told_so(monkeypatch):
    monkeypatch.setattr(environments, "PATIENCE", 1000)
    assert "none ended" in breaks(environments.ENDS, altered(Coin, step=endless)())


@pytest.mark.parametrize(
    "rule, answer, seen",
    [
        ("CHANCES", lambda: "left", "must be a dict"),
        ("CHANCES", lambda: {"left": 0.95, "right": 0.95}, "total 1.9"),
        ("CHANCES", lambda: {"left": 1.5, "right": -0.5}, "negative"),
        ("OPEN", lambda: {0: 0.5, 1: 0.5}, "the actions are ['left', 'right']"),
        ("STEADY", lambda: {random.choice(["left", "right"]): 1}, "and then"),
    ],
)
def test_a_broken_policy_is_told_the_rule(rule, answer, seen):
    policy = altered(rlcore.Policy, probabilities=lambda self, state: answer())()
    assert seen in breaks(getattr(agents, rule), policy, RandomWalk(3))


def test_a_policy_with_two_answers_is_told_so():
    policy = altered(rlcore.UniformPolicy, probability=lambda *_: 1.0)(RandomWalk(3))
    assert "gave 1.0" in breaks(agents.ONE_ANSWER, policy)


class Stored(rlcore.ValueTable):
    holds = "V"

    def __init__(self, entries):
        self.entries = entries

    def __getitem__(self, key):
        return self.entries[key]

    def __setitem__(self, key, value):
        self.entries[key] = value


class Rows(Stored):
    holds = "Q"

    def __getitem__(self, key):
        return self.entries[key[0]][key[1] == "right"]

    def __setitem__(self, key, value):
        self.entries[key[0]][key[1] == "right"] = value


class ActionLeftOut(Rows):
    def __getitem__(self, key):
        return self.entries[key[0]]

    def __setitem__(self, key, value):
        self.entries[key[0]] = value


class Fading(Stored):
    def __getitem__(self, key):
        self.entries[key] /= 2
        return self.entries[key] * 2


@pytest.mark.parametrize(
    "rule, table, seen",
    [
        ("READ", Stored({}), "raised KeyError"),
        ("READ", Stored(np.zeros(3)), "values[3] raised IndexError"),
        ("READ", Stored([None] * 4), "gave None"),
        ("WRITE", Stored(np.zeros(4, int)), "= 1.25, it read 1.0"),
        ("QUIET", Fading(np.zeros(4)), "it read 0.625"),
        ("QUIET", Fading(np.ones(4)), "and then 0.5"),
        ("APART", Rows([[0.0, 0.0]] * 4), "3 states"),
        ("APART", ActionLeftOut(np.zeros(4)), "'left'"),
    ],
)
def test_a_broken_table_is_told_the_rule(rule, table, seen):
    assert seen in breaks(getattr(agents, rule), table, RandomWalk(3))


def test_storage_in_the_class_is_found_and_put_back():
    table = altered(Stored, entries=collections.defaultdict(float), __init__=lambda self: None)()
    breaks(agents.OWN, table, RandomWalk(3))
    assert not any(table.entries.values())


def test_tables_of_a_students_own_pass():
    check(Stored(np.zeros(4, np.float32)), RandomWalk(3))
    check(Rows([[0.0, 0.0] for _ in range(4)]), RandomWalk(3))


@pytest.mark.parametrize(
    "rule, learns, estimate, seen",
    [
        ("TARGET", "V", lambda w, v: None, "gave None"),
        ("TARGET", "V", lambda w, v: math.nan, "gave nan"),
        ("TARGET", "V", lambda w, v: w.rewards[1], "IndexError"),
        ("TARGET", "Q", lambda w, v: v[w.states[0]], "values[state, action]"),
        ("TARGET", "Q", lambda w, v: len(w.actions[len(w.rewards)]), "terminated=True"),
        ("READ_ONLY", "V", lambda w, v: v.__setitem__(3, 1.0) or 0, "wrote values[3]"),
        ("REPEATABLE", "V", lambda w, v: random.random(), "a copy gave"),
        ("TERMINAL", "V", lambda w, v: sum(w.rewards) + v[w.states[-1]], "raised by 100"),
        ("TERMINAL", "Q", lambda w, v: v[w.states[-1], w.actions[-1]], "raised by 100"),
    ],
)
def test_a_broken_estimator_is_told_the_rule(rule, learns, estimate, seen):
    estimator = altered(rlcore.ReturnEstimator, learns=learns, estimate=staticmethod(estimate))()
    assert seen in breaks(getattr(estimators, rule), estimator)


@pytest.mark.parametrize("weight", [None, -1.0])
def test_a_broken_weight_is_told_the_rule(weight):
    estimator = altered(rlcore.NStepTD, weight=lambda self, window: weight)()
    assert f"weight() gave {weight}" in breaks(estimators.WEIGHT, estimator)


def test_an_estimator_may_keep_state_in_its_own_attributes():
    class Counting(rlcore.NStepTD):
        calls = 0

        def estimate(self, window, values):
            self.calls += 1
            return super().estimate(window, values) + 1 / self.calls

    estimator = Counting()
    check(estimator)
    assert estimator.calls == 0


@pytest.mark.parametrize(
    "part, message",
    [
        (RandomWalk, r"Call the class: check\(RandomWalk"),
        (rlcore.FixedPolicy({}), r"check\(part, env\)"),
        (altered(rlcore.ReturnEstimator, estimate=None)(), "does not say what it learns"),
    ],
)
def test_what_cannot_be_checked_is_refused_with_advice(part, message):
    with pytest.raises(InputError, match=message):
        check(part)
