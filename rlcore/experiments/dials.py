"""The dial from TD(0) to Monte Carlo: one entry's target at each n, with its bias and variance."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from rlcore import exact
from rlcore.environment import Action, State
from rlcore.environments.random_walk import RandomWalk
from rlcore.errors import InputError
from rlcore.estimators.returns import discounted_return
from rlcore.experiments.runs import (
    Floats,
    Setup,
    check_copies_stand_alone,
    fresh,
    mean_and_stderr,
    template,
)
from rlcore.learner import NStepLearner
from rlcore.loading import Recipe
from rlcore.policy import distribution
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation
from rlcore.support.pool import Progress
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window, importance_ratios, snapshot

NS = (1, 2, 4, 8, 16, 32, 64, 128)


@attrs.frozen(eq=False)
class Dial:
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
    check_copies_stand_alone(model)
    ns = tuple(sorted({*map(validation.lookahead, n), math.inf}))
    episodes = validation.whole("episodes", episodes)
    twin = fresh(model, 0, seed)
    twin.train(validation.whole("warmup", warmup, least=0))
    key = _key(twin, state, action)
    truth = _exact_value(twin, key) if twin.env.has_model else None

    recorder = _Recorder(twin.estimator)
    playing = attrs.evolve(twin, estimator=recorder, n=1, seed=[1, seed])
    targets: list[list[float]] = []
    for episode in range(episodes):
        recorder.steps.clear()
        playing.train(1)
        if windows := _windows(twin, recorder.steps, key, ns):
            if not targets:
                first_visit = episode, windows
            targets.append([_target(twin, episode, key, window) for window in windows])
        if progress:
            progress(episode + 1, episodes)
    if len(targets) < 2:
        raise InputError(
            f"{key!r} was visited in {len(targets)} of {episodes:,} episodes, too few to measure a "
            "variance. Run more episodes, or choose a state that the policy visits more often."
        )
    table = np.array(targets)
    value = float(table[:, -1].mean()) if truth is None else truth
    return Dial(twin, key, ns, table, *first_visit, truth=value, exact=truth is not None)


class _Recorder(ReturnEstimator):
    """At n = 1 it is shown every step. It keeps them, and leaves the table as it is."""

    def __init__(self, estimator: ReturnEstimator) -> None:
        vars(self)["learns"] = estimator.learns
        self.steps: list[Window] = []

    def estimate(self, window: Window, values: ValueTable) -> float:
        self.steps.append(window)
        return 0.0

    def weight(self, window: Window) -> float:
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
    values: dict[Key, float] = solve(learner.env, learner.pi, learner.gamma)
    if key not in values:
        raise InputError(f"No episode goes on from {key!r}. Choose a state that can be visited.")
    return values[key]


def _windows(
    learner: NStepLearner, steps: Sequence[Window], key: Key, ns: Sequence[float]
) -> list[Window]:
    """The episode's first visit to `key`, as a window for each n; none if there was no visit."""
    states = [step.states[0] for step in steps] + [steps[-1].states[1]]
    actions = [step.actions[0] for step in steps] + list(steps[-1].actions[1:])
    probs = [step.behavior_probs[0] for step in steps] + list(steps[-1].behavior_probs[1:])
    rewards, T = [step.rewards[0] for step in steps], len(steps)
    keys = (
        states[:T] if learner.values.holds == "V" else list(zip(states[:T], actions, strict=False))
    )
    if key not in keys:
        return []
    tau, rho = keys.index(key), None
    if not learner.on_policy:
        rho = importance_ratios(learner.pi, states[tau:], actions[tau:], probs[tau:])
    return [
        snapshot(
            tau,
            states[tau : h + 1],
            actions[tau : h + 1],
            rewards[tau:h],
            probs[tau : h + 1],
            learner.gamma,
            steps[h - 1].terminated,
            learner.pi,
            rho and rho[: h + 1 - tau],
        )
        for h in (int(min(tau + n, T)) for n in ns)
    ]


def _target(learner: NStepLearner, episode: int, key: Key, window: Window) -> float:
    values, estimator = learner.values, learner.estimator
    G, weight, old = estimator.estimate(window, values), estimator.weight(window), values[key]
    if validation.is_number(G) and validation.is_number(weight):
        target = G if weight == 1 else old + weight * (G - old)
        if abs(target) < loop_errors.HUGE:
            return float(target)
    raise loop_errors.bad_update(episode, key, window, values, G, weight)
