"""Solve (matrix + ridge / eigenvalues)·θ = right for many ridges. The ridge term is diagonal."""

import numpy as np

from ..support.arrays import Floats
from ..support.lapack import reflected, tridiagonalise

# All rows give each axis a mean square of 1. Below this, the training subsets say nothing of it.
_UNSEEN = 1e-13


def solve_limit(matrix: Floats, right: Floats, eigenvalues: Floats) -> Floats:
    """θ for each of a stack as the ridge vanishes: the least-squares fit of least penalty."""
    values, vectors = np.linalg.eigh(matrix)
    along = (right[:, None] @ vectors)[:, 0] / np.where(values > _UNSEEN, values, np.inf)
    theta = (vectors @ along[..., None])[..., 0]
    costs = np.sqrt(eigenvalues.min() / eigenvalues)
    for fit in np.flatnonzero(values[:, 0] <= _UNSEEN):
        unseen = vectors[fit][:, values[fit] <= _UNSEEN]
        theta[fit] -= unseen @ np.linalg.lstsq(costs[:, None] * unseen, costs * theta[fit])[0]
    return np.asarray(theta)


def solve_reduced(matrix: Floats, right: Floats, eigenvalues: Floats, ridges: Floats) -> Floats:
    """θ for one large matrix and each ridge. NaN where it is singular.

    Scaled by √eigenvalues, the ridge is a multiple of I, so one reduction to tridiagonal form
    serves every ridge, at a third of the cost of an eigendecomposition. The reduction starts
    from the strongest axis, which keeps the weak ones accurate.
    """
    from scipy.linalg import lapack

    scale = np.sqrt(eigenvalues / eigenvalues[0])
    scaled = np.multiply(matrix, scale, order="C")
    scaled *= scale[:, None]
    diagonal, beside, factors = tridiagonalise(scaled)
    turned = reflected(scaled, factors, (scale * right)[:, None], transposed=True)
    solutions = np.full((len(scale), len(ridges)), np.nan)
    for place, ridge in enumerate(ridges / eigenvalues[0]):
        *_, solution, failed = lapack.dptsv(diagonal + ridge, beside, turned)
        if not failed:
            solutions[:, place] = solution[:, 0]
    return np.asarray(reflected(scaled, factors, solutions, transposed=False).T * scale)
