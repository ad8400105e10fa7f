"""The coefficients' posterior and the evidence, for given prior variances.

With D the prior's standard deviations and Z = D·B, the target is normal with the covariance σ²·C,
C = I + Z'Z. The primal form factors I + Z·Z', and the dual C itself. The noise σ² is estimated.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ...support.arrays import Floats
from ...support.lapack import cholesky, lower_inverse, lower_times
from .training import Columns, Training

# A variance times the number of rows stays below e to this power, 4e12. The rounding of a Gram
# matrix is then still small next to the 1 that the prior adds to it.
_LOG_CEILING = 29.0
# Below this share of the target's, a misfit from the sums has lost too many digits.
_CANCELLED = 1e-6


@dataclass(frozen=True, eq=False)
class Posterior:
    """cholesky: the lower factor L of whichever matrix the form factors.

    whitened: the coefficients over their prior `deviations`.
    noise: σ². cost: −log evidence, up to a constant.
    """

    design: Columns
    y: Floats
    deviations: Floats
    cholesky: Floats
    whitened: Floats
    noise: float
    cost: float

    @classmethod
    def of(cls, training: Training, design: Columns, log_variances: Floats) -> "Posterior":
        y, columns = training.y, design.columns
        ceiling = log_ceiling(len(y))
        while True:
            deviations = np.exp(log_variances.clip(max=ceiling) / 2)
            if design.gram is None:
                scaled = columns * deviations[:, None]
                lower = factorized(scaled.T @ scaled)
            else:
                lower = factorized(design.gram, deviations)
            if lower is not None:
                break
            ceiling -= 2
        if design.gram is None:
            residual = lapack.dpotrs(lower, y, lower=True)[0]
            whitened, misfit = scaled @ residual, y @ residual
        else:
            cross = deviations * (columns @ y)
            whitened = lapack.dpotrs(lower, cross, lower=True)[0]
            misfit = y @ y - cross @ whitened
            if misfit < _CANCELLED * len(y):
                residual = y - (whitened * deviations) @ columns
                misfit = residual @ residual + whitened @ whitened
        n_free = max(1, len(y) - training.intercept)
        misfit = max(misfit, np.exp(-2 * _LOG_CEILING))
        cost = n_free / 2 * np.log(misfit) + np.log(lower.diagonal()).sum()
        return cls(design, y, deviations, lower, whitened, misfit / n_free, cost)

    @property
    def coef(self) -> Floats:
        return self.whitened * self.deviations

    @cached_property
    def residual(self) -> Floats:
        return self.y - self.coef @ self.design.columns

    @cached_property
    def inverse(self) -> Floats:
        """L⁻¹."""
        return lower_inverse(self.cholesky)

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
            shares = 1 - np.einsum("ij,ij->j", self.inverse, self.inverse)
        return np.asarray(shares.clip(1e-12, 1 - 1e-14))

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
        unseen = lower_times(self.inverse, np.array(directions, order="F"))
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
        gap = (noise @ columns.T * self.deviations - coef) @ self.inverse.T @ self.inverse
        return np.asarray(noise - (gap * self.deviations) @ columns)


def log_ceiling(n_rows: int) -> float:
    """The greatest log variance that float64 can serve."""
    return _LOG_CEILING - float(np.log(n_rows))


def factorized(matrix: Floats, deviations: Floats | None = None) -> Floats | None:
    """The lower Cholesky factor of I + D·matrix·D, unless rounding forbids.

    Without `deviations`, D is I and the matrix is overwritten.
    """
    if deviations is not None:
        matrix = matrix * deviations
        matrix *= deviations[:, None]
    matrix.flat[:: len(matrix) + 1] += 1
    return cholesky(matrix)
