"""The operating system's guards around a submission."""
