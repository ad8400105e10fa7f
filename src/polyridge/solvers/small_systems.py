"""Solve the small systems of many folds and ridges, where LAPACK's overhead would dominate."""

import numpy as np

from ..moments.kernels import aligned
from ..moments.lanes import WIDTH, fma, load, spread, store
from ..support.arrays import Floats
from ..support.compiling import kernel


def solve_each(
    matrix: Floats, right: Floats, eigenvalues: Floats, ridges: Floats
) -> tuple[Floats, Floats]:
    """Solve (matrix + ridge / eigenvalues)·θ = right, for each of a stack and each of its ridges.

    Returns θ, (n_fits, n_ridges, r), and the pivots of the first ridge, (n_fits, r).
    """
    n_fits, n_ridges = ridges.shape
    padded = np.ones((n_fits, -(-n_ridges // WIDTH) * WIDTH))
    padded[:, :n_ridges] = ridges
    systems = np.concatenate([matrix, right[:, None]], axis=1)
    theta, pivots = np.empty((n_fits, len(eigenvalues), padded.shape[1])), np.empty(right.shape)
    span = len(eigenvalues) * WIDTH
    room = aligned((len(eigenvalues) + 1) * span), aligned(span), aligned(span)
    systems, eigenvalues = np.ascontiguousarray(systems), np.ascontiguousarray(eigenvalues)
    _eliminate(systems, eigenvalues, padded, room, theta, pivots)
    return theta[..., :n_ridges].transpose(0, 2, 1), pivots


@kernel
def _eliminate(
    systems: Floats, eigenvalues: Floats, ridges: Floats, room: tuple[Floats, Floats, Floats], theta: Floats, pivots: Floats
) -> None:
    """Factor as L·D·L', one ridge in each lane. The right side rides along as a last row."""
    size = len(eigenvalues)
    span = size * WIDTH
    lower, inverses, row = room
    for fit in range(len(systems)):
        for first in range(0, ridges.shape[1], WIDTH):
            for i in range(size + 1):
                for j in range(min(i + 1, size)):
                    value = spread(systems[fit, i, j])
                    for k in range(0, j * WIDTH, WIDTH):
                        value = fma(load(row, k), load(lower, j * span + k), value)
                    if j < i:
                        store(row, j * WIDTH, -value)
                        store(lower, i * span + j * WIDTH, value * load(inverses, j * WIDTH))
                        continue
                    for lane in range(WIDTH):
                        # The floor is below the matrix's rounding, yet keeps it regular.
                        added = ridges[fit, first + lane] / eigenvalues[j]
                        row[j * WIDTH + lane] = min(max(added, 2.0**-52), 1e200)
                    store(inverses, j * WIDTH, spread(1.0) / (value + load(row, j * WIDTH)))
                    if first == 0:
                        pivots[fit, j] = 1 / inverses[j * WIDTH]
            for i in range(size - 1, -1, -1):
                value = load(lower, size * span + i * WIDTH)
                for k in range(i + 1, size):
                    value = fma(load(row, k * WIDTH), load(lower, k * span + i * WIDTH), value)
                store(row, i * WIDTH, -value)
                store(theta, (fit * size + i) * ridges.shape[1] + first, value)
