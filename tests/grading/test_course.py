"""Our own course, and courses that instructors write."""

import doctest
import json
import subprocess
import sys
import types

import pytest

from rlcore.errors import InputError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import OUR_HANDOUT, OUR_SOURCE, load_course
from rlcore.grading.course.proof import Proof
from rlcore.grading.judge import grade
from rlcore.grading.observations import agree
from rlcore.grading.results import Result, gradescope
from rlcore.loading import Recipe

OURS = load_course()
STALE = "exercises/ is stale. Run: python solutions/_build.py"


def test_exercises_is_what_solutions_builds():
    built = {name: data.decode() for name, data in OURS.handout().items()}
    paths = [*OUR_HANDOUT.glob("*.py"), *OUR_HANDOUT.glob("checks/*.*")]
    kept = {p.relative_to(OUR_HANDOUT).as_posix(): p.read_text(encoding="utf-8") for p in paths}
    assert kept.keys() == built.keys(), STALE
    for name, text in built.items():
        if name.endswith(".json"):  # the last digits may differ from one Python to another
            assert close(json.loads(kept[name]), json.loads(text)), f"{name}: {STALE}"
        else:
            assert kept[name] == text, f"{name}: {STALE}"


def close(kept, built):
    pools = [[check.pop("pool") for check in data["checks"]] for data in (kept, built)]
    marks = [[x or 0 for pool in each for row in pool for x in row] for each in pools]
    return agree(kept, built) and marks[0] == pytest.approx(marks[1], abs=2e-4)


@pytest.mark.parametrize("stem", OURS.stems)
def test_the_solution_earns_everything_and_the_stub_nothing(graded, stem):
    result = graded(stem, (OUR_SOURCE / f"{stem}.py").read_bytes())
    assert (result.status, result.score) == ("passed", 10)
    result = graded(stem, (OUR_HANDOUT / f"{stem}.py").read_bytes())
    assert (result.status, result.score) == ("not-started", 0)


@pytest.mark.parametrize("stem", OURS.stems)
def test_the_worked_example_is_true_and_there_are_three_hints(stem):
    module = types.ModuleType(stem)
    exec(OURS.sources[stem].solution, vars(module))
    example = doctest.DocTestParser().get_doctest(module.__doc__, vars(module), stem, stem, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
    assert len(load_course(OUR_HANDOUT).exercise(stem).hints) == 3


@pytest.mark.parametrize(
    ("stem", "part", "built_in", "run"),
    [
        ("ex03_n_step_td", "estimator", "td", {}),
        ("ex06_epsilon_greedy", "policy", "epsilon-greedy", {"estimator": "sarsa"}),
        ("ex07_n_step_sarsa", "estimator", "sarsa", {}),
        ("ex08_windy_world", "env", "windy", {"estimator": "sarsa", "max_steps": 400}),
        ("ex09_state_aggregation", "values", "aggregation", {"settings": {"size": 25}}),
        ("ex10_expected_sarsa", "estimator", "expected-sarsa", {}),
        ("ex11_importance_sampling", "estimator", "off-policy-sarsa", {"target_policy": "greedy"}),
        ("ex12_tree_backup", "estimator", "tree-backup", {"target_policy": "greedy"}),
        ("ex13_q_sigma", "estimator", "q-sigma", {"target_policy": "uniform"}),
        ("ex14_lambda_return", "estimator", "lambda", {}),
    ],
)
def test_a_solution_learns_just_as_the_built_in_does(stem, part, built_in, run):
    def targets(spec):
        learner = Recipe(**{part: spec, "gamma": 0.9, "max_steps": 200, **run})()
        return [e.new for e in learner.events(episodes=4) if hasattr(e, "new")]

    ours = targets(str(OUR_SOURCE / f"{stem}.py"))
    assert any(ours) and ours == pytest.approx(targets(built_in))


SOLUTION = '''"""Totals."""
def total(xs):
    # BEGIN SOLUTION
    return sum(sorted(xs))
    # END SOLUTION
'''
VISIBLE = """
from rlcore.grading import check
@check(points=2, cases=[{"xs": [1, 2]}], draw=lambda rng, n: {"xs": rng.sample(range(999), n)})
def test_sums(answer, xs):
    return answer.total(xs)
"""
HIDDEN = '''
from rlcore.grading import check
@check(points=1.5, cases=[{"xs": [-7731]}])
def test_negative(answer, xs):
    """Secret title"""
    return answer.total(xs)
'''
FEEDBACK = """
from rlcore.grading import Mistake
HINTS = ["Add."]
MISTAKES = [
    Mistake("no-first", "It skips one.", edits={"sorted(xs)": "xs[1:]"}),
    Mistake("no-head", "It skips one too.", edits={"sorted(xs)": "xs[::-1][:-1]"}),
    Mistake("unsigned", "It drops the sign.", edits={"sum(": "(lambda v: abs(sum(v)))("}),
]
"""


@pytest.fixture
def write(tmp_path):
    def course(solution=SOLUTION, visible=VISIBLE, hidden=HIDDEN, feedback=FEEDBACK):
        names = ["a.py", "checks/test_a.py", "private/test_hidden_a.py", "private/feedback_a.py"]
        for name, text in zip(names, [solution, visible, hidden, feedback], strict=True):
            if text:
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(text, encoding="utf-8")
        return load_course(tmp_path)

    return course


def test_a_handout_holds_no_solution_hidden_check_or_variant(write, runner):
    course = write()
    Proof(course, runner)
    everything = b"".join(course.handout().values()).decode()
    for secret in ("sorted", "7731", "negative", "Secret", "[1:]", "unsigned"):
        assert secret not in everything
    result = grade(course.exercise("a"), SOLUTION.encode(), runner)
    assert (result.score, result.points, result.points_to_come) == (2, 2, 1.5)
    assert "still to come" in gradescope([result])["output"]


@pytest.mark.parametrize(
    "leak", ["print(xs)", "raise ValueError(xs)", "raise SystemExit(xs)", "return xs"]
)
def test_feedback_tells_nothing_of_a_hidden_case(write, runner, leak):
    answer = f"def total(xs):\n    if xs[0] >= 0: return sum(xs)\n    {leak}"
    result = grade(write().exercise("a", seed="s"), answer.encode(), runner)
    assert result.score < result.points == 3.5
    assert not any(word in result.to_json() for word in ("7731", "negative", "Secret"))


def test_a_mistake_that_only_a_hidden_check_meets_is_named_in_class(write, runner):
    result = grade(write().exercise("a", seed="s"), b"total = lambda xs: abs(sum(xs))", runner)
    assert (result.score, [finding.id for finding in result.mistakes]) == (2, ["unsigned"])


def test_feedback_names_a_visible_mistake_but_not_a_hidden_one_beside_it(write, runner):
    feedback = FEEDBACK.replace('"xs[1:]"', '"xs[1:] or xs"')
    exercise = write(feedback=feedback).exercise("a", seed="s")
    result = grade(exercise, b"total = lambda xs: abs(sum(xs[1:] or xs))", runner)
    assert [finding.id for finding in result.mistakes] == ["no-first", "unsigned"]
    assert "no-first" in result.feedback and "unsigned" not in result.feedback


def test_a_tie_lists_the_alternatives(write, runner):
    result = grade(write().exercise("a"), b"total = lambda xs: sum(xs) - xs[0]", runner)
    assert "no-first" in result.feedback and "Or, since" in result.feedback
    (test,) = gradescope([result])["tests"]
    assert test["extra_data"]["mistakes"] == ["no-first"]
    assert test["extra_data"]["alternatives"] == [["no-head"]]
    assert Result.from_json(result.to_json()) == result


def test_a_seed_fixes_the_fresh_cases_and_a_lookup_fails_them(write, runner):
    course = write()
    exercise = course.exercise("a", seed="s")
    assert exercise == course.exercise("a", seed="s") == Exercise.from_json(exercise.to_json())
    assert exercise.checks[0].fresh != course.exercise("a", seed="t").checks[0].fresh
    table = {tuple(s.case["xs"]): s.expected for s in exercise.checks[0].samples}
    lookup = f"total = lambda xs: {table}.get(tuple(xs), 0)"
    assert grade(exercise, lookup.encode(), runner).status == "hard-coded"
    odd = exercise.checks[0].fresh[0].case["xs"]
    result = grade(exercise, f"total = lambda xs: sum(xs) + (xs == {odd})".encode(), runner)
    assert (result.status, result.score) == ("failed", 1.5) and "new case" in result.feedback


RETRACE = """
from rlcore import ReturnEstimator
class Retrace(ReturnEstimator):
    learns = "Q"
    def estimate(self, w, Q):
        # BEGIN SOLUTION
        G = w.rewards[-1] if w.terminated else Q[w.states[-1], w.actions[-1]]
        for k in range(len(w.actions) - 1, 0, -1):
            s = w.states[k]
            V = sum(p * Q[s, a] for a, p in w.target_policy.probabilities(s).items())
            G = w.rewards[k - 1] + w.gamma * (V + min(1, w.ratios[k]) * (G - Q[s, w.actions[k]]))
        return G
        # END SOLUTION
"""


def test_a_new_estimator_needs_only_its_solution(write, runner):
    course = write(RETRACE, None, None, None)
    Proof(course, runner)
    exercise = course.exercise("a")
    result = grade(exercise, RETRACE.replace("min(1, ", "min(9, ").encode(), runner)
    assert 0 < result.score < 10 and "^^^" in result.feedback and result.mistakes == ()
    result = grade(exercise, RETRACE.replace("w.gamma * (V", "(V").encode(), runner)
    named = [finding.id for finding in result.mistakes]
    assert named == ["bootstrap-undiscounted", "rewards-undiscounted"]


BLEND = """
from rlcore import ReturnEstimator
class Blend(ReturnEstimator):
    learns = "V"
    def __init__(self, beta=0.5):
        self.beta = beta
    def estimate(self, w, V):
        # BEGIN SOLUTION
        return self.beta * sum(w.rewards) + (1 - self.beta) * V[w.states[0]]
        # END SOLUTION
"""


def test_a_new_estimators_parameters_are_varied(write, runner):
    course = write(BLEND, None, None, None)
    Proof(course, runner)
    swapped = BLEND.replace("self.beta = beta", "self.beta = 1 - beta")
    assert grade(course.exercise("a"), swapped.encode(), runner).score == 0


def test_being_stopped_on_a_hidden_case_costs_only_the_hidden_points(write, runner):
    answer = b"import os\ntotal = lambda xs: sum(xs) if xs[0] >= 0 else os._exit(0)"
    result = grade(write().exercise("a", seed="s"), answer, runner)
    assert (result.status, result.score) == ("failed", 2)


def test_the_instructors_solution_is_the_truth(write, runner, solution):
    first_index = solution(6).replace("== highest]", "== highest][:1]")
    checks = (OUR_SOURCE / "checks/test_ex06_epsilon_greedy.py").read_text(encoding="utf-8")
    exercise = write(first_index, checks, None, None).exercise("a")
    assert grade(exercise, first_index.encode(), runner).status == "passed"
    assert grade(exercise, solution(6).encode(), runner).status == "failed"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"visible": None}, "needs checks"),
        ({"visible": "x = 1"}, "has no checks"),
        ({"visible": "def test_plain(): pass"}, "not a whole check"),
        ({"visible": VISIBLE.replace("test_sums", "sums")}, "not a whole check"),
        ({"visible": VISIBLE.replace("return", "assert")}, "returns nothing"),
        ({"visible": VISIBLE.replace("[1, 2]", "range(2)")}, "plain Python"),
        (
            {"visible": VISIBLE.replace("points=2", "points=0")},
            "test_a.py, line [34]: points must be above 0",
        ),
        ({"visible": VISIBLE + "    \n1 +"}, "SyntaxError"),
        (
            {"solution": SOLUTION.replace("sum(", "__import__('random').random() + sum(")},
            "two runs",
        ),
        ({"solution": SOLUTION.replace("sum(", "1 / 0 + sum(")}, "a.py, line 4: ZeroDivision"),
        ({"solution": SOLUTION.replace("return", "return)")}, "Line 4 of a.py"),
        ({"feedback": FEEDBACK.replace('"sum("', '"xs"')}, "occurs 2 times"),
        ({"feedback": FEEDBACK.replace('"It skips one.", ', "")}, "needs a sentence"),
        ({"feedback": "HINTS = 'Add.'"}, "list of strings"),
        ({"feedback": "HINT = ['Add.']"}, "Call it HINTS"),
        ({"feedback": FEEDBACK.replace("MISTAKES", "Mistakes")}, "Call it MISTAKES"),
        ({"visible": VISIBLE * 2}, "2 checks called test_sums"),
        ({"visible": VISIBLE.replace("rng.", "__import__('random').")}, "regrading"),
        ({"hidden": "x = 1"}, "test_hidden_a.py has no checks"),
        ({"solution": SOLUTION + "raise SystemExit(0)"}, "a.py, line 6: SystemExit"),
        ({"solution": BLEND.replace("beta=0.5", "beta"), "visible": None}, "needs a default"),
        ({"hidden": None}, "'unsigned'.* passes every check"),
        (
            {
                "solution": SOLUTION.replace(
                    "    # BEGIN", "    if xs[0] < 0: return xs[0]\n    # BEGIN"
                ),
                "feedback": None,
            },
            "stub of a.py passes",
        ),
    ],
)
def test_a_broken_course_is_refused_with_the_cause(write, runner, files, message):
    with pytest.raises(InputError, match=message):
        Proof(write(**files), runner)


@pytest.mark.parametrize(
    "name", ["private/test_hiden_a.py", "checks/test_hidden_a.py", "Secret/test_hidden_a.py"]
)
def test_a_misnamed_private_file_is_refused(write, tmp_path, name):
    write()
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / "private/test_hidden_a.py").rename(tmp_path / name)
    with pytest.raises(InputError, match="Did you mean 'private/test_hidden_a.py'"):
        load_course(tmp_path)


FORMAT_1 = """{"format":1,"stem":"a","title":"Totals","hints":[],"stub":"","visible_code":"",
"hidden_code":"","checks":[{"name":"test_sums","title":"Sums","points":2,"hidden":false,
"samples":[["{'xs': (1, 2)}",3,null]],"fresh":[],"pool":[]}],"hidden_points":0,
"reasons":{"no-first":"It skips one."},"variants":{"no-first":[6.1020483]},
"allowed":[],"salt":""}"""


def test_a_handout_of_format_1_still_grades_and_names_mistakes(tmp_path, runner):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/a.json").write_text(FORMAT_1, encoding="utf-8")
    (tmp_path / "checks/test_a.py").write_text(VISIBLE, encoding="utf-8")
    exercise = load_course(tmp_path).exercise("a")
    assert grade(exercise, b"total = sum", runner).score == 2
    assert grade(exercise, b"total = max", runner).mistakes[0].id == "no-first"


def test_a_record_from_a_later_release_is_refused(write):
    text = write().exercise("a").to_json().replace('"format":2', '"format":3')
    with pytest.raises(InputError, match="newer rlcore"):
        Exercise.from_json(text)


def test_pytest_runs_the_same_checks_with_points(tmp_path, solution):
    for name, text in load_course(OUR_HANDOUT, ["1", "3", "4"]).handout().items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text)
    wrong = solution(1).replace("gamma ** len(rewards)", "gamma")
    (tmp_path / "ex01_n_step_return.py").write_text(wrong, encoding="utf-8")
    (tmp_path / "ex03_n_step_td.py").write_text(solution(3), encoding="utf-8")
    (tmp_path / "ex04_learning_loop.py").write_text("import os; os._exit(0)", encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--doctest-modules", "-p", "no:hypothesispytest"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 1
    for text in ("7 failed, 5 passed", "14 of 30 points", "bootstrap-discounted-once", "os._exit"):
        assert text in done.stdout
