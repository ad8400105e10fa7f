"""Held-out error from the rows: leave out each row, or each of many groups, without refitting.

For held-out rows S with residuals r and hat matrix block H, the fit to the other rows has the
residuals (I − H)⁻¹·r, where both are taken at the ridge of that smaller fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....solvers.problem import LEVERAGE_ROUNDING, WorkingRows
from ....solvers.ridge_path import RidgePath, held_out_residuals
from ....sums.training_data import TrainingData
from ....support.arrays import Floats, Ints
from ..grid import Grid, RowGrid
from .validation import Validation

# Rows are taken in blocks that make about this many values (32 MB).
_BLOCK_VALUES = 2**22
# Stacked degrees are taken this many values at a time, which stay in the processor's cache.
# Larger arrays go back to the system when freed, and each fit would fault their pages in again.
_CACHED_VALUES = 2**14


@dataclass(frozen=True, eq=False)
class LeaveOut:
    """Many small folds of rows that are all at hand."""

    data: TrainingData
    n_folds: int
    n_subsets: int = 1

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def validate(self, grid: Grid, n_outer: int) -> Validation:
        errors = np.zeros((len(grid.degrees), len(grid.etas)))
        for place, _, residuals in self._residuals(grid, slice(None), grid.etas):
            errors[place] += np.vecdot(residuals, residuals)
        errors[np.isinf(errors)] = np.nan

        @np.errstate(divide="ignore", invalid="ignore", over="ignore")
        def predictions(degree: int, etas: Ints) -> Floats:
            rows, own = self.data.sample, slice(degree, degree + 1 or None)
            misses = np.empty((len(etas), len(rows)))
            for _, places, residuals in self._residuals(grid, own, grid.etas[etas]):
                misses[:, places] = residuals[0]
            roots = np.sqrt(rows.weights_or_ones() / self.data.total_weight)
            return np.asarray(rows.y - misses / roots * grid.problem.y_half)

        return Validation(self.n_folds, grid.defined(errors), grid.n_rows, predictions)

    def _residuals(
        self, grid: Grid, degrees: slice, etas: Floats
    ) -> Iterator[tuple[slice, Ints, Floats]]:
        """Some degrees, some rows, and their held-out residuals as scaled in `WorkingRows`."""
        problem, rows = grid.problem, self.data.sample
        singly, places = self.n_folds == len(rows), range(len(grid.degrees))[degrees]
        if isinstance(grid, RowGrid):
            step = max(1, _CACHED_VALUES // (len(rows) * len(etas)))
            for start in places[::step]:
                own = slice(start, min(start + step, places.stop))
                yield own, np.arange(len(rows)), grid.stacked.held_out_residuals(0, own, etas)
            return
        width = (len(problem.gram) + len(etas)) * (1 if singly else len(etas))
        for block in _blocks(self.data.units % self.n_folds, _BLOCK_VALUES // width):
            seen = problem.rows(rows[block.ravel()])
            for place in places:
                path = grid.paths[place]
                if singly:
                    residuals = _single_rows(path, seen, 2 * etas * (1 - 1 / len(rows)))
                else:
                    residuals = _groups(path, seen, block.shape, etas)
                yield slice(place, place + 1), block.ravel(), residuals[None]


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
    residuals, shrinkage = path.frame.residual @ seen.columns, path.shrinkage(ridges)
    return held_out_residuals(shrinkage, path.target, values, residuals, one_minus_leverage)


def _groups(path: RidgePath, seen: WorkingRows, shape: tuple[int, ...], etas: Floats) -> Floats:
    roots = seen.columns[0].reshape(shape)
    values = (path.axes @ seen.columns).T.reshape(*shape, path.rank)
    residuals = (path.frame.residual @ seen.columns).reshape(shape)

    # Turn each group's rows so that I − H is diagonal without a penalty. A group of more rows
    # than axes shrinks on the way, and leaves a part of its residual that no fit changes.
    constant = path.problem.settings.intercept * roots[..., None]
    turn, singular, _ = np.linalg.svd(np.concatenate([constant, values], 2), full_matrices=False)
    inside = np.einsum("gsk,gs->gk", turn, residuals)
    untouched = residuals - np.einsum("gsk,gk->gs", turn, inside)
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
        return np.full((len(etas), residuals.size), np.nan)
    turned_back = untouched[:, None] + held_out[..., 0] @ turn.transpose(0, 2, 1)
    return np.asarray(turned_back.transpose(1, 0, 2).reshape(len(etas), -1))
