"""A class's marks: working them out, keeping them and handing them back."""
