"""Keeping runs apart, so that each gives what its learner would give alone in a fresh process."""

from __future__ import annotations

import contextlib
import io
import operator
import random
import threading
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

import numpy as np

from rlcore.errors import InputError
from rlcore.learner import NStepLearner
from rlcore.support import user_code
from rlcore.support.copies import parts_of
from rlcore.support.loop_errors import v_or_q
from rlcore.support.reach import CONTAINERS, Place, Reach, is_cached, slots
from rlcore.value_table import Key, ValueTable

_one_at_a_time = threading.RLock()  # threads share all that is outside the parts


def check_copyable(learner: NStepLearner) -> None:
    """Refuse a part whose copy would go on reading the original's table, which nobody trains."""
    parts = parts_of(learner)
    for role, part in parts.items():
        others = [learner.env] * (part is not learner.env)
        named = Reach([part], others).named
        if id(learner.values) in named:
            raise InputError(
                f"The {role.replace('_', ' ')}, {type(part).__name__}, reads the table through a "
                f"global variable or a closure ({named[id(learner.values)][0]}), so it would not "
                "see each run's own copy. Pass the table to its constructor, and keep it there: "
                "self.values = values."
            )
        for name, thing in named.values():
            if isinstance(thing, Iterator) and not isinstance(thing, io.IOBase):
                raise InputError(
                    f"{type(part).__name__} uses {name}, an iterator that all runs would share, so "
                    "each would begin where the last one stopped. Make it in __init__."
                )


def check_trained(
    learner: NStepLearner,
    older: Container[object] = (),
    meant: bool = True,
    spelled: Callable[[object], str] | None = None,
) -> None:
    """Refuse a part that reads some other table than the learner's, which nobody trains.

    A fixed policy may well read a table that has been filled in. But not a blank one; nor, unless
    it is `meant`, one that could have been the learner's, and is `older` than the learner.
    """
    values = learner.values
    for role in ("policy", "target_policy", "estimator"):
        reach = Reach([part := getattr(learner, role)], others=[learner.env])
        if values in reach:  # its other tables are for its own use
            continue
        for table in (thing for thing in reach if isinstance(thing, ValueTable)):
            given = table if isinstance(table, dict) else entries(table, learner)
            held = set(given.values())
            blank = role != "estimator" and len(held) <= 1 and (held or isinstance(table, dict))
            rival = not meant and table in older and getattr(table, "holds", "") == values.holds
            if not (blank or rival):
                continue
            advice = "Give the part and the learner the same table."
            if spelled:
                advice = "Have its constructor ask for the run's: __init__(self, env, values)."
            if spelled and table in older:
                advice = f"To train that table, add --values {spelled(table)}."
            if not blank:
                plain = "state-values" if values.holds == "V" else "action-values"
                advice += f" If it is meant to stay as it is, add --values {plain}."
            raise InputError(
                f"The {role.replace('_', ' ')}, {type(part).__name__}, reads a table that this run "
                f"does not train, so it would never see what is learned. {advice}"
            )


def entries(table: ValueTable, learner: NStepLearner) -> dict[Key, float]:
    """The table's value at each key that the learner's world lists."""
    env = learner.env
    pairs = ((s, a) for s in env.states() for a in env.actions(s))
    return {key: table[key] for key in (env.states() if v_or_q(table) == "V" else pairs)}


def follows(part: object, table: ValueTable) -> bool:
    """Whether `part` can read `table`, by any route."""
    return table in Reach([part])


def watch(part: object, others: Iterable[object]) -> Saved:
    """All that `part` remembers, inside itself or outside, but for `others`."""
    reach = Reach([part], others)
    inside = [place for thing in reach.held.values() for place in slots(thing, "self")]
    return Saved([("self", thing) for thing in reach], [*inside, *reach.places])


class Saved:
    """What some objects contain now, and what some names stand for, to be compared or put back."""

    def __init__(self, things: Iterable[tuple[str, Any]], places: Iterable[Place] = ()) -> None:
        self._names = [(place, place.read()) for place in places]
        self._contents = [(name, x, old) for name, x in things if (old := _contents(x)) is not None]

    def changed(self) -> list[str]:
        """The names of those that are no longer as they were."""
        return [place.name for place, old in self._names if place.read() is not old] + [
            name for name, thing, old in self._contents if not _same(_contents(thing), old)
        ]

    def restore(self) -> None:
        for place, old in self._names:
            if place.read() is not old:
                place.write(old)
        for _, thing, old in self._contents:
            if not _same(_contents(thing), old):
                _refill(thing, old)


class Outside(Saved):
    """What `parts` keep outside themselves: in class bodies, globals, closures and defaults."""

    def __init__(self, parts: Iterable[object], constructors: bool = False) -> None:
        reach = self.reach = Reach(parts, constructors=constructors)
        everyones = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]
        super().__init__(reach.named.values(), reach.places)
        self._caches = [thing for thing in reach if is_cached(thing)]
        draws = "random" in reach.words or any(map(reach.__contains__, everyones))
        if draws:
            self._contents += [("random", rng, _contents(rng)) for rng in everyones]
        #: Generators that would give other numbers in each fresh process.
        self._unseeded = everyones if draws and not reach.modules & user_code.SEEDING else []
        self._unseeded += [thing for _, thing in reach.named.values() if _is_unseeded(thing)]

    @property
    def names_a_part(self) -> bool:
        """Whether some code gets at a part, or at something that one holds, by a name."""
        named = (old for _, old in self._names if not isinstance(old, tuple | frozenset))
        return any(id(thing) in self.reach.held for thing in named)

    @contextlib.contextmanager
    def lent(self, copies: dict[int, Any], seed: list[int]) -> Iterator[None]:
        """For one run, after which all is as it was. `copies` is deepcopy's memo of its parts.

        A name that stood for a part stands for its copy, and unseeded generators are seeded.
        """
        with _one_at_a_time if self._names or self._contents else contextlib.nullcontext():
            try:
                for place, old in self._names:
                    if id(old) in self.reach.held and id(old) in copies:
                        place.write(copies[id(old)])
                for k, rng in enumerate(self._unseeded, 1):
                    _seed(rng, [*seed, k])
                yield
            finally:
                self.restore()
                for cache in self._caches:
                    cache.cache_clear()  # type: ignore[attr-defined]


def _is_unseeded(thing: object) -> bool:
    seeds = getattr(thing.bit_generator, "seed_seq", 0) if type(thing) is np.random.Generator else 0
    entropy = getattr(seeds, "entropy", 0)
    return isinstance(entropy, int) and entropy > 2**64  # 128 bits from the system


def _seed(rng: Any, seed: list[int]) -> None:
    if isinstance(rng, np.random.Generator):
        rng.bit_generator.state = type(rng.bit_generator)(seed).state
    else:
        rng.seed(str(seed) if isinstance(rng, random.Random) else seed)


def _contents(thing: Any) -> Any:
    """A shallow copy of what `thing` contains, if that can change and be put back; or None."""
    if isinstance(thing, dict):
        return [*dict.keys(thing), *dict.values(thing)]
    if isinstance(thing, CONTAINERS):
        return list(thing)
    if isinstance(thing, np.ndarray) and thing.flags.writeable:
        return thing.copy()
    if type(thing) is random.Random:
        return thing.getstate()
    if isinstance(thing, np.random.Generator):
        return thing.bit_generator.state
    return thing.get_state(legacy=False) if isinstance(thing, np.random.RandomState) else None


def _same(new: Any, old: Any) -> bool:
    if isinstance(old, list):
        return len(new) == len(old) and all(map(operator.is_, new, old))
    if isinstance(old, dict):
        return all(_same(new[key], old[key]) for key in old)
    return bool(new.tobytes() == old.tobytes() if isinstance(old, np.ndarray) else new == old)


def _refill(thing: Any, old: Any) -> None:
    if isinstance(thing, CONTAINERS):
        fill: Callable[[Any], None] = (
            thing.extend if isinstance(thing, list | deque) else thing.update
        )
        half = len(old) // 2
        thing.clear()
        fill(dict(zip(old[:half], old[half:], strict=True)) if isinstance(thing, dict) else old)
    elif isinstance(thing, np.ndarray):
        thing[...] = old
    elif isinstance(thing, np.random.Generator):
        thing.bit_generator.state = old
    else:
        (thing.setstate if isinstance(thing, random.Random) else thing.set_state)(old)
