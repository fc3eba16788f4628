"""The mistakes that can be named, and how an answer is found to hold one."""
