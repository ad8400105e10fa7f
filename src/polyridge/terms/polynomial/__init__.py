"""The plain polynomial, as the search by degree and the exact solver work with it."""
