"""One candidate to its coefficients, with one solver in each file."""
