"""The Colab version of a handout."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from typing import Any

from rlcore.support.saving import zipped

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
