"""The errors that rlcore raises. Each message says what was expected, what came and what to do."""

from collections.abc import Iterable


class RLCoreError(Exception):
    """A problem whose message is complete without a traceback."""


class InputError(RLCoreError, ValueError):
    """A setting, name or file that cannot be used."""


class RunError(RLCoreError, RuntimeError):
    """A run that cannot go on."""


class ContractError(RunError, ValueError):
    """An environment, policy, table or estimator broke a rule of its abstract class."""


class Diverged(RunError, OverflowError):
    """The values grew past what a float can hold."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest known name, and all of them.

    >>> suggest("sarse", ["td", "sarsa"])
    "Did you mean 'sarsa'? Choose from: td, sarsa."
    """
    import difflib

    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(known)}."
