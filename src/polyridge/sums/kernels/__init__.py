"""Compiled code that sums products of terms over rows."""
