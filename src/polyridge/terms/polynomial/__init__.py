"""Terms, ranges and bases: what a polynomial is, and how to evaluate one."""
