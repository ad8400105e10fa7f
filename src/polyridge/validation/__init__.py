"""Folds, the nested loop, and what held-out errors say of the noise."""
