"""Learning curves: each episode's return, length and error, in runs that differ only in seed."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from rlcore.environment import State
from rlcore.experiments import greedy
from rlcore.experiments.runs import Floats, mean_and_stderr
from rlcore.experiments.variants import Traits, captions
from rlcore.learner import NStepLearner
from rlcore.support.bridge import Pictured
from rlcore.support.isolation import follows
from rlcore.value_table import Key

ERROR, RETURN, LENGTH, FINISHED = (
    "RMS error",
    "Return per episode",
    "Steps per episode",
    "Episodes finished",
)
BLOCKS = 10  # rows of a printed table


class Series(NamedTuple):
    """A measure in some spans of episodes or of steps: its mean over the runs, and its stderr."""

    spans: Sequence[range]
    mean: Floats
    stderr: Floats


@attrs.frozen(eq=False, slots=False)
class Curves(Pictured):
    """What `train` found. Each curve has a row for each run and a column for each episode.

    Under a budget of steps, a row has the episodes that its run finished, and then NaN.
    """

    #: Run 0 as it ended. Its `values` are the final table, and it can be trained further.
    learner: NStepLearner
    #: The total reward, not discounted.
    returns: Floats
    lengths: Floats
    #: The RMS error after the episode. None if there are no exact values, and `why_no_errors`.
    errors: Floats | None
    why_no_errors: str
    #: The exact values that the errors are measured against.
    truth: dict[Key, float]
    #: The states of run 0's first episode, from S_0 to the last.
    path: list[State]
    estimator: str
    #: As the runs began.
    n: float
    alpha: float
    steps: int | None
    #: For each run, its greedy policy's return and whether that never ends. None for V.
    greedy_returns: Floats | None
    never_ends: NDArray[np.bool_] | None
    settings: Mapping[str, Any]
    traits: Traits = attrs.field(repr=False)

    @property
    def greedy_return(self) -> float | None:
        """The mean over the runs, if each has one."""
        mean = math.nan if self.greedy_returns is None else mean_and_stderr(self.greedy_returns)[0]
        return None if math.isnan(mean) else float(mean)

    @functools.cached_property
    def optimal_return(self) -> float | None:
        """The most that any policy can expect, if there is a model to tell."""
        return greedy.optimum(self.learner)

    @property
    def extent(self) -> int:
        """The budget of steps, or else the number of episodes."""
        return self.steps or self.returns.shape[1]

    def series(self, measure: str, spans: Sequence[range]) -> Series:
        """Under a budget, an episode counts in the span of steps in which it ended."""
        scores = {ERROR: self.errors, RETURN: self.returns}.get(measure, self.lengths)
        assert scores is not None
        if not self.steps:
            means = [mean_and_stderr(scores[:, s.start : s.stop].T)[0] for s in spans]
            return Series(spans, *mean_and_stderr(np.transpose(means)))
        edges = np.array([[span.start, span.stop] for span in spans]).T
        counts = np.array([np.searchsorted(row.cumsum(), edges, "right") for row in self.lengths])
        if measure == FINISHED:
            return Series(spans, *mean_and_stderr(counts[:, 1].astype(float)))
        with np.errstate(all="ignore"):
            totals = np.pad(scores.cumsum(axis=1), [(0, 0), (1, 0)])
            before, after = (np.take_along_axis(totals, counts[:, k], 1) for k in (0, 1))
            each = (after - before) / (counts[:, 1] - counts[:, 0])
        # A run that finished no episode in a span has no say in it.
        pairs = [mean_and_stderr(column[~np.isnan(column)]) for column in each.T]
        return Series(spans, *np.transpose(pairs))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """A row for each episode of each run, so that `pandas.DataFrame(result)` has them all."""
        head = {"estimator": self.estimator, "n": self.n, "alpha": self.alpha, **self.settings}
        steps = self.lengths.cumsum(axis=1)
        for run, k in np.argwhere(~np.isnan(self.lengths)).tolist():
            yield head | {
                "run": run,
                "episode": k,
                "step": int(steps[run, k]),
                "return": float(self.returns[run, k]),
                "length": int(self.lengths[run, k]),
                "error": math.nan if self.errors is None else float(self.errors[run, k]),
                "greedy_return": (
                    math.nan if self.greedy_returns is None else float(self.greedy_returns[run])
                ),
            }

    def _picture(self) -> Any:
        return picture([self])


def blocks(extent: int, most: int) -> list[range]:
    """At most `most` equal spans, one after another."""
    size = math.ceil(extent / most)
    return [range(start, min(start + size, extent)) for start in range(0, extent, size)]


def all_traits(results: Sequence[Curves]) -> list[Traits]:
    return [{**result.traits, "n": result.n, "alpha": result.alpha} for result in results]


def legends(results: Sequence[Curves]) -> list[str]:
    """A name for each result, made of whatever sets it apart from the others."""
    return captions(all_traits(results))


def measures(results: Sequence[Curves]) -> dict[str, list[int]]:
    """The curves that can show learning, each with the indexes of the results that have it.

    Returns are left out if they are all equal, or if there are errors to show instead and the
    policy that is followed is fixed.
    """
    errors = [i for i, result in enumerate(results) if result.errors is not None]
    others = [i for i in range(len(results)) if i not in errors]
    returns = np.concatenate([r.returns[~np.isnan(r.returns)] for r in results])
    varied = (returns != returns[:1]).any()
    improving = any(follows(r.learner.policy, r.learner.values) for r in results)
    shown = {
        ERROR: errors,
        FINISHED if results[0].steps else "": others,
        RETURN: list(range(len(results))) if varied and (improving or others) else [],
        "" if results[0].steps else LENGTH: others,
    }
    return {name: indexes for name, indexes in shown.items() if name and indexes}


def picture(results: Sequence[Curves]) -> Any:
    """Results side by side, as a rich renderable."""
    from rlcore.display.results_curves import CurvesPicture, Learned

    first, names, shown = results[0], legends(results), measures(results)
    spans, whole = blocks(first.extent, BLOCKS), [range(first.extent)]
    tables = {
        measure: {names[i]: results[i].series(measure, [*spans, *whole])[1:] for i in indexes}
        for measure, indexes in shown.items()
    }
    returns = [] if RETURN in shown else [r.series(RETURN, whole)[1:] for r in results]
    learned = [
        Learned(name, result.learner, result.truth, result.why_no_errors)
        for name, result in zip(names, results, strict=True)
    ]
    for i, result in enumerate(results):
        if result.greedy_returns is not None and result.never_ends is not None:
            scored = result.greedy_returns[~np.isnan(result.greedy_returns)]
            learned[i] = learned[i]._replace(
                greedy=mean_and_stderr(scored),
                scored=len(scored),
                endless=int(result.never_ends.sum()),
                exact=greedy.is_exact(result.learner),
                optimum=result.optimal_return,
            )
    unit = "steps" if first.steps else "episodes"
    return CurvesPicture(len(first.returns), unit, spans, tables, returns, learned)
