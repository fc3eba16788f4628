"""A check: a pytest test with points, which calls an answer and returns what it saw."""

from __future__ import annotations

import functools
import pprint
from collections.abc import Callable, Iterable, Sequence
from random import Random
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from rlcore.errors import InputError
from rlcore.grading.observations import Plain
from rlcore.support import validation

if TYPE_CHECKING:
    from rlcore.display.text import Page
    from rlcore.grading.mistakes.flaws import Flaw

#: The keyword arguments of one call of a check. They are literals, such as numbers and lists.
Case: TypeAlias = dict[str, Any]
Draw: TypeAlias = Callable[[Random, int], Case]

#: `draw` is asked for one case of each size, the simplest first.
SIZES = range(1, 9)


@attrs.frozen(kw_only=True)
class Check:
    """One idea that an answer is checked for, and how."""

    title: str
    points: float
    #: observe(answer, **case) is what the answer, a module, does on a case.
    observe: Callable[..., Any]
    cases: Sequence[Case] = ()
    draw: Draw | None = None
    tolerance: float | None = None
    at_least: float | None = None
    seconds: float | None = None

    def __attrs_post_init__(self) -> None:
        if validation.finite("points", self.points) <= 0:
            raise InputError(f"points must be above 0, but it is {self.points}.")
        if not self.cases and self.draw is None:
            raise InputError("A check needs something to run on. Give it cases=, draw= or both.")

    def drawn(self, seed: object, size: int) -> Case:
        """The case of that size which `seed` gives."""
        assert self.draw is not None
        return self.draw(Random(f"{seed} {size}"), size)

    def describe(self, case: Case) -> list[str]:
        """The case as lines of text, for a student who has failed it."""
        lines = []
        for name, value in case.items():
            first, *rest = pprint.pformat(
                value, width=74 - len(name), compact=True, sort_dicts=False
            ).splitlines()
            lines += [f"{name} = {first}", *(" " * (len(name) + 3) + line for line in rest)]
        return lines

    # The rest is for checks that know more about their answer: see EstimatorCheck.

    def working(self, answer: ModuleType, case: Case) -> Plain:
        """How the answer came by its result, or None."""
        return None

    def contrast(self, actual: Plain, expected: Plain, page: Page) -> list[str]:
        """Two workings, side by side."""
        return []

    def flawed(self, answer: ModuleType, case: Case) -> Callable[[Sequence[Flaw]], Any] | None:
        """A function that tells what would be observed if the answer had some flaws, or None."""
        return None

    def as_test(self) -> Callable[..., None]:
        """The function that pytest runs. It grades the file as `rlcore check` does."""

        def test(request: Any) -> None:
            from rlcore.grading.pytest_support import run

            run(request)

        test.__doc__ = self.title
        vars(test)["check"] = self
        return test


def check(
    *, points: float, cases: Iterable[Case] = (), draw: Draw | None = None
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Make `test_name(answer, **case)` a check, which passes if it sees what the solution gives.

    The function gets the student's module and one case, and returns numbers, strings, lists or
    dicts. The first line of its docstring is shown to the student. `cases` are written out by
    hand. `draw(rng, size)` makes a case from a `random.Random`, for sizes 1 to 8. It supplies
    eight more listed cases, and the fresh ones that tell a real answer from a lookup table.
    """

    def decorate(observe: Callable[..., Any]) -> Callable[..., None]:
        words = observe.__name__.removeprefix("test_").replace("_", " ").capitalize()
        title = (observe.__doc__ or words).strip().splitlines()[0]
        made = Check(title=title, points=points, observe=observe, cases=tuple(cases), draw=draw)
        return made.as_test()

    return decorate


@functools.lru_cache(maxsize=256)
def compiled(text: str, filename: str) -> CodeType:
    """The code of one of a course's files."""
    return compile(text, filename, "exec", dont_inherit=True)


def checks_in(code: CodeType) -> dict[str, Check]:
    """Run a file of checks, and return them by name."""
    names: dict[str, Any] = {"__name__": __name__}
    exec(code, names)
    found = {}
    for name, value in names.items():
        if callable(value) and hasattr(value, "check") != name.startswith("test"):
            raise InputError(
                f"{name} in {code.co_filename} is not a whole check. A check has a name that "
                "starts with test_, and the decorator @check(points=..., cases=[...])."
            )
        if callable(value) and name.startswith("test"):
            found[name] = value.check
    return found
