"""Learning curves: each episode's return, length and error, in runs that differ only in seed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import attrs
import numpy as np

from rlcore.environment import Action, State
from rlcore.errors import Diverged, InputError
from rlcore.events import EpisodeEnd, Step
from rlcore.experiments.runs import (
    Floats,
    Setup,
    Truth,
    check_copies_stand_alone,
    fresh,
    is_control,
    mean_and_stderr,
    refers_to,
    template,
)
from rlcore.learner import NStepLearner
from rlcore.loading import Recipe, label
from rlcore.support import validation
from rlcore.support.pool import Progress, spread
from rlcore.support.scripted import scripted
from rlcore.value_table import Key

if TYPE_CHECKING:
    from concurrent.futures import Executor

#: Three numbers are kept for each episode of each run. More episodes than this are refused.
MOST_EPISODES = 20_000_000
#: An episode's return, its length, and the error after it.
Score: TypeAlias = tuple[float, float, float]


@attrs.frozen(eq=False)
class Curves:
    """What `train` found. Each array has a row for each run and a column for each episode."""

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
    #: What to call the estimator in a legend.
    estimator: str


@attrs.frozen
class _Job:
    """What a worker needs to know, besides the learner."""

    n: float
    alpha: float
    episodes: int
    seed: int
    actions: Sequence[Action] | str | None

    def prepare(self, setup: Setup) -> Callable[[int], Floats]:
        learner = template(setup)
        truth, _ = _truth(learner)  # worked out here: a user's states might not be picklable
        return lambda run: np.array(list(self.scores(self.start(learner, run), truth, path=[])))

    def start(self, learner: NStepLearner, run: int) -> NStepLearner:
        return fresh(learner, run, self.seed, n=self.n, alpha=self.alpha)

    def scores(
        self, learner: NStepLearner, truth: Truth | None, path: list[State]
    ) -> Iterator[Score]:
        """Train, and score each episode. The first one's states are added to `path`."""

        def score(end: EpisodeEnd) -> Score:
            return end.total_reward, end.length, truth.rms(learner.values) if truth else math.nan

        try:
            with scripted(learner, self.actions) as checked:
                for event in checked(learner.events(1)):
                    if isinstance(event, Step):
                        path += [event.next_state] if path else [event.state, event.next_state]
                    elif isinstance(event, EpisodeEnd):
                        yield score(event)
            for _ in range(1, self.episodes):
                yield score(*learner.train(1))
        except Diverged as error:
            raise Diverged(f"Run {learner.seed[0]} at n = {self.n}: {error}") from None


def train(
    learner: Setup | None = None,
    *,
    n: float | None = None,
    alpha: float | None = None,
    runs: int = 10,
    episodes: int = 100,
    seed: int = 0,
    actions: Sequence[Action] | str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Curves:
    """Train copies of `learner`, by default n-step TD on the 19-state walk, and score each episode.

    Run r is seeded with [r, seed], and starts from a copy of the learner's parts as they are now.
    `n` and `alpha` replace the learner's own. If `actions` are given, as a list or as text such as
    "RRU", they are each run's first episode. Long experiments use every core, or `executor`; the
    numbers do not depend on which. `progress` is called with (done, total). Values that overflow
    raise Diverged.

    >>> train(n=2, runs=3, episodes=5).errors.shape
    (3, 5)
    """
    setup = Recipe() if learner is None else learner
    model = template(setup)
    check_copies_stand_alone(model)
    episodes = validation.whole("episodes", episodes, most=MOST_EPISODES)
    runs = validation.whole("runs", runs, most=MOST_EPISODES // episodes)
    truth, why_not = _truth(model)
    n, alpha = model.n if n is None else n, model.alpha if alpha is None else alpha
    job = _Job(n, alpha, episodes, seed, actions)
    report = progress or (lambda done, total: None)

    # Run 0 stays in this process, since its table is wanted and might not be picklable.
    first, rows = job.start(model, 0), []
    path: list[State] = []
    for score in job.scores(first, truth, path):
        rows.append(score)
        if 100 * len(rows) % episodes < 100:  # a hundred times in all
            report(len(rows), runs * episodes)
    others = spread(
        partial(job.prepare, setup),
        range(1, runs),
        executor=executor,
        progress=lambda done, _: report((1 + done) * episodes, runs * episodes),
    )
    returns, lengths, errors = np.array([rows, *others]).transpose(2, 0, 1)
    return Curves(
        learner=first,
        returns=returns,
        lengths=lengths,
        errors=errors if truth else None,
        why_no_errors=why_not,
        truth=dict(zip(truth.keys, truth.values.tolist(), strict=True)) if truth else {},
        path=path,
        estimator=label(model.estimator),
    )


def _truth(learner: NStepLearner) -> tuple[Truth | None, str]:
    """π's exact values, or else why there are none. The other curves need none."""
    if is_control(learner):
        return None, "The policy follows the table, so it has no fixed values to compare with."
    try:
        return Truth.of(learner), ""
    except InputError as reason:
        return None, str(reason)


def legends(results: Sequence[Curves]) -> list[str]:
    """A name for each result, made of whatever sets it apart from the others."""
    columns = [
        [result.estimator for result in results],
        [f"n = {result.learner.n}".replace("inf", "∞") for result in results],
        [f"α = {result.learner.alpha:g}" for result in results],
    ]
    telling = [column for column in columns if len(set(column)) > 1] or columns[:2]
    names = [", ".join(parts) for parts in zip(*telling, strict=True)]
    return [name + f" (#{i + 1})" * (names.count(name) > 1) for i, name in enumerate(names)]


def in_blocks(scores: Floats, most: int) -> tuple[list[range], Floats, Floats]:
    """At most `most` blocks of episodes, with each one's mean score and its standard error."""
    episodes = scores.shape[1]
    size = math.ceil(episodes / most)
    blocks = [range(start, min(start + size, episodes)) for start in range(0, episodes, size)]
    means = [scores[:, block.start : block.stop].mean(axis=1) for block in blocks]
    return blocks, *mean_and_stderr(np.transpose(means))


def measures(results: Sequence[Curves]) -> dict[str, dict[int, Floats]]:
    """The curves that can show learning, by name, and then by the index of each result.

    Returns are left out if they are all equal, or if there are errors to show instead and the
    policy that is followed is fixed.
    """
    errors = {i: result.errors for i, result in enumerate(results) if result.errors is not None}
    lengths = {i: result.lengths for i, result in enumerate(results) if i not in errors}
    returns = {i: result.returns for i, result in enumerate(results)}
    varied = np.ptp(list(returns.values())) > 0
    improving = any(refers_to(r.learner.policy, r.learner.values) for r in results)
    shown = {
        "RMS error": errors,
        "Return per episode": returns if varied and (improving or lengths) else {},
        "Steps per episode": lengths,
    }
    return {name: curves for name, curves in shown.items() if curves}
