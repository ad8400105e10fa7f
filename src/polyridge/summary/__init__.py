"""A result as aligned text, for the terminal and for `str`."""
