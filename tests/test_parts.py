"""Windows, outcomes, tables, policies and the random walk."""

import math

import numpy as np
import pytest

import rlcore
from rlcore import (
    ActionValues,
    ContractError,
    EpsilonGreedy,
    FixedPolicy,
    GridWorld,
    InputError,
    Outcome,
    RandomWalk,
    StateValues,
    Window,
)


def test_a_window_built_by_hand_works_out_its_ratios():
    pi = FixedPolicy({"A": {"x": 0.75, "y": 0.25}, "B": {"x": 1}})
    window = Window(
        states=["A", "B"],
        actions=["x", "y"],
        rewards=[1],
        gamma=1,
        target_policy=pi,
        behavior_probs=[0.5, 0.5],
    )
    assert (window.states, window.ratios) == (("A", "B"), (1.5, 0))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"states": "A"}, "needs 2 states"),
        ({"actions": "x"}, "needs 2 actions"),
        ({"actions": "xy", "terminated": True}, "needs 1 actions"),
        ({"rewards": []}, "at least one step"),
        ({"behavior_probs": [0.5, 0]}, "above 0"),
    ],
)
def test_a_window_whose_parts_disagree_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Window(**{"states": "AB", "rewards": [1], "gamma": 1, **fields})


@pytest.mark.parametrize(
    ("state", "reward", "message"),
    [([1, 2], 0, "hashable"), (1, None, "reward"), (1, math.nan, "reward"), (1.0, "B", "order")],
)
def test_an_outcome_that_cannot_be_learned_from_is_refused(state, reward, message):
    with pytest.raises(ContractError, match=message):
        Outcome(state, reward)


def test_a_table_lists_its_keys_and_reading_adds_none():
    values = StateValues(RandomWalk(2), initial=3)
    assert (values[0], 0 in values, dict(values)) == (3, False, {1: 3, 2: 3})


def test_a_table_with_no_keys_does_not_spin():
    class Constant(rlcore.ValueTable):
        __getitem__ = __setitem__ = lambda *_: 0.0

    for attempt in (list, lambda table: 1 in table):
        with pytest.raises(TypeError, match="cannot list its keys"):
            attempt(Constant())


@pytest.mark.parametrize(
    ("table", "key"),
    [
        (StateValues(RandomWalk()), (3, "left")),
        (ActionValues(RandomWalk()), 3),
        (ActionValues(RandomWalk()), (3, "up")),
        (ActionValues(GridWorld()), (3, 0)),
    ],
)
def test_a_key_of_the_wrong_shape_is_not_read_as_an_untouched_entry(table, key):
    with pytest.raises(ContractError, match="is read as"):
        table[key]


def test_epsilon_greedy_shares_ties_and_follows_the_table():
    env = GridWorld()
    values = ActionValues(env)
    policy = EpsilonGreedy(env, values, epsilon=0.1)

    def chances():
        return [policy.probability((0, 0), action) for action in ("up", "down", "left", "right")]

    assert chances() == pytest.approx([0.25] * 4)
    values[(0, 0), "down"] = values[(0, 0), "right"] = 1
    assert chances() == pytest.approx([0.025, 0.475, 0.025, 0.475])
    values[(0, 0), "down"] = 2
    assert chances() == pytest.approx([0.025, 0.925, 0.025, 0.025])
    policy.epsilon = 0
    assert chances() == [0, 1, 0, 0]
    policy.values = ActionValues(env)
    assert chances() == [0.25] * 4


def test_epsilon_greedy_reads_a_subclassed_table_through_its_own_method():
    class Leftist(ActionValues):
        def __getitem__(self, key):
            return super().__getitem__(key) + (key[1] == "left")

    env = RandomWalk()
    assert EpsilonGreedy(env, Leftist(env), 0.1).probability(3, "left") == pytest.approx(0.95)


@pytest.mark.parametrize("epsilon", [-0.1, 1.1, math.nan])
def test_epsilon_out_of_range_is_refused(epsilon):
    with pytest.raises(InputError, match="epsilon"):
        EpsilonGreedy(RandomWalk(), ActionValues(RandomWalk()), epsilon)


def test_probabilities_that_are_shared_can_be_copied_but_not_changed():
    policy = rlcore.UniformPolicy(RandomWalk())
    policy.probabilities(1).copy().pop("left")
    with pytest.raises(TypeError, match="read-only"):
        policy.probabilities(1).pop("left")
    assert policy.probabilities(1) == {"left": 0.5, "right": 0.5}


def test_a_draw_walks_the_probabilities_in_order_and_skips_the_impossible():
    policy = FixedPolicy({0: {"a": 0, "b": 0.25, "c": 0.75 - 1e-9, "d": 0}})
    drawn = [policy.pick(0, u)[0] for u in (0, 0.2499, 0.25, 1 - 1e-16)]
    assert drawn == ["b", "b", "c", "c"]
    assert policy.probability(0, "elsewhere") == 0


@pytest.mark.parametrize(
    ("chances", "message"),
    [
        ({"a": 0.5, "b": 0.4}, "total 0.9"),
        ({"a": 1.5, "b": -0.5}, "negative"),
        ({"a": math.nan}, "total nan"),
        ({}, "total 0"),
        ([0.5, 0.5], "must be a dict"),
        (None, "must be a dict"),
    ],
)
def test_bad_probabilities_are_refused_with_the_state(chances, message):
    class Mine(rlcore.Policy):
        def probabilities(self, state):
            return chances

    with pytest.raises(ContractError, match=f"Mine in state 7.*{message}"):
        Mine().pick(7, 0.5)
    with pytest.raises(InputError, match=f"state 7.*{message}"):
        FixedPolicy({7: chances})


def test_the_walk_pays_at_its_ends_and_refuses_to_go_on():
    env, rng = RandomWalk(1, left_reward=-3), np.random.default_rng(0)
    for action, outcome in [("left", (0, -3)), ("right", (2, 1))]:
        assert env.reset(rng) == 1
        assert env.step(action, rng) == Outcome(*outcome, terminated=True)
        with pytest.raises(rlcore.RunError, match="reset"):
            env.step(action, rng)
