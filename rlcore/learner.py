"""The one loop: n-step learning for V and Q, on- and off-policy."""

from __future__ import annotations

from collections.abc import Iterator
from math import isfinite, nan
from typing import Any

import attrs

from rlcore.environment import Action, Environment, Outcome, State, hashable
from rlcore.errors import RunError
from rlcore.events import EpisodeEnd, Event, Step, Update
from rlcore.policy import Policy, check_coverage
from rlcore.return_estimator import ReturnEstimator
from rlcore.support import loop_errors, validation
from rlcore.support.draws import Draws
from rlcore.value_table import ValueTable
from rlcore.window import importance_ratios, snapshot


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
        env, values, estimator = self.env, self.values, self.estimator
        n, alpha, gamma, pi = self.n, self.alpha, self.gamma, self.pi
        on_policy, learns_q = self.on_policy, estimator.learns == "Q"
        pick = self.policy.pick if on_policy else self._pick_off_policy
        rng, uniform = self._draws.rng, self._draws.uniforms(env)
        episode = self.episodes_begun
        self.episodes_begun += 1

        state = hashable(env.reset(rng))
        action, b = pick(state, next(uniform))
        states, actions, probs = [state], [action], [b]  # the window: index 0 is time τ
        rewards: list[float] = []
        t, tau, total_reward = 0, 0, 0.0
        T = self.max_steps or loop_errors.STEP_LIMIT  # until the episode ends sooner
        while tau < T:
            if t < T:  # Take A_t, and store R_t+1, S_t+1 and A_t+1.
                outcome = env.step(action, rng)
                if not isinstance(outcome, Outcome):
                    raise loop_errors.not_an_outcome(env, outcome)
                state, reward, terminated = outcome.state, outcome.reward, outcome.terminated
                states.append(state)
                rewards.append(reward)
                total_reward += reward
                t += 1
                if terminated or outcome.truncated or t == T:
                    loop_errors.check_ending(episode, outcome, self.max_steps, t - tau)
                    T = t
                if report:
                    cut = t == T and not terminated
                    yield Step(episode, t - 1, states[-2], action, reward, state, terminated, cut)
                if not terminated:
                    action, b = pick(state, next(uniform))
                    actions.append(action)
                    probs.append(b)

            if t - tau == n or t == T:  # Update time τ: it is n steps old, or this is the flush.
                rho = None if on_policy else importance_ratios(pi, states, actions, probs)
                window = snapshot(tau, states, actions, rewards, probs, gamma, terminated, pi, rho)
                key = (states[0], actions[0]) if learns_q else states[0]
                target, weight = estimator.estimate(window, values), estimator.weight(window)
                old = values[key]
                try:
                    new = float(old + alpha * weight * (target - old))
                except TypeError:
                    new = nan
                if not isfinite(new):
                    raise loop_errors.bad_update(episode, key, window, values, target, weight)
                values[key] = new
                if report:
                    yield Update(episode, tau, key, window, target, weight, old, new)
                del states[0], actions[0], rewards[0], probs[0]
                tau += 1
        yield EpisodeEnd(episode, total_reward, t)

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
                    raise RunError(
                        f"Episode {event.episode} cannot go on, because the learner has begun "
                        "another since. Finish one call of events() before making the next."
                    )

    def _check_parts(self) -> None:
        loop_errors.check_parts(
            self.env, self.policy, self.values, self.estimator, self.target_policy
        )
