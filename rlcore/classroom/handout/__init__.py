"""What students are given: a folder, a notebook and a copy of rlcore."""
