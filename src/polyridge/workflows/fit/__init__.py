"""A table to a result."""
