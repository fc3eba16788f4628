"""The command line. `rlcore NAME` is the click command called `command` in the module NAME."""
