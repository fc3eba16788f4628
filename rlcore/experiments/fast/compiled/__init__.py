"""The accelerator that needs numba: the whole loop, compiled, for any recorded formula."""
