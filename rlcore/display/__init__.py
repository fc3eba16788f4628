"""The theme, and the pictures that several commands share. All are drawn by rich."""
