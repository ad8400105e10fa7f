"""The few helpers that every layer needs."""
