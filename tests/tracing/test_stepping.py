import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from rlcore.display.text import Page, plain, width
from rlcore.loading import Recipe
from rlcore.tracing.following import Moment, follow
from rlcore.tracing.stepping.history import History
from rlcore.tracing.stepping.screen import Screen


def history_of(learner):
    return History(learner, follow(learner, 50, lambda call: call))


@pytest.mark.parametrize(
    "parts", [{"estimator": "tree-backup", "target_policy": "greedy"}, {"values": "aggregation"}]
)
def test_going_back_gives_the_table_and_the_explanation_of_that_time(parts):
    recipe = Recipe(n=3, gamma=0.9, settings={"size": 7, "initial": 0.5}, **parts)
    live, history = recipe(), history_of(recipe())
    keys = list(live.values)
    seen = [
        (event.note, [live.values[key] for key in keys])
        for event in follow(live, 4, lambda call: call.explain(live.values))
        if isinstance(event, Moment)
    ]
    for index in [len(seen) // 2, 3, len(seen) - 1, *reversed(range(len(seen)))]:
        assert history.reaches(index)
        assert history.explanation(index) == seen[index][0]
        assert [history.table_after(index)[key] for key in keys] == seen[index][1]


@pytest.mark.parametrize(
    "env, estimator, target, n",
    [
        ("random-walk", "td", None, 32),
        ("gridworld", "sarsa", None, 4),
        ("cliff", "q-sigma", "greedy", 32),
        ("gym:Blackjack-v1", "td", None, 2),
        ("gym:Taxi-v4", "off-policy-sarsa", "greedy", 3),
    ],
)
def test_everything_fits_80_by_24(env, estimator, target, n):
    learner = Recipe(
        env=env, estimator=estimator, target_policy=target, n=n, gamma=0.9, max_steps=40
    )()
    screen, history = Screen(learner), history_of(learner)
    for index in range(0, 80, 3):
        assert history.reaches(index)
        lines = [plain(line) for line in screen.lines(history, index, Page(80), 23)]
        assert len(lines) == 23 and any(line.startswith("pending") for line in lines)
        assert all(width(line) <= 80 for line in lines[1:] if not line.startswith("pending"))
        assert any("●" in line or "ends in" in line for line in lines)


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
        while expected not in (screen := plain(fresh.decode(errors="replace").split("\x1b[H")[-1])):
            assert time.monotonic() < deadline, screen
            if select.select([self.master], [], [], 0.05)[0]:
                fresh += os.read(self.master, 65536)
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
    assert "*0.4323" in session.press("u", "V(3) : 0.5 → 0.4323")
    assert "0.4323" not in session.press("p", "needs 3 rewards, and has 2")
    session.press("\x1b[Cnn", "t = 4 ")
    session.press("g1\r", "error = G − V(1)")
    session.press("f", "Flush: 2 visits left")
    session.press("e", "Episode 1")
    session.press("EE", "There is none earlier")
    session.press("g9\r", "9 is never updated")
    session.press("?", "Press any key")
    session.press("x", "t = 0 ")
    session.press("q", "")
    assert session.status_once_restored() == 0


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
