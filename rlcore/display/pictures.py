"""The pictures of the core's objects, to which support/bridge.py leads."""

from rich.console import RenderableType

from rlcore.display.lines import Line


def picture_of(thing: object) -> RenderableType:
    return Line(repr(thing))
