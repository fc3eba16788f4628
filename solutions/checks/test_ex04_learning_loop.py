"""Checks for the learning loop. Run them with `rlcore check 4`."""

from collections import namedtuple

from rlcore.grading import replay_check

Episode = namedtuple("Episode", "states rewards terminated truncated")
NUMBERS = [float(x) for x in range(-9, 10) if x]


def episode(rng, steps, terminated=True, truncated=False, revisits=False, end="end"):
    states = [rng.choice("ABCD") if revisits else "ABCDEFGHIJKLMNOP"[t] for t in range(steps + 1)]
    rewards = [x / (1 if steps < 5 else 4) for x in rng.sample(NUMBERS, steps)]
    if steps >= 5:
        rewards[1:3] = 0.0, rewards[0]  # real episodes are full of zeros and repeats
    return {
        "states": [*states[:-1], end] if terminated else states,
        "rewards": rewards,
        "terminated": terminated,
        "truncated": truncated or not terminated,
    }


def case(rng, size, n, episodes, end_value=0.0):
    states = sorted({state for episode in episodes for state in episode["states"]})
    values = dict(zip(states, rng.sample(NUMBERS, len(states)), strict=True))
    if "end" in values and end_value is not None:
        values["end"] = end_value
    alpha, gamma = (0.5, 0.5) if size <= 2 else (rng.choice([0.1, 0.4]), rng.choice([0.8, 0.9]))
    return {"episodes": episodes, "values": values, "n": n, "alpha": alpha, "gamma": gamma}


def learned(answer, episodes, values, n, alpha, gamma):
    """The values of the non-terminal states, after learning."""
    answer.n_step_td([Episode(**episode) for episode in episodes], values, n, alpha, gamma)
    return {"V": {state: value for state, value in values.items() if state not in ("end", "goal")}}


def one_step(rng, size):
    return case(rng, size, 1, [episode(rng, size, revisits=size > 3)])


@replay_check(points=2, draw=one_step)
def test_one_step(answer, **case):
    """With n = 1 it is TD(0)"""
    return learned(answer, **case)


def long_episode(rng, size):
    n = (2, 3, 3, 4, 2, 3, 5, 6)[size - 1]
    return case(rng, size, n, [episode(rng, n + (size + 1) // 2)])


@replay_check(points=2, draw=long_episode)
def test_lag(answer, **case):
    """A visit with n steps after it gets the n-step return"""
    early = case["episodes"][0]["states"][: -case["n"] - 1]
    return {"V": {s: v for s, v in learned(answer, **case)["V"].items() if s in early}}


def flush(rng, size):
    n = (2, 2, 3, 4, 3, 6, 4, 50)[size - 1]
    steps = (2, 1, 4, 2, 3, 4, 7, 13)[size - 1]
    return case(rng, size, n, [episode(rng, steps)])


@replay_check(points=2, draw=flush)
def test_flush(answer, **case):
    """The last visits are updated too, also in an episode shorter than n"""
    late = case["episodes"][0]["states"][-case["n"] - 1 :]
    return {"V": {s: v for s, v in learned(answer, **case)["V"].items() if s in late}}


def endings(rng, size):
    n, steps = [(1, 1), (1, 1), (1, 2), (3, 2), (2, 3), (3, 4), (3, 4), (4, 3)][size - 1]
    ending = {"terminated": size in (2, 3, 5, 7), "truncated": size in (3, 7)}
    end = "goal" if size > 4 else "end"
    return case(rng, size, n, [episode(rng, steps, **ending, end=end)], end_value=None)


@replay_check(points=2, draw=endings)
def test_endings(answer, **case):
    """A terminal state is worth 0, and a time limit still bootstraps"""
    return learned(answer, **case)


def several_episodes(rng, size):
    episodes = [
        episode(
            rng, rng.randint(1, min(size, 6) + 1), size < 3 or rng.random() < 0.6, revisits=True
        )
        for _ in range((2, 2, 2, 3, 3, 3, 4, 11)[size - 1])
    ]
    drawn = case(rng, size, (2, 2, 3, 1, 4, 2, 3, 5)[size - 1], episodes, end_value=None)
    return {**drawn, "gamma": 1.0, "alpha": 1.0} if size == 6 else drawn


@replay_check(points=2, draw=several_episodes)
def test_several_episodes(answer, **case):
    """One episode after another, with states that are visited again"""
    return learned(answer, **case)
