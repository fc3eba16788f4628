import io
import zipfile

import pytest

from rlcore.classroom.intake.answers import read_work
from rlcore.classroom.intake.recognition import Starters
from rlcore.classroom.intake.submissions import open_class


@pytest.fixture(scope="session")
def zip_of():
    """The bytes of a zip of {name or ZipInfo: text or bytes}."""

    def build(files, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return build


@pytest.fixture
def answers_in():
    """What is found for each student of a class, in a course of two exercises."""

    def find(path):
        starters = Starters(
            {"ex1_td": b'"TD."\ndef td():\n    ...\n', "ex1_td_lambda": b"class L: ..."}
        )
        with open_class(path) as submissions:
            return {
                str(s.student): read_work(s.uploads, starters, starters.starters).answers
                for s in submissions
            }

    return find
