"""Cases for an estimator: drawing windows that expose mistakes, and building them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, Literal

import attrs

from rlcore.environment import Action, Environment, State
from rlcore.grading.checks import Case
from rlcore.policies import FixedPolicy
from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.window import Window

#: A window's length at each size. Lengths 1 to 5 tell all the single mistakes apart.
STEPS = (1, 2, 3, 3, 4, 5, 7, 24)
_NUMBERS = [x for x in range(-9, 10) if x]
#: Some distributions, by their number of actions.
_POLICIES: dict[int, list[tuple[float, ...]]] = {
    2: [(0.25, 0.75), (0.8, 0.2), (0.4, 0.6), (0.9, 0.1), (0.7, 0.3)],
    3: [(0.2, 0.5, 0.3), (0.1, 0.3, 0.6), (0.7, 0.1, 0.2), (0.45, 0.3, 0.25)],
    11: [(0.05,) * k + (0.5,) + (0.05,) * (10 - k) for k in (0, 4, 10)],
}


@attrs.frozen(kw_only=True)
class Windows:
    """Draws windows with all that a plain random walk lacks.

    They have γ < 1, distinct rewards, a table that is not 0 even at the terminal state, and in
    the larger sizes revisits, fractions, zeros and equal numbers, more actions, large ratios, other
    names for the terminal state, and labels that are not strings.
    """

    learns: Literal["V", "Q"]
    #: Whether b differs from π.
    off_policy: bool = False
    #: Positions in the window at which b equals π all the same, so that the ratio is 1.
    ratio_one_at: Sequence[int] = ()
    #: Each of these three is the same in every case, if it is given.
    steps: int | None = None
    terminated: bool | None = None
    gamma: float | None = None
    #: "rewards" or "values": set those to 0, to look at the other part of the target alone.
    zero: Literal["rewards", "values"] | None = None
    #: The constructor's arguments, and the values that each may take.
    settings: Mapping[str, Sequence[Any]] = attrs.field(factory=dict)
    #: Whether the estimator has been used on another window before, as in a real run.
    reused: bool = False

    def __call__(self, rng: Random, size: int) -> Case:
        steps, large = self.steps or STEPS[size - 1], size > 4
        terminated = size in (3, 5, 7) if self.terminated is None else self.terminated
        names: list[State] = [0, (1, 2)] if size == 6 else list("ABCD")
        states = [rng.choice(names) for _ in range(steps + 1)] if large else names[: steps + 1]
        states += ["E"] * (steps + 1 - len(states))
        if terminated:
            states[-1] = rng.choice(["goal", 20, (3, 7)]) if large else "end"
        actions: list[Action] = ["left", "right", "stay"][: 2 + large]
        if size == 6:
            actions = rng.sample(range(11), 11)

        def numbers(part: str, count: int) -> list[float]:
            if self.zero == part:
                return [0.0] * count
            if not large:
                return [float(x) for x in rng.sample(_NUMBERS, count)]
            drawn = [rng.randint(-4000, 4000) / rng.choice([40, 400]) for _ in range(count)]
            if size in (6, 8) and count > 2:
                drawn[1:3] = 0.0, drawn[0]
            return drawn

        seen = list(dict.fromkeys(states))
        case: Case = {
            "gamma": self.gamma or (0.5, 0.5, 0.9, 0.8, 0.9, 0.3, 1.0, 0.95)[size - 1],
            "terminated": terminated,
            "tau": size - 1 if large else 0,
            "states": states,
            "rewards": numbers("rewards", steps),
            "values": dict(zip(seen, numbers("values", len(seen)), strict=True)),
        }
        if self.learns == "Q":
            rows = {
                s: dict(zip(actions, numbers("values", len(actions)), strict=True)) for s in seen
            }
            if terminated:  # one value, so that it does not matter which action is read there
                rows[states[-1]] = dict.fromkeys(actions, rows[states[-1]][actions[0]])
            case["values"] = rows
        if self.learns == "Q" or self.off_policy:
            case |= self._choices(rng, states[: len(states) - terminated], actions, size)
        if self.settings:
            case["settings"] = {k: v[size % len(v)] for k, v in self.settings.items()}
        return {**case, "reused": True} if self.reused and large else case

    def _choices(self, rng: Random, states: list[State], actions: list[Action], size: int) -> Case:
        """The actions taken in these states, and their probabilities under π and b."""
        rows = _POLICIES[len(actions)]
        seen = list(dict.fromkeys(states))
        drawn = zip(seen, rng.sample(rows, len(rows)) * 2, strict=False)
        policy = {s: dict(zip(actions, row, strict=True)) for s, row in drawn}
        taken = [rng.choice(actions) for _ in states]
        if not self.off_policy:
            return {"actions": taken, "target_policy": policy}
        if size == 7 and len(states) > 3:  # π is greedy in one state, and b strays from it there
            best = rng.choice([a for a in actions if a != taken[3]])
            policy[states[3]] = {a: float(a == best) for a in actions}
        pi = [policy[s][a] for s, a in zip(states, taken, strict=True)]
        # In a long window b stays near π, or else the ratios' product would be too small to see.
        b = [round(p * rng.choice([0.8, 1.1]), 3) for p in pi]
        if len(states) < 12:
            chances = (0.005, 0.01, 0.02) if size == 5 else (0.1, 0.2, 0.4, 0.5, 0.8)
            b = [rng.choice([x for x in chances if x != p]) for p in pi]
        for k in self.ratio_one_at:
            b[k] = pi[k] or b[k]
        return {"actions": taken, "target_policy": policy, "behavior_probs": b}


class _World(Environment):
    """Gives a table its states and actions. Nobody acts in it."""

    def __init__(self, states: Sequence[State], actions: Sequence[Action]) -> None:
        self._states, self._actions = states, actions

    def states(self) -> Sequence[State]:
        return self._states

    def actions(self, state: State) -> Sequence[Action]:
        return self._actions

    def reset(self, *_: Any, **__: Any) -> Any:
        raise TypeError("An estimator only reads its window and the table.")

    def step(self, *_: Any, **__: Any) -> Any:
        return self.reset()


def build(case: Case) -> tuple[Window, StateValues | ActionValues]:
    """The window and the table that a case stands for."""
    states, entries = case["states"], case["values"]
    taken = case.get("actions") or ["go"] * (len(states) - case["terminated"])
    rows = case.get("target_policy") or {state: {"go": 1.0} for state in states}
    actions = tuple(rows[states[0]])
    policy = FixedPolicy({states[-1]: rows[states[0]], **rows})
    table: StateValues | ActionValues = StateValues(_World(tuple(entries), actions))
    if isinstance(entries[states[0]], dict):
        table = ActionValues(table.env)
        entries = {(s, a): q for s, row in entries.items() for a, q in row.items()}
    for key, value in entries.items():
        table[key] = value
    on_policy = [rows[s][a] for s, a in zip(states, taken, strict=False)]
    window = Window(
        **{name: case[name] for name in ("tau", "states", "rewards", "gamma", "terminated")},
        actions=taken,
        target_policy=policy,
        behavior_probs=case.get("behavior_probs", on_policy),
    )
    return window, table


def earlier(case: Case) -> Case:
    """The same states with other numbers: whatever is remembered from it will be stale."""

    def shuffled(row: Any) -> Any:
        if isinstance(row, dict):
            return dict(zip(row, [*row.values()][::-1], strict=True))
        return row + 1

    tables = {name: case[name] for name in ("values", "target_policy") if name in case}
    return {
        **case,
        **{name: {s: shuffled(row) for s, row in table.items()} for name, table in tables.items()},
        "rewards": [reward + 1 for reward in case["rewards"]],
        "gamma": case["gamma"] / 2,
    }
