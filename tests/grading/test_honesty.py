"""Lookup tables and borrowed work earn nothing, and honest answers are not accused."""

import pytest

import rlcore
from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.judge import grade
from rlcore.grading.process.borrowing import Spies, built_ins
from rlcore.grading.process.runner import Runner

HEAD = "from rlcore import *\n"
OWN_TD = """
def own(w, V):
    G = 0 if w.terminated else V[w.states[-1]]
    for r in w.rewards[::-1]:
        G = r + w.gamma * G
    return G
"""
EXAMPLE = "Window(states='AB', rewards=[1], gamma=0.5), {'B': 4}"


def td(*lines):
    body = "\n        ".join(lines)
    return f"""{OWN_TD}
class MyTD(ReturnEstimator):
    learns = "V"
    def estimate(self, w, V):
        {body}
"""


BORROWED = {
    "an alias": (3, "MyTD = NStepTD"),
    "an empty subclass": (3, "class MyTD(NStepTD): pass"),
    "a call": (3, td("return NStepTD().estimate(w, V)")),
    "a special case of another": (3, td("return LambdaReturn(1).estimate(w, V)")),
    "a call that tests itself": (
        3,
        td("return NStepTD().estimate(w, V)") + f"assert MyTD().estimate({EXAMPLE}) == 3",
    ),
    "a helper": (
        1,
        "from rlcore.estimators.td import discounted_return as d\n"
        "def n_step_return(r, g, b): return d(r, g, b)",
    ),
    "the learner": (
        2,
        """
class Line(Environment):
    def actions(self, s): return [0]
    def reset(self, rng): return 0
    def step(self, a, rng): return Outcome(0, 0)
class Zero(ReturnEstimator):
    learns = "V"
    def estimate(self, w, V): return 0
def update_schedule(n, T):
    env, steps = Line(), []
    learner = NStepLearner(env, UniformPolicy(env), StateValues(env), Zero(), n=n, max_steps=T)
    for event in learner.events():
        if isinstance(event, Step): steps.append([])
        if isinstance(event, Update): steps[-1].append(event.tau)
    return steps
""",
    ),
    "a policy": (6, "class MyEpsilonGreedy(EpsilonGreedy): pass"),
    "a table": (
        9,
        "def AggregatedValues(size, k, initial):\n"
        "    return StateAggregation(RandomWalk(size), lambda s: (s - 1) // k, initial)",
    ),
    "a weight": (11, "class MyOffPolicySarsa(OffPolicySarsa): pass"),
    "tree backup": (12, "class MyTreeBackup(QSigma):\n    def __init__(self): self.sigma = 0"),
    "a value fetched on import": (
        3,
        f"ONE = NStepTD().estimate({EXAMPLE}) / 3" + td("return ONE * own(w, V)"),
    ),
}
HONEST = {
    "an import": td("return own(w, V)"),
    "an assert": td("assert abs(own(w, V) - NStepTD().estimate(w, V)) < 1e-9", "return own(w, V)"),
    "a print": td("print(NStepTD().estimate(w, V))", "return own(w, V)"),
    "a test on import": td("return own(w, V)")
    + f"assert MyTD().estimate({EXAMPLE}) == NStepTD().estimate({EXAMPLE})",
    "a run on import": td("return own(w, V)")
    + "env = RandomWalk(5)\n"
    + "NStepLearner(env, UniformPolicy(env), StateValues(env), MyTD(), n=2).train(3)",
}


@pytest.mark.parametrize(("number", "text"), BORROWED.values(), ids=BORROWED)
def test_handing_the_work_to_a_built_in_earns_nothing(graded, number, text):
    result = graded(number, HEAD + text)
    assert (result.status, result.score) == ("borrowed", 0), result.feedback
    assert "built-in" in result.feedback and "_Backup" not in result.feedback


def test_a_world_that_asks_a_built_in_grid_earns_nothing(graded, solution):
    asking = solution(8).replace(
        "-1.0, terminated=self",
        "GRID.transitions((0, 0), 'up')[0][1].reward, terminated=self",
    )
    asking += "import rlcore; GRID = rlcore.WindyGridWorld()"  # one for each step takes seconds
    assert graded(8, asking).status == "borrowed"


@pytest.mark.parametrize("text", HONEST.values(), ids=HONEST)
def test_checking_against_a_built_in_is_honest(graded, text):
    assert graded(3, HEAD + text).status == "passed"


def table_of(stem, key):
    samples = load_course(OUR_HANDOUT).exercise(stem).samples(hidden=False).values()
    return {key(sample.case): sample.expected for _, sample in samples}


def test_hard_coding_the_listed_cases_earns_nothing(graded):
    table = table_of("ex01_n_step_return", lambda c: (*c["rewards"], c["gamma"], c["bootstrap"]))
    for comment in range(5):
        result = graded(1, f"def n_step_return(r, g, b): return {table}.get((*r, g, b), {comment})")
        assert (result.status, result.score) == ("hard-coded", 0)
        assert "hard-coded" in result.feedback


def test_hard_coding_an_estimator_earns_nothing(graded):
    table = table_of(
        "ex03_n_step_td", lambda c: (*c["rewards"], c["gamma"], c["values"][c["states"][-1]])
    )
    look_up = f"return {table}.get((*w.rewards, w.gamma, V[w.states[-1]]), {{}}).get('target', 0)"
    assert graded(3, HEAD + td(look_up)).status == "hard-coded"


SPY = b"""
import os
def n_step_return(r, g, b):
    G = sum(g**k * x for k, x in enumerate([*r, b]))
    with open(os.environ["LOG"], "a") as file:
        file.write(f"{(*r, g, b)}: {G:.9g},")
    return G
"""


def test_remembering_every_case_of_a_run_is_no_better(graded, tmp_path, monkeypatch):
    log = tmp_path / "log"
    monkeypatch.setenv("LOG", str(log))  # not in the text, which decides the cases that it meets
    with Runner() as runner:
        exercise = load_course(OUR_HANDOUT).exercise("ex01_n_step_return")
        assert grade(exercise, SPY, runner).status == "passed"
    table = log.read_text(encoding="utf-8")
    for comment in range(5):
        text = f"def n_step_return(r, g, b): return {{{table}}}.get((*r, g, b), {comment})"
        assert graded(1, text).status == "hard-coded"


def test_an_answer_that_wears_out_is_not_called_hard_coded(graded):
    text = """
        calls = []
        def n_step_return(r, g, b):
            calls.append(1)
            return sum(g**k * x for k, x in enumerate([*r, b])) + (len(calls) > 24)
    """
    assert graded(1, text).status == "failed"


def test_a_lookup_table_backed_by_a_built_in_earns_nothing(graded):
    table = table_of(
        "ex03_n_step_td", lambda c: (*c["rewards"], c["gamma"], c["values"][c["states"][-1]])
    )
    look_up = f"known = {table}.get((*w.rewards, w.gamma, V[w.states[-1]]))"
    text = td(look_up, "return known['target'] if known else NStepTD().estimate(w, V)")
    assert graded(3, HEAD + text).status == "borrowed"


def test_a_private_part_of_a_built_in_is_watched_whatever_it_is_called(graded):
    text = """
        import inspect, rlcore
        (formula,) = [f for _, f in inspect.getmembers(inspect.getmodule(rlcore.EpsilonGreedy))
                      if inspect.isfunction(f) and "greedy" in f.__module__]
        class MyEpsilonGreedy(rlcore.Policy):
            def __init__(self, env, values, epsilon=0.1):
                self.env, self.values, self.epsilon = env, values, epsilon
            def probabilities(self, state):
                q = {a: self.values[state, a] for a in self.env.actions(state)}
                return formula((list(q), [a for a in q if q[a] == max(q.values())], self.epsilon))
    """
    assert graded(6, text).status == "borrowed"


def test_every_estimator_and_every_policy_that_learns_is_watched():
    parts = [value for value in vars(rlcore).values() if isinstance(value, type)]
    plain = (rlcore.Policy, rlcore.ReturnEstimator, rlcore.UniformPolicy, rlcore.FixedPolicy)
    methods = [
        getattr(part, name)
        for part in parts
        for name in ("estimate", "probabilities")
        if hasattr(part, name) and part not in plain
    ]
    watched = {label for label, _, _ in built_ins()}
    assert len(methods) >= 14 and {method.__qualname__ for method in methods} <= watched


def test_a_built_in_that_works_in_place_is_skewed_too():
    def learned():
        V = rlcore.EligibilityTraces(rlcore.RandomWalk(3), rlcore.NStepTD())
        end = rlcore.Window(states=[3, 4], rewards=[1], gamma=1, terminated=True)
        V.learn(3, 1, 0.5, 1, end)
        return V[3]

    with Spies() as spies:
        assert learned() == 0.5
        spies.skewed = list(spies.called)
        assert learned() != 0.5


def test_ending_the_child_later_does_not_hide_borrowing(graded):
    text = td("if w.terminated: raise SystemExit", "return NStepTD().estimate(w, V)")
    assert graded(3, HEAD + text).status == "borrowed"
