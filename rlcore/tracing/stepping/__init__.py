"""The step view: a run on one screen, forward and back."""
