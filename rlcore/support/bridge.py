"""The one bridge from the core up to display/, crossed only when something is to be drawn.

So `console.print(update)` works, and a notebook shows a picture, yet `import rlcore` loads no rich.
"""

from importlib import import_module
from typing import Any


class Pictured:
    """Lets rich and notebooks draw an object. Its `repr` stays as it is."""

    __slots__ = ()

    def _picture(self) -> Any:
        """A rich renderable. display/pictures.py has the core's; other classes override this."""
        return import_module("rlcore.display.pictures").picture_of(self)

    def __rich_console__(self, console: Any, options: Any) -> Any:
        yield self._picture()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return import_module("rlcore.display.export").for_notebook(self._picture())
