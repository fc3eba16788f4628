"""The rules of a Policy and of a ValueTable, tried on the states of an environment."""

from __future__ import annotations

import copy
import math
from itertools import islice

from numpy.random import default_rng

from rlcore.environment import Environment, State
from rlcore.policy import Policy
from rlcore.support import loop_errors
from rlcore.support.distribution import Distribution
from rlcore.testing.environments import wander
from rlcore.testing.rules import Rule
from rlcore.value_table import Key, ValueTable
from rlcore.window import Window

MOST_STATES = 500

CHANCES = Rule(
    "probabilities(state) returns {action: probability}, with none negative and a total of 1.",
    "an action is returned in place of the dict, or tied actions do not share one probability.",
)
OPEN = Rule(
    "A policy takes only the actions that env.actions(state) lists.",
    "an action's index is used for the action, or its name is spelled differently.",
)
STEADY = Rule(
    "While the table stays the same, so do a state's probabilities. The learner does the drawing.",
    "probabilities() draws a random number, to explore or to break a tie, or it counts its calls.",
)
ONE_ANSWER = Rule(
    "probability(state, action) agrees with probabilities(state), and is 0 for an action left out.",
    "probability() was overridden. The inherited one is always right.",
)
READ = Rule(
    "Every entry can be read as a finite number, also if it has never been written.",
    "a dict with no default, an array too short for the last state, or a missing `return`. "
    "A Q table's key is the pair (state, action).",
)
WRITE = Rule(
    "An entry that has just been written reads back as that number.",
    "an array of integers, which drops fractions; += in place of =; or reading and writing work "
    "out the place differently.",
)
QUIET = Rule("Reading an entry changes no value.", "__getitem__ writes, or draws a random number.")
APART = Rule(
    "States may share an entry, but not all of them, and a state's actions never do.",
    "[row] * n repeats one list, or the state or the action is left out of the place.",
)
OWN = Rule(
    "Each table has its own storage.",
    "the entries are kept in a class attribute or a global. Create them in __init__.",
)


LEARN = Rule(
    "learn() moves the entry toward the target.",
    "the error is old − target, or learn() returns the new value in place of storing it.",
)


def _some_states(env: Environment) -> list[State]:
    """States that are certainly not terminal: those met by acting at random."""
    steps = islice(wander(copy.deepcopy(env), default_rng(0), limit=1000), 10_000)
    return list(dict.fromkeys(step.state for step in steps))[:MOST_STATES]


def check_policy(policy: Policy, env: Environment) -> None:
    policy = copy.deepcopy(policy)

    def ask(state: State) -> Distribution:
        return Distribution(policy.probabilities(state))

    for state in _some_states(env):
        call, actions = f"probabilities({state!r})", list(env.actions(state))
        chances = CHANCES.call(policy, call, ask, state)
        if any(action not in actions for action, _ in chances.choices):
            raise OPEN.broken(policy, f"{call} gave {chances}, but the actions are {actions}.")
        for _ in range(50):
            if (later := CHANCES.call(policy, call, ask, state)) != chances:
                raise STEADY.broken(policy, f"{call} gave {chances}, and then {later}.")
        for action in actions:
            one = f"probability({state!r}, {action!r})"
            p = ONE_ANSWER.number(policy, one, policy.probability, state, action)
            if not math.isclose(p, chances.get(action, 0.0), abs_tol=1e-9):
                raise ONE_ANSWER.broken(policy, f"{one} gave {p}, but {call} gave {chances}.")


def check_table(original: ValueTable, env: Environment) -> None:
    table, holds_q = copy.deepcopy(original), loop_errors.v_or_q(original) == "Q"
    states = _some_states(env)
    rows = [[(s, a) for a in env.actions(s)] if holds_q else [s] for s in states]
    keys = [key for row in rows for key in row]

    def read(key: Key, source: ValueTable = table) -> float:
        return float(READ.number(table, f"reading values[{key!r}]", source.__getitem__, key))

    def write(key: Key, value: float) -> None:
        WRITE.call(table, f"values[{key!r}] = {value}", table.__setitem__, key, value)

    def write_and_check(key: Key, value: float) -> None:
        write(key, value)
        for rule in (WRITE, QUIET):
            if not math.isclose(found := read(key), value, rel_tol=1e-6):
                raise rule.broken(table, f"after values[{key!r}] = {value}, it read {found}.")

    before = {key: read(key) for key in keys}
    for key in keys:
        if (found := read(key)) != before[key]:
            raise QUIET.broken(table, f"values[{key!r}] read {before[key]}, and then {found}.")

    first = keys[0]
    if table.has_own_update:
        _check_learning(original, keys[:20], env)
    write(first, before[first] + 1)
    if read(first, original) != before[first]:
        write(first, before[first])  # which is also to put the original right
        raise OWN.broken(table, f"writing values[{first!r}] in a copy changed the original.")

    if table.has_own_update:  # Entries may then overlap in any way, as features do.
        return write_and_check(first, 1.25)
    for index, key in enumerate(keys):
        write_and_check(key, (index + 1.25) * (-1) ** index)
    after = [[read(key) for key in row] for row in rows]
    for row, found_in_row in zip(rows, after, strict=True):
        if len(set(found_in_row)) < len(row):
            raise APART.broken(
                table, f"{row} were given different values, but read {found_in_row}."
            )
    if len(after) > 1 and all(row == after[0] for row in after):
        raise APART.broken(
            table, f"{len(after)} states were given different values, but read alike."
        )


def _check_learning(original: ValueTable, keys: list[Key], env: Environment) -> None:
    """Give a copy of the table the last step of an episode, from each of `keys`."""
    for key in keys:
        table = copy.deepcopy(original)
        state, action = key if table.holds == "Q" else (key, env.actions(key)[0])
        old = table[key]
        window = Window(
            states=[state] * 2,
            actions=[action],
            rewards=[old + 1],
            gamma=1,
            terminated=True,
            env=env,
        )
        call = f"learn({key!r}, target={old + 1:g}, alpha=0.01)"
        LEARN.call(table, "begin_episode()", table.begin_episode)
        LEARN.call(table, call, table.learn, key, old + 1, 0.01, 1.0, window)
        if original[key] != old:
            raise OWN.broken(table, f"{call} on a copy changed the original.")
        if not table[key] > old:
            raise LEARN.broken(table, f"{call} took the entry from {old:g} to {table[key]:g}.")
