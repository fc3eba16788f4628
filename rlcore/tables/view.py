"""A table as it is shown to code that must not change it."""

from collections.abc import Callable, Iterator
from typing import Any

from rlcore.value_table import Key, ValueTable


class TableView(ValueTable):
    """Reads `table`, or asks `read(key)` if that is given. Writes go no further than `written`.

    >>> table = {"A": 1.0}
    >>> view = TableView(table)
    >>> view["A"] += 2
    >>> view["A"], view.written, table
    (3.0, {'A': 3.0}, {'A': 1.0})
    """

    def __init__(self, table: Any, read: Callable[[Key], Any] | None = None) -> None:
        self._table, self._read = table, read or table.__getitem__
        self.written: dict[Key, Any] = {}

    def __getitem__(self, key: Key) -> Any:
        return self.written[key] if self.written and key in self.written else self._read(key)

    def __setitem__(self, key: Key, value: float) -> None:
        self.written[key] = value

    def __iter__(self) -> Iterator[Key]:
        yield from self._table

    def __contains__(self, key: Key) -> bool:
        return key in self._table

    def get(self, key: Key, default: Any = None) -> Any:
        return self[key] if key in self._table else default

    def items(self) -> list[tuple[Key, Any]]:
        return [(key, self[key]) for key in self]

    def __getattr__(self, name: str) -> Any:
        if name not in ("holds", "env", "keys"):  # any other may hand out values unseen
            raise AttributeError(f"it reads the table through .{name}, and not as values[key]")
        return getattr(self._table, name)
