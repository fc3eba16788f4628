"""Checks for the bug hunt. Run them with `rlcore check 15`. Reading them spoils the hunt."""

from functools import partial
from itertools import cycle

from rlcore import Environment, Outcome
from rlcore.grading import check

ACTIONS = ["left", "right"]


def write(rng, size):
    states = list("ABCDEFGHIJKL"[: size + 1 + size // 2])
    actions = ["left", "right", "up"][: 2 + size // 5]
    entry = (rng.choice(states), rng.choice(actions), rng.randint(1, 99) / 4)
    return {"states": states, "actions": actions, "write": entry}


@check(points=3, draw=write)
def test_first(answer, states, actions, write):
    """The first mistake is mended"""
    Q = answer.new_table(states, actions)
    state, action, value = write
    Q[state][action] = value
    tables = {"Q": Q, "a second table": answer.new_table(states, actions)}
    return {
        name: {s: {a: table[s][a] for a in actions} for s in states}
        for name, table in tables.items()
    }


class Script(Environment):
    """Goes through given states and rewards, whatever the agent does."""

    def __init__(self, states, rewards):
        self.path, self.rewards, self.taken = states, rewards, []

    def actions(self, state):
        return ACTIONS

    def reset(self, rng):
        return self.path[0]

    def step(self, action, rng):
        self.taken.append(action)
        t = len(self.taken)
        assert t <= len(self.rewards), "The episode is over, but another step was taken."
        ending = {"terminated": self.path[t] == "end", "truncated": t == len(self.rewards)}
        return Outcome(self.path[t], self.rewards[t - 1], **ending)


def episode(rng, size, epsilon, varied):
    n, steps = [(1, 2), (2, 3), (2, 4), (3, 2), (3, 6), (1, 5), (4, 8), (2, 9)][size - 1]
    states = [rng.choice("AB") for _ in range(steps)] + ["B" if size in (4, 5, 6) else "end"]
    numbers = iter(rng.sample(range(-4, 5), 4))
    draws = [rng.choice(ACTIONS) for _ in range(steps)]
    return {
        "states": states,
        "rewards": [float(x) for x in rng.sample([x for x in range(-12, 13) if x], steps)],
        "Q": {state: {action: float(next(numbers)) for action in ACTIONS} for state in "AB"},
        "choose_gives": [*rng.sample(ACTIONS, 2), *draws] if varied else draws[:1],
        "epsilon_of_b": epsilon,
        "pi": {"A": {"left": 0.4, "right": 0.6}, "B": {"left": 0.7, "right": 0.3}},
        "n": n,
        "alpha": 0.5,
        "gamma": 0.5 if size < 4 else 0.9,
    }


def learned(answer, states, rewards, Q, choose_gives, epsilon_of_b, pi, n, alpha, gamma):
    env, draws = Script(states, rewards), cycle(choose_gives)
    Q["end"], pi["end"] = dict.fromkeys(ACTIONS, 7.0), pi["A"]

    def b(state, action):
        best = [a for a in ACTIONS if Q[state][a] > max(Q[state].values()) - 1e-9]
        return epsilon_of_b / 2 + (1 - epsilon_of_b) * (action in best) / len(best)

    answer.learn_episode(
        env, Q, lambda state: next(draws), b, lambda state, a: pi[state][a], n, alpha, gamma, None
    )
    return {"actions taken": env.taken, "Q": {state: Q[state] for state in pi if state != "end"}}


@check(points=3, draw=partial(episode, epsilon=1.0, varied=True))
def test_second(answer, **case):
    """The second mistake is mended"""
    return learned(answer, **case)


ONE_STATE = {
    "states": ["A", "A", "A", "end"],
    "rewards": [8.0, 0.0, 0.0],
    "Q": {"A": {"left": 0.0, "right": 1.0}},
    "choose_gives": ["left"],
    "epsilon_of_b": 0.5,
    "pi": {"A": {"left": 0.25, "right": 0.75}},
    "n": 2,
    "alpha": 0.5,
    "gamma": 0.5,
}


@check(points=3, cases=[ONE_STATE], draw=partial(episode, epsilon=0.8, varied=False))
def test_third(answer, **case):
    """The third mistake is mended"""
    return learned(answer, **case)


@check(points=1, draw=partial(episode, epsilon=0.8, varied=True))
def test_whole_episode(answer, **case):
    """A whole episode is learned as the equations say"""
    return learned(answer, **case)
