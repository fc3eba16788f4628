"""A certain formula is what the code does, to the bit, on every window that passes its guards."""

import dataclasses
import enum
import functools
import math
import random
import time
from math import fsum

import attrs
import numpy as np
import pytest

from rlcore import FixedPolicy, NStepTD, Policy, ReturnEstimator, Window
from rlcore.formula.certainty import certify, doubt_about
from rlcore.formula.formula import COMPARISONS, OPERATIONS, QUESTIONS, Given
from rlcore.loading import ESTIMATORS

STATES, ACTIONS = "ABCD", ("up", "down", "stay")


def random_case(rng, learns, steps=3, terminated=False):
    def chances():
        shares = [rng.random() + 0.05 for _ in ACTIONS]
        return {a: x / sum(shares) for a, x in zip(ACTIONS, shares, strict=True)}

    choices = steps + (not terminated)
    window = Window(
        tau=rng.randrange(5),
        states=rng.choices(STATES, k=steps + 1),
        actions=rng.choices(ACTIONS, k=choices),
        rewards=[rng.uniform(-3, 3) for _ in range(steps)],
        gamma=0.9,
        terminated=terminated,
        target_policy=FixedPolicy({state: chances() for state in STATES}),
        behavior_probs=[rng.uniform(0.1, 0.9) for _ in range(choices)],
    )
    keys = STATES if learns == "V" else [(s, a) for s in STATES for a in ACTIONS]
    return window, {key: rng.uniform(-5, 5) for key in keys}


def run(formula, estimator, w, table):
    """The formula's (target, weight) on another window, or None if a guard fails."""
    pi = w.target_policy

    def state(s):
        return s.thing if isinstance(s, Given) else w.states[s]

    def action(a):
        return a.thing if isinstance(a, Given) else w.actions[a]

    reads = {
        "reward": lambda k: w.rewards[k],
        "ratio": lambda k: w.ratios[k],
        "b": lambda k: w.behavior_probs[k],
        "pi": lambda s, a: pi.probability(state(s), action(a)),
        "value": lambda s, a: table[state(s) if a is None else (state(s), action(a))],
        "gamma": lambda: w.gamma,
        "tau": lambda: w.tau,
        "parameter": lambda name: getattr(estimator, name),
        "const": lambda x: x,
        "same state": lambda a, b: state(a) == state(b),
        "same action": lambda a, b: action(a) == action(b),
        "offers": lambda s, a: action(a) in pi.probabilities(state(s)),
        "state": state,
        "action": action,
        "choices": lambda s: tuple(pi.probabilities(state(s))),
    }
    found = []
    for (name, *args), recorded in zip(formula.ops, formula.values, strict=True):
        if name in reads:
            found.append(reads[name](*args))
        else:
            found.append((OPERATIONS | COMPARISONS)[name](*(found[i] for i in args)))
        if (name in COMPARISONS or name in QUESTIONS) and found[-1] != recorded:
            return None
    return found[formula.target], found[formula.weight]


def estimator(target, kind="V"):
    class Mine(ReturnEstimator):
        learns = kind
        beta = 0.3

        def estimate(self, window, values):
            return target(self, window, values)

    return Mine()


def td(w, V):
    return sum(w.gamma**k * r for k, r in enumerate([*w.rewards, V[w.states[-1]]]))


def row(w, Q, k=-1):
    return [Q[w.states[k], a] for a in w.target_policy.probabilities(w.states[k])]


def filled(_, w, V):
    G = np.zeros(len(w.rewards))
    for k, reward in enumerate(w.rewards):
        G[k] = reward
    G *= w.gamma
    return G.sum() + G[0]


def imports_inside(_, w, V):
    from math import fsum

    import numpy

    return numpy.sum(w.rewards) + fsum(w.ratios)


def not_taken(_, w, Q):
    chances = dict(w.target_policy.probabilities(w.states[1]))
    chances[w.actions[1]] = 0
    return sum(p * Q[w.states[1], a] for a, p in chances.items())


@functools.lru_cache
def discount(gamma, k):
    return gamma**k


BONUS = {"A": 1.0}

CERTAIN = {
    "float": estimator(lambda _, w, V: float(td(w, V))),
    "float64": estimator(lambda _, w, V: np.float64(td(w, V)).item()),
    "fsum": estimator(lambda _, w, V: fsum(w.rewards) + math.fsum(w.ratios)),
    "clip": estimator(lambda _, w, V: min(1, max(-1, td(w, V))) + np.clip(w.rewards[0], -1, 1)),
    "abs": estimator(lambda me, w, V: me.beta * abs(td(w, V)) + math.sqrt(w.ratios[0])),
    "branch": estimator(lambda _, w, V: td(w, V) if w.rewards[0] > V[w.states[0]] else 0.5),
    "divide": estimator(lambda _, w, V: td(w, V) / w.ratios[0]),
    "dot": estimator(lambda _, w, V: np.dot(w.gamma ** np.arange(3), w.rewards)),
    "matmul": estimator(
        lambda _, w, V: np.array(w.rewards, dtype=float) @ np.cumprod(w.ratios[1:])
    ),
    "power": estimator(lambda _, w, V: np.sum(np.power(w.gamma, range(3)) * w.rewards)),
    "minimum": estimator(lambda _, w, V: np.minimum(1, w.ratios).prod() * np.mean(w.rewards)),
    "filled": estimator(filled),
    "imports": estimator(imports_inside),
    "cache": estimator(lambda _, w, V: discount(w.gamma, 2) * w.rewards[2]),
    "bonus": estimator(lambda _, w, V: td(w, V) + BONUS.get(w.states[0], 0.0)),
    "revisit": estimator(lambda _, w, V: td(w, V) * (w.states[0] in w.states[1:])),
    "max": estimator(lambda _, w, Q: max(row(w, Q)) + np.max(row(w, Q, 0)), "Q"),
    "argmax": estimator(lambda _, w, Q: row(w, Q)[np.argmax(row(w, Q))], "Q"),
    "not taken": estimator(not_taken, "Q"),
    **{name: cls() for name, cls in ESTIMATORS.items()},
}


@pytest.mark.parametrize("name", CERTAIN)
def test_a_certain_formula_gives_the_codes_own_bits_on_other_windows(name):
    mine, rng, formulas = CERTAIN[name], random.Random(name), []
    for _ in range(25):
        window, table = random_case(rng, mine.learns)
        results = [found for f in formulas if (found := run(f, mine, window, table))]
        if results:
            assert results == [(mine.estimate(window, table), mine.weight(window))]
        else:
            formulas.append(certify(mine, window, table))
            assert formulas[-1].doubt == ""
    assert len(formulas) <= (1 if name in [*ESTIMATORS, "max", "clip", "minimum"] else 6)


def swallows(_, w, V):
    try:
        return V["no such state"]
    except KeyError:
        return td(w, V)


def rarely_random(_, w, V):
    import random

    return 0.0 if random.random() < 1e-9 else td(w, V)


def counts(me, w, V):
    me.calls = getattr(me, "calls", 0) + 1
    return td(w, V)


def writes(_, w, V):
    V["A"] = 0.0
    return td(w, V)


def matches(_, w, V):
    match td(w, V):
        case float(G):
            return min(G, 1e9)
        case G:
            return G


LOG = []


@pytest.mark.parametrize(
    "target, deed",
    [
        (lambda _, w, V: min(td(w, V), 1e9) if type(td(w, V)) is float else td(w, V), "type"),
        (lambda _, w, V: min(td(w, V), [math.inf, 1e9][isinstance(w.gamma, float)]), "type"),
        (lambda _, w, V: td(w, V) if isinstance(w.rewards[0], int) else 0.0, "type"),
        (matches, "type"),
        (lambda _, w, V: 0.0 if w.actions[0] is LOG else td(w, V), "`is`"),
        (swallows, "catches an error"),
        (rarely_random, "random"),
        (lambda _, w, V: 0.0 if random.random() < 1e-9 else td(w, V), "random"),
        (lambda _, w, V: 0.0 if np.random.random() < 1e-9 else td(w, V), "random"),
        (lambda _, w, V: 0.0 if np.random.default_rng().random() < 1e-9 else td(w, V), "random"),
        (lambda _, w, V: 0.0 if time.time() < 0 else td(w, V), "time.time"),
        (lambda _, w, V: print("hello") or td(w, V), "prints"),
        (lambda _, w, V: LOG.append(1) or td(w, V), "changes the variable LOG"),
        (lambda _, w, V: np.float32(0.5) * td(w, V), "float32"),
        (lambda _, w, V: round(td(w, V), 3), "cannot hold"),
        (counts, "keeps state"),
        (writes, "writes to the table"),
        (lambda _, w, V: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_what_might_go_otherwise_on_another_window_is_doubted(target, deed, capsys):
    window, table = random_case(random.Random(0), "V")
    mine, before = estimator(target), (dict(table), random.getstate())
    assert deed in certify(mine, window, table).doubt
    assert (table, random.getstate()) == before
    assert (vars(mine), LOG, capsys.readouterr().out) == ({}, [], "")


def test_a_branch_that_only_real_things_take_is_found_by_its_path():
    window, table = random_case(random.Random(0), "V")
    window = attrs.evolve(window, states=[(0, 0), "A", "B", "C"])

    def target(_, w, V):
        match w.states[0]:
            case (_, _):
                return min(td(w, V), 1e9)
        return td(w, V)

    mine = estimator(target)
    assert "real numbers" in certify(mine, window, table).doubt


def test_a_subclass_reaches_its_parents_code_through_super():
    class Halved(NStepTD):
        def estimate(self, window, values):
            return super().estimate(window, values) / 2

    window, table = Window(states="AB", rewards=[1.0], gamma=0.5), {"B": 8.0}
    formula = certify(Halved(), window, table)
    assert (formula.doubt, formula.values[formula.target]) == ("", 2.5)


@pytest.mark.parametrize(
    "chance, deed",
    [(lambda s: math.exp(-s), ""), (lambda s: random.random(), "draws random numbers")],
)
def test_a_policy_is_doubted_if_its_answers_may_change(chance, deed):
    class Leaning(Policy):
        def probabilities(self, state):
            p = chance(state)
            return {"left": p, "right": 1 - p}

    assert doubt_about(Leaning(), [1, 2]) == deed


@pytest.mark.parametrize("decorate", [attrs.frozen, dataclasses.dataclass(frozen=True, slots=True)])
def test_records_and_enums_are_no_cause_for_doubt(decorate):
    Mode = enum.Enum("Mode", "FULL HALF")

    @decorate
    class Mine(ReturnEstimator):
        learns = "V"
        lam: float = 0.25
        mode: Mode = Mode.HALF

        def estimate(self, window, values):
            return self.lam * window.rewards[0] if self.mode == Mode.HALF else 0.0

    formula = certify(Mine(), Window(states="AB", rewards=[2.0], gamma=0.5), {})
    assert (formula.doubt, formula.values[formula.target]) == ("", 0.5)
    assert ("parameter", "lam") in formula.ops
