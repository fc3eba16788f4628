import shutil
import subprocess
import sys

import pytest

from rlcore.support import shell

WORDS = ["my work", "it's", "=ls", "a#b", "~", "$HOME", "[1]", "*", "γ", "", 'say "hi"', "50%"]


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_real_shell_reads_back_every_word(name):
    if sys.platform == "win32" or not shutil.which(name):
        pytest.skip(f"needs {name}")
    line = shell.command_line("printf", "%s\\n", *WORDS)
    assert subprocess.check_output([name, "-c", line]).decode().splitlines() == WORDS


def test_cmd_gets_double_quotes_and_no_variable_is_expanded(monkeypatch):
    monkeypatch.setattr(shell, "sys", type("sys", (), {"platform": "win32"}))
    line = shell.command_line("cd", r"C:\a.py", "my work\\", "it's", "a&b", "%x%")
    assert line == r"""cd C:\a.py "my work\\" "it's" "a&b" ^%x^%"""
