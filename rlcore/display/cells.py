"""One number in a table: cut to size, and shaded by its value."""

from collections.abc import Callable, Iterable

from rlcore.display import text

_NEGATIVE, _POSITIVE = (223, 216, 209), (195, 153, 111)  # oranges and blues, from pale to strong


def fitted(x: float, columns: int) -> str:
    """`x` in at most that many columns, if it can be done. Only an exact 0 is written "0".

    >>> [fitted(x, 5) for x in (0, 0.5, -0.4321, 0.0001, -104.7, 2e9)]
    ['0', '0.5', '−0.43', '0.000', '−105', '2e9']
    """
    forms = [text.number(x)]
    forms += [f"{x:.{decimals}f}".replace("-", "−") for decimals in (3, 2, 1, 0)]
    forms += [text.number(x, digits) for digits in (2, 1)]
    return next((form for form in forms if len(form) <= columns), forms[-1])


def shading(values: Iterable[float]) -> Callable[[str, float], str]:
    """A function that shades a cell by the sign of its value, and by its size among `values`."""
    largest = max(map(abs, values), default=0)

    def shade(cell: str, x: float) -> str:
        if not 0 < abs(x) <= largest:
            return cell
        shades = _POSITIVE if x > 0 else _NEGATIVE
        return text.shaded(cell, shades[min(2, int(3 * abs(x) / largest))])

    return shade


def around(centre: int, room: int, size: int) -> range:
    """As much of 0 … size − 1 as there is room for, with `centre` near the middle."""
    first = max(0, min(centre - room // 2, size - room))
    return range(first, min(size, first + room))
