"""What every experiment needs: fresh, seeded copies of a learner, played and scored."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from rlcore import exact
from rlcore.environment import Action, State
from rlcore.errors import Diverged, InputError, RunError
from rlcore.events import EpisodeEnd, Step
from rlcore.exact.model import Model
from rlcore.experiments import greedy
from rlcore.experiments.schedules import Schedule, follow, is_decay
from rlcore.learner import NStepLearner
from rlcore.loading import Recipe
from rlcore.support import loop_errors, validation
from rlcore.support.copies import copy_learner, parts_of
from rlcore.support.isolation import Outside, check_copyable, check_trained, follows
from rlcore.support.scripted import scripted
from rlcore.tables import trace_errors
from rlcore.tables.lookup import listed_keys
from rlcore.tables.traces import EligibilityTraces
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

Floats: TypeAlias = NDArray[np.float64]
#: A learner to take copies of, or a function of no arguments that builds it. Workers in other
#: processes are sent whichever it is, so use a function if the learner cannot be pickled.
Setup: TypeAlias = NStepLearner | Callable[[], NStepLearner]


def template(setup: Setup) -> NStepLearner:
    """The learner that runs are copied from. Experiments never train it, nor change its parts."""
    learner = setup() if callable(setup) else setup
    if not isinstance(learner, NStepLearner):
        raise InputError(
            "An experiment needs an NStepLearner, or a function that builds one, "
            f"but it was given {learner!r}."
        )
    check_copyable(learner)
    check_trained(learner)
    return learner


def fresh(
    learner: NStepLearner, run: int, seed: int, memo: dict[int, Any] | None = None, **settings: Any
) -> NStepLearner:
    """A learner with copies of all the parts, seeded with [run, seed], and other `settings`."""
    seed = validation.whole("seed", seed, least=0)
    return copy_learner(learner, memo, **settings, seed=[run, seed])


@contextlib.contextmanager
def alone(
    learner: NStepLearner, outside: Outside | None, run: int, seed: int, **settings: Any
) -> Iterator[NStepLearner]:
    """A `fresh` learner, which leaves nothing behind in class bodies, globals or closures."""
    copies: dict[int, Any] = {}
    twin = fresh(learner, run, seed, copies, **settings)
    with (outside or Outside(parts_of(learner).values())).lent(copies, twin.seed):
        yield twin


def is_control(learner: NStepLearner) -> bool:
    """Whether it seeks the best policy, so that π's values are not what its table should hold."""
    if follows(learner.pi, learner.values):
        return True
    with alone(learner, None, 0, 0) as twin:
        return greedy.takes_the_max(twin)


@attrs.frozen
class Truth:
    """π's exact values for every entry that a run could update."""

    keys: list[Key]
    values: Floats

    @classmethod
    def of(cls, learner: NStepLearner) -> Truth:
        with alone(learner, None, 0, 0) as twin:
            env, holds = twin.env, twin.values.holds
            solve = exact.true_values if holds == "V" else exact.true_action_values
            known: dict[Key, float] = solve(env, twin.pi, twin.gamma)
            states = set(exact.reachable_states(env))
            keys = [k for k in listed_keys(env, holds) if (k if holds == "V" else k[0]) in states]
        if missing := [key for key in keys if key not in known]:
            raise InputError(
                f"The policy never terminates from {missing[0]!r}, so that has no value at "
                "gamma = 1. Use a gamma below 1."
            )
        return cls(keys, np.array([known[key] for key in keys]))

    def rms(self, table: ValueTable) -> float:
        """The root of the mean squared error of `table`; infinite if the squares overflow."""
        with np.errstate(over="ignore"):
            errors = np.array([table[key] for key in self.keys]) - self.values
            # Added in order, unlike by `sum` or `@`, so that every machine gives the same bits.
            return math.sqrt(np.cumsum(errors * errors)[-1] / len(errors))


@attrs.frozen(eq=False, kw_only=True)
class Played:
    """Some runs of a job. Each array begins run × n × α, and the first three go on by episode.

    Under a budget of steps, runs have different numbers of episodes, and NaN follows the last.
    """

    returns: Floats | None
    lengths: Floats | None
    errors: Floats | None
    diverged: NDArray[np.bool_]
    #: Whether the last episode was stopped by the budget, and did not end by itself.
    cut: NDArray[np.bool_] | None = None
    #: The final value of each of the job's `keys`.
    tables: Floats | None = None
    #: From an accelerator: how many random numbers the run used.
    drawn: NDArray[np.int64] | None = None
    #: The greedy policy's return, and 1 if it never ends.
    greedy: Floats | None = None


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Job:
    """Runs of one learner at some n and α. It can be sent to a worker, if `setup` can."""

    setup: Setup
    ns: tuple[float, ...]
    alphas: tuple[float, ...]
    seed: int = 0
    episodes: int
    #: A budget for each run, which then ends with that step or with `episodes`.
    steps: int | None = None
    schedules: Mapping[str, Schedule] = attrs.field(factory=dict)
    #: Each run's first episode, if it is dictated.
    actions: Sequence[Action] | str | None = None
    #: What is wanted of a run: returns and lengths, RMS errors, its final table, and its score.
    curves: bool = True
    errors: bool = False
    tables: bool = False
    greedy: bool = False
    #: How many jobs like this one the command has.
    repeats: int = 1

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)  # a user's states might not be picklable

    def but(self, **changes: Any) -> Job:
        """A job with those changes, which does not build or solve again what this one has."""
        job = attrs.evolve(self, **changes)
        known = ["learner", "outside", "keys", *["truth"] * ("errors" not in changes)]
        vars(job).update({name: vars(self)[name] for name in known if name in vars(self)})
        return job

    def check(self) -> None:
        """Refuse, before any run, what one of them would refuse."""
        validation.whole("seed", self.seed, least=0)
        attrs.evolve(self.learner, alpha=max(self.alphas))
        if isinstance(self.learner.values, EligibilityTraces):
            steps = 1 if max(self.ns) == 1 else 2
            window = Window(states=[0] * (steps + 1), rewards=[0] * steps, gamma=1)
            trace_errors.check_update(window, 0, max(self.alphas), weight=1, tail=0)

    @property
    def portable(self) -> bool:
        """Whether a new interpreter could do this job."""
        return isinstance(self.setup, Recipe) and all(map(is_decay, self.schedules.values()))

    @functools.cached_property
    def learner(self) -> NStepLearner:
        return template(self.setup)

    @functools.cached_property
    def outside(self) -> Outside:
        return Outside(parts_of(self.learner).values())

    @functools.cached_property
    def truth(self) -> Truth | None:
        return Truth.of(self.learner) if self.errors else None

    @functools.cached_property
    def model(self) -> Model:
        return Model(self.learner.env)

    @functools.cached_property
    def keys(self) -> list[Key]:
        return list(listed_keys(self.learner.env, self.learner.values.holds))

    def start(self, run: int, n: float, alpha: float) -> NStepLearner:
        return fresh(self.learner, run, self.seed, n=n, alpha=alpha)

    def alone(self, run: int, n: float, alpha: float) -> contextlib.AbstractContextManager[Any]:
        """A run's learner, for as long as the run lasts."""
        _ = self.truth  # while all is still as it was
        return alone(self.learner, self.outside, run, self.seed, n=n, alpha=alpha)

    def plain(self, run: int, n: float, alpha: float) -> Played:
        """One run, by the loop itself."""
        with self.alone(run, n, alpha) as learner:
            try:
                return self.play(learner)
            except Diverged:
                return self.diverged()

    def diverged(self) -> Played:
        blank = np.full((1, 1, 1, 1 if self.steps else self.episodes), np.nan)
        return Played(
            returns=blank,
            lengths=blank,
            errors=blank if self.errors else None,
            diverged=np.full((1, 1, 1), True),
            cut=np.full((1, 1, 1), False),
            tables=np.full((1, 1, 1, len(self.keys)), np.nan) if self.tables else None,
            greedy=np.array([[[[np.nan, 0]]]]) if self.greedy else None,
        )

    def play(
        self,
        learner: NStepLearner,
        path: list[State] | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> Played:
        """Train `learner`. Its first episode's states are added to `path`, if there is one."""
        scores = np.empty((3, self.episodes))
        truth, values, limit = self.truth, learner.values, learner.max_steps
        where = f"Run {learner.seed[0]} at n = {learner.n}, alpha = {learner.alpha:g}"
        left, cut = self.steps or math.inf, False
        try:
            for k, _ in zip(range(self.episodes), follow(learner, self.schedules), strict=False):
                if last := left < (limit or loop_errors.STEP_LIMIT):
                    learner.max_steps = int(left)
                if last or (k == 0 and (self.actions or path is not None)):
                    end, final = _watched(learner, *((self.actions, path) if k == 0 else ()))
                    cut = last and end.length == left and not final.terminated
                else:
                    (end,) = learner.train(1)
                scores[:, k] = end.total_reward, end.length, truth.rms(values) if truth else 0
                left -= end.length
                if progress:
                    progress(1 - left / self.steps if self.steps else (k + 1) / self.episodes)
                if not left:
                    break
        except RunError as error:
            error.args = (f"{where}: {error}",)
            raise
        learner.max_steps = limit
        returns, lengths, errors = scores[:, None, None, None, : k + 1].copy()
        return Played(
            returns=returns,
            lengths=lengths,
            errors=errors if truth else None,
            diverged=np.full((1, 1, 1), False),
            cut=np.full((1, 1, 1), cut),
            tables=np.array([[[[values[key] for key in self.keys]]]]) if self.tables else None,
            greedy=np.array([[[greedy.score(learner)]]]) if self.greedy else None,
        )


def _watched(
    learner: NStepLearner,
    actions: Sequence[Action] | str | None = None,
    path: list[State] | None = None,
) -> tuple[EpisodeEnd, Step]:
    """Play one episode, and give its end and its last step."""
    with scripted(learner, actions) as checked:
        for event in checked(learner.events(1)):
            if isinstance(event, Step):
                step = event
                if path is not None:
                    path += [step.next_state] if path else [step.state, step.next_state]
            elif isinstance(event, EpisodeEnd):
                end = event
    return end, step


def mean_and_stderr(scores: Floats) -> tuple[Floats, Floats]:
    """Over the first axis, the runs. NaN where a run has no finite score; one run has no stderr."""
    scores = np.where(np.isfinite(scores), scores, np.nan)
    if len(scores) < 2:
        blank = np.full(scores.shape[1:], np.nan)
        return scores[0] if len(scores) else blank, blank
    # Scaled by a power of two, which changes no digit, so that no sum or square overflows.
    scale = 2.0 ** np.floor(np.log2(np.maximum(np.abs(scores).max(axis=0), 1.0)))
    scaled = scores / scale
    return scaled.mean(axis=0) * scale, scaled.std(axis=0, ddof=1) / math.sqrt(len(scores)) * scale
