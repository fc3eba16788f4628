"""Hand-written loops: log what one writes to its table, and judge each write."""
