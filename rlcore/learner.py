"""The one loop: n-step learning for V and Q, on- and off-policy."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from math import isfinite
from typing import Any

import attrs

from rlcore.environment import Action, Environment, Outcome, State, hashable
from rlcore.events import EpisodeEnd, Event, Step, Update
from rlcore.pending import Pending
from rlcore.policy import Policy, check_coverage
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation
from rlcore.support.draws import Draws
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window


def _time_limit(value: int | None) -> int | None:
    return None if value is None else validation.whole("max_steps", value)


@attrs.define(eq=False)
class NStepLearner:
    """Acts in `env` by `policy`, and moves `values` toward `estimator`'s targets, n steps behind.

    `n` is a positive integer, or `math.inf` for Monte Carlo. `max_steps` cuts episodes short, and
    their last state is still bootstrapped from. With a `target_policy` the run is off-policy: it
    learns that policy's values while following `policy`. `seed` fixes every random draw.

    >>> from rlcore import NStepTD, RandomWalk, StateValues, UniformPolicy
    >>> env = RandomWalk(3)
    >>> values = StateValues(env)
    >>> learner = NStepLearner(env, UniformPolicy(env), values, NStepTD(), n=2, alpha=0.5, seed=1)
    >>> learner.train(episodes=1)
    [EpisodeEnd(episode=0, total_reward=1.0, length=2)]
    >>> values
    StateValues({1: 0.0, 2: 0.5, 3: 0.5})
    """

    env: Environment
    policy: Policy
    values: ValueTable
    estimator: ReturnEstimator
    n: float = attrs.field(kw_only=True, converter=validation.lookahead)
    alpha: float = attrs.field(kw_only=True, default=0.1, converter=validation.step_size)
    gamma: float = attrs.field(kw_only=True, default=1.0, converter=validation.discount)
    max_steps: int | None = attrs.field(kw_only=True, default=None, converter=_time_limit)
    target_policy: Policy | None = attrs.field(kw_only=True, default=None)
    seed: Any = attrs.field(kw_only=True, default=0, on_setattr=attrs.setters.frozen)
    #: How many episodes have begun, which is also the number that the next one will get.
    episodes_begun: int = attrs.field(init=False, default=0)
    _draws: Draws = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self._check_parts()
        self._draws = Draws(self.seed)

    def _episode(self, report: bool) -> Iterator[Event]:
        """Play one episode and learn from it. Steps and updates are yielded if `report` is set."""
        env, n, max_steps, episode = self.env, self.n, self.max_steps, self.episodes_begun
        rng, uniform = self._draws.rng, self._draws.uniforms(env)
        pick = self.policy.pick if self.on_policy else self._pick_off_policy
        self.episodes_begun += 1
        self.values.begin_episode()

        state, total_reward = hashable(env.reset(rng)), 0.0
        action, b = pick(state, next(uniform))
        pending = Pending(state, self.gamma, self.pi, self.on_policy, env)
        pending.add_action(action, b)
        for t in count():
            outcome = env.step(action, rng)
            if not isinstance(outcome, Outcome):
                raise loop_errors.not_an_outcome(env, outcome)
            over = outcome.terminated or outcome.truncated or t + 1 == max_steps
            if over or t + 1 == loop_errors.STEP_LIMIT:
                loop_errors.check_ending(episode, outcome, max_steps, min(t + 1, n) if over else 0)
            total_reward += outcome.reward
            pending.add_outcome(outcome)
            if report:
                yield Step.of(episode, t, state, action, outcome, over)

            state = outcome.state
            if not outcome.terminated:  # A_t+1 is drawn before the update, which may need it.
                action, b = pick(state, next(uniform))
                pending.add_action(action, b)

            while pending.waiting == n or (over and pending.waiting):  # due, or the flush
                window = pending.pop_window()
                key, target, weight, old, new = self._learn(window)
                if report:
                    yield Update(episode, window.tau, key, window, target, weight, old, new)
            if over:
                break
        yield EpisodeEnd(episode, total_reward, t + 1)

    def _learn(self, window: Window) -> tuple[Key, float, float, float, float]:
        """Move the estimate for the window's first visit toward the estimator's target."""
        values, estimator, state = self.values, self.estimator, window.states[0]
        key = (state, window.actions[0]) if values.holds == "Q" else state
        target, weight = estimator.estimate(window, values), estimator.weight(window)
        old = values[key]
        if loop_errors.is_finite_error(old, target, weight):
            values.learn(key, target, self.alpha, weight, window)
            if isfinite(new := values[key]):
                return key, target, weight, old, new
        raise loop_errors.bad_update(self.episodes_begun - 1, key, window, values, target, weight)

    def _pick_off_policy(self, state: State, u: float) -> tuple[Action, float]:
        check_coverage(self.policy, self.pi, state)
        return self.policy.pick(state, u)

    @property
    def pi(self) -> Policy:
        """π, the policy whose values are being learned."""
        return self.policy if self.target_policy is None else self.target_policy

    @property
    def on_policy(self) -> bool:
        """Whether the policy that is followed is the one being learned about."""
        return self.pi is self.policy

    def train(self, episodes: int = 1) -> list[EpisodeEnd]:
        """Learn from that many more episodes, and return how each one ended."""
        return [end for end in self._run(episodes, report=False) if isinstance(end, EpisodeEnd)]

    def events(self, episodes: int = 1) -> Iterator[Event]:
        """Learn as `train` does, but lazily: each event is yielded just after it has happened.

        An episode that is left unfinished is dropped, with the updates that were still pending.
        """
        return self._run(episodes, report=True)

    def _run(self, episodes: int, report: bool) -> Iterator[Event]:
        self._check_parts()  # again, in case one has been swapped
        for _ in range(validation.whole("episodes", episodes, least=0)):
            for event in self._episode(report):
                yield event
                if self.episodes_begun != event.episode + 1 and type(event) is not EpisodeEnd:
                    raise loop_errors.overtaken(event.episode)

    def _check_parts(self) -> None:
        loop_errors.check_parts(
            self.env, self.policy, self.values, self.estimator, self.target_policy
        )
        loop_errors.check_step_size(self.values, self.alpha)
