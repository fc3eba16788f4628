"""How an accelerator says that it cannot be certain of the plain loop's numbers."""


class NoShortcut(Exception):
    """The job needs the plain loop. The message says why, or is empty if that needs no saying."""


#: Each branch of an estimator needs a recording, and with some code they multiply as n grows.
TOO_MANY_BRANCHES = "the estimator branches in too many ways for windows this long"
