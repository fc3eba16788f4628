import contextlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from rlcore.cli import watch
from rlcore.cli.main import cli
from rlcore.display.lines import Page
from rlcore.grading.course.folders import OUR_SOURCE

FIRST, THIRD = Path("ex01_n_step_return.py"), Path("ex03_n_step_td.py")
RIGHT = (OUR_SOURCE / THIRD).read_text(encoding="utf-8")
WRONG = RIGHT.replace("window.gamma ** len(window.rewards)", "window.gamma")


def rlcore(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def in_a_new_process(*arguments, python=(), typed="", **environment):
    command = [sys.executable, *python, "-m", "rlcore", *map(str, arguments)]
    options = {"capture_output": True, "text": True, "errors": "replace"}
    return subprocess.run(command, input=typed, env=os.environ | environment, **options)


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    THIRD.write_text(WRONG, encoding="utf-8")


def test_it_shows_progress_and_the_first_exercise_that_was_tried_in_full():
    rlcore("start", ".", "--only", "1,2,3")
    Path("ex02_update_schedule.py").unlink()
    result = rlcore("check")
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    assert result.exit_code == 1
    assert lines[:5] == [
        "0 of 3 exercises done, 5 of 30 points",
        "",
        "· ex01_n_step_return 0/10 not started",
        "· ex02_update_schedule 0/10 missing",
        "✗ ex03_n_step_td 5/10 bootstrap-discounted-once",
    ]
    assert "Term by term:" in lines


def test_json_is_gradescopes_and_a_plain_folder_needs_only_some_files():
    FIRST.write_bytes(b"print('hello')\n" + (OUR_SOURCE / FIRST).read_bytes())
    data = json.loads(rlcore("check", ".", "--format", "json").stdout)
    assert data["score"] == sum(test["score"] for test in data["tests"]) == 15
    assert sum(test["max_score"] for test in data["tests"]) == 20
    failed = [test for test in data["tests"] if test["status"] == "failed"]
    assert {(*t["tags"], *t["extra_data"]["mistakes"]) for t in failed} == {
        ("ex03_n_step_td", "bootstrap-discounted-once")
    }


def test_the_replay_command_shows_that_very_case_until_it_passes():
    first = rlcore("check", THIRD).output
    replay = shlex.split(first.splitlines()[-1])[1:]
    again = rlcore(*replay)
    assert again.exit_code == 1 and again.output.endswith(first[first.index("Fails:") :])
    other = rlcore("check", 3, "--case", "bootstrap:1")  # one step cannot show this mistake
    assert other.exit_code == 0 and "This case passes" in other.output


def test_debug_stops_at_a_breakpoint_in_the_failing_case():
    THIRD.write_text(WRONG.replace("G = sum", "breakpoint(); G = sum"), encoding="utf-8")
    done = in_a_new_process("check", "--debug", typed="p 'seen', window.states\nc\n")
    assert "('seen', ('A', 'B', 'C'))" in done.stdout and done.stdout.count("(Pdb)") == 2
    assert done.returncode == 1 and "expected" in done.stdout


def test_watch_checks_again_after_a_save(monkeypatch):
    def events():
        yield  # a pause in which nothing is saved
        THIRD.write_text(RIGHT, encoding="utf-8")
        yield
        raise KeyboardInterrupt

    pauses = events()
    monkeypatch.setattr(watch, "sleep", lambda _: next(pauses))
    result = rlcore("check", "--watch")
    assert result.exit_code == 0 and result.output.count("Watching") == 2
    assert result.output.index("5 of 10 points") < result.output.index("10 of 10 points")


def test_watch_keeps_the_progress_and_title_on_a_small_screen_and_gives_hints(monkeypatch):
    class Terminal:
        keys, screens = iter(["h", "h", " ", "q"]), []

        def size(self):
            return Page(80), 24

        def draw(self, lines):
            self.screens.append(list(map(str, lines)))

        def key(self, seconds):
            return next(self.keys)

    monkeypatch.setattr(watch, "_has_keys", lambda out: True)
    monkeypatch.setattr(watch, "full_screen", lambda: contextlib.nullcontext(Terminal()))
    assert rlcore("check", "--watch").exit_code == 0
    for screen in Terminal.screens:
        assert len(screen) == 24 and max(map(len, screen)) <= 80
        assert "0 of 1 exercise done" in screen[0] and "ex03_n_step_td.py" in screen[1]
    texts = list(map("\n".join, Terminal.screens))
    assert [text.count("Hint ") for text in texts] == [0, 1, 2, 0]
    assert "bootstrap-discounted-once" in texts[0] and texts[3] == texts[0]


def test_a_hand_written_script_is_pointed_to_audit():
    Path("mine.py").write_text("while True:\n    s, r, done = env.step(0)\n", encoding="utf-8")
    result = rlcore("check", "mine.py")
    assert result.exit_code == 2 and "rlcore.grading.audit" in result.output


def test_it_loads_no_pytest_and_needs_no_unicode():
    done = in_a_new_process("check", THIRD, python=["-X", "importtime"], PYTHONIOENCODING="cp1252")
    assert "rlcore.grading.judge" in done.stderr and " pytest" not in done.stderr
    assert (
        "  yours     G = R1 + gamma*R2 + gamma*V(C)   = -4\n"
        "                                ^^^^^^^^^^^^\n"
    ) in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ex03_nstep_td.py"], "Did you mean 'ex03_n_step_td.py'"),
        (["ex03_n_step_td (1).py"], "is not named as an exercise"),
        ([FIRST], "There is no file"),
        (["empty"], "rlcore start DIR"),
        (["3", "--case", "bootstrap:99"], "has no case"),
        (["--watch", "--debug"], "only one of"),
        (["3", "--course", "nowhere"], "no folder nowhere"),
    ],
)
def test_bad_input_gets_a_message(arguments, message):
    Path("empty").mkdir()
    Path("ex03_n_step_td (1).py").touch()
    result = rlcore("check", *arguments)
    assert result.exit_code == 2 and message in result.output
