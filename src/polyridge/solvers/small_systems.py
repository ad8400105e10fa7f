"""Solve the small systems of many folds and ridges, where LAPACK's overhead would dominate."""

import numpy as np

from ..sums.kernels.lanes import WIDTH, fma, load, spread, store
from ..sums.kernels.sorting import aligned
from ..support.arrays import Floats
from ..support.compiling import kernel


def solve_each(
    matrix: Floats, right: Floats, eigenvalues: Floats, ridges: Floats
) -> tuple[Floats, Floats]:
    """Solve (matrix + ridge / eigenvalues)·θ = right, for each of a stack and each of its ridges.

    Returns θ, (n_fits, r, n_ridges), and the pivots of the first ridge, (n_fits, r).
    """
    (n_fits, n_ridges), size = ridges.shape, len(eigenvalues)
    padded = np.ones((n_fits, 1, -(-n_ridges // WIDTH) * WIDTH))
    padded[:, 0, :n_ridges] = ridges
    # θ starts as what is added to the diagonal. The floor is below the matrix's rounding, yet
    # keeps it regular.
    theta = np.minimum(np.maximum(padded / eigenvalues[:, None], 2.0**-52), 1e200)
    systems = np.ascontiguousarray(np.concatenate([matrix, right[:, None]], axis=1))
    room = aligned((size + 2 + n_fits) * size * WIDTH).reshape(-1, size * WIDTH)
    lower, inverses = room[1 : size + 2].ravel(), room[size + 2 :].ravel()
    _eliminate(systems, lower, room[0], inverses, theta)
    return theta[..., :n_ridges], 1 / inverses[::WIDTH].reshape(n_fits, size)


@kernel
def _eliminate(
    systems: Floats, lower: Floats, row: Floats, inverses: Floats, theta: Floats
) -> None:
    """Factor as L·D·L', one ridge in each lane. The right side rides along as a last row.

    The first ridges come last, so theirs is the 1 / D that is left in `inverses`.
    """
    n_fits, size, n_ridges = theta.shape
    span, n_turns = size * WIDTH, n_ridges // WIDTH
    for turn in range(n_fits * n_turns):
        fit = turn // n_turns
        first = fit * size * n_ridges + (n_turns - 1 - turn % n_turns) * WIDTH
        for i in range(size + 1):
            for j in range(i + (i < size)):
                value, pivot = spread(systems[fit, i, j]), fit * span + j * WIDTH
                for k in range(j):
                    value = fma(load(row, k * WIDTH), load(lower, j * span + k * WIDTH), value)
                if j < i:
                    store(row, j * WIDTH, -value)
                    store(lower, i * span + j * WIDTH, value * load(inverses, pivot))
                else:
                    store(
                        inverses, pivot, spread(1.0) / (value + load(theta, first + j * n_ridges))
                    )
        for back in range(size):
            i = size - 1 - back
            value = load(lower, size * span + i * WIDTH)
            for k in range(i + 1, size):
                value = fma(load(row, k * WIDTH), load(lower, k * span + i * WIDTH), value)
            store(row, i * WIDTH, -value)
            store(theta, first + i * n_ridges, value)
