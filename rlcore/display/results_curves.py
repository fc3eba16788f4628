"""Training: the curves as tables, the greedy policy's return, and the final values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from rlcore.display.lines import Drawing, Page, Piece
from rlcore.display.reports import columns, figure, with_error
from rlcore.display.tables import TablePicture
from rlcore.display.text import count
from rlcore.display.theme import rule
from rlcore.environments.grid import GridWorld
from rlcore.learner import NStepLearner
from rlcore.value_table import Key


class Learned(NamedTuple):
    """What one setting ended with."""

    name: str
    learner: NStepLearner
    truth: Mapping[Key, float]
    why_no_errors: str
    #: The mean and standard error of the greedy return, over the `scored` runs that have one.
    greedy: tuple[Any, Any] | None = None
    scored: int = 0
    endless: int = 0
    exact: bool = True
    optimum: float | None = None


@attrs.frozen
class CurvesPicture:
    runs: int
    #: "episodes" or "steps", and a span of them for each row.
    unit: str
    spans: Sequence[range]
    #: By measure and by setting: the means and standard errors of each span, and then of them all.
    tables: Mapping[str, Mapping[str, Sequence[Any]]]
    #: The same for each setting's return as a whole, where that has no table.
    returns: Sequence[Sequence[Any]]
    learned: Sequence[Learned]

    def __rich__(self) -> Drawing:
        return Drawing(self.lines)

    def lines(self, page: Page) -> Iterator[Piece]:
        spans = [f"{s[0]}-{s[-1]}" if len(s) > 1 else str(s[0]) for s in self.spans]
        for measure, settings in self.tables.items():
            yield ""
            yield rule(measure + ", mean ± standard error" * (self.runs > 1), page)
            table = [[self.unit, *spans, "all"]]
            table += [[name, *_cells(*curve)] for name, curve in settings.items()]
            if counted := measure == "Episodes finished":
                table[0][1:-1] = [f"{span.stop:,}" for span in self.spans]
            yield from columns([c[:-1] if counted or len(spans) == 1 else c for c in table], page)
            if any("-" in column for column in table):
                cause = "no episode ended" if self.unit == "steps" else "too large for a float"
                yield f"  -: {cause}."
        if self.returns:
            means = dict.fromkeys(_cells(*curve)[0] for curve in self.returns)
            yield ""
            yield from page.wrap(f"Return per episode: {', '.join(means)}.")
        for reason in dict.fromkeys(filter(None, (one.why_no_errors for one in self.learned))):
            yield ""
            yield from page.wrap(f"No RMS error. {reason}")
        if scored := [one for one in self.learned if one.greedy]:
            yield from self._greedy(scored, page)
        for one in self.learned:
            yield from self._final(one, page)

    def _greedy(self, scored: Sequence[Learned], page: Page) -> Iterator[Piece]:
        rows = [["setting", "greedy return", "optimum", "never ends"]]
        for one in scored:
            mean = with_error(*one.greedy) if one.greedy and one.scored else "-"
            some = f" in {count(one.scored, 'run')}" * (0 < one.scored < self.runs)
            best = "-" if one.optimum is None else figure(one.optimum)
            rows.append([one.name, mean + some, best, f"in {one.endless} of {self.runs}"])
        known = any(one.optimum is not None for one in scored)
        wanted = True, True, known, any(one.endless for one in scored)
        table = [c for c, shown in zip(zip(*rows, strict=True), wanted, strict=True) if shown]
        yield ""
        yield rule("The greedy policy at the end", page)
        yield from columns(table, page)
        how = "Exact, with no time limit" if scored[0].exact else "Estimated by playing episodes"
        discounted = ", and discounted" * (scored[0].learner.gamma < 1)
        yield from page.wrap(f"{how}{discounted}. Ties are broken at random.")

    def _final(self, one: Learned, page: Page) -> Iterator[Piece]:
        env, values = one.learner.env, one.learner.values
        if env.continuous:  # it has no entries to list
            return
        what, rows = str(values.holds), 16
        if on_a_grid := isinstance(env, GridWorld):
            what, rows = "V" if what == "V" else "max Q and greedy action", 40
        yield ""
        yield rule(f"Final {what}{' of run 0' * (self.runs > 1)}: {one.name}", page)
        lines = TablePicture(env=env, values=values, truth=one.truth).lines(page, rows)
        yield from lines or page.wrap("Neither the world lists its states, nor the table its keys.")
        later = self.learned[[x is one for x in self.learned].index(True) + 1 :]
        if on_a_grid and one.truth and all(one.truth != other.truth for other in later):
            yield ""
            yield rule(f"True {what}", page)  # a grid has no room for them beside it
            yield from TablePicture(env=env, values=one.truth, holds=values.holds).lines(page, rows)


def _cells(means: Sequence[float], stderrs: Sequence[float]) -> list[str]:
    """Each mean, to the decimals that suit the last, with its standard error if it has one."""
    decimals = 3 if abs(means[-1]) < 3 else 1
    return [with_error(*pair, decimals) for pair in zip(means, stderrs, strict=True)]
