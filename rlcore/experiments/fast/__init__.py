"""The accelerators. Each gives the plain loop's numbers, or declines."""
