"""Checks for the windy grid. Run them with `rlcore check 8`."""

from itertools import product

import numpy as np

from rlcore import Environment, Outcome
from rlcore.grading import check, signs

RNG = np.random.default_rng(0)


def grid(rng, rows, wind):
    start, goal = rng.sample([(r, c) for r in range(rows) for c in range(len(wind))], 2)
    return {"wind": tuple(wind), "rows": rows, "start": start, "goal": goal}


def moves(rng, count):
    return [rng.choice(["up", "down", "down", "left", "right"]) for _ in range(count)]


def play(env, goal, actions):
    """An episode's first state, and the outcomes of these actions until the goal is reached."""
    assert isinstance(env, Environment), "WindyWorld must inherit from Environment."
    first, outcomes = env.reset(RNG), []
    assert isinstance(first, tuple), f"reset must return (row, column), not {first!r}."
    for action in actions:
        outcome = env.step(action, RNG)
        assert isinstance(outcome, Outcome), f"step must return an Outcome, not {outcome!r}."
        outcomes.append(outcome)
        if outcome.state == goal or outcome.terminated or outcome.truncated:
            break
    return first, outcomes


def states(answer, actions, **world):
    first, outcomes = play(answer.WindyWorld(**world), world["goal"], actions)
    return {"states": [first, *(outcome.state for outcome in outcomes)]}


def calm(rng, size):
    wind = [0] * rng.randint(2, 5)
    return {**grid(rng, rng.randint(2, 5), wind), "actions": moves(rng, size * size // 3 + 1)}


@check(
    points=3,
    cases=[
        {"wind": (0, 0, 0), "rows": 2, "start": (0, 0), "goal": (1, 2), "actions": [a, a, a]}
        for a in ("up", "down", "left", "right")
    ],
    draw=calm,
)
def test_moves(answer, **case):
    """With no wind, an action moves one cell, and the edges hold the agent in"""
    return states(answer, **case)


def blows(seen, how):
    """Whether the answer's moves fit only winds that blow in that way. None if they cannot tell."""
    wind, rows, path = seen.case["wind"], seen.case["rows"], seen.actual["states"]

    def fits(way):
        for (row, column), action, end in zip(path, seen.case["actions"], path[1:], strict=False):
            moved = row + (action == "down") - (action == "up")
            moved = np.clip(moved, 0, rows - 1) if "clipped first" in way else moved
            at = {"left": column, "entered": end[1], "row": row % len(wind)}.get(way[0])
            push = 0 if at is None else wind[at] * (1 if "down" in way else -1)
            beside = column + (action == "right") - (action == "left")
            if "cancelled" in way and not (0 <= moved + push < rows and 0 <= beside < len(wind)):
                moved, push = row, 0
            if end[0] != np.clip(moved + push, 0, rows - 1) and tuple(end) != seen.case["goal"]:
                return False
        return True

    edges = ["", "clipped first", "cancelled"]
    ways = product(["left", "entered", "row", "none"], ["up", "down"], edges)
    verdicts = {how in way for way in ways if fits(way)}
    return verdicts.pop() if len(verdicts) == 1 else None


def wind_of_new_column(seen):
    """The wind is that of the column that is entered, but it is the one being left that blows."""
    return blows(seen, "entered")


def wind_by_row(seen):
    """The wind is looked up by the row. There is one wind for each column."""
    return blows(seen, "row")


def wind_blows_down(seen):
    """The wind blows downward. Rows count from the top, so upward is toward row 0."""
    return blows(seen, "down")


def no_wind(seen):
    """The wind has no effect on where the agent lands."""
    return blows(seen, "none")


def clipped_before_wind(seen):
    """The move is brought inside the grid before the wind blows. Work out both in full first."""
    return blows(seen, "clipped first")


def step_cancelled_at_edge(seen):
    """A step that would leave the grid is cancelled. It should go as far as the edge."""
    return blows(seen, "cancelled")


WIND_SIGNS = signs(
    *(wind_of_new_column, wind_by_row, wind_blows_down, no_wind),
    *(clipped_before_wind, step_cancelled_at_edge),
)


def windy(rng, size):
    wind = rng.sample([0, 1, 2, 1, 0, 3], rng.randint(3, 5))
    return {**grid(rng, rng.randint(4, 9), wind), "actions": moves(rng, size * size // 3 + 1)}


@check(
    points=3,
    cases=[
        {"wind": (1, 2), "rows": 4, "start": start, "goal": (0, 1), "actions": [action]}
        for start, action in [
            ((3, 0), "right"),
            ((3, 1), "left"),
            ((3, 0), "down"),
            ((0, 0), "down"),
            ((3, 1), "right"),
            ((3, 0), "up"),
        ]
    ],
    draw=windy,
    read=WIND_SIGNS,
)
def test_wind(answer, **case):
    """The wind of the column that is left blows the agent upward"""
    return states(answer, **case)


def last_step_pays_otherwise(seen):
    """The step that reaches the goal does not pay -1, as every step must."""
    episode = seen.actual["first episode"]
    return episode["rewards"][-1] != -1 if episode["terminated"] else None


def reset_keeps_position(seen):
    """The second episode does not begin where the first did, so `reset` leaves something out."""
    first, second = (episode["states"] for episode in seen.actual.values())
    return first != second or None


def goal_not_terminal(seen):
    """A step lands on the goal, but its outcome does not say `terminated`."""
    episode = seen.actual["first episode"]
    return not episode["terminated"] if tuple(episode["states"][-1]) == seen.case["goal"] else None


def small(rng, size):
    wind = [rng.choice([0, 0, 0, 1]) * (size > 4) for _ in range(rng.randint(2, 3))]
    return {**grid(rng, rng.randint(2, 3), wind), "actions": moves(rng, 2 * size)}


@check(
    points=3,
    cases=[
        {"wind": (0, 0), "rows": 1, "start": (0, 0), "goal": (0, 1), "actions": ["right"]},
        {"wind": (0, 0), "rows": 1, "start": (0, 0), "goal": (0, 1), "actions": ["up"] * 2},
        {"wind": (2, 0), "rows": 3, "start": (2, 0), "goal": (2, 1), "actions": ["right"]},
        {"wind": (2, 0), "rows": 3, "start": (2, 0), "goal": (1, 0), "actions": ["left"]},
        {"wind": (2, 0), "rows": 3, "start": (1, 0), "goal": (0, 1), "actions": ["right"]},
    ],
    draw=small,
    read=signs(last_step_pays_otherwise, reset_keeps_position, goal_not_terminal),
)
def test_episodes(answer, actions, **world):
    """Each step pays -1, landing on the goal terminates, and reset starts again"""
    env = answer.WindyWorld(**world)
    seen = {}
    for episode in ("first episode", "second episode"):
        first, outcomes = play(env, world["goal"], actions)
        seen[episode] = {
            "states": [first, *(outcome.state for outcome in outcomes)],
            "rewards": [outcome.reward for outcome in outcomes],
            "terminated": outcomes[-1].terminated,
            "truncated": outcomes[-1].truncated,
        }
    return seen


@check(points=1, draw=lambda rng, size: {"rows": rng.randint(2, 99), "steps": 20 * size**2})
def test_two_worlds(answer, rows, steps):
    """A world keeps its own position, for as long as it takes"""
    first = answer.WindyWorld(wind=(0, 0), rows=rows, start=(rows - 1, 0), goal=(0, 1))
    second = answer.WindyWorld(wind=(0, 0), rows=1, start=(0, 0), goal=(0, 1))
    first.reset(RNG)
    second.reset(RNG)
    outcomes = [first.step("left", RNG) for _ in range(steps)]
    return {"last state": outcomes[-1].state, "truncated": any(o.truncated for o in outcomes)}
