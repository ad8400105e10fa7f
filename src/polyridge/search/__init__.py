"""Candidates to a winner: held-out errors, the rule that chooses, and the nested score."""
