"""matplotlib's backend inside the child: drawing works, but `plt.show()` stops with a message."""

from matplotlib.backends.backend_agg import FigureCanvasAgg

from rlcore.grading.process import guards

FigureCanvas = FigureCanvasAgg


def show(*_: object, **__: object) -> None:
    if guards.active:
        guards.active.stop("show", "")
