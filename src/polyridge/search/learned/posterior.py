"""The coefficients' posterior and the evidence, for given prior variances.

With D the prior's standard deviations and Z = D·B, the target is normal with the covariance σ²·C,
C = I + Z'Z. The primal form factors B·B' + D⁻², and the dual C itself. The noise σ² is estimated.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from ...support.arrays import Floats
from ...support.cached import cached_property
from ...support.lapack import cholesky, lower_inverse, lower_times
from ...support.threads import in_blocks
from .training import Columns, Training

# A variance times the number of rows stays below e to this power, 4e12. The rounding of a Gram
# matrix is then still small next to the 1 that the prior adds to it.
_LOG_CEILING = 29.0
# Below this share of the target's, a misfit from the sums has lost too many digits.
_CANCELLED = 1e-6
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Posterior:
    """_lower: the factor L of whichever matrix the form factors, until `inverse` takes its place.

    deviations: the prior's. noise: σ². cost: −log evidence, up to a constant.
    """

    design: Columns
    y: Floats
    deviations: Floats
    _lower: Floats
    coef: Floats
    noise: float
    cost: float

    @classmethod
    def of(cls, training: Training, design: Columns, log_variances: Floats) -> "Posterior":
        y, columns, ceiling, lower = training.y, design.columns, log_ceiling(len(training.y)), None
        while lower is None:
            deviations, ceiling = np.exp(log_variances.clip(max=ceiling) / 2), ceiling - 2
            if design.gram is None:
                scaled = columns * deviations[:, None]
                lower = factorized(scaled.T @ scaled, 1)
            else:
                lower = factorized(design.gram.copy(), deviations**-2)
        log_determinant = np.log(lower.diagonal()).sum()
        if design.gram is None:
            residual = solved(lower, y)
            coef, misfit = deviations * (scaled @ residual), y @ residual
        else:
            coef = solved(lower, design.cross)
            misfit = y @ y - design.cross @ coef
            log_determinant += np.log(deviations).sum()
            if misfit < _CANCELLED * len(y):
                misfit = np.square(y - coef @ columns).sum() + np.square(coef / deviations).sum()
        n_free = max(1, len(y) - training.intercept)
        misfit = max(misfit, np.exp(-2 * _LOG_CEILING))
        cost = n_free / 2 * np.log(misfit) + log_determinant
        return cls(design, y, deviations, lower, coef, float(misfit) / n_free, cost)

    @cached_property
    def whitened(self) -> Floats:
        return self.coef / self.deviations

    @cached_property
    def residual(self) -> Floats:
        return self.y - self.coef @ self.design.columns

    @cached_property
    def inverse(self) -> Floats:
        """L⁻¹."""
        return lower_inverse(self._lower)

    @cached_property
    def _squares(self) -> Floats:
        """The diagonal of the inverse of the matrix that is factored."""
        return np.asarray(np.einsum("ij,ij->j", self.inverse, self.inverse))

    @cached_property
    def _solved(self) -> Floats:
        """L⁻¹·Z' in the dual form."""
        scaled = self.design.columns * self.deviations[:, None]
        return lower_times(self.inverse, scaled.T)

    @cached_property
    def freedom(self) -> Floats:
        """Each term's share of the effective number of coefficients: the diagonal of Z·C⁻¹·Z'."""
        if self.design.gram is None:
            shares = np.einsum("ij,ij->j", self._solved, self._solved)
        else:
            shares = 1 - self._squares / self.deviations**2
        return np.asarray(shares.clip(1e-12, 1 - 1e-14))

    @property
    def total_freedom(self) -> float:
        return float((1 - self._squares if self.design.gram is None else self.freedom).sum())

    @cached_property
    def sizes(self) -> Floats:
        """Each squared coefficient over its prior variance. The prior expects `freedom`."""
        return self.whitened**2 / self.noise

    def estimates(self) -> tuple[Floats, Floats]:
        """The precision and squared z-score that each coefficient would have without its prior."""
        taken, left = self.freedom, 1 - self.freedom
        return taken / left / self.deviations**2, self.sizes / taken / left

    def resolved(self, directions: Floats) -> Floats:
        """A'·Z·C⁻¹·Z'·A, for A of shape (n_terms, k)."""
        if self.design.gram is None:
            seen = self._solved @ directions
            return np.asarray(seen.T @ seen)
        unseen = lower_times(self.inverse, directions / self.deviations[:, None])
        return np.asarray(directions.T @ directions - unseen.T @ unseen)

    def probes(self, count: int, random: np.random.Generator) -> Floats:
        """Vectors of covariance C⁻¹, (count, n_rows).

        A new term b would have the precision b'·C⁻¹·b, which is the mean square of b'·probe.
        That costs `count` operations a row, where the exact value costs one for each term.
        """
        n_rows, columns = len(self.y), self.design.columns
        signs = 2.0 * random.integers(2, size=(count, n_rows + len(columns))) - 1
        noise, coef = signs[:, :n_rows], signs[:, n_rows:]
        if self.design.gram is None:
            return np.asarray(noise @ self.inverse)
        gap = (noise @ columns.T - coef / self.deviations) @ self.inverse.T @ self.inverse
        return np.asarray(noise - gap @ columns)

    def misses(self, training: Training) -> Floats:
        """Each row's residual when it is held out with its group. Groups need the primal form.

        With H the hat matrix, those residuals are (I − H)⁻¹·r within each group.
        """
        constant = training.intercept * training.roots / len(self.y) ** 0.5
        if self.design.gram is None:
            return np.asarray(self.residual / np.maximum(self._squares - constant**2, _ROUNDING))
        inverse, columns = self.inverse, self.design.columns

        def roots_of(rows: slice) -> Floats:
            return lower_times(inverse, np.array(columns[:, rows], order="F"))

        blocks = in_blocks(lambda rows: np.square(roots_of(rows)).sum(axis=0), *columns.T.shape)
        misses = self.residual / np.maximum(1 - constant**2 - np.concatenate(blocks), _ROUNDING)
        roots = roots_of(slice(None if training.groups else 0))
        for rows in training.groups:
            own = np.column_stack([constant[rows], roots[:, rows].T])
            left, singular, _ = np.linalg.svd(own, full_matrices=False)
            gains = 1 / np.maximum(1 - singular**2, _ROUNDING) - 1
            misses[rows] = self.residual[rows] + left @ (self.residual[rows] @ left * gains)
        return np.asarray(misses)


def log_ceiling(n_rows: int) -> float:
    """The greatest log variance that float64 can serve."""
    return _LOG_CEILING - float(np.log(n_rows))


def factorized(matrix: Floats, ridge: Floats | float) -> Floats | None:
    """The lower Cholesky factor of matrix + diag(ridge), in its place, unless rounding forbids."""
    matrix.flat[:: len(matrix) + 1] += ridge
    return cholesky(matrix)


def solved(lower: Floats, right: Floats) -> Floats:
    """(L·L')⁻¹ times a vector."""
    return np.asarray(blas.dtrsv(lower, blas.dtrsv(lower, right, lower=1), lower=1, trans=1))
