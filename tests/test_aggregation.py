import copy

import pytest

from rlcore import (
    Environment,
    InputError,
    Maze,
    NStepLearner,
    NStepTD,
    RandomWalk,
    StateAggregation,
    StateValues,
    UniformPolicy,
)
from rlcore.loading import Recipe


def test_example_9_1_has_ten_groups_of_a_hundred():
    values = StateAggregation(RandomWalk(1000), groups=10, initial=-1)
    values[150] = 0.5
    assert [state for state in values if values[state] == 0.5] == list(range(101, 201))
    assert values[100] == values[201] == -1


def test_a_function_can_name_the_groups():
    values = StateAggregation(Maze(), groups=lambda cell: (cell[0] // 2, cell[1] // 2))
    values[0, 0] = 3.0
    assert {cell for cell in values if values[cell]} == {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.mark.parametrize("groups", [7, 100])
def test_a_group_for_each_state_learns_what_the_plain_table_does(groups):
    env = RandomWalk(7)
    tables = StateValues(env), StateAggregation(env, groups)
    for values in tables:
        NStepLearner(env, UniformPolicy(env), values, NStepTD(), n=2).train(5)
    assert [tables[0][s] for s in env.states()] == [tables[1][s] for s in env.states()]


def test_it_loads_by_name_and_a_copy_has_its_own_entries():
    values = Recipe(values="aggregation", settings={"groups": 2})().values
    twin = copy.deepcopy(values)
    twin[1] = 1.0
    assert (twin[10], twin[11], values[10]) == (1, 0, 0)


def test_a_number_of_groups_must_be_positive_and_needs_listed_states():
    class Unlisted(Environment):
        actions = reset = step = None

    with pytest.raises(InputError, match="groups must be a whole number"):
        StateAggregation(RandomWalk(), groups=0)
    with pytest.raises(InputError, match="does not list its states"):
        StateAggregation(Unlisted())
