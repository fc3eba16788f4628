"""Single precision passes under any seed, and a few decimals do not."""

from random import Random

import numpy as np
import pytest

from rlcore.grading.course.folders import load_course
from rlcore.grading.course.source import as_module, observe
from rlcore.grading.observations import Standard


@pytest.mark.parametrize("number", ["3", "13"])
def test_single_precision_is_accepted_on_hundreds_of_drawn_cases(number):
    course = load_course(only=[number])
    ((stem, source),) = course.sources.items()
    text = source.solution
    for field in ("gamma", "rewards", "ratios"):
        text = text.replace(f"window.{field}", f"np.float32(window.{field})")
    double, single = as_module(source.solution, stem), as_module(text, stem, {"np": np})
    names, beyond_a_millionth = {}, 0
    exec(source.visible, names)
    for check in (value.check for name, value in names.items() if name.startswith("test")):
        for seed in range(160):
            case = check.draw(Random(seed), 1 + seed % 8)
            actual, expected = (observe(check, answer, case) for answer in (single, double))
            beyond_a_millionth += actual != pytest.approx(expected, rel=1e-6, abs=1e-6)
            assert check.accepts(actual, expected, case)
    assert beyond_a_millionth or np.__version__ < "2"  # which widens a float32 more readily


@pytest.mark.parametrize(
    ("actual", "expected"),
    [(0.3333, 1 / 3), (20001.0, 20000), (float(np.float16(1.2)) + 2**-11, 1.2)],
)
def test_what_is_no_rounding_error_fails(actual, expected):
    assert not Standard().accepts(actual, expected, {"gamma": 0.9})
