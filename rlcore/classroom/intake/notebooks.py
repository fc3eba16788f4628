"""The Colab version of a handout, and the answers in a notebook that comes back."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from rlcore.classroom.intake.archives import Unreadable
from rlcore.support.saving import zipped

MAX_LINES = 100_000

# Also where it has been commented out, or is no longer the cell's first line.
_WRITEFILE = re.compile(
    r"^[ \t#]*%%(?:write)?file +(?P<append>(?:-a|--append) +)?(?P<name>.+)\n?", re.MULTILINE
)
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun)[a-z]")
# %magic, !command, either one assigned to a name, or name? for help.
_MAGIC = re.compile(
    r"(?P<indent>[ \t]*)"
    r"(?:%time (?P<timed>\w[\w, ]*=.*)|(?:\w+ *= *)?(?:%%?[a-z]|![^=]).*|[\w.]+\?+)"
)
_STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|#.*""")

_INSTALL = """\
# @title Run this cell first, and again whenever the runtime restarts
import base64, io, sys, zipfile

FILES = "{files}"
zipfile.ZipFile(io.BytesIO(base64.b64decode(FILES))).extractall()
%pip install --quiet ./{packages}"""


def write_notebook(
    introduction: str, starters: Mapping[str, str], support: Mapping[str, bytes], packages: str
) -> bytes:
    """A notebook that needs no other file: its first cell unpacks `support` and installs.

    `packages` is what pip is given, starting with a file's name. Each exercise then has a cell
    that saves the answer and a cell that checks it.
    """

    def code(source: str, **metadata: str) -> dict[str, Any]:
        unrun: dict[str, Any] = {"execution_count": None, "outputs": []}
        return {"cell_type": "code", "metadata": metadata, "source": source, **unrun}

    def text(source: str) -> dict[str, Any]:
        return {"cell_type": "markdown", "metadata": {}, "source": source}

    files = base64.b64encode(zipped(support)).decode()
    install = _INSTALL.format(files=files, packages=packages)
    cells = [text(introduction), code(install, cellView="form")]
    for stem, starter in starters.items():
        cells += [
            text(f"## `{stem}`"),
            code(f"%%writefile {stem}.py\n{starter}"),
            code(f'!"{{sys.executable}}" -m rlcore check {stem}.py'),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": kernel}}
    return json.dumps({**notebook, "cells": cells}, indent=1).encode()


def read_notebook(data: bytes) -> tuple[list[tuple[str, bytes]], list[bytes]]:
    """The name and text of each file that `%%writefile` cells write, and the other Python cells.

    Nothing is run. Raises ValueError if `data` is not a notebook.
    """
    try:
        cells = json.loads(data)["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("not a notebook") from error
    if sum(source.count("\n") + 1 for source in sources) > MAX_LINES:
        raise Unreadable(f"a notebook has more than the limit of {MAX_LINES:,} lines of code")
    written: list[tuple[str, list[bytes]]] = []
    latest: dict[str, list[bytes]] = {}
    others = []
    for source in sources:
        if magic := _WRITEFILE.search(source):
            name = magic["name"].strip().strip("\"'").rpartition("/")[2]
            if not (magic["append"] and name in latest):
                latest[name] = []
                written.append((name, latest[name]))
            text = _as_python(source[: magic.start()]).lstrip() + source[magic.end() :]
            latest[name].append(text.removesuffix("\n").encode("utf-8", "replace") + b"\n")
        elif not (_OTHER_LANGUAGE.match(source) or source.startswith(_INSTALL.partition("\n")[0])):
            others.append(_as_python(source).encode("utf-8", "replace"))
    files = [(name, b"".join(parts)) for name, parts in written]
    return files, [cell for cell in others if cell.strip()]


def _as_python(cell: str) -> str:
    """A cell without the lines that only a notebook understands."""
    lines, brackets, continued = [], 0, False
    for line in cell.split("\n"):
        magic = _MAGIC.fullmatch(line)
        # In the middle of a statement, an indented line may start with the operator %.
        if magic and not (magic["indent"] and continued):
            line = magic["indent"] + (magic["timed"] or ("pass" if magic["indent"] else ""))
        code = _STRING_OR_COMMENT.sub("", line)
        brackets = max(0, brackets + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")))
        continued = brackets > 0 or code.endswith("\\")
        lines.append(line)
    return "\n".join(lines)
