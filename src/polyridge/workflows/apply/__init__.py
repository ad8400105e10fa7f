"""A model over a table."""
