"""The flush of a long episode has a window of every length."""

import tracemalloc

from rlcore import NStepTD, Window
from rlcore.tracing import explain


def explained(steps):
    window = Window(states=range(steps + 1), rewards=[1] * steps, gamma=1.0)
    return explain(NStepTD(), window, {steps: 8})


def test_long_windows_of_different_lengths_each_get_their_own_equation():
    for steps in (40, 40, 41, 39, 40):
        assert [term.value for term in explained(steps).equation] == [1] * steps + [8]


def test_thirty_long_windows_leave_little_memory_held():
    tracemalloc.start()
    try:
        for steps in range(130, 100, -1):
            explained(steps)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 3_000_000  # bytes. An algebra for each length comes to over twice that.
