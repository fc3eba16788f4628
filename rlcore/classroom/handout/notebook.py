"""The Colab version of a handout."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

from rlcore.grading.course.questions import PLACEHOLDER, Question
from rlcore.support.saving import zipped

_INSTALL = """\
# @title Run this cell first, and again whenever the runtime restarts
import base64, io, os, zipfile

FILES = "{files}"
files = zipfile.ZipFile(io.BytesIO(base64.b64decode(FILES)))
for name in files.namelist():
    if name.startswith(("checks/", "rlcore-")) or not os.path.exists(name):
        files.extract(name)
%pip install --quiet ./{packages}
%reload_ext rlcore.classroom.handout.magics"""


def write_notebook(
    introduction: str,
    starters: Mapping[str, str],
    support: Mapping[str, bytes],
    packages: str,
    questions: Sequence[Question] = (),
) -> bytes:
    """A notebook that needs no other file: its first cell unpacks `support` and installs.

    `packages` is what pip is given, starting with a file's name. Each exercise then has a cell
    that saves the answer and a cell that checks it. Each file of typed answers has a cell too.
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
            code(f"%rlcore check {stem}.py"),
        ]
    last_of = {question.file: question for question in questions}
    for question in questions:
        cells.append(text(question.text))
        if question.is_typed and last_of[question.file] is question:
            cells.append(code(f"%%writefile {question.file}\n{PLACEHOLDER}\n"))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": kernel}}
    return json.dumps({**notebook, "cells": cells}, indent=1).encode()
