"""A table that learns nothing, for watching what an agent has learned already."""

from collections.abc import Iterator

from rlcore.value_table import Key, ValueTable
from rlcore.window import Window


class FrozenTable(ValueTable):
    """`table`, with an update that leaves every entry as it is."""

    def __init__(self, table: ValueTable) -> None:
        self.table, self.holds = table, table.holds

    def __getitem__(self, key: Key) -> float:
        return self.table[key]

    def __setitem__(self, key: Key, value: float) -> None:
        self.table[key] = value

    def __iter__(self) -> Iterator[Key]:
        return iter(self.table)

    def learn(self, key: Key, target: float, alpha: float, weight: float, window: Window) -> None:
        pass
