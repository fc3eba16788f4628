"""The dial: one visit's target at each n, and then the bias and variance of all visits'."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from rlcore.display.lines import Drawing, Page, Piece
from rlcore.display.reports import columns, figure, with_error
from rlcore.display.text import Names, count, label, number
from rlcore.display.theme import rule
from rlcore.learner import NStepLearner
from rlcore.value_table import Key
from rlcore.window import Window


@attrs.frozen
class DialPicture:
    """The fields are those of `rlcore.experiments.Dial`."""

    learner: NStepLearner
    key: Key
    n: Sequence[float]
    truth: float
    exact: bool
    episode: int
    episodes: int
    windows: Sequence[Window]
    targets: Any
    rewards: Any
    bias: Any
    stderr: Any
    variance: Any
    mse: Any

    def __rich__(self) -> Drawing:
        return Drawing(lambda page: [*self._one_visit(page), *self._all_visits(page)])

    @property
    def _ns(self) -> list[str]:
        return ["n", *("Monte Carlo" if n == math.inf else str(n) for n in self.n)]

    def _one_visit(self, page: Page) -> Iterator[Piece]:
        values, whole = self.learner.values, self.windows[-1]
        truth = "its true value" if self.exact else "with no model, the mean Monte Carlo target"
        yield from page.wrap(
            f"{Names().entry(values.holds, self.key)} is now {number(values[self.key], 3)}; "
            f"{truth} is {number(self.truth, 3)}."
        )
        ending = "the end" if whole.terminated else "the time limit"
        where = f"t = {whole.tau} of episode {self.episode}"
        steps = count(len(whole.rewards), "step")
        yield ""
        yield rule(f"One visit: {where}, {steps} from {ending}", page)
        reached, worth = ["reaches"], ["table there"]
        for window in self.windows:
            state = window.states[-1]
            if window.terminated:
                reached.append("the end")
                worth.append("-")
            else:
                key = state if values.holds == "V" else (state, window.actions[-1])
                reached.append(label(key))
                worth.append(figure(values[key]))
        rewards = ["discounted rewards", *map(figure, self.rewards)]
        targets = ["target", *map(figure, self.targets[0])]
        yield from columns([self._ns, rewards, reached, worth, targets], page)

    def _all_visits(self, page: Page) -> Iterator[Piece]:
        visits = f"{count(len(self.targets), 'first visit')} in {count(self.episodes, 'episode')}"
        yield ""
        yield rule(f"Bias and variance: {visits}", page)
        errors = ("least: " * bool(mse == self.mse.min()) + figure(mse) for mse in self.mse)
        table = [
            self._ns,
            ["mean target", *map(figure, self.bias + self.truth)],
            ["bias", *map(with_error, self.bias, self.stderr)],
            ["variance", *map(figure, self.variance)],
            ["bias² + variance", *errors],
        ]
        yield from columns(table, page)
        yield ""
        yield from page.wrap(
            "This is the error of one target, read from a frozen table. It is not the speed of "
            "learning: for that, use rlcore sweep. ± gives a standard error."
        )
