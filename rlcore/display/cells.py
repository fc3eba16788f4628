"""One number in a table: cut to size, and shaded by its value or by its eligibility."""

from bisect import bisect
from collections.abc import Callable, Iterable

from rlcore.display import text
from rlcore.display.lines import Line
from rlcore.display.theme import ELIGIBLE, NEGATIVE, POSITIVE

FAINTEST = 0.01  # a smaller trace is not shaded


def fitted(x: float, columns: int) -> str:
    """`x` in at most that many columns, if it can be done. Only an exact 0 is written "0".

    >>> [fitted(x, 5) for x in (0, 0.5, -0.4321, 0.0001, -104.7, 2e9)]
    ['0', '0.5', '−0.43', '0.000', '−105', '2e9']
    """
    if len(usual := text.number(x)) <= columns:
        return usual
    forms = [f"{x:.{decimals}f}".replace("-", "−") for decimals in (3, 2, 1, 0)]
    forms += [text.number(x, digits) for digits in (2, 1)]
    return next((form for form in forms if len(form) <= columns), forms[-1])


def shading(values: Iterable[float]) -> Callable[[Line, float], Line]:
    """A function that shades a cell by the sign of its value, and by its size among `values`.

    Sizes count by their rank, so that one outlier does not leave all the others pale.
    """
    sizes = sorted({abs(x) for x in values if abs(x) > 0})

    def shade(cell: Line, x: float) -> Line:
        if not abs(x) > 0:
            return cell
        shades = POSITIVE if x > 0 else NEGATIVE
        return shades[(3 * bisect(sizes, abs(x)) - 1) // len(sizes)](cell)

    return shade


def eligible(cell: Line, z: float) -> Line:
    """The cell, shaded more strongly the nearer its trace is to 1."""
    return ELIGIBLE[int(min(2, 3 * z))](cell) if z >= FAINTEST else cell


def around(centre: int, room: int, size: int) -> range:
    """As much of 0 … size − 1 as there is room for, with `centre` near the middle."""
    first = max(0, min(centre - room // 2, size - room))
    return range(first, min(size, first + room))
