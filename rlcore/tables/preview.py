"""What an update would do, without making it."""

import copy

from rlcore.tables.lookup import ActionValues, StateValues
from rlcore.value_table import Key, ValueTable, moved
from rlcore.window import Window


def would_become(
    table: ValueTable, key: Key, target: float, alpha: float, weight: float, window: Window
) -> float:
    """`table[key]` as it would read after this update. The table stays as it is."""
    if type(table) in (StateValues, ActionValues):
        return moved(table[key], target, alpha, weight)
    twin = copy.deepcopy(table, {id(window.env): window.env})
    twin.learn(key, target, alpha, weight, window)
    return twin[key]
