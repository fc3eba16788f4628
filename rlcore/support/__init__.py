"""What the core leans on, kept out of its way: checks, draws, saving a file, the pool."""
