import collections
import enum
import itertools
import json
import logging
import math
import random
import threading
import typing

import attrs
import numpy as np
import pytest

import rlcore
from rlcore import FixedPolicy, NStepTD, ReturnEstimator, Window
from rlcore.formula.equation import Expression
from rlcore.formula.explanation import Explanation, Term, explain
from rlcore.formula.recording import Snapshot, Stage, record
from rlcore.loading import ESTIMATORS
from rlcore.tracing.following import Moment, follow
from tests.formula.test_certainty import random_case


def estimator(formula):
    class Mine(ReturnEstimator):
        learns = "V"

        def estimate(self, window, values):
            return formula(window.rewards, window.gamma, values, window.states)

    return Mine()


def loop(R, g, V, S):
    G = 0
    for k, reward in enumerate(R):
        G += g**k * reward
    return G + g ** len(R) * V[S[-1]]


def recursion(R, g, V, S):
    return R[0] + g * recursion(R[1:], g, V, S) if R else V[S[-1]]


def td_errors(R, g, V, S):
    return [V[S[0]], *(g**k * (r + g * V[S[k + 1]] - V[S[k]]) for k, r in enumerate(R))]


STYLES = {
    "loop": loop,
    "recursion": recursion,
    "dot": lambda R, g, V, S: np.dot(g ** np.arange(len(R) + 1), [*R, V[S[-1]]]),
    "polyval": lambda R, g, V, S: np.polyval(np.array([*R, V[S[-1]]], dtype=float)[::-1], g),
    "fsum": lambda R, g, V, S: math.fsum(g**k * x for k, x in enumerate([*R, V[S[-1]]])),
    "float": lambda *inputs: float(loop(*inputs)),
    "skips zeros": lambda R, g, V, S: sum(g**k * x for k, x in enumerate([*R, V[S[-1]]]) if x),
    "telescope": lambda *inputs: sum(td_errors(*inputs)),
    "telescope by fsum": lambda *inputs: math.fsum(td_errors(*inputs)),
}


def powers(explanation):
    return [(term.label, term.factor, term.power) for term in explanation.terms]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("gamma", [0.0, 0.5, 0.83, 0.9, 1.0])
@pytest.mark.parametrize("scale", [0, 1, 1e9])
def test_the_same_sum_is_found_however_it_is_written(style, gamma, scale):
    window = Window(
        tau=4, states="ABAD", rewards=[bool(scale) * r for r in (1, -2, 4)], gamma=gamma
    )
    found = explain(estimator(STYLES[style]), window, {"A": scale, "B": -scale, "D": 3 * scale})
    tail = [("V(D)", 1, 3)] if gamma else []
    assert powers(found) == [("R5", 1, 0), ("R6", 1, 1), ("R7", 1, 2), *tail]
    assert [term.coefficient for term in found.terms[:3]] == pytest.approx([1, gamma, gamma**2])


def test_a_wrong_exponent_shows_even_on_zeros_with_no_discount():
    wrong = estimator(lambda R, g, V, S: R[0] + g * R[1] + g * V[S[-1]])
    found = explain(wrong, Window(states="ABC", rewards=[0, 0], gamma=1.0), {"C": 0})
    assert powers(found) == [("R1", 1, 0), ("R2", 1, 1), ("V(C)", 1, 1)]


def test_a_coefficient_that_is_no_single_power_is_left_as_a_number():
    mixed = estimator(lambda R, g, V, S: 0.9 * R[0] + (g + g**3) * V["B"])
    found = explain(mixed, Window(states="AB", rewards=[1], gamma=1.0), {"B": 1})
    assert powers(found) == [("R1", 0.9, 0), ("V(B)", 2, 0)]


@pytest.mark.parametrize(
    "formula",
    [
        lambda R, g, V, S: R[0] + g * max(V["A"], V["B"]),
        lambda R, g, V, S: min(R[0] + V["A"] + V["B"], 1e12),
        lambda R, g, V, S: max(R[0] + V["A"] + V["B"], -100),
        lambda R, g, V, S: R[0] + V["A"] + 1e-9 * V["B"] ** 2,
        lambda R, g, V, S: R[0] + V["A"] * V["B"],
        lambda R, g, V, S: R[0] + V["A"] + V["B"] + 1e-6,
        lambda R, g, V, S: round(R[0] + V["A"] + V["B"], 8),
        lambda R, g, V, S: math.sqrt(R[0] + V["A"] + V["B"]),
        lambda R, g, V, S: R[0] + V["A"] + V["B"] + np.random.default_rng().normal(),
    ],
)
@pytest.mark.parametrize("x", [0.0, 2.0])
def test_what_is_not_a_weighted_sum_is_not_passed_off_as_one(formula, x):
    found = explain(
        estimator(formula), Window(states="AB", rewards=[x], gamma=0.9), {"A": x, "B": x}
    )
    assert found.terms is None and "not a weighted sum" in found.why_not
    assert found.entries == {"V(A)": x, "V(B)": x}


def test_a_max_is_noticed_behind_a_vanishing_discount():
    best = estimator(lambda R, g, V, S: sum(R) + g ** len(R) * max(V[0], V[1]))
    window = Window(states=[0] * 301, rewards=[1] * 300, gamma=0.5)
    assert explain(best, window, {0: 1, 1: 2}).terms is None


def test_a_way_round_the_overlay_is_not_mistaken_for_a_zero_coefficient():
    sly = estimator(lambda R, g, V, S: R[0] + sum(V.values()))
    table = rlcore.StateValues(rlcore.RandomWalk(3))
    found = explain(sly, Window(states=[2, 1], rewards=[0], gamma=1.0), table)
    assert found.terms is None and ".values" in found.why_not
    getter = estimator(lambda R, g, V, S: g * V.get(1, 0) + V.get(0, 0))
    found = explain(getter, Window(states=[2, 1], rewards=[0], gamma=1.0), table)
    assert powers(found) == [("R1", 0, 0), ("V(1)", 1, 1)]


@pytest.mark.parametrize("n, gamma", [(512, 0.9), (2000, 0.5)])
def test_every_power_of_a_long_window_is_found(n, gamma):
    window = Window(states=range(n + 1), rewards=[1.0] * n, gamma=gamma)
    terms = explain(NStepTD(), window, {n: 1e9}).terms
    assert [(term.factor, term.power) for term in terms[:n]] == [(1, k) for k in range(n)]


PI = FixedPolicy({"A": {0: 0.75, 1: 0.25}, "B": {0: 0.25, 1: 0.75}, "C": {0: 0.25, 1: 0.75}})
WINDOW = Window(
    states="ABC",
    actions=[0, 0, 1],
    rewards=[1, 2],
    gamma=0.5,
    target_policy=PI,
    behavior_probs=[0.5, 0.5, 0.25],
)
TABLES = {
    "V": {"A": 1, "B": 4, "C": 8},
    "Q": {("A", 0): 1, ("A", 1): 0, ("B", 0): 4, ("B", 1): 8, ("C", 0): 4, ("C", 1): 16},
}


@pytest.mark.parametrize(
    "name, target, ratio_powers",
    [
        ("td", 4, [0, 0, 0]),
        ("off-policy-td", 4, [1, 1, 0]),
        ("per-decision-td", 4.75, [0, 0, 0]),
        ("lambda", 3.5, [0, 0, 0]),
        ("off-policy-sarsa", 6, [0, 1, 1]),
        ("expected-sarsa", 5.25, [0, 1, 0]),
        ("per-decision-sarsa", 5.625, [0, 0, 0]),
        ("tree-backup", 5.0625, [0, 0, 0]),
        ("q-sigma", 5.34375, [0, 0, 0]),
    ],
)
def test_built_ins_add_up_to_the_targets_worked_by_hand(name, target, ratio_powers):
    found = explain(ESTIMATORS[name](), WINDOW, TABLES[ESTIMATORS[name].learns])
    assert sum(term.coefficient * term.value for term in found.terms) == target
    assert found.ratio_powers == ratio_powers
    assert read_back(json.loads(json.dumps(found, default=fields))) == found


def fields(record):
    return attrs.asdict(record, recurse=False)


def read_back(data):
    def expression(items):
        return Expression(*items)._replace(parts=tuple(map(expression, items[3])))

    readers = dict.fromkeys(["terms", "held"], lambda term: Term(**term)) | {"used_ratios": tuple}
    readers |= dict.fromkeys(["equation", "weight_equation", "conditions"], expression)
    return Explanation(**data | {k: [*map(readers[k], data[k])] for k in readers if data[k]})


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_formula_that_is_used_again_is_the_one_that_a_new_recording_gives(name):
    mine, rng = ESTIMATORS[name](), random.Random(name)
    for _ in range(20):
        window, table = random_case(rng, mine.learns, rng.choice([1, 3]), rng.random() < 0.3)
        for attribute in vars(mine):
            setattr(mine, attribute, rng.random())
        case = Snapshot(mine, table), window, table
        again, new = record(*case), Stage(*case).record()
        assert (again.ops, again.values) == (new.ops, new.values)


@pytest.mark.parametrize(
    "weight, expected",
    [
        (lambda w: w.target_policy.probability("B", 0) / w.behavior_probs[1], [0, 1, 0]),
        (lambda w: w.ratios[0] ** 2 * w.ratios[2], [2, 0, 1]),
        (lambda w: min(1, w.ratios[1]), None),
        (lambda w: 2 * w.ratios[1], None),
    ],
)
def test_a_weight_is_written_as_ratios_only_if_it_is_their_product(weight, expected):
    class Weighted(NStepTD):
        def weight(self, window):
            return weight(window)

    assert explain(Weighted(), WINDOW, TABLES["V"]).ratio_powers == expected


class FloatBackup(rlcore.TreeBackup):
    def estimate(self, window, values):
        return float(super().estimate(window, values))


@pytest.mark.parametrize(
    "cls, n, initial",
    [
        (rlcore.TreeBackup, 4, 0),
        (FloatBackup, 4, 0),
        (FloatBackup, 3, 1e9),
        (rlcore.TreeBackup, 512, 1e9),
    ],
)
def test_tree_backup_with_a_live_greedy_target_ties_and_revisits(cls, n, initial):
    env = rlcore.RandomWalk(3 if n < 512 else 99)
    Q = rlcore.ActionValues(env, initial)
    pi = rlcore.Greedy(env, Q)
    learner = rlcore.NStepLearner(
        env, rlcore.UniformPolicy(env), Q, cls(), n=n, gamma=0.9, target_policy=pi, max_steps=520
    )

    def by_the_book(call):
        """Equation 7.16, with each weight written out."""
        w, reach, weights = call.window, 1.0, {}
        for k in range(1, len(w.states)):
            weights[f"R{w.tau + k}"] = reach
            for action in env.actions(w.states[k]) if k < len(w.actions) else ():
                if action != w.actions[k] or k == len(w.rewards):
                    name = f"Q({w.states[k]}, {action})"
                    share = reach * 0.9 * pi.probability(w.states[k], action)
                    weights[name] = weights.get(name, 0) + share
            if k < len(w.actions):
                reach *= 0.9 * pi.probability(w.states[k], w.actions[k])
        expected.append(weights)
        return call.explain(terms=True)

    expected = []
    moments = (e for e in follow(learner, 30, by_the_book) if isinstance(e, Moment) and e.update)
    for moment in itertools.islice(moments, 60 if n < 512 else 2):
        found, weights = moment.explanation, expected[-1]
        got = {term.label: term.coefficient for term in found.terms}
        assert len(got) == len(found.terms) and got.keys() <= weights.keys()
        assert {name: got.get(name, 0) for name in weights} == pytest.approx(weights, abs=1e-12)
        assert all(weights[term.label] for term in found.terms if term.kind == "value")


calls, log = 0, []
shared_rng, WEIGHTS = np.random.default_rng(0), [0.5, 0.25]


def count(me):
    global calls
    calls += 1


def remember(me, seen=[]):  # noqa: B006
    seen.append(1)
    return len(seen)


def count_in_class(me):
    type(me).count += 1


def nosy(deed):
    class Nosy(NStepTD):
        count, seen = 0, []

        def estimate(self, window, values):
            deed(self)
            return super().estimate(window, values)

    return Nosy()


@pytest.mark.parametrize(
    "deed, state, words",
    [
        (count, lambda me: calls, "changes the variable calls"),
        (lambda me: log.append(1), lambda me: len(log), "changes the variable log"),
        (lambda me: me.seen.append(1), lambda me: len(me.seen), "the variable Nosy.seen"),
        (count_in_class, lambda me: me.count, "in the class Nosy"),
        (remember, lambda me: len(remember.__defaults__[0]), "in remember"),
    ],
)
def test_an_estimator_that_changes_a_variable_does_so_once_and_is_not_explained(deed, state, words):
    mine = nosy(deed)
    before, found = state(mine), explain(mine, WINDOW, TABLES["V"])
    assert state(mine) == before + 1
    assert (found.target, found.terms, found.equation) == (4, None, None)
    assert found.why_not.startswith("G cannot be explained") and words in found.why_not


class Tally(dict):
    def bump(self):
        count(None)

    def __setitem__(self, key, value):  # which copying calls
        count(None)
        super().__setitem__(key, value)


class Mode(enum.Enum):
    ON = 1

    def bump(self):
        count(None)

    def tick(self):
        next(ticks)

    def mark(self):
        self.marks = getattr(self, "marks", 0) + 1


class Cell(typing.NamedTuple):
    row: int

    def bump(self):
        log.append(1)


class Oops(Exception):
    def __init__(self):
        count(None)


TALLY, CELL, ticks = Tally(a=1), Cell(0), itertools.count()
BY_CELL, MAKER = {CELL: 1}, collections.defaultdict(lambda: count(None))


def changes():
    return calls + len(log) + getattr(Mode.ON, "marks", 0) + int(repr(ticks)[6:-1])


@pytest.mark.parametrize(
    "deed",
    [
        lambda me: TALLY.bump(),
        lambda me: Tally().bump(),
        lambda me: me.tally.bump(),
        lambda me: Mode.ON.bump(),
        lambda me: Mode.ON.tick(),
        lambda me: Mode.ON.mark(),
        lambda me: CELL.bump(),
        lambda me: Cell(1).bump(),
        lambda me: [cell.bump() for cell in BY_CELL],
        lambda me: MAKER[object()],
        lambda me: Oops(),
    ],
)
def test_a_variable_is_changed_once_by_the_methods_of_any_kind_of_class(deed):
    mine = nosy(deed)
    mine.tally = Tally(a=1)
    before, found = changes(), explain(mine, WINDOW, TABLES["V"])
    assert changes() == before + 1
    assert found.why_not.startswith("G cannot be explained") and "variable" in found.why_not


def test_a_variable_is_changed_once_by_a_states_method_or_by_reading_a_table():
    class Counted(dict):
        def __getitem__(self, key):
            return count(None) or 0.0

    window, before = Window(states=[CELL, CELL], rewards=[1], gamma=0.5), changes()
    explain(estimator(lambda R, g, V, S: S[0].bump() or R[0]), window, {})
    assert explain(NStepTD(), window, Counted()).equation
    assert changes() == before + 2


def test_methods_that_change_nothing_do_not_stop_an_explanation():
    class Shares(dict):
        def half(self):
            return self["whole"] / 2

    shares = Shares(whole=1)
    found = explain(estimator(lambda R, g, V, S: shares.half() * R[0]), WINDOW, {})
    assert powers(found) == [("R1", 0.5, 0), ("R2", 0, 0)]


@pytest.mark.parametrize(
    "draw", [lambda: random.random(), lambda: np.random.random(), lambda: shared_rng.random()]
)
def test_an_estimator_that_draws_takes_one_number_and_is_not_explained(draw):
    def reseed():
        random.seed(1), np.random.seed(1)
        shared_rng.bit_generator.state = np.random.default_rng(1).bit_generator.state

    reseed()
    second = [draw(), draw()][1]
    reseed()
    assert "draws random numbers" in explain(nosy(lambda me: draw()), WINDOW, TABLES["V"]).why_not
    assert draw() == second


def test_a_file_is_written_once(tmp_path):
    def note(me):
        with open(tmp_path / "log", "a") as file:
            file.write("x")

    assert "calls open()" in explain(nosy(note), WINDOW, TABLES["V"]).why_not
    assert (tmp_path / "log").read_text() == "x"


def test_prints_logs_and_globals_that_are_only_read_do_not_stop_an_explanation(capsys, caplog):
    mine = nosy(lambda me: (print("hello", WEIGHTS[0]), logging.warning("hello")))
    assert len(explain(mine, WINDOW, TABLES["V"]).terms) == 3
    assert capsys.readouterr().out == "hello 0.5\n" and len(caplog.records) == 1


def test_the_terms_that_held_name_the_entry_that_a_max_chose():
    found = explain(rlcore.NStepQLearning(), WINDOW, TABLES["Q"])
    assert found.terms is None
    assert [(t.label, t.power) for t in found.held] == [("R1", 0), ("R2", 1), ("Q(C, 1)", 2)]


@pytest.mark.parametrize("decorate", [lambda cls: cls, attrs.define])
def test_the_explanation_is_of_the_estimator_as_it_was_before_the_call(decorate):
    @decorate
    class Fading(ReturnEstimator):
        learns = "V"
        share: float = 1.0

        def estimate(self, window, values):
            self.share /= 2
            return self.share * window.rewards[0]

    mine = Fading()
    assert [explain(mine, WINDOW, {}).terms[0].coefficient for _ in range(2)] == [0.5, 0.25]


def test_a_table_that_the_estimator_holds_itself_is_probed_too():
    mine = estimator(lambda R, g, V, S: 0)
    mine.table = table = rlcore.StateValues(rlcore.RandomWalk(3))
    type(mine).estimate = lambda self, window, values: window.gamma * self.table[3]
    found = explain(mine, Window(states=[2, 3], rewards=[0], gamma=1.0), table)
    assert powers(found) == [("R1", 0, 0), ("V(3)", 1, 1)]


def test_an_estimator_that_cannot_be_copied_still_gives_its_number():
    mine = estimator(loop)
    mine.lock = threading.Lock()
    found = explain(mine, WINDOW, TABLES["V"])
    assert (found.target, found.terms) == (4, None) and "lock" in found.why_not


def test_an_estimator_that_steps_the_world_steps_it_once():
    class Counting(rlcore.RandomWalk):
        steps = 0

        def step(self, action, rng):
            self.steps += 1

    env = Counting(3)
    explain(nosy(lambda me: env.step("left", None)), WINDOW, TABLES["V"])
    assert env.steps == 1


def test_a_branch_on_identity_is_explained_as_it_was_taken_even_on_zeros():
    first = object()
    mine = estimator(lambda R, g, V, S: g * R[0] if S[0] is S[1] else R[0])
    found = explain(mine, Window(states=[first, first], rewards=[0], gamma=0.5), {})
    assert powers(found) == [("R1", 1, 1)]
