"""The ridge paths of every degree for several small tables at once, from their rows, in float64.

A QR factorization of the rows never squares the condition number, as sums do. Its results are exact
for terms that are off by one rounding, and evaluating a polynomial in float64 errs by that much in
any case. So a search needs no more digits, and NumPy can take all its degrees, and all the tables,
in each call. The notation is that of `problem.py` and `ridge_path.py`, under the smooth penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..settings import Settings
from ..sums.grams import FLOAT_BITS, QUICK_BITS
from ..sums.training_data import TrainingData
from ..support.arrays import Floats, Ints
from ..support.cached import cached_property
from ..terms.polynomial import bases
from ..terms.polynomial.digits import precision, product, widen
from ..terms.polynomial.terms import Terms
from .problem import FloatProblem, Frame
from .ridge_path import WEAKEST, held_out_residuals, shrinkage_of

_EPSILON = float(np.finfo(np.float64).eps)
# Below this, 1 − leverage has lost a third of its digits to the subtraction, and is found again.
_DELICATE = 1e-5
# Terms are well conditioned up to this size, at which a fit without a penalty keeps ten digits.
SOUND_SIZE = 2.0**19


@dataclass(frozen=True, eq=False)
class RowFrames:
    """For each table, an orthonormal frame that grows with the terms, as `ExactProblem` has.

    axes: (n_tables, r + 1, n_rows): each function at the rows, and last the top degree's residual.
    design: (n_tables, r, r), upper triangular. target: (n_tables, r + 1). Both are in those axes.
    offsets: (n_tables, r + 1), of the terms and the mapped target.
    one_minus_leverage: (n_tables, n_rows), of the constant and all the axes together.
    """

    terms: Terms
    axes: Floats
    design: Floats
    target: Floats
    offsets: Floats
    one_minus_leverage: Floats

    @classmethod
    def of(cls, tables: Sequence[TrainingData], terms: Terms, intercept: bool) -> "RowFrames":
        """The tables must all hold as many rows."""
        columns, offsets = _weighted_columns(tables, terms, intercept)
        (n_tables, width, n_rows), first = columns.shape, int(intercept)
        # Rows of zeros make the triangle square, and change no fit.
        padded = np.zeros((n_tables, max(n_rows, width), width))
        padded[:, :n_rows] = columns.mT
        q, r = np.linalg.qr(padded)
        one_minus_leverage = 1 - np.vecdot(q, q)[:, :n_rows]
        # It is also the squared length of what the frame leaves of the row's own unit vector.
        owners, rows = np.nonzero(one_minus_leverage < _DELICATE)
        left = (q[owners] @ q[owners, rows, :, None])[..., 0]
        left[np.arange(len(rows)), rows] -= 1
        one_minus_leverage[owners, rows] = np.vecdot(left, left)
        axes = np.ascontiguousarray(q.mT[:, first:, :n_rows])
        design, target = r[:, first:-1, first:-1], r[:, first:, -1]
        return cls(terms, axes, design, target, offsets, one_minus_leverage)

    @cached_property
    def in_design(self) -> Floats:
        """The inverse of `design`. It is huge where a term depends on the earlier ones."""
        design, diagonal = self.design.copy(), np.arange(self.design.shape[1])
        pivots = design[:, diagonal, diagonal]
        design[:, diagonal, diagonal] = np.where(np.abs(pivots) < _EPSILON, _EPSILON, pivots)
        return np.asarray(np.linalg.inv(design), dtype=np.float64)

    @cached_property
    def sizes(self) -> Floats:
        """For each rank from 0, how large a function's coefficients can be: a condition number."""
        sizes = np.ones((len(self.design), self.design.shape[1] + 1))
        sizes[:, 1:] = np.abs(self.in_design).sum(axis=1)
        return np.maximum.accumulate(np.where(np.isnan(sizes), np.inf, sizes), axis=1)


def _weighted_columns(
    tables: Sequence[TrainingData], terms: Terms, intercept: bool
) -> tuple[Floats, Floats]:
    """Any constant, the design and the target, each row times √(its share); and the offsets."""
    # One more row in each table, all 0, gives the terms' values at the origin.
    u = np.zeros((terms.powers.shape[1] + 1, len(tables), tables[0].n_rows + 1))
    for at, data in enumerate(tables):
        u[:-1, at, :-1], u[-1, at, :-1] = data.sample.x, data.sample.y
        own = u[:, at, : -1 if intercept else None]
        own[:] = data.domain.mapped(own)
    values = np.vstack([bases.chebyshev(terms, u[:-1].reshape(len(u) - 1, -1)), u[-1].ravel()])
    values = values.reshape(-1, *u.shape[1:]).swapaxes(0, 1)
    weights = np.array([data.sample.weights_or_ones() for data in tables])
    shares, columns = weights / weights.sum(axis=1, keepdims=True), values[..., :-1]
    offsets = columns[:, 1:] @ shares[..., None] if intercept else values[:, 1:, -1:]
    columns[:, 1:] -= offsets
    return columns[:, int(not intercept) :] * np.sqrt(shares)[:, None], offsets[..., 0]


class RowProblem(FloatProblem):
    """One table's problem, with the frames of its well-conditioned rows."""

    def __init__(self, data: TrainingData, frames: RowFrames, settings: Settings) -> None:
        super().__init__(data.grams(frames.terms, bits=FLOAT_BITS), settings)
        self.frames, rows = frames, data.sample
        # To the last digit, as the winner's is, so that degree 0 scores an R² of exactly 0.
        with precision(2 * QUICK_BITS):
            columns = np.column_stack([rows.y, np.ones(len(rows))])
            total, weight = product(widen(rows.weights_or_ones())[None], columns)[0]
            self.y_mean = float(total / weight)
        self.y_offset = self.y_mean * settings.intercept

    def frame(self, n_terms: int) -> Frame:
        frames, r = self.frames, n_terms - 1
        target, rest = frames.target[0, :r], frames.target[0, r:]
        design, in_design = frames.design[0, :r, :r], frames.in_design[0, :r, :r].T
        return self._frame_of(design, in_design, target, float(rest @ rest))


@dataclass(frozen=True, eq=False)
class RowPaths:
    """Arrays start with (n_tables, n_degrees), and a degree's axes are filled up to r with 0.

    ranks: the number of terms of each degree, but the constant. prior: that of the top degree.
    turn, own: as in `RidgePath`, with `own` times the singular values.
    """

    frames: RowFrames
    ranks: Ints
    prior: Floats
    turn: Floats
    eigenvalues: Floats
    own: Floats | None

    @classmethod
    def of(cls, frames: RowFrames, counts: Sequence[int], careful: bool) -> "RowPaths":
        """The paths of the first `counts` terms.

        A `careful` one takes twice the time, and is right for eigenvalues far below 1e-16.
        """
        prior, ranks = np.ldexp(1.0, -frames.terms.degrees[1:]), np.array(counts) - 1
        design = frames.design * prior
        turn = np.zeros((len(design), len(ranks), *design.shape[1:]))
        eigenvalues, own = np.zeros(turn.shape[:-1]), np.zeros(turn.shape) if careful else None
        for at, r in enumerate(ranks.tolist()):
            part = design[:, :r, :r]
            if own is None:
                eigenvalues[:, at, :r], left = np.linalg.eigh(part @ part.mT)
            else:
                left, singular, right = np.linalg.svd(part)
                eigenvalues[:, at, :r], own[:, at, :r, :r] = (
                    singular**2,
                    singular[..., None] * right,
                )
            turn[:, at, :r, :r] = left.mT
        least = (WEAKEST if careful else _EPSILON) ** 2 * (np.arange(len(prior)) < ranks[:, None])
        return cls(frames, ranks, prior, turn, np.maximum(eigenvalues, least), own)

    @cached_property
    def target(self) -> Floats:
        return np.asarray((self.turn @ self.frames.target[:, None, :-1, None])[..., 0])

    @cached_property
    def unpenalized(self) -> Floats:
        """The training error at η = 0, (n_tables, n_degrees, 1)."""
        return np.asarray(self._beyond @ np.square(self.frames.target)[..., None])

    def slopes(self, table: int, degrees: slice, etas: Floats) -> Floats:
        """One table's coefficients of the design, (n_degrees, n_etas, r), at these places."""
        frames, plain = self.frames, etas == 0
        # The rows for η = 0 are written last, and until then take any ridge.
        divisors = self.eigenvalues[table, degrees, None] + (2 * etas + plain)[:, None]
        along = self.target[table, degrees, None] / divisors
        if self.own is None:
            theta = along @ self.turn[table, degrees] @ (frames.design[table] * self.prior)
        else:
            theta = along @ self.own[table, degrees]
        outside = self._beyond[degrees, None, :-1] > 0
        slopes = np.where(outside, 0.0, theta * self.prior)
        if plain.any():
            target = np.where(outside, 0.0, frames.target[table, :-1])
            slopes[:, plain] = target @ frames.in_design[table].T
        return slopes

    def held_out_residuals(self, table: int, degrees: slice, etas: Floats) -> Floats:
        """One table's leave-one-out residuals, (n_degrees, n_etas, n_rows), times √(each share)."""
        r, axes = self.ranks[degrees][-1], self.frames.axes[table]
        ridges = 2 * etas * (1 - 1 / axes.shape[1])
        residuals, one_minus_leverage = self._unpenalized_rows
        return held_out_residuals(
            shrinkage_of(self.eigenvalues[table, degrees, :r], ridges).mT,
            self.target[table, degrees, None, :r],
            self.turn[table, degrees, :r, :r] @ axes[:r],
            residuals[table, degrees, None],
            one_minus_leverage[table, degrees, None],
        )

    @cached_property
    def _beyond(self) -> Floats:
        """1 for each axis of the frame that a degree does not have, (n_degrees, r + 1)."""
        return (np.arange(len(self.prior) + 1) >= self.ranks[:, None]).astype(np.float64)

    @cached_property
    def _unpenalized_rows(self) -> tuple[Floats, Floats]:
        """Each row's residual and 1 − leverage at η = 0, (n_tables, n_degrees, n_rows)."""
        frames = self.frames
        residuals = self._beyond * frames.target[:, None] @ frames.axes
        complement = frames.one_minus_leverage[:, None] + self._beyond @ np.square(frames.axes)
        # This much is only rounding, in a row that alone decides a direction.
        sizes = np.minimum(frames.sizes[:, self.ranks, None], SOUND_SIZE)
        complement[complement <= np.square(16 * _EPSILON * sizes)] = 0
        return residuals, complement
