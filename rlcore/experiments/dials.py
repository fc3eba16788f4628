"""The dial from TD(0) to Monte Carlo: one entry's target at each n, with its bias and variance."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from rlcore import exact
from rlcore.environment import Action, State
from rlcore.environments.random_walk import RandomWalk
from rlcore.errors import InputError
from rlcore.estimators.returns import discounted_return
from rlcore.experiments.greedy import takes_the_max
from rlcore.experiments.keeping import keeper
from rlcore.experiments.playing import Crew
from rlcore.experiments.runs import Floats, Setup, alone, mean_and_stderr, template
from rlcore.learner import NStepLearner
from rlcore.loading import Recipe
from rlcore.policy import distribution
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation
from rlcore.support.bridge import Pictured
from rlcore.support.isolation import watch
from rlcore.support.pool import Progress
from rlcore.tables.frozen import FrozenTable
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

MOST_EPISODES = 1_000_000
#: An estimator is shown every window of so many episodes, to find out whether it remembers any.
WATCHED = 3
NS = (1, 2, 4, 8, 16, 32, 64, 128)
#: The fields of a window that have an item for each visit.
BY_VISIT = ("states", "actions", "behavior_probs", "ratios")


@attrs.frozen(eq=False)
class Dial(Pictured):
    """What `dial` found. The last n is always `math.inf`, which is Monte Carlo."""

    #: The learner after its warm-up, with the table that every target was read from.
    learner: NStepLearner
    #: The entry studied: a state, or a state and an action.
    key: Key
    n: tuple[float, ...]
    #: A row for each episode that visited `key`, and a column for each n.
    targets: Floats
    #: The first of those visits: its episode, and its window at each n.
    episode: int
    windows: list[Window]
    #: The value of `key`. Unless `exact`, there is no model, and it is the Monte Carlo mean.
    truth: float
    exact: bool
    #: How many episodes were played.
    episodes: int

    @property
    def bias(self) -> Floats:
        """For each n, the mean target less the true value."""
        return np.asarray(self.targets.mean(axis=0) - self.truth)

    @property
    def stderr(self) -> Floats:
        """The standard error of `bias`."""
        measured = self.targets if self.exact else self.targets - self.targets[:, -1:]
        return mean_and_stderr(measured)[1]

    @property
    def variance(self) -> Floats:
        return np.asarray(self.targets.var(axis=0))

    @property
    def mse(self) -> Floats:
        """The target's mean squared error: bias² + variance."""
        return self.bias**2 + self.variance

    @property
    def rewards(self) -> Floats:
        """For each n, the discounted sum of the real rewards in the first visit's window."""
        return np.array([discounted_return(w.rewards, w.gamma, 0.0) for w in self.windows])

    def __iter__(self) -> Iterator[dict[str, float]]:
        """A row for each n, for `pandas.DataFrame(result)`."""
        columns = {name: getattr(self, name) for name in ("n", "bias", "stderr", "variance", "mse")}
        return ({name: x[i] for name, x in columns.items()} for i in range(len(self.n)))

    def _picture(self) -> Any:
        from rlcore.display.results_dial import DialPicture

        return DialPicture(**{name: getattr(self, name) for name in attrs.fields_dict(DialPicture)})


def dial(
    learner: Setup | None = None,
    *,
    state: State = None,
    action: Action = None,
    n: Iterable[float] = NS,
    warmup: int = 3,
    episodes: int = 1000,
    seed: int = 0,
    progress: Progress | None = None,
) -> Dial:
    """Train a copy of `learner` for `warmup` episodes, freeze its table, and study one target.

    In each of `episodes` more, the first visit to `state` gets its target at every n. The default
    state is three quarters of the way along a random walk, and in any other world the start. For
    action values the visit must take `action`, by default π's likeliest. Where an estimator weights
    its error, the target is where the update really heads: old + weight · (G − old).

    This measures how far one target is from the truth, and not how fast each n learns.

    >>> dial(n=[1, 4], episodes=50).bias.shape  # n = 1, 4 and Monte Carlo
    (3,)
    """
    model = template(Recipe() if learner is None else learner)
    ns = tuple(sorted({*map(validation.lookahead, n), math.inf}))
    episodes = validation.whole("episodes", episodes, most=MOST_EPISODES)
    warmup = validation.whole("warmup", warmup, least=0, most=MOST_EPISODES)
    study = _Study(model, state, action, warmup, episodes, seed, progress)
    with contextlib.suppress(_Remembers):
        return study.at(ns, part=0, parts=1)
    # An estimator that remembers must meet every window in turn, and so each n needs its own.
    each = [study.at([one], part, len(ns)) for part, one in enumerate(ns)]
    targets, windows = np.hstack([one.targets for one in each]), [one.windows[0] for one in each]
    return attrs.evolve(each[-1], n=ns, targets=targets, windows=windows)


class _Remembers(Exception):
    """The estimator has kept something from one window for the next."""


@attrs.frozen
class _Study:
    model: NStepLearner
    state: State
    action: Action
    warmup: int
    episodes: int
    seed: int
    progress: Progress | None

    def at(self, ns: Sequence[float], part: int, parts: int) -> Dial:
        """The dial at `ns`, as one of so many `parts` of the work."""
        with alone(self.model, None, 0, self.seed) as twin:
            as_it_ends = keeper(twin)
            memory = watch(twin.estimator, others=[twin.env, twin.values, twin.policy, twin.pi])
            twin.train(self.warmup)
            key = _key(twin, self.state, self.action)
            with Crew(progress=self.progress).solving(twin.env):
                truth = _exact_value(twin, key) if twin.env.has_model else None
            targets: list[list[float]] = []
            for episode, steps in enumerate(self._play(twin)):
                every = len(ns) == 1 or episode < WATCHED
                visit = _first_visit(twin, episode, steps, key, ns, every)
                if len(ns) > 1 and memory.changed():
                    raise _Remembers
                if visit and not targets:
                    first = episode, [window for window, _ in visit]
                targets += [[target for _, target in visit]] if visit else []
                if self.progress:
                    self.progress(part * self.episodes + episode + 1, parts * self.episodes)
            twin = as_it_ends()
        if len(targets) < 2:
            raise InputError(
                f"{key!r} was visited in {len(targets)} of {self.episodes:,} episodes, too few to "
                "measure a variance. Run more episodes, or choose a state that the policy visits "
                "more often."
            )
        table = np.array(targets)
        value = float(table[:, -1].mean()) if truth is None else truth
        return Dial(twin, key, tuple(ns), table, *first, value, truth is not None, self.episodes)

    def _play(self, learner: NStepLearner) -> Iterator[list[Window]]:
        """Each episode, as a window for each step. Nothing is learned."""
        recorder, table = _Recorder(learner.estimator), FrozenTable(learner.values)
        player = attrs.evolve(learner, estimator=recorder, values=table, n=1, seed=[1, self.seed])
        for _ in range(self.episodes):
            recorder.steps = []
            player.train(1)
            yield recorder.steps


class _Recorder(ReturnEstimator):
    """At n = 1 it is shown every step. It keeps them."""

    def __init__(self, estimator: ReturnEstimator) -> None:
        vars(self)["learns"] = estimator.learns
        self.steps: list[Window] = []

    def estimate(self, window: Window, values: ValueTable) -> float:
        self.steps.append(window)
        return 0.0


def _key(learner: NStepLearner, state: State, action: Action) -> Key:
    env = learner.env
    if state is None and isinstance(env, RandomWalk):
        state = 3 * (env.size + 1) // 4
    elif state is None:
        state = env.reset(np.random.default_rng(0))
    elif (listed := list(env.states())) and state not in listed:
        raise InputError(
            f"{state!r} is not a non-terminal state of {type(env).__name__}. "
            f"Its states run from {listed[0]!r} to {listed[-1]!r}."
        )
    if learner.values.holds == "V":
        if action is not None:
            raise InputError("A state's value has no action. Leave it out, or use a Q estimator.")
        return state
    if action is None:
        action, _ = max(distribution(learner.pi, state).choices, key=lambda choice: choice[1])
    if action not in env.actions(state):
        raise InputError(
            f"There is no action {action!r} in state {state!r}. "
            f"Choose from: {', '.join(map(repr, env.actions(state)))}."
        )
    return state, action


def _exact_value(learner: NStepLearner, key: Key) -> float:
    solve = exact.true_values if learner.values.holds == "V" else exact.true_action_values
    values: dict[Key, float]
    if takes_the_max(learner):
        values = exact.optimal_action_values(learner.env, learner.gamma)
    else:
        values = solve(learner.env, learner.pi, learner.gamma)
    if key not in values:
        raise InputError(f"No episode goes on from {key!r}. Choose a state that can be visited.")
    return values[key]


def _first_visit(
    learner: NStepLearner,
    episode: int,
    steps: Sequence[Window],
    key: Key,
    ns: Sequence[float],
    every: bool,
) -> list[tuple[Window, float]]:
    """The window and target at each n of the episode's first visit to `key`, if it has one.

    With `every`, the estimator is asked about the other visits too, as the loop would ask it.
    """
    holds, found = learner.values.holds, []
    tau = next((step.tau for step in steps if step.key(holds) == key), len(steps))
    if tau == len(steps) and not every:
        return []
    whole = _joined(steps if every else steps[tau:])
    for n in ns:
        for start in range(len(steps) if every else 1):
            window = _part(whole, start, n)
            target = _target(learner, episode, window.key(holds), window)
            if window.tau == tau:
                found.append((window, target))
    return found


def _joined(steps: Sequence[Window]) -> dict[str, Any]:
    """The fields of the one window that spans these one-step windows."""
    whole = {name: getattr(steps[-1], name) for name in attrs.fields_dict(Window)}
    for name in (*BY_VISIT, "rewards"):
        whole[name] = (*[getattr(step, name)[0] for step in steps[:-1]], *whole[name])
    return {**whole, "tau": steps[0].tau}


def _part(whole: dict[str, Any], start: int, n: float) -> Window:
    """The window that the loop would make `start` steps into `whole`, with at most n rewards."""
    end = int(min(start + n, len(whole["rewards"])))
    part = {name: whole[name][start : end + 1] for name in BY_VISIT}
    part["tau"], part["rewards"] = whole["tau"] + start, whole["rewards"][start:end]
    part["terminated"] = whole["terminated"] and end == len(whole["rewards"])
    return Window.unchecked(whole | part)


def _target(learner: NStepLearner, episode: int, key: Key, window: Window) -> float:
    values, estimator = learner.values, learner.estimator
    G, weight, old = estimator.estimate(window, values), estimator.weight(window), values[key]
    if validation.is_number(G) and validation.is_number(weight):
        target = G if weight == 1 else old + weight * (G - old)
        if abs(target) < loop_errors.HUGE:
            return float(target)
    raise loop_errors.bad_update(episode, key, window, values, G, weight)
