"""A table as a JSON file, which says what world it was learned in.

    {"format": "rlcore table", "version": 1, "holds": "Q",
     "world": {"name": "CliffWalking", "digest": "…"},
     "entries": [
      [[[3, 0], "up"], -13.0],
      …

A key is never a list, since it is hashable, so every list in a key stands for a tuple.
"""

import json
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from rlcore.environment import Environment
from rlcore.errors import InputError
from rlcore.support.saving import save
from rlcore.support.validation import is_number
from rlcore.tables.lookup import listed_keys
from rlcore.value_table import Key, ValueTable

FORMAT, VERSION = "rlcore table", 1
MOST_BYTES = 500 * 10**6


def save_table(table: ValueTable, env: Environment, path: str | Path) -> None:
    """Write every entry of `table`, which was learned in `env`."""
    head = {"format": FORMAT, "version": VERSION, "holds": table.holds, "world": _world(env)}
    entries = [[_written(key), float(table[key])] for key in keys_to_save(table, env)]
    if not all(math.isfinite(value) for _, value in entries):
        raise InputError("The table cannot be saved, because its values have diverged.")
    rows = ",\n".join(map(json.dumps, entries))
    save(path, f'{json.dumps(head)[:-1]}, "entries": [\n{rows}\n]}}\n')


def keys_to_save(table: ValueTable, env: Environment) -> list[Key]:
    """The table's own keys, or else those of the states that `env` lists."""
    if type(table).__iter__ is not ValueTable.__iter__:
        return list(table)
    if len(env.states()) == 0:
        raise InputError(
            f"{type(table).__name__} cannot be saved entry by entry: it has no __iter__ method to "
            f"list its keys, and {_name(env)} does not list its states."
        )
    return list(listed_keys(env, table.holds))


def load_table(table: ValueTable, env: Environment, path: str | Path) -> None:
    """Fill `table` from a file that was saved in the same world as `env`."""
    holds, world, entries = _read(Path(path))
    if holds != table.holds:
        raise InputError(
            f"{path} holds {holds}, but this run learns {table.holds}. Choose an estimator of "
            f"{holds}, such as {'sarsa' if holds == 'Q' else 'td'}."
        )
    if world["digest"] != _world(env)["digest"]:
        other = "with other settings" if world["name"] == _name(env) else f"not {_name(env)}"
        raise InputError(
            f"{path} was learned in another world: {world['name']!r}, {other}. Give the --env and "
            "--set that it was saved with."
        )
    listed = {json.dumps(_written(key)): key for key in listed_keys(env, holds)}
    values = {
        listed[text] if (text := json.dumps(key)) in listed else _key(key, path): value
        for key, value in entries
    }
    for key, value in values.items():
        table[key] = float(value)
    for key, value in values.items():
        if not math.isclose(table[key], value, rel_tol=1e-6, abs_tol=1e-12):
            raise InputError(
                f"{type(table).__name__} cannot hold the values in {path}: with all of them "
                f"written, {key!r} reads {table[key]:g} and not {value:g}. Load them into the kind "
                "of table that they were saved from, or into a plain one."
            )


def _read(path: Path) -> tuple[str, dict[str, str], list[Any]]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is larger than 500 MB, the limit for a saved table.")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a saved table, since it is not JSON: {error}.") from None
    match data:
        case {"format": "rlcore table", "version": int(version)} if version > VERSION:
            raise InputError(f"{path} was saved by a newer rlcore. Upgrade rlcore to open it.")
        case {
            "format": "rlcore table",
            "version": 1,
            "holds": "V" | "Q" as holds,
            "world": {"name": str(), "digest": str()} as world,
            "entries": list(entries),
        }:
            for entry in entries:
                is_pair = isinstance(entry, list) and len(entry) == 2
                if not (is_pair and is_number(entry[1]) and abs(entry[1]) < 1e308):
                    raise InputError(f"In {path}, {entry!r:.80} is not a key and a finite number.")
            return holds, world, entries
    raise InputError(f"{path} is not a table that rlcore saved. Make one with train --save.")


def _written(key: Any) -> Any:
    """`key` as JSON can hold it. A state of some other class goes by its repr."""
    if key is None or isinstance(key, bool | str):
        return key
    if isinstance(key, Real):
        return int(key) if isinstance(key, Integral) else float(key)
    if isinstance(key, tuple):
        return list(map(_written, key))
    if isinstance(key, frozenset):
        return {"set": sorted(map(_written, key), key=json.dumps)}
    return {"repr": repr(key)}


def _key(written: Any, path: str | Path) -> Key:
    match written:
        case list(items):
            return tuple(_key(item, path) for item in items)
        case {"set": list(items)}:
            return frozenset(_key(item, path) for item in items)
        case dict():
            raise InputError(f"{path} has a state that this world does not list: {written}.")
    return written


def _name(env: Environment) -> str:
    name = getattr(env, "name", None)
    return name if isinstance(name, str) else type(env).__name__


def _world(env: Environment) -> dict[str, str]:
    """A world's name, and a digest of its facts in which their order does not count."""
    digest = sum(zlib.crc32(json.dumps(_written(fact)).encode()) for fact in _facts(env))
    return {"name": _name(env), "digest": f"{digest:x}"}


def _facts(env: Environment) -> Iterator[Any]:
    """What makes a world the one that it is: its model, or else its name and its listed moves."""
    if not env.has_model:
        yield _name(env)
    for state, action in listed_keys(env, "Q"):
        chances: dict[Any, float] = defaultdict(float)
        for p, outcome in env.transitions(state, action) if env.has_model else ():
            chances[outcome.state, f"{outcome.reward + 0.0:.9g}", outcome.terminated] += p
        yield state, action, frozenset((x, f"{p:.9g}") for x, p in chances.items() if p)
