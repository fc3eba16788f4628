import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from rlcore import InputError
from rlcore.loading import Recipe
from rlcore.tracing.stepping import step_through


def latest_screen(output):
    return re.sub(r"\x1b\[[\d;]*m", "", output.decode(errors="replace").split("\x1b[H")[-1])


class Session:
    """`rlcore trace --step` on a pseudo-terminal of 80 by 24."""

    def __init__(self, *arguments):
        self.termios = pytest.importorskip("termios")
        self.master, self.slave = os.openpty()
        self.modes, self.output = self.termios.tcgetattr(self.slave), ""
        environment = {"TERM": "xterm", "COLUMNS": "80", "LINES": "24", "PYTHONUTF8": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "rlcore", "trace", "--step", *arguments],
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.slave),
            env={**os.environ, **environment},
        )

    def press(self, keys, expected):
        """Type, and wait until the latest screen shows `expected`. Returns that screen."""
        os.write(self.master, keys.encode())
        deadline, fresh = time.monotonic() + 30, b""
        while expected not in (screen := latest_screen(fresh)) or (
            expected and screen.count("\n") < 23
        ):
            assert time.monotonic() < deadline, screen
            if select.select([self.master], [], [], 0.05)[0]:
                fresh += os.read(self.master, 65536)
            else:
                assert self.process.poll() is None, screen
        self.output += fresh.decode(errors="replace")
        return screen

    def status_once_restored(self):
        status = self.process.wait(30)
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 65536).decode(errors="replace")
        assert self.termios.tcgetattr(self.slave) == self.modes
        assert re.findall(r"\x1b\[\?(\d+.)", self.output) == ["1049h", "25l", "25h", "1049l"]
        return status


@pytest.fixture
def start():
    sessions = []

    def begin(*arguments):
        sessions.append(Session(*arguments))
        sessions[-1].press("", "q quit")
        return sessions[-1]

    yield begin
    for session in sessions:
        session.process.kill()
        session.process.wait()
        os.close(session.master), os.close(session.slave)


def test_each_key_goes_where_it_says(start):
    session = start()
    assert "*0.4323" in session.press("u", "V(C) : 0.5 → 0.4323")
    assert "0.4323" not in session.press("p", "needs 3 rewards, and has 2")
    session.press("\x1b[Cnn", "t = 4 ")
    session.press("gA\r", "error = G − V(A)")
    session.press("f", "Flush: 2 visits left")
    session.press("e", "Episode 1")
    session.press("EE", "There is none earlier")
    session.press("g9\r", "9 is never updated")
    session.press("?", "Press any key")
    session.press("x", "t = 0 ")
    session.press("j300\r", "Episode 300")
    session.press("p", "Episode 299")
    session.press("jx\r", "An episode is a number")
    session.press("j2\r", "Episode 2 ")
    session.press("q", "")
    assert session.status_once_restored() == 0


def test_it_opens_at_an_episode_and_plays_to_the_end(start):
    session = start("--episode", "300", "--episodes", "304")
    assert "Episode 300 " in session.press("p", "Episode 299") + session.press("n", "t = 0 ")
    session.press("r", "Playing, up to 3 steps a second")
    session.press("r", "q quit")
    assert "Episode 303" in session.press("++++", "That is the end")
    session.press("j304\r", "this run has episodes 0 to 303")


def test_a_diagram_that_does_not_fit_is_one_key_away(start):
    session = start("--env", "windy", "--estimator", "q-learning")
    assert "wind" in session.press("u", "Press d for every term")
    assert "γ³·max(" in session.press("d", "└─●")


def test_a_notebooks_shell_command_is_refused_and_does_not_wait(monkeypatch):
    monkeypatch.setenv("TERM", "xterm-color")
    monkeypatch.setenv("GIT_PAGER", "cat")
    with pytest.raises(InputError, match=r"trace\(learner, step=True\)"):
        step_through(Recipe()())


def test_a_search_that_finds_nothing_can_be_stopped(start):
    session = start("--actions", "rrr")
    session.press("g1\r", "Press Esc")
    session.press("\x1b", "Stopped")
    session.process.send_signal(signal.SIGTERM)
    assert session.status_once_restored() == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    "body, last_words", [("1 / 0", "ZeroDivisionError"), ("while True: pass", "Aborted")]
)
def test_the_terminal_is_put_back_after_an_exception_or_ctrl_c(start, tmp_path, body, last_words):
    file = tmp_path / "mine.py"
    source = "import rlcore\nclass Mine(rlcore.NStepTD):\n  def weight(self, window):\n    "
    file.write_text(source + body, encoding="utf-8")
    session = start("--estimator", str(file))
    session.press("u", "")
    if last_words == "Aborted":
        time.sleep(0.2)
        session.press("\x03", "")
    assert session.status_once_restored() == 1
    assert last_words in session.output.split("\x1b[?1049l")[1]
