"""0.1.0.zip holds what that release wrote: a course, its handout, a class and its marks, a work
folder with one exercise solved and one hint taken, and a map. It is never made again."""

import zipfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("0.1.0.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
