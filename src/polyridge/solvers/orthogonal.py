"""Gram–Schmidt on a many-digit Gram matrix, which is a Cholesky factor and its inverse at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat

from ..support.arrays import Flags, Numbers
from ..terms.polynomial.digits import from_flint, product, to_flint


@dataclass(frozen=True, eq=False)
class Orthogonal:
    """Orthonormal functions for n columns of rank r, taken in order, and the fit of one more.

    functions: (r + 1, n + 1), each function in the columns; the last is the fit's residual.
    coordinates: (r, n + 1), each column in the functions.
    kept: (n,), which columns were independent of the earlier ones.
    error: the residual's mean square.
    """

    functions: Numbers
    coordinates: Numbers
    kept: Flags
    error: Any

    def rank(self, n_columns: int) -> int:
        return int(np.count_nonzero(self.kept[:n_columns]))


def orthogonalise(gram: Numbers, bits: int) -> Orthogonal:
    """Work through a Gram matrix, whose last column is the target's, at the current precision.

    Entries are trusted to 2^-bits. A combination t of columns has mean square t'Gt, known to
    2^-bits·‖t‖², and one that is no larger than a few times that counts as zero.
    """
    size = len(gram)
    noise = arb(2) ** (6 - bits)
    functions = arb_mat(size, size)
    kept = np.zeros(size - 1, dtype=bool)
    rank = 0
    for place in range(size):
        column = to_flint(gram[:, place : place + 1])
        rest = -((functions * column).mid().transpose() * functions).mid()
        rest[0, place] = 1
        square = (rest * column)[0, 0].mid()
        if not square > (noise * (rest * rest.transpose())[0, 0]).mid():
            square = arb(0)
        if place < size - 1:
            if square == 0:
                continue
            rest = (rest * (1 / square.sqrt()).mid()).mid()
            kept[place] = True
        for other in range(place + 1):
            functions[rank, other] = rest[0, other]
        rank += 1
    found = from_flint(functions)[:rank]
    coordinates = product(found[:-1], gram)
    # A column has no share in later functions. What was computed there is rounding.
    coordinates[np.flatnonzero(kept)[:, None] > np.arange(size)] = 0
    return Orthogonal(found, coordinates, kept, square)
