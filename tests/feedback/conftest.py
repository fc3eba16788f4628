import functools
import json
import textwrap
from pathlib import Path

import pytest

from rlcore.grading.course.folders import OUR_HANDOUT, find_stem, load_course
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner

HANDOUT = load_course(OUR_HANDOUT)
recorded = functools.cache(HANDOUT.exercise)


@pytest.fixture(scope="package")
def runner():
    with Runner() as running:
        yield running


@pytest.fixture
def graded(runner):
    """graded(3, text) is the result of that answer to exercise 3."""

    def result(name, text, **options):
        exercise = recorded(find_stem(str(name), HANDOUT.stems))
        return grade(exercise, textwrap.dedent(text).encode(), runner, **options)

    return result


@pytest.fixture
def answer():
    """answer("answers", 7) is the seventh of that file, with its labels."""

    def read(name, number):
        text = Path(__file__).with_name(f"{name}.jsonl").read_text(encoding="utf-8")
        return json.loads(text.splitlines()[number - 1])

    return read
