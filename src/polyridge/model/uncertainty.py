"""Confidence and prediction bands, from the coefficients' covariance alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..polynomial.series import Basis
from ..support.arrays import Floats

Band = Literal["prediction", "confidence"]


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The noise about a fit, and what it leaves uncertain.

    sigma: the standard deviation of a row of average weight.
    residual_freedom: the rows less the effective number of coefficients.
    factor: L, (n_terms, k), lower triangular. The Chebyshev coefficients have covariance σ²·L·L'.
    """

    sigma: float
    residual_freedom: float
    factor: Floats

    @np.errstate(over="ignore", invalid="ignore")
    def half_widths(
        self, basis: Basis, x: Floats, level: float, band: Band, doubts: Floats | float = 0.0
    ) -> Floats:
        """Student's t times the standard deviation of the fit at x, or of a new row there.

        `doubts` is a further standard deviation for each row.
        """
        from scipy.special import stdtrit

        variances = np.empty(x.shape[1])
        for rows, block in basis.blocks(x):
            variances[rows] = np.square(self.factor.T @ block).sum(axis=0)
        quantile = -float(stdtrit(self.residual_freedom, (1 - level) / 2))
        deviations = self.sigma * np.sqrt(variances + (band == "prediction"))
        return np.asarray(quantile * np.hypot(deviations, doubts))
