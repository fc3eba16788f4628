"""How a broken rule is reported."""

import math
from collections.abc import Callable
from typing import Any

import attrs

from rlcore.errors import ContractError
from rlcore.support.validation import is_number


@attrs.frozen
class Rule:
    """Something that a part must do, and the usual reason why one does not."""

    statement: str
    cause: str

    def broken(self, part: object, seen: str) -> ContractError:
        return ContractError(
            f"{type(part).__name__} breaks a rule.\n"
            f"  Rule: {self.statement}\n  Seen: {seen}\n  Likely cause: {self.cause}"
        )

    def call(self, part: object, what: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(*arguments)`, which breaks this rule by raising. `what` describes the call."""
        try:
            return function(*arguments)
        except Exception as error:
            raise self.broken(part, f"{what} raised {type(error).__name__}: {error}") from error

    def number(self, part: object, what: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Likewise for a call that must give a finite number."""
        result = self.call(part, what, function, *arguments)
        if not (is_number(result) and math.isfinite(result)):
            raise self.broken(part, f"{what} gave {result!r}.")
        return result
