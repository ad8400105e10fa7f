"""Held-out error from the rows: leave out each row, or each of many groups, without refitting.

For held-out rows S with residuals r and hat matrix block H, the fit to the other rows has the
residuals (I − H)⁻¹·r, where both are taken at the ridge of that smaller fit.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..moments.rows import Rows
from ..solvers.problem import LEVERAGE_ROUNDING, WorkingRows
from ..solvers.ridge_path import RidgePath
from ..support.arrays import Floats, Ints

# Rows are taken in blocks that make about this many values (32 MB).
_BLOCK_VALUES = 2**22


def leave_out_errors(paths: Sequence[RidgePath], etas: Floats, rows: Rows, units: Ints) -> Floats:
    """Pooled mean squared error, (n_spectra, n_etas), leaving out each unit's rows in turn."""
    problem = paths[0].problem
    errors = np.zeros((len(paths), len(etas)))
    singly = units.max() + 1 == len(rows)
    width = (len(problem.gram) + len(etas)) * (1 if singly else len(etas))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for block in _blocks(units, _BLOCK_VALUES // width):
            seen = problem.rows(rows[block.ravel()])
            for path, error in zip(paths, errors, strict=True):
                if singly:
                    error += _single_rows(path, seen, 2 * etas * (1 - 1 / len(rows)))
                else:
                    error += _groups(path, seen, block.shape, etas)
    return errors


def _blocks(units: Ints, most_rows: int) -> Iterator[Ints]:
    """The rows of units of one size at a time, (n_units, size)."""
    sizes = np.bincount(units)[units]
    order = np.lexsort((units, sizes))
    for size in np.unique(sizes):
        alike = order[sizes[order] == size].reshape(-1, size)
        step = max(1, most_rows // size)
        yield from (alike[start : start + step] for start in range(0, len(alike), step))


def _single_rows(path: RidgePath, seen: WorkingRows, ridges: Floats) -> Floats:
    values = path.axes @ seen.columns
    one_minus_leverage = path.problem.one_minus_leverage(seen, values)
    # Both parts are sums of what the penalty takes away, so nothing cancels as it vanishes.
    shrinkage = path.shrinkage(ridges)
    residuals = (shrinkage * path.target) @ values
    residuals += np.where(one_minus_leverage == 0, 0.0, path.frame.residual @ seen.columns)
    penalized_complement = shrinkage @ np.square(values)
    penalized_complement += one_minus_leverage
    residuals /= penalized_complement
    errors: Floats = np.vecdot(residuals, residuals)
    return (
        errors
        if one_minus_leverage.min() > 0
        else np.where(penalized_complement.min(axis=1) > 0, errors, np.nan)
    )


def _groups(path: RidgePath, seen: WorkingRows, shape: tuple[int, ...], etas: Floats) -> Floats:
    roots = seen.columns[0].reshape(shape)
    values = (path.axes @ seen.columns).T.reshape(*shape, path.rank)
    residuals = (path.frame.residual @ seen.columns).reshape(shape)

    # Turn each group's rows so that I − H is diagonal without a penalty. A group of more rows
    # than axes shrinks on the way, and leaves a part of its residual that no fit changes.
    constant = path.problem.settings.intercept * roots[..., None]
    turn, singular, _ = np.linalg.svd(np.concatenate([constant, values], 2), full_matrices=False)
    inside = np.einsum("gsk,gs->gk", turn, residuals)
    untouched = np.square(residuals - np.einsum("gsk,gk->gs", turn, inside)).sum()
    values = turn.transpose(0, 2, 1) @ values
    one_minus_leverage = 1 - singular**2
    decisive = np.abs(one_minus_leverage) < LEVERAGE_ROUNDING
    one_minus_leverage[decisive] = inside[decisive] = 0

    ridges = 2 * etas * (1 - np.square(roots).sum(axis=1, keepdims=True))
    taken = path.shrinkage(ridges)[:, :, None, :] * values[:, None]
    matrices = taken @ values.transpose(0, 2, 1)[:, None]
    diagonal = np.arange(one_minus_leverage.shape[1])
    matrices[..., diagonal, diagonal] += one_minus_leverage[:, None]
    try:
        held_out = np.linalg.solve(matrices, (taken @ path.target + inside[:, None])[..., None])
    except np.linalg.LinAlgError:
        return np.full(len(etas), np.nan)
    return np.asarray(untouched + np.square(held_out).sum(axis=(0, 2, 3)))
