"""Passes over a table that turn its columns into encoded rows."""
