"""A course: its source, and the records that answers are graded against."""
