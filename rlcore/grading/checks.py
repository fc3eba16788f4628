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
from rlcore.grading.mistakes.signs import Reader
from rlcore.grading.mistakes.unrolled import Distortion
from rlcore.grading.observations import Plain, Standard
from rlcore.support import validation

if TYPE_CHECKING:
    from rlcore.display.lines import Page

#: The keyword arguments of one call of a check. They are literals, such as numbers and lists.
Case: TypeAlias = dict[str, Any]
Draw: TypeAlias = Callable[[Random, int], Case]

#: `draw` is asked for one case of each size, the simplest first.
SIZES = range(1, 9)
#: The pytest plugin that grades a check. Nothing else loads it, or pytest.
PLUGIN = "rlcore.grading.pytest_support"


@attrs.frozen(kw_only=True)
class Check(Standard):
    """One idea that an answer is checked for, and how."""

    title: str
    points: float
    #: observe(answer, **case) is what the answer, a module, does on a case.
    observe: Callable[..., Any]
    cases: Sequence[Case] = ()
    draw: Draw | None = None
    #: The processor time allowed for each case. Without it, all the cases share the usual limit.
    seconds: float | None = None
    #: Names the mistakes that the results show.
    read: Reader | None = None
    #: What a right answer must give on every case, if that is known without the solution.
    required: Plain = None

    def __attrs_post_init__(self) -> None:
        if validation.finite("points", self.points) <= 0:
            raise InputError(f"points must be above 0, but it is {self.points}.")
        if not self.cases and self.draw is None:
            raise InputError("A check needs something to run on. Give it cases=, draw= or both.")
        if self.tolerance is not None and validation.finite("tolerance", self.tolerance) < 0:
            raise InputError(f"tolerance must be 0 or more, but it is {self.tolerance}.")
        if self.seconds is not None and not 0 < validation.finite("seconds", self.seconds) <= 3600:
            raise InputError(f"seconds must be above 0 and at most 3600, but it is {self.seconds}.")
        if self.at_least is not None:
            validation.finite("at_least", self.at_least)
            if self.tolerance is not None:
                raise InputError("A check takes tolerance= or at_least=, but not both.")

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

    def concluded(self, observed: Plain, case: Case) -> Plain:
        """What is compared, given what `observe` saw. It is worked out away from the answer."""
        return observed

    def working(self, answer: ModuleType, case: Case) -> Plain:
        """How the answer came by its result, or None."""
        return None

    def contrast(self, actual: Plain, expected: Plain, page: Page) -> list[str]:
        """Two workings, side by side."""
        return []

    def distorted(
        self, answer: ModuleType, case: Case
    ) -> Callable[[Sequence[Distortion]], Any] | None:
        """A function that tells what would be observed under some distortions, or None."""
        return None

    def as_test(self) -> Callable[..., None]:
        """The function that pytest runs. It grades the file as `rlcore check` does."""

        def test(request: Any) -> None:
            __tracebackhide__ = True
            request.config.pluginmanager.import_plugin(PLUGIN)
            request.config.pluginmanager.get_plugin(PLUGIN).run(request)

        test.__doc__ = self.title
        vars(test)["check"] = self
        return test


def check(
    *,
    points: float,
    cases: Iterable[Case] = (),
    draw: Draw | None = None,
    tolerance: float | None = None,
    at_least: float | None = None,
    seconds: float | None = None,
    read: Reader | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Make `test_name(answer, **case)` a check, which passes if it sees what the solution gives.

    The function gets the student's module and one case, and returns numbers, strings, lists or
    dicts. The first line of its docstring is shown to the student. `cases` are written out by
    hand. `draw(rng, size)` makes a case from a `random.Random`, for sizes 1 to 8. It supplies
    eight more listed cases, and the fresh ones that tell a real answer from a lookup table.

    Where right answers differ, as when they draw random numbers, give a `tolerance` by which each
    number may be off, or return one score that must be `at_least` so high. `seconds` is the
    processor time allowed for each case. `read` names mistakes: see `signs`.
    """

    def decorate(observe: Callable[..., Any]) -> Callable[..., None]:
        words = observe.__name__.removeprefix("test_").replace("_", " ").capitalize()
        title = (observe.__doc__ or words).strip().splitlines()[0]
        return Check(
            title=title,
            points=points,
            observe=observe,
            cases=tuple(cases),
            draw=draw,
            tolerance=tolerance,
            at_least=at_least,
            seconds=seconds,
            read=read,
        ).as_test()

    return decorate


@functools.lru_cache(maxsize=256)
def checks_code(text: str, stem: str, hidden: bool) -> CodeType:
    """The code of an exercise's file of hidden checks, or of visible ones."""
    return compile(text, f"test_{'hidden_' * hidden}{stem}.py", "exec", dont_inherit=True)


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
