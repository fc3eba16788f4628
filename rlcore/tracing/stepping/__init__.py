"""The step view: a run on one screen, forward and back, in a terminal, a page or a notebook."""

from rlcore.tracing.stepping.showing import step_through

__all__ = ["step_through"]
