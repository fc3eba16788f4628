"""Running real code a second time, and leaving no sign of it."""

import io
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from rlcore.support.isolation import Saved
from rlcore.support.reach import Reach, slots


class Unrepeatable(BaseException):  # not an Exception, which the estimator might swallow
    """A second call could not be like the first. The message says what the estimator does."""


class Quiet(ExitStack):
    """When the `with` ends, all that the code which was admitted has changed is put back."""

    _is_hushed = False

    def admit(self, reach: Reach, name: str = "") -> Saved:
        """Call this before any of the code in `reach` runs. `name` is for the objects it holds."""
        if not self._is_hushed:
            self._is_hushed = True
            self.enter_context(_unnoticed())
        places = [place for held in reach.held.values() for place in slots(held, name)]
        held = [(name, x) for x in reach.held.values()]
        saved = Saved([*reach.named.values(), *held], reach.places + places)
        self.callback(saved.restore)
        return saved


@contextmanager
def _unnoticed() -> Iterator[None]:
    """Hide prints, logs and breakpoints, and put the global random generators back afterwards."""
    import logging

    console = sys.stdin, sys.stdout, sys.stderr, sys.breakpointhook
    draws, numpy_draws = random.getstate(), np.random.get_state()
    logs = logging.root.manager.disable
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), io.StringIO(), io.StringIO()
    sys.breakpointhook = lambda *args, **kwargs: None
    logging.disable()
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr, sys.breakpointhook = console
        logging.disable(logs)
        random.setstate(draws)
        np.random.set_state(numpy_draws)
