"""What follows from a predictor: its inverse, its calculus and its effects."""
