"""Refuse sums that would not fit in memory, before any is allocated."""

from ..errors import DataError
from ..terms.polynomial.terms import Shape
from .grams import EXACT_TERMS

# Ten folds' sums then take 1 GB, and the search some minutes.
MAX_TERMS = 3500
# Subsets × terms²: 1.6 GB of floats, or about as much in many-digit numbers.
_MAX_FLOATS, _MAX_MANY_DIGIT = 2 * 10**8, 10**7


def check_size(shape: Shape, degree: int, n_subsets: int = 1) -> None:
    n_terms = shape.count(degree)
    if n_terms > MAX_TERMS:
        fitting = [d for d in range(1, degree) if shape.count(d) <= MAX_TERMS]
        lower = f"Lower the degree to {fitting[-1]} or less, or use" if fitting else "Use"
        raise DataError(
            f"{len(shape.caps):,} inputs at degree {degree} make {n_terms:,} terms, and the limit "
            f"is {MAX_TERMS:,}. {lower} fewer features."
        )
    most = (_MAX_FLOATS if n_terms > EXACT_TERMS else _MAX_MANY_DIGIT) // (n_terms + 8) ** 2
    if n_subsets > most:
        raise DataError(
            f"The sums of {n_subsets:,} folds for {n_terms:,} terms would not fit in memory. "
            f"Use at most {most:,} folds, or a lower degree."
        )
