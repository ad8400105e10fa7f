"""The least-squares problem of all rows, in the form that every later step shares.

The design is the Chebyshev terms but the constant, each less an offset: its mean, or without an
intercept its value at x = 0. The target is y mapped to [−1, 1], less its offset likewise. Sums are
divided by the total weight, so J = ½·mean squared error + η·‖θ‖², and the ridge is 2η.

Normal equations square the condition number, and held-out error is a difference of large sums.
`ExactProblem` removes both hazards in many digits, once, by passing to orthonormal terms and to the
residual of the top degree. From there on float64 loses nothing. `FloatProblem` has too many terms
for that, and works on the Chebyshev terms as they are.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..settings import Penalty, Settings
from ..sums.grams import Grams, many_digit_columns
from ..sums.kernels.layout import with_target
from ..sums.rows import Rows
from ..support.arrays import Floats
from ..support.cached import cached_property
from ..terms.polynomial import bases
from ..terms.polynomial.digits import like, narrow, precision, product, widen
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.series import Basis
from .orthogonal import orthogonalise
from .penalty import grading_bits, prior_of, raw_terms

_EPSILON = float(np.finfo(np.float64).eps)
# A pivot of float64 sums below this is rounding, whose size is about 1e-14 at 1,000 terms.
_FLOAT_PIVOT = 1e-13
# In float64, a row whose leverage is within this of 1 counts as alone deciding a direction.
LEVERAGE_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Frame:
    """An orthonormal basis, of r functions, for the design of one degree.

    axes: (r, n_columns), those functions in the problem's working columns.
    in_design: (r, n_design), the same in design terms.
    design: (r, n_design), the design terms in those functions.
    target: (r,), the target in those functions; `residual`, (n_columns,), is what is left of it,
    and `error` that residual's mean square.
    """

    axes: Floats
    in_design: Floats
    design: Floats
    target: Floats
    residual: Floats
    error: float


@dataclass(frozen=True, eq=False)
class WorkingRows:
    """Rows in the working columns, (n_columns, n_rows), each scaled by √(its share of weight).

    one_minus_leverage: 1 − each row's leverage at the top degree, where it is known to many digits.
    """

    columns: Floats
    one_minus_leverage: Floats | None = None


class Problem(ABC):
    """Working column 0 is the constant."""

    def __init__(self, grams: Grams, settings: Settings) -> None:
        self.grams, self.settings = grams, settings
        self.basis = Basis(grams.terms, grams.domain[:-1], settings.extrapolation)
        self.y_half = float(grams.domain.half[-1])
        self.grading = grading_bits(
            self.basis.domain, int(grams.terms.degrees[-1]), settings.penalty
        )
        self.bits = grams.bits + 64 + (settings.penalty != "smooth") * self.grading
        with precision(self.bits):
            total = grams.total()
            self.weight = total[0, 0]
            means = total[0, 1:] / self.weight
            covariance = total[1:, 1:] / self.weight - np.outer(means, means)
            centre, half = like(means, grams.domain.centre), like(means, grams.domain.half)
            self.offsets, self.gram = means, covariance
            if not settings.intercept:
                origin = bases.chebyshev(with_target(grams.terms), (-centre / half)[:, None])
                self.offsets = origin[1:, 0]
                self.gram = covariance + np.outer(means - self.offsets, means - self.offsets)
            self.y_offset = centre[-1] + half[-1] * self.offsets[-1]
            self.y_mean = float(centre[-1] + half[-1] * means[-1])
            self.y_variance = covariance[-1, -1]
            noise = like(means, np.array([2.0]))[0] ** (8 - grams.bits)
            self.prior, self.divisors = prior_of(
                settings.penalty, self.basis, covariance[:-1, :-1], noise
            )
        self.float_prior, self.float_offsets = narrow(self.prior), narrow(self.offsets)

    @property
    def error_floor(self) -> float:
        """The mean squared error below which rounding, of y or of the sums, decides the score."""
        return max(rounding_of_target(self.grams.domain), 2.0 ** (6 - self.grams.bits))

    @cached_property
    def in_powers(self) -> Floats:
        """`Basis.in_powers`, in float64."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.basis.in_powers(self.float_offsets)

    @cached_property
    def raw_offsets(self) -> Floats:
        """The offsets of the raw terms but the constant."""
        offsets = np.append(1.0, self.float_offsets[:-1])
        return np.asarray(raw_terms(self.basis, offsets)[1:] @ offsets * self.settings.intercept)

    def _float_columns(self, rows: Rows) -> tuple[Floats, Floats]:
        """The rows' terms and target, and the root of each row's share of the weight."""
        columns = Basis(with_target(self.grams.terms), self.grams.domain)
        roots = np.sqrt(rows.weights_or_ones() / float(self.weight))
        return columns.at(np.vstack([rows.x, rows.y])), roots

    @abstractmethod
    def frame(self, n_terms: int) -> Frame:
        """The frame of the first `n_terms` terms."""

    @abstractmethod
    def subsets(self) -> Floats:
        """Each subset's Gram matrix of the working columns, and so its share of the total."""

    @abstractmethod
    def rows(self, rows: Rows) -> WorkingRows:
        """Training rows in the working columns."""

    @abstractmethod
    def in_terms(self, combinations: Floats) -> Floats:
        """Combinations of the working columns, as those of the Chebyshev terms and the target."""

    def one_minus_leverage(self, rows: WorkingRows, values: Floats) -> Floats:
        """1 − each row's leverage without a penalty, given its `values` on a frame's axes."""
        one_minus_leverage = (
            1 - np.square(values).sum(axis=0) - self.settings.intercept * rows.columns[0] ** 2
        )
        return np.where(np.abs(one_minus_leverage) < LEVERAGE_ROUNDING, 0.0, one_minus_leverage)


class FloatProblem(Problem):
    """The working columns are the Chebyshev terms and the mapped target."""

    def frame(self, n_terms: int) -> Frame:
        from scipy.linalg import lapack

        size = n_terms - 1
        design, in_design = np.zeros((2, 0, size))
        if size and self.gram.diagonal()[:size].max() > _FLOAT_PIVOT:
            factor, pivots, rank, _ = lapack.dpstrf(self.gram[:size, :size], tol=_FLOAT_PIVOT)
            factor = np.triu(factor[:rank])
            design, in_design = factor[:, np.argsort(pivots)], np.zeros((rank, size))
            in_design[:, pivots[:rank] - 1] = lapack.dtrtri(factor[:, :rank])[0].T
        target = in_design @ self.gram[:size, -1]
        error = max(0.0, float(self.gram[-1, -1] - target @ target))
        return self._frame_of(design, in_design, target, error)

    def _frame_of(self, design: Floats, in_design: Floats, target: Floats, error: float) -> Frame:
        axes, size = np.zeros((len(design), len(self.gram) + 1)), design.shape[1]
        axes[:, 0], axes[:, 1 : 1 + size] = -in_design @ self.offsets[:size], in_design
        residual = -target @ axes
        residual[0] -= self.offsets[-1]
        residual[-1] = 1
        return Frame(axes, in_design, design, target, residual, error)

    def subsets(self) -> Floats:
        return self.grams.subsets

    def rows(self, rows: Rows) -> WorkingRows:
        columns, roots = self._float_columns(rows)
        return WorkingRows(columns * roots)

    def in_terms(self, combinations: Floats) -> Floats:
        return combinations


class ExactProblem(Problem):
    """The working columns are the constant, orthonormal terms by degree, and the last residual."""

    # A row is redone in many digits if float64 leaves 1 − its leverage a larger relative error.
    _LEVERAGE_ERROR = 1e-10
    # That costs a microsecond a value, so it is given up past this many in a block of rows.
    _MOST_REDONE = 300_000

    def __init__(self, grams: Grams, settings: Settings) -> None:
        super().__init__(grams, settings)
        with precision(self.bits):
            self.orthogonal = found = orthogonalise(self.gram, grams.bits)
            self._mix = np.zeros((len(found.functions) + 1, len(self.gram) + 1), dtype=object)
            self._mix[0, 0], self._mix[1:, 1:] = 1, found.functions
            self._mix[1:, :1] = -product(found.functions, self.offsets[:, None])
        self._float_mix, self._coordinates = narrow(self._mix), narrow(found.coordinates)
        with np.errstate(over="ignore"):
            self._sizes = np.maximum.accumulate(np.abs(self._float_mix[:-1]).sum(axis=1))

    @property
    def strained(self) -> bool:
        """Whether the terms are so nearly dependent that sums in more digits may change a score."""
        sound = self._sizes[-1] < 2.0 ** (self.grams.bits / 2 - 26)
        return not (sound and self.orthogonal.kept.all())

    def frame(self, n_terms: int) -> Frame:
        rank = self.orthogonal.rank(n_terms - 1)
        target = self._coordinates[:, -1]
        residual = np.concatenate([np.zeros(1 + rank), target[rank:], [1.0]])
        return Frame(
            np.eye(rank, len(residual), k=1),
            self._float_mix[1 : 1 + rank, 1:n_terms],
            self._coordinates[:rank, : n_terms - 1],
            target[:rank],
            residual,
            float(self.orthogonal.error) + float(target[rank:] @ target[rank:]),
        )

    def subsets(self) -> Floats:
        with precision(self.bits):
            if self.grams.paired:
                from ..sums.kernels.pair_products import changed_pairs

                return changed_pairs(self._mix, self.grams.subsets)[:, 0]
            subsets = [
                narrow(product(self._mix, subset, self._mix.T)) for subset in self.grams.subsets
            ]
        return np.array(subsets)

    def in_terms(self, combinations: Floats) -> Floats:
        return combinations @ self._float_mix

    def rows(self, rows: Rows) -> WorkingRows:
        first = int(not self.settings.intercept)
        values, roots = self._float_columns(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            columns = self._float_mix @ values * roots
            one_minus_leverage = 1 - np.square(columns[first:-1]).sum(axis=0)
            error = _EPSILON * (self._sizes[-1] * roots + 1)
            delicate = ~(error < self._LEVERAGE_ERROR * one_minus_leverage)
        if delicate.sum() * len(columns) > self._MOST_REDONE:
            return WorkingRows(columns)
        if delicate.any():
            own = rows[delicate]
            with precision(self.bits):
                exact = many_digit_columns(own, self.grams.terms, self.grams.domain)
                exact = product(
                    self._mix, exact * np.sqrt(widen(own.weights_or_ones()) / self.weight)
                )
                columns[:, delicate] = narrow(exact)
                one_minus_leverage[delicate] = narrow(
                    1 - (exact[first:-1] * exact[first:-1]).sum(axis=0)
                )
        return WorkingRows(columns, one_minus_leverage)

    def one_minus_leverage(self, rows: WorkingRows, values: Floats) -> Floats:
        if rows.one_minus_leverage is None:
            return super().one_minus_leverage(rows, values)
        one_minus_leverage = rows.one_minus_leverage + np.square(
            rows.columns[1 + len(values) : -1]
        ).sum(axis=0)
        noise = (2.0 ** (2 - self.grams.bits / 2) * float(self._sizes[len(values)])) ** 2
        return np.where(
            one_minus_leverage <= noise + 4 * _EPSILON * np.abs(rows.one_minus_leverage),
            0.0,
            one_minus_leverage,
        )


def rounding_of_target(domain: Domain) -> float:
    """The mean squared error of the mapped target that a few roundings of y account for."""
    return (8 * _EPSILON * (abs(float(domain.centre[-1])) / float(domain.half[-1]) + 1)) ** 2


def problem_of(grams: Grams, settings: Settings) -> Problem:
    return (ExactProblem if grams.exact else FloatProblem)(grams, settings)


def bits_needed(basis: Basis, penalty: Penalty, per_degree: int) -> int:
    """Bits for many-digit sums, given how many an ill-conditioned design may cost a degree."""
    degree = int(basis.terms.degrees[-1])
    return 128 + per_degree * degree + 2 * grading_bits(basis.domain, degree, penalty)
