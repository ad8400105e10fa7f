"""Score a model, and every candidate of its search, on other rows, in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...errors import DataError
from ...features.indicators import Indicators
from ...features.transforms import Transform, restored
from ...model.exploration import Exploration, Scores
from ...model.fit_result import FitResult
from ...model.predictor import Predictor
from ...model.scores import Score
from ...notes.local_error import relative_error
from ...notes.remarks import with_notes, worded
from ...notes.sentences import honest_score, percent, rounded
from ...sums.row_sample import SAMPLE_ROWS, RowSample
from ...sums.rows import Rows, join
from ...support.arrays import Floats
from ...support.deferred import Deferred
from ...support.note import Note
from ...tables import Piece, Reading, Table, alike
from ...terms.polynomial.series import Basis
from ...validation.residuals import ROUNDING
from ..fit.exploring import by_degree
from ..reading.columns import Columns, RowCounts
from ..reading.gathering import naming_rows
from ..reading.passes import Passes
from ..reading.remarks import about_omissions, about_reading
from ..reading.split import Side

# An error is clearly beyond the stated one if it is this many times as large, and this unlikely.
_CLEARLY, _UNLIKELY = 1.5, 0.005
# A few rows do not show how heavy the tails are, so the worst counts for this share of its square.
# Under Student's t for 3, that cuts false alarms from 4% to under 1%.
_WORST_COUNTS = 0.1
# The nested score is as uncertain as one from this many rows, however long the table was.
_HELD_OUT_ROWS = 400


@dataclass(frozen=True, eq=False)
class Tested:
    """Weighted squared errors of y / unit: the training mean's, the model's, then each candidate's.

    sample: all the rows while they are few. stray: the inputs of a row out of range, if any.
    """

    n_rows: int
    weight: float
    errors: Floats
    n_outside: int = 0
    stray: Floats | None = None
    sample: Rows | RowSample | None = None
    counts: RowCounts = field(default_factory=RowCounts)

    def merge(self, other: "Tested") -> "Tested":
        return Tested(
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.errors + other.errors,
            self.n_outside + other.n_outside,
            other.stray if self.stray is None else self.stray,
            _merge_samples(self.sample, other.sample),
            self.counts.merge(other.counts),
        )

    @property
    def rows(self) -> Rows | None:
        return self.sample.typical() if isinstance(self.sample, RowSample) else self.sample

    def scores(self, which: slice, shape: tuple[int, ...], unit: float) -> Scores:
        errors = self.errors / self.weight
        return Scores.of(errors[which].reshape(shape), errors[0], unit)

    def score(self, unit: float) -> Score | None:
        return self.scores(slice(1, 2), (1, 1), unit).at(0, 0)


@dataclass(frozen=True, eq=False)
class _Contestants:
    """The model, and candidates whose coefficients on `basis` are the rows of `coef`."""

    predictor: Predictor
    y_mean: float
    unit: float
    basis: Basis | None = None
    coef: Floats = field(default_factory=lambda: np.empty((0, 1)))

    @np.errstate(over="ignore", invalid="ignore")
    def squared_errors(self, rows: Rows) -> Floats:
        y, weights = self.predictor.encoder.decode_target(rows.y), rows.weights_or_ones()
        # About the training mean, so that the mean itself scores an R² of exactly 0.
        target = (y - self.y_mean) / self.unit
        predicted = (self.predictor.evaluate(rows.x) - self.y_mean) / self.unit
        own = [weights @ np.square(misses) for misses in (target, predicted - target)]
        if self.basis is None:
            return np.array(own)
        rows = replace(rows, x=Indicators(self.predictor.encoder).spread(rows.x))
        if transform := self.predictor.encoder.target_transform:
            return np.append(own, self._restored_errors(self.basis, transform, rows, y))
        centred = self.coef - self.y_mean * np.eye(1, self.coef.shape[1])
        errors = _linear_errors(self.basis, centred / self.unit, rows, target)
        # A candidate that is the mean has the mean's error, and not a rounding away from it.
        is_mean = np.abs(centred).sum(axis=1) <= 4 * np.spacing(abs(self.y_mean) + self.unit)
        return np.append(own, np.where(is_mean & ~centred[:, 1:].any(axis=1), own[0], errors))

    def _restored_errors(self, basis: Basis, transform: Transform, rows: Rows, y: Floats) -> Floats:
        errors = np.zeros(len(self.coef))
        for block, values in basis.blocks(rows.x):
            misses = (restored(transform, self.coef @ values) - y[block]) / self.unit
            errors += np.square(misses) @ rows.weights_or_ones()[block]
        return errors


def columns_in(table: Table, result: FitResult, target: str) -> Columns:
    """Find a model's columns in another table. Its weights count if the table has them."""
    names, weighting = (
        table.match(result.features, result.named, target),
        result.predictor.weighting,
    )
    features, weights = [names[feature.name] for feature in result.features], None
    if weighting and weighting.chosen:
        weighting = None
    elif weighting and weighting.kind != "formula":
        weights = next(iter(alike(weighting.name, table.columns) if weighting.name else ()), None)
        weighting = weighting if weights else None
    return Columns(result.predictor.encoder, features, names[target], weighting, weights)


def score(
    result: FitResult, table: Table, target: str, passes: Passes
) -> tuple[Score | None, int, list[str]]:
    """The model's score on a table, the rows that it counts, and what a user should be told."""
    columns, predictor = columns_in(table, result, target), result.predictor
    tested = _run_test(result, None, Side(columns), table, passes)
    if predictor.extrapolation == "error" and tested.stray is not None:
        raise predictor.out_of_range(tested.stray)
    notes = [*about_reading(table, passes), *about_omissions(tested.counts)]
    if tested.n_outside:
        notes.append(Note("scored_outside", n_rows=tested.n_outside))
    if columns.weighting is not None:
        notes.append(Note("scored_by_weight", weights=result.weighted_by))
    if columns.weighting is not None or not result.weighted_by:
        notes += _beyond_stated(result, tested)
    return tested.score(_unit_of(result)), tested.n_rows, [*map(worded, notes)]


@np.errstate(all="ignore")
def _beyond_stated(result: FitResult, tested: Tested) -> list[Note]:
    """An F test of two mean squares, whose degrees of freedom allow for heavy tails.

    The mean square of n errors of kurtosis κ varies as one of 2n / (κ − 1) normal errors does.
    """
    from scipy.special import fdtrc

    stated, found, rows = honest_score(result), tested.score(_unit_of(result)), tested.rows
    if stated is None or found is None or rows is None:
        return []
    predictor, share = (
        result.predictor.unguarded(),
        None if result.forward else relative_error(result),
    )
    y, predicted = predictor.encoder.decode_target(rows.y), predictor.evaluate(rows.x)
    misses = (y - predicted) * np.sqrt(rows.weights_or_ones()) / _unit_of(result)
    ratio = found.rmse / max(stated.rmse, ROUNDING * _unit_of(result))
    sizes = rounded(found.rmse, 3), rounded(stated.rmse, 3)
    if share:
        misses = 2 * (y - predicted) / (np.abs(y) + np.abs(predicted))
        ratio = float(np.sqrt(np.mean(misses**2))) / share
        sizes = percent(ratio * share), percent(share)
    kurtosis = max(3, np.mean(misses**4) / np.mean(misses**2) ** 2)
    counts = np.array([tested.n_rows, np.clip(result.rows - result.freedom, 1, _HELD_OUT_ROWS)])
    worst = np.max(misses**2) / np.sum(misses**2)
    f = np.square(ratio) * (1 - (1 - _WORST_COUNTS) * worst)
    if f > _CLEARLY**2 and fdtrc(*(2 * counts / (kurtosis - 1)), f) < _UNLIKELY:
        return [Note("beyond_stated", found=sizes[0], stated=sizes[1], ratio=ratio)]
    return []


def with_test(result: FitResult, side: Side, table: Table, passes: Passes) -> FitResult:
    """The result with the scores of its model, and of its candidates, on the test rows."""
    explored, unit = result.exploration, _unit_of(result)
    tested = _run_test(result, explored, side, table, passes)
    notes = []
    if side.split is None:
        notes += [*about_reading(table, passes), *about_omissions(tested.counts, "incomplete_test")]
    if result.predictor.extrapolation == "error" and tested.n_outside:
        notes.append(Note("refused_test", n_rows=tested.n_outside))
    if explored is not None:
        explored = replace(
            explored, test=tested.scores(slice(2, None), explored.freedom.shape, unit)
        )
        result = replace(
            result, exploration=explored, degree_table=Deferred(partial(by_degree, explored))
        )
    sample = (rows := tested.rows) and rows.copy()
    result = replace(result, test_rows=tested.n_rows, test=tested.score(unit), test_sample=sample)
    return with_notes(result, notes)


def _unit_of(result: FitResult) -> float:
    """What y is divided by, so that its square neither overflows nor vanishes."""
    return result.y_deviation or abs(result.y_mean) or 1.0


def _run_test(
    result: FitResult, explored: Exploration | None, side: Side, table: Table, passes: Passes
) -> Tested:
    contestants = _Contestants(result.predictor.unguarded(), result.y_mean, _unit_of(result))
    if explored is not None:
        basis = replace(
            explored.basis, extrapolation=contestants.predictor.extrapolation or "linear"
        )
        padded = [
            np.pad(c, ((0, 0), (0, len(basis.terms) - c.shape[1]))) for c in explored.cheb_coef
        ]
        contestants = replace(contestants, basis=basis, coef=np.concatenate(padded))
    pieces = side.columns.pieces(table, passes)
    with naming_rows(table, pieces, passes):
        tested = passes.run(
            "Scoring", pieces, partial(_test_piece, side, contestants), Tested.merge
        )
    if not tested.n_rows:
        raise DataError(
            f"{table.name} has no complete row to score. Give rows that hold {result.target!r} "
            "and every feature."
        )
    return tested


def _test_piece(
    side: Side, contestants: _Contestants, piece: Piece, place: int, reading: Reading
) -> Tested:
    counts = RowCounts()
    tested = Tested(0, 0.0, np.zeros(2 + len(contestants.coef)))
    for rows in side.chunks(piece, place, reading, counts):
        errors, outside = (
            contestants.squared_errors(rows),
            contestants.predictor.domain.outside(rows.x),
        )
        stray = rows.x[:, outside.argmax()].copy() if outside.any() else None
        weight, sample = float(rows.weights_or_ones().sum()), _merge_samples(rows, None)
        tested = tested.merge(Tested(len(rows), weight, errors, int(outside.sum()), stray, sample))
    return replace(tested, counts=counts)


def _linear_errors(basis: Basis, coef: Floats, rows: Rows, target: Floats) -> Floats:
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
