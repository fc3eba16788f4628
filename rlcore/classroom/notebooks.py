"""The Colab version of a handout, and the answers in a notebook that comes back."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from rlcore.classroom.writing import zipped

_WRITEFILE = re.compile(r"\s*%%(?:write)?file +(?P<append>(?:-a|--append) +)?(?P<name>.+)\n?")
_MAGIC_LINE = re.compile(r"^(%{1,2}[a-z]|![^=]).*", re.MULTILINE)

_INSTALL = """\
# @title Run this cell first, and again whenever the runtime restarts
import base64, io, sys, zipfile

FILES = "{files}"
zipfile.ZipFile(io.BytesIO(base64.b64decode(FILES))).extractall()
%pip install --quiet ./{wheel}"""


def write_notebook(
    introduction: str, starters: Mapping[str, str], support: Mapping[str, bytes], wheel: str
) -> bytes:
    """A notebook that needs no other file: its first cell unpacks `support` and installs `wheel`.

    Each exercise then has a cell that saves the answer and a cell that checks it.
    """

    def code(source: str, **metadata: str) -> dict[str, Any]:
        unrun: dict[str, Any] = {"execution_count": None, "outputs": []}
        return {"cell_type": "code", "metadata": metadata, "source": source, **unrun}

    def text(source: str) -> dict[str, Any]:
        return {"cell_type": "markdown", "metadata": {}, "source": source}

    files = base64.b64encode(zipped(support)).decode()
    cells = [text(introduction), code(_INSTALL.format(files=files, wheel=wheel), cellView="form")]
    for stem, starter in starters.items():
        cells += [
            text(f"## `{stem}`"),
            code(f"%%writefile {stem}.py\n{starter}"),
            code(f'!"{{sys.executable}}" -m rlcore check {stem}.py'),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": kernel}}
    return json.dumps({**notebook, "cells": cells}, indent=1).encode()


def read_notebook(data: bytes) -> tuple[list[tuple[str, str]], str]:
    """The name and text of each file that `%%writefile` cells write, and the other cells' code.

    Nothing is run. Raises ValueError if `data` is not a notebook.
    """
    try:
        cells = json.loads(data)["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("not a notebook") from error
    written: list[tuple[str, list[str]]] = []
    latest: dict[str, list[str]] = {}
    code = []
    for source in sources:
        magic = _WRITEFILE.match(source)
        if not magic:
            code.append(_MAGIC_LINE.sub("", source))
            continue
        name = magic["name"].strip().strip("\"'").rpartition("/")[2]
        if not (magic["append"] and name in latest):
            latest[name] = []
            written.append((name, latest[name]))
        latest[name].append(source[magic.end() :].removesuffix("\n") + "\n")
    return [(name, "".join(parts)) for name, parts in written], "\n".join(code)
