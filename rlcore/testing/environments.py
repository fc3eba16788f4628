"""The rules of an Environment, tried by acting in it at random."""

from __future__ import annotations

import copy
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from numpy.random import Generator, default_rng

from rlcore.environment import Action, Environment, Outcome, State, hashable
from rlcore.exact.model import outcomes
from rlcore.support import validation
from rlcore.testing.rules import Rule

STEPS = 10_000
#: How many steps to wait for an episode to end, if none has within STEPS.
PATIENCE = 200_000
#: A model is called wrong only if chance would explain what was seen less often than this.
FALSE_ALARM = 1e-9

RESET = Rule(
    "reset(rng) returns the first state, which is hashable: a number, a string or a tuple.",
    "a missing `return`, a list or array for a state, or Gymnasium's (state, info).",
)
ACTIONS = Rule(
    "actions(state) lists one or more actions, each once, and always in the same order.",
    "a set, a generator or a shuffled list; or a terminal state reached without terminated=True.",
)
STEP = Rule(
    "step(action, rng) returns Outcome(state, reward, terminated=...) for any listed action.",
    "a branch with no `return`, a plain tuple, or a move off the edge that is not handled.",
)
SEEDED = Rule(
    "The same seed and actions give the same episodes.",
    "`random` or `np.random` is used in place of the rng handed in, or copies share a variable.",
)
FORGETS = Rule(
    "reset() starts afresh, whatever happened before.",
    "the position, a counter or a flag is set in __init__ but not in reset.",
)
NO_RNG = Rule(
    "With uses_rng = False, reset and step never draw from rng.",
    "uses_rng = False was written or inherited. Set uses_rng = True.",
)
ENDS = Rule(
    "Episodes end.",
    "step never gives terminated=True. If that is meant, or if acting at random cannot be expected "
    "to finish, call check(env, max_steps=100).",
)
LISTED = Rule(
    "states() lists every non-terminal state, or none.",
    "a generator, a range that stops one short, or a terminal state that is reached without "
    "terminated=True.",
)
MODEL = Rule(
    "transitions(state, action) lists (probability, Outcome) pairs whose probabilities total 1.",
    "a case was left out, or the pair is the wrong way round.",
)
AGREES = Rule(
    "step gives the outcomes that transitions lists, about as often as it says.",
    "one was changed and not the other. A ModelEnvironment takes step from transitions.",
)


class Taken(NamedTuple):
    state: State
    action: Action
    outcome: Outcome


def check_environment(original: Environment, max_steps: int | None) -> None:
    limit = math.inf if max_steps is None else validation.whole("max_steps", max_steps)
    env, rng = copy.deepcopy(original), default_rng(0)
    steps = list(islice(wander(env, rng, limit), STEPS))
    if not env.uses_rng and rng.random() != default_rng(0).random():
        raise NO_RNG.broken(env, "the generator was drawn from.")
    for rule, again, when in [
        (SEEDED, copy.deepcopy(original), "in a fresh copy"),
        (FORGETS, env, "once it had been used"),
    ]:
        repeat = wander(again, default_rng(0), limit)
        for t, (first, second) in enumerate(zip(steps, repeat, strict=False)):
            if first != second:
                raise rule.broken(env, f"step {t} was {_told(first)}, but {when}, {_told(second)}.")

    LISTED.call(env, "len(states())", lambda: len(env.states()))
    listed = LISTED.call(env, "states()", dict.fromkeys, env.states())
    for state in (step.state for step in steps if listed or env.has_model):
        if state not in listed:
            raise LISTED.broken(env, f"an episode went on from {state!r}, which is not listed.")
    can_end = env.has_model and _check_model(env, steps, list(listed))
    if max_steps is None and not can_end:
        endings = (step.outcome for step in islice(wander(env, rng, limit), PATIENCE))
        if not any(outcome.terminated or outcome.truncated for outcome in endings):
            raise ENDS.broken(env, f"none ended in {PATIENCE:,} steps of acting at random.")


def wander(env: Environment, rng: Generator, limit: float) -> Iterator[Taken]:
    """Act at random for ever, in episodes of at most `limit` steps, checking each call."""
    choose = random.Random(0).choice
    known: dict[State, list[Action]] = {}
    while True:
        state = RESET.call(env, "reset(rng)", lambda: hashable(env.reset(rng)))
        if state is None or isinstance(state, Outcome):
            raise RESET.broken(env, f"reset(rng) gave {state!r}.")
        t, over = 0, False
        while not over:
            actions = _actions(env, state)
            if known.setdefault(state, actions) != actions:
                raise ACTIONS.broken(env, f"in {state!r}, {known[state]} and later {actions}.")
            action = choose(actions)
            call = f"step({action!r}, rng) in state {state!r}"
            outcome = STEP.call(env, call, env.step, action, rng)
            if not isinstance(outcome, Outcome):
                raise STEP.broken(env, f"{call} gave {outcome!r}.")
            yield Taken(state, action, outcome)
            state, t = outcome.state, t + 1
            over = outcome.terminated or outcome.truncated or t == limit


def _actions(env: Environment, state: State) -> list[Action]:
    call = f"actions({state!r})"
    given: Any = ACTIONS.call(env, call, env.actions, state)
    ordered = hasattr(given, "__len__") and not isinstance(given, set | frozenset)
    if not (ordered and 0 < len(given) == len(ACTIONS.call(env, call, set, given))):
        raise ACTIONS.broken(env, f"{call} gave {given!r}.")
    return list(given)


def _check_model(env: Environment, steps: Sequence[Taken], listed: Sequence[State]) -> bool:
    """Hold the model against the steps taken. Return whether any outcome in it ends the episode."""
    seen: dict[tuple[State, Action], list[Outcome]] = defaultdict(list)
    for state, action, outcome in steps:
        seen[state, action].append(outcome)
    for (state, action), results in seen.items():
        call = f"transitions({state!r}, {action!r})"
        model = MODEL.call(env, call, outcomes, env, state, action)
        for result in dict.fromkeys(results):
            if not any(_same(result, outcome) for _, outcome in model):
                taken = _told(Taken(state, action, result))
                raise AGREES.broken(env, f"a step was {taken}, but {call} gives {model}.")
        for _, outcome in model:
            p = sum(p for p, other in model if _same(other, outcome))
            count = sum(_same(result, outcome) for result in results)
            hoeffding = 2 * math.exp(-2 * len(results) * (count / len(results) - p) ** 2)
            if hoeffding < FALSE_ALARM:
                raise AGREES.broken(
                    env,
                    f"{call} gives {outcome} probability {p:.3g}, "
                    f"but it came {count} times in {len(results)}.",
                )
    if any(step.outcome.terminated for step in steps):
        return True
    moves = ((state, action) for state in listed for action in env.actions(state))
    models = (MODEL.call(env, f"transitions{move!r}", outcomes, env, *move) for move in moves)
    return any(outcome.terminated for model in models for _, outcome in model)


def _same(a: Outcome, b: Outcome) -> bool:
    """Whether two outcomes agree, apart from rounding and time limits."""
    return (a.state, a.terminated) == (b.state, b.terminated) and math.isclose(a.reward, b.reward)


def _told(step: Taken) -> str:
    return f"{step.action!r} in {step.state!r}, giving {step.outcome}"
