"""A matplotlib figure that a notebook shows, although pyplot has not been set up."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "font.size": 16,
    "axes.titlesize": 17,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "lines.linewidth": 2.5,
    "legend.frameon": False,
    "legend.fontsize": 15,
    "text.parse_math": False,  # a $ in a user's label is a dollar
    "svg.hashsalt": "rlcore",  # the same figure gives the same file
}


class Slide(Figure):
    def _repr_png_(self) -> bytes:
        with matplotlib.rc_context(STYLE):
            self.savefig(image := io.BytesIO(), format="png", dpi=75)
        return image.getvalue()
