"""`train`: runs of one learner, with every episode scored."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from rlcore.environment import Action, State
from rlcore.errors import InputError
from rlcore.experiments.curves import Curves
from rlcore.experiments.keeping import keeper
from rlcore.experiments.playing import MOST_EPISODES, Crew, Note, run_length, why_no_truth
from rlcore.experiments.runs import Floats, Job, Played, Setup
from rlcore.experiments.schedules import Decay, follow, schedules
from rlcore.experiments.variants import Traits, traits, with_settings
from rlcore.learner import NStepLearner
from rlcore.loading import part_name
from rlcore.support import validation
from rlcore.support.pool import Progress, spread

if TYPE_CHECKING:
    from concurrent.futures import Executor


def train(
    learner: Setup | None = None,
    *,
    n: float | None = None,
    alpha: float | None = None,
    runs: int = 10,
    episodes: int | None = None,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    decay: Decay | None = None,
    seed: int = 0,
    actions: Sequence[Action] | str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    note: Note | None = None,
) -> Curves:
    """Train copies of `learner`, by default n-step TD on the 19-state walk, and score each episode.

    Run r is seeded with [r, seed], and starts from a copy of the learner's parts as they are now.
    It lasts for `episodes`, 100 by default, or for a budget of `steps`. `n` and `alpha` replace the
    learner's own, and `settings` the parameters of its parts. `decay` maps "alpha" or a parameter
    to a factor for after each episode, or to a function from the episode's number to its value.

    If `actions` are given, as a list or as text such as "RRU", they are each run's first episode.
    Long experiments use every core, or `executor`; the numbers do not depend on which. `progress`
    is called with (done, total), and `note` with a line if the work will be slow. Values that
    overflow raise Diverged.

    >>> train(n=2, runs=3, episodes=5).errors.shape
    (3, 5)
    """
    fields = {**run_length(episodes, steps, usual=100), "seed": seed, "actions": actions}
    plan = TrainingPlan.of(learner, n, alpha, runs, settings, decay, **fields)
    return plan.run(Crew(executor, progress, note))


@attrs.frozen
class TrainingPlan:
    """Training that has been checked, and not yet run."""

    job: Job
    runs: int
    settings: Mapping[str, Any]
    traits: Traits

    @classmethod
    def of(
        cls,
        learner: Setup | None,
        n: float | None,
        alpha: float | None,
        runs: int,
        settings: Mapping[str, Any] | None,
        decay: Decay | None,
        **fields: Any,
    ) -> TrainingPlan:
        """The arguments are `train`'s, and then other `fields` of the job."""
        job = Job(setup=with_settings(learner, settings), ns=(), alphas=(), **fields)
        model = job.learner
        runs = validation.whole(
            "runs", runs, most=MOST_EPISODES // (1 if job.steps else job.episodes)
        )
        job = job.but(
            ns=(model.n if n is None else validation.lookahead(n),),
            alphas=(model.alpha if alpha is None else validation.step_size(alpha),),
            schedules=schedules(model, decay),
            greedy=model.values.holds == "Q",
        )
        job.check()
        return cls(job, runs, dict(settings or {}), traits(model, settings, decay))

    def run(self, crew: Crew) -> Curves:
        job, why_not = self._with_errors(crew)
        path: list[State] = []
        batches: list[Played] = []
        if job.actions is None:
            batches = crew.accelerated(job.but(tables=True), self.runs, _Keeper(job))
        if batches:
            first = _revived(job, batches, path)
        else:
            first, batches = _plain(job, self.runs, crew, path)

        def stacked(name: str) -> Floats:
            rows = [_finished(b, getattr(b, name)) for b in batches]
            width = max(1, *(block.shape[1] for block in rows))
            pads = ([(0, 0), (0, width - block.shape[1])] for block in rows)
            return np.concatenate(list(map(partial(np.pad, constant_values=np.nan), rows, pads)))

        truth, greedy = job.truth, None
        if job.greedy:
            greedy = np.concatenate([b.greedy[:, 0, 0] for b in batches if b.greedy is not None])
        return Curves(
            learner=first,
            returns=stacked("returns"),
            lengths=stacked("lengths"),
            errors=stacked("errors") if truth else None,
            why_no_errors=why_not,
            truth=dict(zip(truth.keys, truth.values.tolist(), strict=True)) if truth else {},
            path=path,
            estimator=part_name(job.learner.estimator),
            n=job.ns[0],
            alpha=job.alphas[0],
            steps=job.steps,
            greedy_returns=None if greedy is None else greedy[:, 0],
            never_ends=None if greedy is None else greedy[:, 1] > 0,
            settings=self.settings,
            traits=self.traits,
        )

    def _with_errors(self, crew: Crew) -> tuple[Job, str]:
        """The job with π's exact values, or else why there are none. Other curves need none."""
        if why_not := why_no_truth(self.job):
            return self.job, why_not
        try:
            job = self.job.but(errors=True)
            with crew.solving(job.learner.env):
                _ = job.truth
        except InputError as reason:
            return self.job, str(reason)
        return job, ""


@attrs.define
class _Keeper:
    """Keeps batches as they come, with no table but run 0's, until there are too many episodes."""

    job: Job
    episodes: int = 0

    def __call__(self, batch: Played) -> Played:
        assert batch.lengths is not None
        tables = None if self.episodes or batch.tables is None else batch.tables[:1].copy()
        self.episodes += batch.lengths.size
        if self.job.steps and self.episodes > 2 * MOST_EPISODES:
            raise InputError(
                f"These runs have more than {MOST_EPISODES:,} episodes in all, too many to keep. "
                "Use fewer runs or steps."
            )
        return attrs.evolve(batch, tables=tables)


def _finished(batch: Played, curves: Floats) -> Floats:
    """Run × episode, without the episodes that a budget cut short."""
    assert batch.lengths is not None
    ends = (~np.isnan(batch.lengths[:, 0, 0])).sum(axis=1)
    if batch.cut is not None:
        ends -= batch.cut[:, 0, 0]
    return np.where(np.arange(ends.max()) < ends[:, None], curves[:, 0, 0, : ends.max()], np.nan)


def _plain(job: Job, runs: int, crew: Crew, path: list[State]) -> tuple[NStepLearner, list[Played]]:
    """Run 0 stays in this process, since its table is wanted and might not be picklable."""
    report, keep, last = crew.progress or (lambda done, total: None), _Keeper(job), 0

    def within(share: float) -> None:
        nonlocal last
        if (done := int(share * job.episodes)) >= last + job.episodes / 100:
            report(last := done, runs * job.episodes)

    with job.alone(0, *job.ns, *job.alphas) as learner:
        as_it_ends = keeper(learner)
        played = keep(job.play(learner, path, within))
        first = as_it_ends()
    report(job.episodes, runs * job.episodes)
    others = spread(
        partial(_worker, job),
        range(1, runs),
        executor=crew.executor,
        progress=lambda done, _: report((1 + done) * job.episodes, runs * job.episodes),
        portable=job.portable,
    )
    return first, [played, *map(keep, others)]


def _worker(job: Job) -> Callable[[int], Played]:
    def play(run: int) -> Played:
        with job.alone(run, *job.ns, *job.alphas) as learner:
            return job.play(learner)

    return play


def _revived(job: Job, batches: Sequence[Played], path: list[State]) -> NStepLearner:
    """Run 0 as the plain loop would have left it, from what an accelerator gave."""
    diverged = np.concatenate([batch.diverged.ravel() for batch in batches])
    if diverged.any():
        _worker(job)(int(diverged.argmax()))  # which raises the loop's own error
    with job.alone(0, *job.ns, *job.alphas) as opening:
        job.but(episodes=1, greedy=False).play(opening, path)
    learner, played = job.start(0, *job.ns, *job.alphas), batches[0]
    assert played.tables is not None and played.lengths is not None and played.drawn is not None
    for key, value in zip(job.keys, played.tables[0, 0, 0].tolist(), strict=True):
        learner.values[key] = value
    learner.episodes_begun = int((~np.isnan(played.lengths[0, 0, 0])).sum())
    if job.schedules:
        list(islice(follow(learner, job.schedules), learner.episodes_begun))
    learner._draws.rng.bit_generator.advance(int(played.drawn[0, 0, 0]))  # type: ignore[attr-defined]
    return learner
