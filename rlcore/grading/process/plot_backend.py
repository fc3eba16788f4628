"""matplotlib's backend inside the child: drawing works, and `plt.show()` waits for no window."""

from matplotlib.backends.backend_agg import FigureCanvasAgg

FigureCanvas = FigureCanvasAgg


def show(*_: object, **__: object) -> None:
    """Do nothing. The stock backend for files would print a warning here."""
