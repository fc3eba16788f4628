"""What an estimate is moved toward: the one thing that sets the n-step methods apart."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from rlcore.value_table import ValueTable
from rlcore.window import Window


class ReturnEstimator(ABC):
    """Turns a window of experience into a target G. The usual update is then

        new = old + α · weight · (G − old)

    for V(S_τ) if `learns = "V"`, or for Q(S_τ, A_τ) if `learns = "Q"`. A result depends only on the
    window, the table and the estimator's own attributes, and the table is only read.
    """

    learns: ClassVar[Literal["V", "Q"]]

    #: An estimator that is only right on-policy names here the one to use with a target policy.
    off_policy_version: ClassVar[str | None] = None

    @abstractmethod
    def estimate(self, window: Window, values: ValueTable) -> float:
        """The target G. A terminal state is worth 0, whatever the table holds."""

    def weight(self, window: Window) -> float:
        """The importance-sampling ratio on the error G − old."""
        return 1.0

    def __init_subclass__(cls) -> None:
        # A subclass with a formula of its own is not bound to be on-policy like its parent.
        super().__init_subclass__()
        own = vars(cls)
        if ("estimate" in own or "weight" in own) and "off_policy_version" not in own:
            cls.off_policy_version = None
