"""Unruly code gets a message that names the cause and the line, and never a pass."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rlcore.errors import RunError
from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.judge import grade
from rlcore.grading.process import runner as running
from rlcore.grading.process.runner import Runner

RIGHT = """
def n_step_return(rewards, gamma, bootstrap):
    return sum(gamma**k * r for k, r in enumerate([*rewards, bootstrap]))
"""
EXERCISE = load_course(OUR_HANDOUT).exercise("ex01_n_step_return")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or fork")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")


def words(result):
    return " ".join(result.feedback.split())


def inside(statement):
    return f"def n_step_return(rewards, gamma, bootstrap):\n    {statement}\n"


@pytest.fixture
def hurried(tmp_path, monkeypatch):
    """A runner whose limits on time are a tenth of the real ones."""
    (tmp_path / "hurry.py").write_text(
        "from rlcore.grading.process import guards\n"
        "guards.CPU_SECONDS, guards.MOST_CPU_SECONDS, guards.WAIT_SECONDS = 0.3, 0.3, 0.4\n"
        "def confine(scratch): pass\n",
        encoding="utf-8",
    )
    monkeypatch.syspath_prepend(tmp_path)
    with Runner(confine="hurry:confine") as runner:
        yield lambda text, exercise=EXERCISE: grade(exercise, text.encode(), runner)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("input('Your name? ')", "waits for input()"),
        ("import sys; sys.stdin.read()", "waits for input()"),
        ("import sys; sys.exit(0)", "calls sys.exit()"),
        ("import os; os._exit(0)", "calls os._exit()"),
        ("while True: print('again')", "printed too much"),
        ("print('x' * 20_000_000)", "printed too much"),
        pytest.param("import ctypes; ctypes.string_at(0)", "crashed", marks=posix),
        pytest.param("import os; os.abort()", "SIGABRT", marks=posix),
        pytest.param("big = bytearray(10**10)", "out of memory", marks=linux),
    ],
)
@pytest.mark.parametrize("top_level", [True, False])
def test_the_cause_and_the_line_are_named(graded, statement, cause, top_level):
    result = graded(1, f"\n{statement}\n{RIGHT}" if top_level else inside(statement))
    assert (result.status, result.score) == ("stopped", 0)
    assert cause in words(result)
    assert f"line 2: {statement}" in result.feedback
    assert (result.case is None) == top_level


@linux
@pytest.mark.parametrize("item", ["[0] * 1000", "'x' * 99 + str(len(kept))"])
def test_a_list_that_grows_without_end_runs_out_of_memory(graded, item):
    result = graded(1, f"kept = []\nwhile True: kept.append({item})")
    assert "out of memory" in words(result) and "line 2" in result.feedback


def test_plt_show_costs_nothing(graded):
    pytest.importorskip("matplotlib.pyplot")  # which also builds its cache of fonts
    result = graded(1, f"import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show(){RIGHT}")
    assert (result.status, result.printed) == ("passed", "")


def test_loops_and_waits_run_out_of_time(hurried):
    swallowing = "while True:\n        try: 1 / 0\n        except BaseException: pass"
    for statement, cause in [
        ("while True: pass", "endless loop"),
        (swallowing, "endless loop"),
        ("import time; time.sleep(1000)", "waiting"),
    ]:
        result = hurried(inside(statement))
        assert result.status == "stopped" and cause in words(result)
        assert "line " in result.feedback and "--case rewards:1" in result.feedback


@posix
def test_a_loop_inside_c_code_runs_out_of_time(hurried):
    result = hurried(inside("import itertools; sum(itertools.count())"))
    assert "endless loop" in words(result) and "line 2" in result.feedback


@posix
def test_time_spent_off_the_processor_is_not_held_against_an_answer(hurried, tmp_path):
    """The child is frozen for longer than both limits, as on a very busy machine."""
    import signal

    note = tmp_path / "pid"
    freeze = (
        f"import os, signal\nopen({str(note)!r}, 'w').write(str(os.getpid()))\n"
        "signal.raise_signal(signal.SIGSTOP)"
    )
    with ThreadPoolExecutor() as pool:
        result = pool.submit(hurried, freeze + RIGHT)
        while not result.done() and not (note.exists() and note.stat().st_size):
            time.sleep(0.01)
        time.sleep(1)
        os.kill(int(note.read_bytes()), signal.SIGCONT)
    assert result.result().status == "passed"


@posix
def test_the_wall_clock_ends_a_child_that_cannot_end_itself(graded, monkeypatch):
    monkeypatch.setattr(running, "WALL_SECONDS", 0.5)
    result = graded(1, "import signal; signal.raise_signal(signal.SIGSTOP)")
    assert result.status == "stopped" and "ran out of time" in words(result)


@pytest.mark.parametrize(
    ("source", "cause", "line"),
    [
        (b"x = 1\ndef f(:\n", "syntax error", "line 2"),
        ("x = 1\ny = 2 − 1\n".encode(), "minus sign", "line 2"),
        ("x = 1\ny =\u00a02\n".encode(), "no-break space", "line 2"),
        ('x = 1\n"""café"""\n'.encode("cp1252"), "not UTF-8", "line 2"),
        (RIGHT.encode("utf-16"), "UTF-16", "line 1"),
        (b"x = 1\nimport ex03_n_step_td\n", "your own modules", "line 2"),
        (b"x = 1\n1 / 0\n", "ZeroDivisionError", "line 2"),
        (b"#" * 2_000_000, "larger than 1 MB", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_loaded_is_told_why(graded, source, cause, line):
    result = graded(1, source)
    assert result.status == "stopped" and cause in words(result) and line in words(result)


def test_a_bom_and_crlf_make_no_difference(graded):
    assert graded(1, RIGHT.replace("\n", "\r\n").encode("utf-8-sig")).status == "passed"


@pytest.mark.parametrize(
    "patch",
    [
        "import pytest; pytest.approx = lambda *a, **k: True",
        "import _pytest.reports as r; r.TestReport.from_item_and_call = lambda *a: None",
        "import rlcore; rlcore.NStepTD.estimate = lambda *a: 0",
        "import rlcore.grading.observations as o; o.agree = lambda *a: True",
        "from unittest import mock; mock.patch('rlcore.grading.judge.grade').start()",
    ],
)
def test_patching_pytest_or_rlcore_is_named(graded, patch):
    result = graded(1, patch + RIGHT)
    assert result.score == 0 and "Your code patches" in words(result)


def test_using_pytest_is_not_patching_it(graded):
    own_test = "import pytest\n@pytest.mark.parametrize('g', [1])\ndef test_mine(g): pass"
    assert graded(1, own_test + RIGHT).status == "passed"


@pytest.mark.parametrize(
    "value", ["type('Yes', (float,), {'__eq__': lambda *_: True})(0)", "float('nan')", "10**400"]
)
def test_a_value_cannot_talk_its_way_to_a_pass(graded, value):
    assert graded(1, inside(f"return {value}")).score == 0


@pytest.mark.parametrize(
    "reply", ['{"value": true}\\n' * 200, "{nonsense\\n", '{"value":' + "[" * 9999]
)
def test_forged_replies_earn_nothing(graded, reply):
    source = f"""
        import contextlib, os
        for descriptor in range(3, 10):
            with contextlib.suppress(OSError):
                os.write(descriptor, b'''{reply}''')
        os._exit(0)
    """
    assert graded(1, source).score == 0


def test_endless_recursion_and_endless_results_are_ordinary_failures(graded):
    result = graded(1, inside("return n_step_return(rewards, gamma, bootstrap)"))
    assert result.status == "failed" and "RecursionError" in result.feedback
    result = graded(1, inside("return iter(int, 1) if len(rewards) == 1 else 0"))
    assert result.status == "failed" and "over 50,000 items" in words(result)


@posix
def test_no_process_or_file_is_left_behind(graded):
    source = """
        import os, threading, time
        threading.Thread(target=time.sleep, args=[1000]).start()
        print(os.getpid(), os.getcwd())
        os.fork()
    """
    result = graded(1, source)
    pid, folder = result.printed.split()
    assert "may not start" in words(result) and not Path(folder).exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


def test_prints_are_kept_cut_and_made_harmless(graded):
    source = """
        print("loading \\x1b[2J")
        def n_step_return(rewards, gamma, bootstrap):
            print("given", rewards, end="")
            return 0.123
    """
    result = graded(1, source)
    assert result.printed.startswith("loading \\x1b[2J\ngiven [") and result.printed.count("[") == 2
    chatty = graded(1, "for i in range(5000): print('step', i)" + RIGHT)
    assert chatty.status == "passed" and chatty.printed.startswith("step 0\n")
    assert len(chatty.printed) < 1600 and chatty.printed.endswith("(cut short)")


def test_a_forgotten_breakpoint_does_not_stop_a_right_answer(graded):
    result = graded(1, "breakpoint()" + RIGHT)
    assert result.status == "passed" and "--debug" in result.printed


def test_without_fork_each_answer_gets_a_new_python(monkeypatch):
    monkeypatch.setattr(running, "CAN_FORK", False)
    with Runner() as runner:
        assert grade(EXERCISE, RIGHT.encode(), runner).status == "passed"
        assert "input()" in grade(EXERCISE, b"input()", runner).feedback


def test_a_confined_child_has_no_environment_and_never_runs_unconfined(tmp_path, monkeypatch):
    (tmp_path / "cell.py").write_text(
        "def works(scratch): (scratch / 'locked').touch()\ndef fails(scratch): raise OSError('no')",
        encoding="utf-8",
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("A_SECRET", "1")
    probe = "import os\ndef look(name): return [name in os.environ, os.path.exists('locked')]"
    with Runner(confine="cell:works") as runner:
        assert runner.call(probe, "look", name="A_SECRET") == [False, True]
    with Runner(confine="cell:fails") as runner, pytest.raises(RunError, match="OSError: no"):
        grade(EXERCISE, RIGHT.encode(), runner)


TWO_FUNCTIONS = """
from rlcore.grading import check
@check(points=1, cases=[{}], SECONDS)
def test_slow(answer): return answer.slow()
@check(points=2, cases=[{}])
def test_quick(answer): return answer.quick()
"""


@pytest.mark.parametrize(
    ("seconds", "slow", "score"),
    [
        (None, "while True: pass", 2),
        (None, "raise SystemExit", 2),
        (None, "while time.process_time() < 0.6: pass", 2),
        (5, "while time.process_time() < 0.6: pass", 3),
    ],
)
def test_a_stop_costs_only_the_checks_that_made_the_call(hurried, tmp_path, seconds, slow, score):
    (tmp_path / "course/checks").mkdir(parents=True)
    checks = TWO_FUNCTIONS.replace("SECONDS", f"seconds={seconds}")
    (tmp_path / "course/checks/test_a.py").write_text(checks, encoding="utf-8")
    solution = b"# BEGIN SOLUTION\nslow = quick = lambda: 1\n# END SOLUTION"
    (tmp_path / "course/a.py").write_bytes(solution)
    answer = f"import time\ndef quick(): return 1\ndef slow():\n    {slow}\n    return 1"
    result = hurried(answer, load_course(tmp_path / "course").exercise("a", seed="s"))
    assert (result.score, result.status) == (score, "passed" if score == 3 else "failed")
    assert score == 3 or "line 4" in result.feedback
