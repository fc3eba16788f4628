"""A sweep: the best α in each row, and a map of every cell."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from rlcore.display.lines import Drawing, Line, Page, Piece
from rlcore.display.reports import columns
from rlcore.display.text import count
from rlcore.display.theme import Ink, bold

#: From best to worst. The marks carry the map alone where there is no colour.
SHADES = [
    (mark, Ink(f"color({colour}) on color({colour})"))
    for mark, colour in zip("@#*+=-:.", (226, 148, 77, 36, 30, 24, 60, 54), strict=True)
]
MEASURES = {"rms": "RMS error", "return": "return", "greedy": "greedy return"}


class SweepRow(NamedTuple):
    """One n of one setting. The arrays have an item for each α."""

    setting: str
    n: float
    mean: Any
    stderr: Any
    never_ends: Any


@attrs.frozen
class SweepPicture:
    metric: str
    alphas: Sequence[float]
    rows: Sequence[SweepRow]

    def __rich__(self) -> Drawing:
        return Drawing(self.lines)

    def lines(self, page: Page) -> Iterator[Piece]:
        yield from self._best(page)
        if len(self.alphas) > 1 and any(np.isfinite(row.mean).any() for row in self.rows):
            yield ""
            yield from self._map(page)
        if most := max(row.never_ends.max() for row in self.rows):
            yield ""
            yield from page.wrap(
                f"At some settings the greedy policy never ends, in up to {most:,} of the runs. "
                "With a gamma below 1, such a run has a return too."
            )

    @property
    def _sign(self) -> int:
        """Times a mean, it gives a loss: the less the better."""
        return 1 if self.metric == "rms" else -1

    def _figure(self, x: float) -> str:
        decimals = 6 if self.metric == "rms" else 3
        return "-" if np.isnan(x) else f"{x:.3e}" if abs(x) >= 1e6 else f"{x:.{decimals}f}"

    def _best(self, page: Page) -> list[Line]:
        losses = [np.nan_to_num(self._sign * row.mean, nan=np.inf) for row in self.rows]
        least = min(loss.min() for loss in losses)
        table: list[Sequence[Piece]] = [
            ["setting", "   n", "best alpha", f"{MEASURES[self.metric]:>13}", "standard error", ""]
        ]
        for row, loss in zip(self.rows, losses, strict=True):
            j, won = loss.argmin(), loss.min() == least < np.inf and len(self.rows) > 1
            cells = [f"{self.alphas[j]:g}", self._figure(row.mean[j]), self._figure(row.stderr[j])]
            if np.isnan(row.mean[j]):
                cells[:2] = "-", "diverged"
            if np.isnan(row.mean[j]) and row.never_ends.any():  # the best is the nearest to ending
                j = int(np.where(row.never_ends, row.never_ends, np.inf).argmin())
                cells[:2] = (
                    f"{self.alphas[j]:g}",
                    f"never ends in {count(row.never_ends[j], 'run')}",
                )
            cells = [row.setting, str(row.n), *cells, "<- best" if won else ""]
            table.append(list(map(bold, cells)) if won else cells)
        shown = list(zip(*table, strict=True))
        if not any(row.setting for row in self.rows):
            del shown[0]
        return columns(shown if any(shown[-1]) else shown[:-1], page)

    def _map(self, page: Page) -> Iterator[Piece]:
        """Each shade covers as many cells, so that outliers flatten nothing."""
        order = np.argsort(self.alphas)
        alphas = [self.alphas[j] for j in order]
        losses = self._sign * np.array([row.mean[order] for row in self.rows])
        endless = np.array([row.never_ends[order] for row in self.rows]) > 0
        ranked, kinds = np.sort(losses[np.isfinite(losses)]), len(SHADES)
        limits = sorted({ranked[-(-(k + 1) * len(ranked) // kinds) - 1] for k in range(kinds)})
        last = max(1, len(limits) - 1)
        shades = [SHADES[round(k * (kinds - 1) / last)] for k in range(len(limits))]

        def paint(i: int, j: int) -> Piece:
            if np.isnan(losses[i, j]):
                return ("o" if endless[i, j] else "x") * width
            mark, ink = shades[int(np.searchsorted(limits, losses[i, j]))]
            return ink(mark * width)

        several = len({row.n for row in self.rows}) > 1
        names = [
            page.spell(f"{row.setting}{f', n = {row.n}' * several}" if row.setting else str(row.n))
            for row in self.rows
        ]
        margin = min(page.columns // 2, max(6, *(2 + name.width for name in names)))
        room = page.columns - margin - 3
        width = max(1, min(6, room // len(alphas)))
        corner = "" if self.rows[0].setting else "n"
        yield bold(f"{corner:>{margin}}  {MEASURES[self.metric]} by alpha")
        for start in range(0, len(alphas), room):
            for i, name in enumerate(names):
                cells = (paint(i, j) for j in range(len(alphas))[start : start + room])
                yield Line(name.clip(margin).pad(margin, ">"), "  ", *cells)
            yield f"{'alpha':>{margin}}  {_axis(alphas[start : start + room], width)}"
        key = [
            Line(ink(mark), f" {self._sign * limit:.4g}")
            for (mark, ink), limit in zip(shades, limits, strict=True)
        ]
        opening = "  Up to:" if self._sign == 1 else "  Down to:"
        yield ""
        yield from page.flow([opening, *key], "  ", indent=len(opening) + 2)
        if (np.isnan(losses) & ~endless).any():
            yield "  x: the values diverged in at least one run."
        if (np.isnan(losses) & endless).any():
            yield "  o: the greedy policy never ends in at least one run."


def _axis(alphas: Sequence[float], width: int) -> str:
    """Labels that each start under their own cell."""
    every = 1 if width >= 5 else 5 if width > 1 or len(alphas) < 20 else 10
    line = ""
    for j, alpha in enumerate(alphas):
        if (j == 0 or (j + 1) % every == 0) and len(line) <= j * width:
            line = line.ljust(j * width) + f"{alpha:g} "
    return line.rstrip()
