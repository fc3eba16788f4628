"""The estimators that ship. Equation numbers are those of Sutton and Barto's second edition."""
