"""The n-step loop with a dial for each thing that people get wrong, and the mistakes as settings.

An update is for time τ. Its window ends at h = min(τ + n, T), and has m = h − τ steps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from rlcore.grading.loops.log import Episode
from rlcore.value_table import moved


@attrs.frozen(kw_only=True)
class Loop:
    """As it stands, it is right."""

    # Which updates are made.
    extra_n: int = 0
    #: The times that are updated, from T, n and the episode.
    times: Callable[[int, int, Episode], Iterable[int]] = lambda T, n, episode: range(T)
    #: How many updates may come before time 0's, from T and n.
    before_0: Callable[[int, int], int] = lambda T, n: 0
    #: The time whose entry is updated, from τ, n and T.
    visit: Callable[[int, int, int], int] = lambda tau, n, T: tau
    #: The episodes are one stream, in which an end is "kept", or gives way to the next "start".
    #: A "short" one is like the latter, but stops a step before the last end.
    joined: str = ""

    # The rewards.
    #: The times whose rewards count, from τ, h and T. Outside the episode a reward is 0.
    rewards: Callable[[int, int, int], Iterable[int]] = lambda tau, h, T: range(tau, h)
    #: The power of γ on the k-th of them, from k, m and τ.
    power: Callable[[int, int, int], int] = lambda k, m, tau: k

    # The bootstrap.
    #: Whether it is left out, from the episode, τ + n − T, and n.
    ends: Callable[[Episode, int, int], bool] = lambda episode, at, n: (
        at >= 0 and episode.terminated
    )
    #: Its power of γ, from m and n.
    tail_power: Callable[[int, int], int] = lambda m, n: m
    #: The time of its state, from τ and h.
    tail_time: Callable[[int, int], int] = lambda tau, h: h
    #: Its action, if not the estimator's: the "best", the one "taken", the window's "first" or
    #: "last", or "any".
    tail_action: str = ""

    # The table.
    #: The entry that is updated may be that of another action than the one taken.
    any_entry: bool = False
    #: What is read from the table as the episode found it: the "target", or the whole "error".
    stale: str = ""
    #: The new value, from the old one, the target and α.
    rule: Callable[[float, float, float], float] = lambda old, G, alpha: moved(old, G, alpha, 1)


class Habit(NamedTuple):
    """One form of a mistake."""

    id: str
    dials: dict[str, Any]

    @property
    def is_loose(self) -> bool:
        """Whether it allows many results, and so should yield to one that predicts them."""
        return "before_0" in self.dials or self.dials.get("tail_action") == "any"


def _forms(id: str, dial: str, *settings: Any) -> list[Habit]:
    return [Habit(id, {dial: setting}) for setting in settings]


RIGHT = Loop()
BACKWARD = Habit("updates-in-reverse", {"times": lambda T, n, episode: reversed(range(T))})

#: Where two explain a run equally well, the earlier one is named first.
HABITS = [
    *_forms(
        "no-flush",
        "times",
        lambda T, n, episode: range(T - n + 1),
        lambda T, n, episode: range(T - n),
        lambda T, n, episode: range(max(T - n + 1, 1)),
        lambda T, n, episode: range(T if episode.terminated else T - n + 1),
        lambda T, n, episode: range(T - n if episode.truncated else T),
    ),
    *_forms("short-episode-lost", "times", lambda T, n, episode: range(T if n <= T else 0)),
    *_forms("last-visit-skipped", "times", lambda T, n, episode: range(T - 1)),
    *_forms("first-visit-skipped", "times", lambda T, n, episode: range(1, T)),
    BACKWARD,
    *_forms("n-off-by-one", "extra_n", 1, -1),
    *_forms(
        "ring-of-n",
        "visit",
        lambda tau, n, T: tau + n if tau + n <= T else tau,
        lambda tau, n, T: tau + n if tau + n < T else tau,
        lambda tau, n, T: tau + 1 if tau + n <= T else tau,
        lambda tau, n, T: tau + 1 if n <= T else tau,
    ),
    *_forms(
        "wrong-visit-updated",
        "visit",
        lambda tau, n, T: min(tau + n, T) - 1,
        lambda tau, n, T: min(tau + n, T),
    ),
    *_forms("window-crosses-episodes", "joined", "start", "kept", "short"),
    *_forms("rewards-undiscounted", "power", lambda k, m, tau: 0),
    *_forms("first-reward-discounted", "power", lambda k, m, tau: k + 1),
    *_forms("reward-powers-too-low", "power", lambda k, m, tau: k - 1),
    *_forms("reversed-discount", "power", lambda k, m, tau: m - 1 - k),
    *_forms("counts-from-episode-start", "power", lambda k, m, tau: tau + k),
    *_forms(
        "last-reward-dropped",
        "rewards",
        lambda tau, h, T: range(tau, h - 1),
        lambda tau, h, T: range(tau, min(h, T - 1)),
    ),
    *_forms(
        "reward-index-shift",
        "rewards",
        lambda tau, h, T: range(tau - 1, h - 1),
        lambda tau, h, T: range(tau + 1, h + 1),
        lambda tau, h, T: [(t - 1) % T for t in range(tau, h)],
        lambda tau, h, T: [min(t + 1, T - 1) for t in range(tau, h)],
    ),
    *_forms("only-last-reward", "rewards", lambda tau, h, T: [-1] * (h - tau - 1) + [h - 1]),
    *_forms("only-first-reward", "rewards", lambda tau, h, T: [tau]),
    *_forms(
        "no-bootstrap",
        "ends",
        lambda episode, at, n: True,
        lambda episode, at, n: episode.terminated,
        lambda episode, at, n: at + n > 0,
    ),
    *_forms(
        "time-limit-as-terminal",
        "ends",
        lambda episode, at, n: at >= 0,
        lambda episode, at, n: at >= 0 and not episode.truncated,
    ),
    *_forms(
        "bootstrap-from-terminal",
        "ends",
        lambda episode, at, n: False,
        lambda episode, at, n: at > 0 and episode.terminated,
        lambda episode, at, n: at > 0,
    ),
    *_forms("bootstrap-discounted-once", "tail_power", lambda m, n: 1),
    *_forms("bootstrap-undiscounted", "tail_power", lambda m, n: 0),
    *_forms("bootstrap-discount-off-by-one", "tail_power", lambda m, n: m - 1, lambda m, n: m + 1),
    *_forms("full-discount-on-short-window", "tail_power", lambda m, n: n),
    *_forms(
        "bootstrap-from-wrong-state",
        "tail_time",
        lambda tau, h: tau + 1,
        lambda tau, h: h - 1,
        lambda tau, h: tau,
    ),
    *[
        Habit("bootstrap-from-wrong-state", {"tail_time": time, "tail_action": "last"})
        for time in (lambda tau, h: tau + 1, lambda tau, h: h - 1, lambda tau, h: tau)
    ],
    *_forms("max-instead-of-sample", "tail_action", "best"),
    *_forms("sample-instead-of-max", "tail_action", "taken"),
    *_forms("bootstrap-from-wrong-action", "tail_action", "first"),
    *_forms("stale-table", "stale", "target", "error"),
    *_forms("integer-table", "rule", lambda old, G, alpha: np.trunc(moved(old, G, alpha, 1))),
    *_forms(
        "wrong-update-rule",
        "rule",
        lambda old, G, alpha: old + alpha * G,
        lambda old, G, alpha: alpha * G,
        lambda old, G, alpha: alpha * (G - old),
        lambda old, G, alpha: old - alpha * (G - old),
        lambda old, G, alpha: alpha * old + (1 - alpha) * G,
        lambda old, G, alpha: 2 * old + alpha * (G - old),
        lambda old, G, alpha: G,
    ),
    *_forms("negative-tau", "before_0", lambda T, n: n - T, lambda T, n: n - 1),
    *_forms("next-action-redrawn", "tail_action", "any"),
    Habit("next-action-redrawn", {"tail_action": "any", "any_entry": True}),
]


def loop_with(habits: Iterable[Habit]) -> Loop:
    return Loop(**{dial: setting for habit in habits for dial, setting in habit.dials.items()})
