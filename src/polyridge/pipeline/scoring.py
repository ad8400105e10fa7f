"""Score fitted polynomials on other rows, in one pass for any number of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..errors import DataError
from ..model.exploration import Scores
from ..model.fit_result import FitResult
from ..model.prediction import out_of_range
from ..model.scores import Score
from ..moments.rows import Rows, enlarged, join
from ..moments.sample import SAMPLE_ROWS, RowSample
from ..polynomial.series import Basis
from ..support.arrays import Floats
from ..tables import Piece, Reading, Table
from ..tables.names import alike
from .columns import Columns, Omitted
from .passes import Passes
from .remarks import omissions, reading_notes
from .split import Side


@dataclass(frozen=True, eq=False)
class Tested:
    """Weighted squared errors of y / unit: the training mean's first, then each polynomial's.

    sample: all the rows while they are few. stray: the inputs of a row out of range, if any.
    """

    n_rows: int
    weight: float
    errors: Floats
    n_outside: int = 0
    stray: Floats | None = None
    sample: Rows | RowSample | None = None
    omitted: Omitted = field(default_factory=Omitted)

    def merge(self, other: "Tested") -> "Tested":
        return Tested(
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.errors + other.errors,
            self.n_outside + other.n_outside,
            other.stray if self.stray is None else self.stray,
            _merge_samples(self.sample, other.sample),
            self.omitted.merge(other.omitted),
        )

    def scores(self, shape: tuple[int, int], unit: float) -> Scores:
        errors = self.errors / self.weight
        return Scores.of(errors[1:].reshape(shape), errors[0], unit)


def columns_in(table: Table, result: FitResult, target: str) -> Columns:
    """Find a model's columns in another table. Its weights count if the table has them."""
    names = table.match(result.features, result.named, target)
    weights = alike(result.weights, table.columns) if result.weights else []
    features = [names[feature.name] for feature in result.features]
    return Columns(result.features, features, names[target], next(iter(weights), None))


def score(
    result: FitResult, table: Table, target: str, passes: Passes
) -> tuple[Score | None, int, list[str]]:
    """The model's score on a table, the rows that it counts, and what a user should be told."""
    columns, series = columns_in(table, result, target), result.series
    tested = run_test(result, series.basis, series.cheb_coef[None], Side(columns), table, passes)
    if series.basis.extrapolation == "error" and tested.stray is not None:
        raise out_of_range(result, tested.stray)
    said = [*reading_notes(table, passes), *omissions(tested.omitted)]
    if tested.n_outside:
        said.append(f"{tested.n_outside:,} of the rows lie outside the training range.")
    if columns.weights is not None:
        said.append(f"The rows are weighted by {columns.weights!r}, as they were in the fit.")
    return tested.scores((1, 1), unit_of(result)).at(0, 0), tested.n_rows, said


def unit_of(result: FitResult) -> float:
    """What y is divided by, so that its square neither overflows nor vanishes."""
    return result.y_deviation or abs(result.y_mean) or 1.0


def run_test(
    result: FitResult, basis: Basis, cheb_coef: Floats, side: Side, table: Table, passes: Passes
) -> Tested:
    """The errors of polynomials whose coefficients are the rows of `cheb_coef`."""
    # About the training mean, so that the mean itself scores an R² of exactly 0.
    centred = np.vstack([np.zeros(len(basis.terms)), cheb_coef])
    centred[1:, 0] -= result.y_mean
    unit = unit_of(result)
    work = partial(_test_piece, side, basis, centred / unit, result.y_mean, unit)
    tested = passes.run("Scoring", side.columns.pieces(table, passes), work, Tested.merge)
    if not tested.n_rows:
        raise DataError(
            f"{table.name} has no complete row to score. Give rows that hold {result.target!r} "
            "and every feature."
        )
    return tested


def _test_piece(
    side: Side,
    basis: Basis,
    coef: Floats,
    y_mean: float,
    unit: float,
    piece: Piece,
    place: int,
    reading: Reading,
) -> Tested:
    omitted = Omitted()
    tested = Tested(0, 0.0, np.zeros(len(coef)))
    batches = side.batches(piece, place, reading, omitted)
    for rows in enlarged(chunk for batch in batches for chunk in side.columns.chunks(batch)):
        errors = _squared_errors(basis, coef, rows, (rows.y - y_mean) / unit)
        outside = basis.domain.outside(rows.x)
        stray = rows.x[:, outside.argmax()].copy() if outside.any() else None
        weight, sample = float(rows.weights_or_ones().sum()), _merge_samples(rows, None)
        new = Tested(len(rows), weight, errors, int(outside.sum()), stray, sample)
        tested = tested.merge(new)
    return replace(tested, omitted=omitted)


@np.errstate(over="ignore", invalid="ignore")
def _squared_errors(basis: Basis, coef: Floats, rows: Rows, target: Floats) -> Floats:
    errors, roots = np.zeros(len(coef)), np.sqrt(rows.weights_or_ones())
    # How many terms each polynomial uses.
    lengths = ((coef != 0) * np.arange(1, coef.shape[1] + 1)).max(axis=1)
    for block, values in basis.blocks(rows.x):
        columns = np.vstack([target[block], values]) * roots[block]
        if len(coef) > 4 * len(columns) and columns.shape[1] > 4 * len(columns):
            # A triangular factor gives every residual the same length, in far fewer rows.
            columns = np.asarray(np.linalg.qr(columns.T, mode="r")).T
        # A high power may overflow far from the range, and must not spoil the lower degrees.
        for length in np.unique(lengths):
            own = lengths == length
            misses = coef[own, :length] @ columns[1 : 1 + length] - columns[0]
            errors[own] += np.square(misses).sum(axis=1)
    return errors


def _merge_samples(*parts: Rows | RowSample | None) -> Rows | RowSample | None:
    present: Sequence[Rows | RowSample] = [part for part in parts if part is not None]
    chunks = [part for part in present if isinstance(part, Rows)]
    if len(chunks) == len(present) and sum(map(len, chunks)) <= SAMPLE_ROWS:
        return join(chunks) if chunks else None
    first, *others = (
        p if isinstance(p, RowSample) else RowSample.of(p, p.keys(0)) for p in present
    )
    return first.merge(others[0]) if others else first
