"""Checks for the epsilon-greedy policy. Run them with `rlcore check 6`."""

from collections.abc import Mapping

from rlcore import ActionValues, Environment, Policy
from rlcore.grading import check, signs


class Choices(Environment):
    """States and their actions, and nothing to do in them."""

    reset = step = None

    def __init__(self, Q):
        self.Q = Q

    def states(self):
        return tuple(self.Q)

    def actions(self, state):
        return tuple(self.Q[state])


def row(rng, size, best=1):
    """Values for some actions, of which `best` share the highest."""
    names = [3, 0, 2, 1] if size == 6 else ["left", "right", "up", "down", "stay"]
    names = names[: max(best, (2, 2, 3, 3, 4, 4, 5, 5)[size - 1])]
    low, high = (-90, -1) if size % 3 == 0 else (-9, 30)
    values = sorted(rng.sample(range(low, high), len(names)))
    values[-best:] = values[-1:] * best
    rng.shuffle(values)
    return {name: x / (1 if size < 5 else 100) for name, x in zip(names, values, strict=True)}


def epsilon(rng):
    return rng.choice([0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.9])


def chances(answer, epsilon, *tables):
    """One policy's probabilities in every state, as its table takes on each of these values."""
    env = Choices(tables[0])
    values = ActionValues(env)
    policy = answer.MyEpsilonGreedy(env, values, epsilon)
    assert isinstance(policy, Policy), "MyEpsilonGreedy must inherit from Policy."
    for Q in tables:
        seen = {}
        for state in Q:
            for action, value in Q[state].items():
                values[state, action] = value
        for state in Q:
            given = policy.probabilities(state)
            assert isinstance(given, Mapping), f"probabilities must return a dict, not {given!r}."
            seen[f"probabilities({state!r})"] = {**dict.fromkeys(Q[state], 0.0), **given}
    return seen


def shares(seen):
    """Epsilon, what the answer gives to the best actions, and what it gives to the others."""
    Q = list(seen.case["Q"]["A"].values())
    given = list(zip(Q, seen.actual["probabilities('A')"].values(), strict=True))
    best, others = ([p for q, p in given if (q == max(Q)) == top] for top in (True, False))
    return seen.case["epsilon"], best, others


def near(p, q):
    return abs(p - q) < 0.011


def first_index_ties(seen):
    epsilon, (first, *tied), others = shares(seen)
    if not tied or epsilon > 0.5 or all(near(first, p) for p in tied + others):
        return None
    return first > max(tied) + 0.011


def ties_go_to_one(seen):
    """One of the actions that tie for best gets their whole share. A policy does not choose among
    them: it says that each is as likely as the others."""
    epsilon, (first, *tied), _ = shares(seen)
    return (epsilon < 0.5 and 1 > max(tied) > first + 0.011) or None


def epsilon_inverted(seen):
    epsilon, (best,), others = shares(seen)
    right, inverted = (1 - e + e / (1 + len(others)) for e in (epsilon, 1 - epsilon))
    if epsilon > 0 and near(best, inverted):
        return True
    return False if epsilon < 1 and near(best, right) else None


def exploration_excludes_greedy(seen):
    epsilon, (best,), others = shares(seen)
    if 0.1 <= epsilon < 1:
        return any(near(best, 1 - e) and near(sum(others), e) for e in (epsilon, 1 - epsilon))


def probabilities_do_not_total_one(seen):
    """The probabilities do not total 1. The actions share epsilon, and the best share the rest."""
    _, best, others = shares(seen)
    return not near(sum(best + others), 1) or None


def action_is_chosen(seen):
    """One action gets all the probability, as if it had been chosen already. A policy only states
    each action's chance, and the learner does the drawing."""
    epsilon, best, others = shares(seen)
    return max(best + others) == 1 == sum(best + others) if 0 < epsilon < 1 else None


SIGNS = signs(
    *(first_index_ties, ties_go_to_one, epsilon_inverted, exploration_excludes_greedy),
    *(probabilities_do_not_total_one, action_is_chosen),
)


@check(
    points=2,
    cases=[
        {"epsilon": 0.0, "Q": {"A": {"left": -3e12, "right": -2e12, "up": -4e12}}},
        {"epsilon": 0.0, "Q": {"A": {"left": 0.0, "right": 1e-13, "up": 0.0}}},
    ],
    draw=lambda rng, size: {"epsilon": 0.0, "Q": {"A": row(rng, size)}},
    read=SIGNS,
)
def test_greedy(answer, epsilon, Q):
    """With epsilon = 0 the best action is certain"""
    return chances(answer, epsilon, Q)


@check(
    points=3,
    cases=[
        {"epsilon": 1.0, "Q": {"A": {"left": 1.0, "right": 2.0, "up": 0.0}}},
        {"epsilon": 0.6, "Q": {"A": {action: action / 1000 for action in range(12)}}},
    ],
    draw=lambda rng, size: {"epsilon": epsilon(rng), "Q": {"A": row(rng, size)}},
    read=SIGNS,
)
def test_exploring(answer, epsilon, Q):
    """Epsilon is shared among all the actions"""
    return chances(answer, epsilon, Q)


def ties(rng, size):
    best = (2, 2, 2, 2, 4, 3, 2, 3)[size - 1]
    return {"epsilon": epsilon(rng), "Q": {"A": row(rng, size, best)}}


@check(points=3, draw=ties, read=SIGNS)
def test_ties(answer, epsilon, Q):
    """Actions that tie for best are equally likely"""
    return chances(answer, epsilon, Q)


def learning(rng, size):
    def table():
        return {"A": row(rng, size), (0, 1): row(rng, 9 - size)}

    return {"epsilon": epsilon(rng), "Q_at_first": table(), "Q_now": table()}


@check(points=2, draw=learning)
def test_follows_the_table(answer, epsilon, Q_at_first, Q_now):
    """The policy follows the table as it changes, in every state"""
    return chances(answer, epsilon, Q_at_first, Q_now)
