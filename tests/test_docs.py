"""Every example in the README and the docs is run, page by page, in a scratch folder.

- A `python` block is run, in a namespace that the page shares. If its first line is `# FILE.py`
  it is saved under that name instead, as is any block that follows `<!-- file: NAME -->`.
- In a `console` block each `$ rlcore …` is run, and the lines under it must appear in its output,
  in order; `...` stands for anything. `<!-- exit: 1 -->` before the block expects that status.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(?:^<!-- (\w+): (.+) -->\n+)?^```(\w*)\n((?:.*\n)*?)```", re.MULTILINE)


def run_command(command, shown, status):
    result = subprocess.run(
        [sys.executable, "-m", *shlex.split(command, comments=True)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "PYTHONIOENCODING": "utf-8", "COLUMNS": "80"},
    )
    assert result.returncode == status, f"$ {command}\n{result.stdout}"
    output = iter(result.stdout.splitlines())
    for line in (line.strip() for line in shown if line.strip() not in ("", "...")):
        pattern = re.compile(".*".join(map(re.escape, line.split("..."))))
        assert any(pattern.fullmatch(real.strip()) for real in output), (
            f"$ {command}\ndoes not print: {line}\n{result.stdout}"
        )


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for directive, argument, language, body in BLOCK.findall(text):
        named = re.match(r"# (\S+\.py)\n", body) if language == "python" else None
        if directive == "file" or named:
            file = Path(argument if directive == "file" else named[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, page.name, "exec"), namespace)
        elif language == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, *shown = example.splitlines()
                if command.startswith("cd "):
                    os.chdir(command[3:])
                else:
                    assert command.startswith("rlcore"), f"{command} belongs in an sh block"
                    run_command(command, shown, int(argument) if directive == "exit" else 0)
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), f"{page.name} links to {link}"
