"""Rows to sums: compiled kernels, folds, and the merge that every kind of pass shares."""
