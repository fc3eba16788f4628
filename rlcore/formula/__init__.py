"""What an estimator computed, recorded from a call."""
