"""Checks for state aggregation. Run them with `rlcore check 9`."""

from functools import partial

from rlcore import ValueTable
from rlcore.grading import check, signs


def shape(rng, size):
    group_size = (2, 2, 3, 1, 4, 5, 30, 7)[size - 1]
    return {"size": rng.randint(size + 1, 3 * size + 1), "group_size": group_size}


def table(answer, size, group_size, initial):
    values = answer.AggregatedValues(size, group_size, initial)
    assert isinstance(values, ValueTable), "AggregatedValues must inherit from ValueTable."
    assert getattr(values, "holds", None) == "V", 'AggregatedValues must say holds = "V".'
    return values


def read(values, size):
    return [values[state] for state in range(1, size + 1)]


def write(values, size, writes):
    """Set every state to 0, and then make these writes, each a (state, value)."""
    for state, value in [*((state, 0.0) for state in range(1, size + 1)), *writes]:
        values[state] = value


@check(points=2, draw=lambda rng, size: {**shape(rng, size), "initial": rng.randint(-9, 9) / 2})
def test_new_table(answer, size, group_size, initial):
    """Every state of a new table is worth `initial`"""
    return {"values": read(table(answer, size, group_size, initial), size)}


def writes(rng, size, initial, unit):
    case = {**shape(rng, size), "initial": initial}
    numbers = [round(x * unit, 3) for x in rng.sample(range(-19, 20, 2), (size + 1) // 2)]
    return {**case, "writes": [(rng.randint(1, case["size"]), x) for x in numbers]}


def groups_count_from_zero(seen):
    """The groups are cut as if the states began at 0. They begin at 1, so the first group is one
    state short."""
    group_size, states = seen.case["group_size"], range(1, seen.case["size"] + 1)
    written = {state // group_size: value for state, value in seen.case["writes"]}
    shifted = [written.get(state // group_size, 0) for state in states]
    return None if shifted == seen.expected["values"] else shifted == seen.actual["values"]


@check(points=4, draw=partial(writes, initial=5.0, unit=1.0), read=signs(groups_count_from_zero))
def test_groups(answer, size, group_size, initial, writes):
    """A write reaches the state's whole group, and no other"""
    values = table(answer, size, group_size, initial)
    write(values, size, writes)
    return {"values": read(values, size)}


def integer_table(seen):
    whole = [int(value) for _, value in seen.case["writes"]]
    return seen.actual["read back"] == whole if any(whole) else None


@check(points=2, draw=partial(writes, initial=0, unit=0.101), read=signs(integer_table))
def test_fractions(answer, size, group_size, initial, writes):
    """A state keeps the very number that was last written to it"""
    values, seen = table(answer, size, group_size, initial), []
    for state, value in writes:
        values[state] = value
        seen.append(values[state])
    return {"read back": seen}


@check(points=2, draw=lambda rng, size: {**shape(rng, size), "value": float(rng.randint(1, 99))})
def test_two_tables(answer, size, group_size, value):
    """Two tables share nothing: one is filled with `value`, and then the other with -1"""
    first = table(answer, size, group_size, 0.0)
    second = table(answer, size, group_size, 0.0)
    for values, number in ((first, value), (second, -1.0)):
        for state in range(1, size + 1):
            values[state] = number
    table(answer, 2 * size, group_size + 1, 0.0)  # and a third is made
    return {"the first table is unchanged": read(first, size) == [value] * size}
