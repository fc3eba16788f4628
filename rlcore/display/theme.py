"""The one theme. Each style is called on pieces of a line: `bold("G")`, `muted("of ", name)`.

The colours are mid-tones of the 256-colour palette, which can be read on dark and on light.
"""

from functools import lru_cache

from rich.style import Style

from rlcore.display.lines import Line, Page, Piece


class Ink:
    """A rich `style`, which makes a line when it is called."""

    def __init__(self, definition: str) -> None:
        self.style = Style.parse(definition)
        self._of_words = lru_cache(maxsize=1024)(lambda words: Line(words, style=self.style))

    def __call__(self, *pieces: Piece) -> Line:
        if len(pieces) == 1 and isinstance(pieces[0], str):
            return self._of_words(pieces[0])
        return Line(*pieces, style=self.style)


bold = Ink("bold")
muted = Ink("color(244)")
as_reward = Ink("color(166)")
as_value = Ink("color(32)")
as_window = Ink("color(134)")
as_good = Ink("bold color(29)")
as_bad = Ink("bold color(197)")


@lru_cache
def shade(colour: int) -> Ink:
    """Black text on a colour of the 256-colour palette."""
    return Ink(f"color(16) on color({colour})")


#: Backgrounds for values below and above 0, and for eligibility, each from pale to strong.
NEGATIVE = [shade(colour) for colour in (223, 216, 209)]
POSITIVE = [shade(colour) for colour in (195, 153, 111)]
ELIGIBLE = [shade(colour) for colour in (225, 183, 141)]


def rule(title: Piece, page: Page, stroke: str = "━") -> Line:
    """A heading that runs across the page."""
    title = page.spell(title)
    rest = max(2, page.columns - title.width - 4)
    return Line(muted(stroke * 2), " ", bold(title), " ", muted(stroke * rest))
