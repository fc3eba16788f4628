"""Equations are read back from the text that is shown, and worked out afresh."""

import math
import random
import re

import numpy as np
import pytest

import rlcore
from rlcore import FixedPolicy, Window
from rlcore.display import backup, backup_figure, equations
from rlcore.display.lines import Page
from rlcore.formula.explanation import Explanation, explain
from rlcore.loading import ESTIMATORS
from tests.formula.test_certainty import CERTAIN, estimator, random_case

WIDE = Page(1000)
PI = FixedPolicy({state: {"left": 0.25, "right": 0.75} for state in "ABC"})
STEPS = {"states": "ABC", "actions": ["left"] * 3, "rewards": [1, 2], "gamma": 0.5}
WINDOW = Window(**STEPS, target_policy=PI, behavior_probs=[0.5, 0.125, 0.5])
V = {"A": 1, "B": 4, "C": 8}
Q = {(state, action): V[state] / k for state in V for action, k in (("left", 2), ("right", 1))}


def shown(mine, page=WIDE, window=WINDOW):
    found = explain(mine, window, V if mine.learns == "V" else Q)
    return [str(line) for line in equations.working(found, page)]


def symbols(mine):
    return " ".join(shown(mine)[0].split())


class Retrace(rlcore.TreeBackup):
    lam = 0.9

    def share(self, rho, pi):
        return self.lam * min(1, rho)


def forward_lambda(me, w, V):
    def returns(k):
        return sum(w.gamma**i * w.rewards[i] for i in range(k)) + w.gamma**k * V[w.states[k]]

    m = len(w.rewards)
    early = sum(me.beta ** (k - 1) * returns(k) for k in range(1, m))
    return (1 - me.beta) * early + me.beta ** (m - 1) * returns(m)


def td_errors(me, w, V):
    S, g = w.states, w.gamma
    return V[S[0]] + sum(g**k * (r + g * V[S[k + 1]] - V[S[k]]) for k, r in enumerate(w.rewards))


@pytest.mark.parametrize(
    "mine, equation",
    [
        (rlcore.NStepQLearning(), "R₁ + γ·R₂ + γ²·max(Q(C, left), Q(C, right))"),
        (rlcore.LambdaReturn(), "R₁ + γ·(1 − λ)·V(B) + γ·λ·R₂ + γ²·λ·V(C)"),
        (estimator(forward_lambda), "R₁ + γ·(1 − β)·V(B) + γ·β·R₂ + γ²·β·V(C)"),
        (estimator(td_errors), "R₁ + γ·R₂ + γ²·V(C)"),
        (
            rlcore.TreeBackup(),
            "R₁ + γ·π(right|B)·Q(B, right) + γ·π(left|B)·R₂ + γ²·π(left|B)·π(right|C)·Q(C, right)"
            " + γ²·π(left|B)·π(left|C)·Q(C, left)",
        ),
        (
            rlcore.PerDecisionTD(),
            "(1 − ρ₀)·V(A) + ρ₀·R₁ + γ·ρ₀·(1 − ρ₁)·V(B) + γ·ρ₀·ρ₁·R₂ + γ²·ρ₀·ρ₁·V(C)",
        ),
    ],
)
def test_the_equation_is_the_books(mine, equation):
    assert sorted(symbols(mine)[4:].split(" + ")) == sorted(equation.split(" + "))


def test_the_winner_of_a_max_and_of_a_clip_is_marked_without_colour():
    assert "0.25·max(4, [8])" in shown(rlcore.NStepQLearning())[1]
    assert "min([1], 2)" in shown(Retrace())[1]
    assert "   where min(1, ρ₁) = min([1], 2)" in shown(Retrace(), Page(70))


@pytest.mark.parametrize(
    "name, used",
    [("tree-backup", ""), ("q-sigma", "₁"), ("off-policy-sarsa", "₁₂"), ("off-policy-td", "₀₁")],
)
def test_only_the_ratios_that_count_are_shown(name, used):
    assert "".join(re.findall(r"ρ(.) = \S+/", " ".join(shown(ESTIMATORS[name]())))) == used


def test_a_weight_that_is_no_product_of_ratios_has_its_own_equation():
    class Clipped(rlcore.NStepTD):
        def weight(self, window):
            return min(1.5, window.ratios[1])

    assert shown(Clipped())[-1] == "weight = min(1.5, ρ₁) = min([1.5], 2) = 1.5"


def test_a_branch_says_why_it_was_taken():
    mine = estimator(lambda _, w, V: w.rewards[0] * (1 if w.ratios[1] > 1 else w.ratios[1]))
    assert shown(mine) == ["     G = R₁ = 1", "   since ρ₁ > 1", "   π/b : ρ₁ = 0.25/0.125 = 2"]


def test_where_no_equation_can_be_had_it_says_so():
    lines = shown(estimator(lambda _, w, V: round(V["C"] / 3, 1)))
    assert [line.strip() for line in lines] == [
        "G = 2.7",
        "G is not a weighted sum of rewards and table entries.",
        "It read V(C) = 8",
    ]


def test_a_sum_that_does_not_fit_is_hung_on_its_backup_diagram():
    window = Window(**STEPS | {"actions": ["left"] * 2}, target_policy=PI, terminated=True)
    assert shown(rlcore.TreeBackup(), Page(55), window) == [
        "   A ○",
        "left ●",
        "     │    R₁                                 1 =    1",
        "   B ○─●  γ·π(right|B)·Q(B, right)  0.5·0.75·4 =  1.5",
        "left ●",
        "     │    γ·π(left|B)·R₂            0.5·0.25·2 = 0.25",
        "   C ■",
        "                                             G = 2.75",
    ]


# Reading an equation back.

LOW, HIGH = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"), str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def worked_out(text, mine, w, table):
    for pattern, python in [
        ("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda m: "**" + m[0].translate(HIGH)),
        ("R([₀-₉]+)", lambda m: f"w.rewards<{int(m[1].translate(LOW)) - w.tau - 1}>"),
        ("ρ([₀-₉]+)", lambda m: f"w.ratios<{int(m[1].translate(LOW)) - w.tau}>"),
        (r"V\((\w)\)", r"table<'\1'>"),
        (r"Q\((\w), *(\w+)\)", r"table<'\1', '\2'>"),
        (r"π\((\w+)\|(\w)\)", r"w.target_policy.probability('\2', '\1')"),
    ]:
        text = re.sub(pattern, python, text)
    text = text.replace("^", "**").translate(str.maketrans("·−[]<>", "*-()[]"))
    letters = {"γ": "w.gamma", "λ": "mine.lam", "σ": "mine.sigma", "β": "mine.beta"}
    text = text.translate(str.maketrans(letters))
    return eval(text, {**vars(math), "pow": pow, "w": w, "table": table, "mine": mine})


def random_code(rng, depth):
    """An expression such as a student might write, right or wrong."""
    k = rng.randrange(3)
    if depth == 0:
        entry = f"Q[w.states[{k}], {rng.choice([f'w.actions[{k}]', repr('up')])}]"
        pi = f"w.target_policy.probability(w.states[{k}], w.actions[{k}])"
        scalars = ["w.gamma", "me.beta", "(1 - me.beta)", f"w.ratios[{k}]", pi, "2", "0.5"]
        return rng.choice(
            [entry, entry, f"w.rewards[{k}]", rng.choice(scalars), rng.choice(scalars)]
        )
    a, b, c = (random_code(rng, rng.randrange(depth)) for _ in range(3))
    forms = [f"({a} {sign} {b})" for sign in "++--***"] + [
        f"({a} / (1 + abs({b})))",
        f"({a} + {b} * {c} - {a})",
        f"(-{a})",
        f"({a}) ** 2",
        f"w.gamma ** me.beta * {a}",
        f"max({a}, {b}, {c})",
        f"min({a}, {b})",
        f"({a} if {b} > {c} else {c})",
        f"float({a})",
        f"math.fsum([{a}, {b}, {c}])",
        f"sum([{a}, {b}, {c}])",
        f"np.dot([{a}, {b}], [{c}, w.gamma])",
        f"np.clip({a}, -1, 1)",
        f"np.sum(np.power(w.gamma, [1, 2]) * [{a}, {b}])",
    ]
    return rng.choice(forms)


def cases():
    rng = random.Random(0)
    for _ in range(300):
        code = random_code(rng, 4)
        yield code, estimator(eval(f"lambda me, w, Q: {code}", {"np": np, "math": math}), "Q"), rng
    for name, mine in [*CERTAIN.items(), ("retrace", Retrace())]:
        yield name, mine, rng


def test_the_equation_as_shown_works_out_to_the_target():
    for name, mine, rng in cases():
        window, table = random_case(rng, mine.learns)
        found = explain(mine, window, table)
        lines = [str(line) for line in equations.working(found, Page(100_000), most=1000)]
        written = (
            lines[0].split("=")[1],
            *(line.split("=")[1] for line in lines[1:2] if line[7] == "="),
        )
        close = 1e-3 * (abs(found.target) + sum(abs(term.value) for term in found.equation))
        for text, slack in zip(written, (close, 20 * close + 0.01), strict=False):
            assert abs(worked_out(text, mine, window, table) - found.target) <= slack + 1e-9, name


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("steps, terminated", [(1, False), (3, True), (4, False), (30, False)])
def test_a_diagrams_rows_add_up_and_keep_to_the_page(name, steps, terminated):
    mine = ESTIMATORS[name]()
    window, table = random_case(random.Random(steps), mine.learns, steps, terminated)
    found = explain(mine, window, table)
    *rows, total = map(str, backup.diagram(found, Page(71)))
    terms = [row for row in rows if "=" in row and "let" not in row]
    parts = [float(row.split("=")[1].replace("−", "-")) for row in terms]
    assert sum(parts) == pytest.approx(found.target, abs=1e-3 * sum(map(abs, parts)))
    pair = equations.side_by_side(found, found, page=Page(80), diagrams=True)
    assert max(map(len, [*rows, total])) <= 71 and max(line.width for line in pair) <= 80
    assert not any("≠" in str(line) or "^" in str(line) for line in pair)
    if steps < 5:
        text = " ".join(line for lines in backup_figure.nested(found) for line in lines)
        assert worked_out(text, mine, window, table) == pytest.approx(found.target)


@pytest.mark.parametrize("mine", [rlcore.TreeBackup(), rlcore.QSigma(), Retrace()])
def test_each_row_works_out_to_its_value_with_the_weights_that_the_diagram_names(mine):
    for seed in range(10):
        window, table = random_case(random.Random(seed), "Q", 4)
        weights = {}
        for row in map(str, backup.diagram(explain(mine, window, table), WIDE, 100)[:-1]):
            if "=" in row:
                name, text = re.search(r"[│●] +(?:let (w.) = )?(.*?)(  | =)", row).groups()[:2]
                value = worked_out(
                    re.sub("w[₀-₉]", lambda m, w=weights: w[m[0]], text), mine, window, table
                )
                assert value == pytest.approx(float(row.split("=")[-1].replace("−", "-")), rel=1e-3)
                weights[name] = repr(value)
        assert weights.keys() == {None, "w₁", "w₂", "w₃"}


def test_a_wrong_power_of_gamma_is_marked_even_where_gamma_is_one():
    wrong = estimator(lambda _, w, V: w.rewards[0] + w.gamma * (w.rewards[1] + V["C"]))
    window = Window(**STEPS | {"gamma": 1.0})
    pair = [explain(one, window, V) for one in (wrong, rlcore.NStepTD())]
    bare = [Explanation(tau=0, target=x.target, weight=1, terms=x.terms) for x in pair]
    for explanations in (pair, bare):
        assert list(map(str, equations.side_by_side(*explanations))) == [
            "yours     G = R₁ + γ·R₂ + γ·V(C)  = 11",
            "expected  G = R₁ + γ·R₂ + γ²·V(C) = 11",
            "                          ^^^^^^^",
        ]


def test_two_diagrams_stand_level_and_point_at_where_they_differ():
    pair = [explain(one, WINDOW, Q) for one in (rlcore.NStepSarsa(), rlcore.NStepQLearning())]
    lines = list(map(str, equations.side_by_side(*pair, diagrams=True)))
    assert sum(line.count("γ·R₂") == 2 for line in lines) == 1
    assert ["max(" in line or "γ²·Q(C, left)" in line for line in lines if "≠" in line] == [
        True
    ] * 2


def test_an_ascii_terminal_gets_letters():
    lines = shown(rlcore.QSigma(), Page(71, "ascii"))
    assert all(line.isascii() and "\\" not in line and len(line) <= 71 for line in lines)
    assert any("(1 - sigma)" in line for line in lines)
