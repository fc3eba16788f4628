"""Saving a table, and loading it."""

import enum
import json

import pytest

import rlcore
from rlcore import ActionValues, InputError, StateValues, load_table, save_table


@pytest.fixture
def saved(tmp_path):
    env = rlcore.CliffWalking()
    table = ActionValues(env)
    table[(3, 0), "up"] = 0.1 + 0.2
    save_table(table, env, tmp_path / "q.json")
    return tmp_path / "q.json"


def loaded(env, path, kind=ActionValues):
    table = kind(env, initial=7)
    load_table(table, env, path)
    return table


def test_tuple_states_and_every_digit_come_back(saved):
    table = loaded(rlcore.CliffWalking(), saved)
    assert {key: value for key, value in table.items() if value} == {((3, 0), "up"): 0.1 + 0.2}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_reads_the_same(saved, encoding):
    text = json.dumps(json.loads(saved.read_text()), indent=2, sort_keys=True)
    saved.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert loaded(rlcore.CliffWalking(), saved)[(3, 0), "up"] == 0.1 + 0.2


@pytest.mark.parametrize("env", [rlcore.WindyGridWorld(), rlcore.CliffWalking(slip=0.1)])
def test_a_table_from_another_world_is_refused(saved, env):
    with pytest.raises(InputError, match="another world"):
        loaded(env, saved)


def test_a_table_of_the_other_kind_is_refused(saved):
    with pytest.raises(InputError, match="holds Q, but this run learns V"):
        loaded(rlcore.CliffWalking(), saved, StateValues)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "newer rlcore"),
        ("0.30000000000000004", "NaN", "finite number"),
        ('"entries"', '"rows"', "not a table that rlcore saved"),
        ("]}", "", "not JSON"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(saved, old, new, cause):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        loaded(rlcore.CliffWalking(), saved)


def test_states_of_a_class_of_ones_own_are_found_among_the_listed_ones(tmp_path):
    Room = enum.Enum("Room", "HALL")
    env = rlcore.TableEnvironment([(Room.HALL, "go", "out", 1)], terminal="out")
    save_table(StateValues(env, initial=3), env, tmp_path / "v.json")
    assert dict(loaded(env, tmp_path / "v.json", StateValues)) == {Room.HALL: 3}


def test_a_table_that_cannot_hold_the_values_says_so(tmp_path):
    env = rlcore.RandomWalk(10)
    table = StateValues(env)
    table[1] = 1
    save_table(table, env, tmp_path / "v.json")
    with pytest.raises(InputError, match="cannot hold"):
        loaded(env, tmp_path / "v.json", rlcore.StateAggregation)


def test_a_file_of_version_1_opens(tmp_path):
    (tmp_path / "v.json").write_text(
        '{"format": "rlcore table", "version": 1, "holds": "V", "entries": [[1, -0.1], [5, 0.5]],'
        ' "world": {"name": "RandomWalk", "digest": "51fa2adf8"}}'
    )
    table = loaded(rlcore.RandomWalk(5), tmp_path / "v.json", StateValues)
    assert dict(table) == {1: -0.1, 2: 7, 3: 7, 4: 7, 5: 0.5}
