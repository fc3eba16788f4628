"""Predicting the next update, at the keyboard or on paper."""
