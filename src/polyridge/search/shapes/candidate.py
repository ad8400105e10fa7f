"""A shaped curve that was tried, and the rows in a form that is quick to fit."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...solvers.curves import Curves
from ...sums.rows import Rows
from ...sums.training_data import SubsetRule, TrainingData
from ...support.arrays import Floats, Ints
from ...terms.polynomial.curve import Curve

_BLOCK_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class Candidate:
    """A curve of a family, with its RMSE on the rows and held out, or NaN.

    held_out: its predictions for the sample, each without that row's fold. A direction is taken
    to move the curve by as much without the fold as with it.
    """

    curves: Curves
    vector: Floats
    eta: float
    train: float
    cv: float
    held_out: Floats

    @property
    def degree(self) -> int:
        return max(self.curves.degrees)

    @property
    def curve(self) -> Curve:
        return self.curves.curve(self.vector)


def scaled(curves: Curves, rows: Rows, total_weight: float) -> Floats:
    """The rows' columns and then their y, each row times √(w/W)."""
    roots = np.sqrt(rows.weights_or_ones() / total_weight)
    return np.asarray(np.column_stack([curves.columns(rows.x), rows.y]) * roots[:, None])


def compressed(curves: Curves, data: TrainingData, n_folds: int = 1) -> list[Floats]:
    """For each fold, a few rows with the same sums of products as its `scaled` rows."""
    if data.held is not None:
        return _by_fold(curves, data.total_weight, n_folds, data.units, data.held)
    # Equal rows would share a hashed fold, which is poor where the distinct ones are few.
    dealt = data.sample.groups is None and data.n_distinct < data.n_rows
    work = partial(
        _of_chunk, curves, data.total_weight, n_folds, None if dealt else data.subset_rule
    )
    return data.scan(work, _merged)


def _of_chunk(
    curves: Curves, total_weight: float, n_folds: int, rule: SubsetRule | None, rows: Rows
) -> list[Floats]:
    units = np.arange(len(rows)) if rule is None else rule(rows)
    return _by_fold(curves, total_weight, n_folds, units, rows)


def _by_fold(
    curves: Curves, total_weight: float, n_folds: int, units: Ints, rows: Rows
) -> list[Floats]:
    tables = [np.zeros((0, curves.size + 1))] * n_folds
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        table, folds = scaled(curves, rows[block], total_weight), units[block] % n_folds
        tables = _merged(tables, [table[folds == fold] for fold in range(n_folds)])
    return tables


def _merged(first: list[Floats], second: list[Floats]) -> list[Floats]:
    return list(map(triangle, first, second))


def triangle(*tables: Floats) -> Floats:
    """A few rows that have the sums of products of all these."""
    rows = np.vstack(tables)
    return np.asarray(np.linalg.qr(rows, mode="r")) if len(rows) else rows
