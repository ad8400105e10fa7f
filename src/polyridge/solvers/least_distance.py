"""The shortest vector that meets linear inequalities.

Least squares under inequalities and the minimax fit both reduce to this problem, least-distance
programming. Its dual is nonnegative least squares, whose solution marks the active inequalities.
"""

import numpy as np

from ..support.arrays import Floats

# An inequality counts as met within this share of the solution's length: some thousand roundings.
_SLACK = 1e-12
# The reduction loses the square of the factor by which the solution's length exceeds the guess.
_GUESS_WITHIN = 30.0
# A solution this many times longer than any one inequality asks for is rounding: they conflict.
_CONFLICT = 1e10
# Of many inequalities, this many for each unknown are tried first. Most of the rest then hold.
_FIRST_FOR_EACH = 24
_MOST_ROUNDS = 60


def least_distance(
    matrix: Floats, bounds: Floats, length: float = 0.0, longest: float = np.inf
) -> Floats | None:
    """The z of least norm with matrix @ z ≥ bounds, or None if none is as short as `longest`.

    `length` is a guess at that norm, which saves a solve.
    """
    if not (bounds > 0).any():
        return np.zeros(matrix.shape[1])
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    if (bounds[norms == 0] > 0).any():
        return None
    norms[norms == 0] = 1
    distances = bounds / norms
    length = max(length, float(distances.max()))
    conflict, batch = _CONFLICT * length, _FIRST_FOR_EACH * matrix.shape[1]
    tried = np.zeros(len(bounds), dtype=bool)
    tried[:: 1 + len(bounds) // batch] = tried[distances.argmax()] = True
    for _ in range(_MOST_ROUNDS):
        z = _shortest(matrix[tried] / norms[tried, None], distances[tried] / length)
        if z is None:
            length *= _GUESS_WITHIN
            if length > conflict:
                return None
            continue
        # More inequalities can only lengthen it.
        if np.linalg.norm(z) > longest / length:
            return None
        z = z * length
        shortfalls = np.where(tried, 0, distances - matrix @ z / norms)
        unmet = np.flatnonzero(shortfalls > _SLACK * length)
        if not len(unmet):
            return z
        tried[unmet[np.argsort(shortfalls[unmet])[-batch:]]] = True
    return None


def _shortest(normals: Floats, distances: Floats) -> Floats | None:
    """The solution for unit normals, or None unless there is one of a length near 1 or less."""
    from scipy.optimize import nnls

    system = np.vstack([normals.T, distances])
    target = np.zeros(len(system))
    target[-1] = 1
    try:
        multipliers, residual = nnls(system, target, maxiter=100 * len(system))
    except RuntimeError:
        return None
    # The residual's norm is 1 / √(1 + ‖z‖²).
    if residual * _GUESS_WITHIN < 1:
        return None
    # Solving the active inequalities as equations gives more digits than the residual holds.
    active = multipliers > 0
    return np.asarray(np.linalg.lstsq(normals[active], distances[active])[0], dtype=np.float64)
