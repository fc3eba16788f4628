import functools
import textwrap

import pytest

from rlcore.grading.course.folders import OUR_HANDOUT, OUR_SOURCE, find_stem, load_course
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner

HANDOUT = load_course(OUR_HANDOUT)
recorded = functools.cache(HANDOUT.exercise)


@pytest.fixture(scope="session")
def runner():
    with Runner() as running:
        yield running


@pytest.fixture(scope="session")
def graded(runner):
    """graded(3, text) is the result of that answer to exercise 3, as a student gets it."""

    def result(number, text, **options):
        source = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
        return grade(recorded(find_stem(str(number), HANDOUT.stems)), source, runner, **options)

    return result


@pytest.fixture(scope="session")
def solution():
    """solution(3) is the text of the solution to exercise 3."""
    return lambda number: next(OUR_SOURCE.glob(f"ex{number:02}_*.py")).read_text(encoding="utf-8")
