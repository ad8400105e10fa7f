"""How far a new row, or the curve itself, may lie from a prediction."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..support.arrays import Floats
from ..terms.design import Design
from ..terms.expansion import Expansion
from ..terms.polynomial.domain import Domain

Band = Literal["prediction", "confidence"]
# The levels at which a noise profile records the tails of its errors.
TAIL_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class NoiseProfile:
    """The local size of the errors, for a row of average weight.

    along: the variable that the size follows, or None for the prediction.
    knots, scales: the standard deviation at some points, joined by straight lines.
    tails: at each of TAIL_LEVELS, the errors' quantile over that of a normal distribution.
    blank_variances: pairs of a blank's indicator and what that blank adds to the variance.
    """

    along: int | None
    knots: tuple[float, ...]
    scales: tuple[float, ...]
    tails: tuple[float, ...]
    blank_variances: tuple[tuple[int, float], ...] = ()

    def scale(self, x: Floats, fitted: Floats) -> Floats:
        scale = np.interp(fitted if self.along is None else x[self.along], self.knots, self.scales)
        # As multiples of the local variance, so that no unit is squared.
        added = sum(x[place] * variance for place, variance in self.blank_variances)
        return np.asarray(scale * np.sqrt(1 + added))

    def tail(self, level: float) -> float:
        return float(np.interp(level, TAIL_LEVELS, self.tails))


@dataclass(frozen=True)
class ForecastError:
    """What forecasts missed by, over and above the noise: √(floor² + (rate·distance)²).

    The distance is how far the variable `along` lies past its range. Rows within the range are no
    forecasts. If time is no variable, `along` is None and every row is one.
    """

    along: int | None
    floor: float
    rate: float

    def deviation(self, domain: Domain, x: Floats) -> Floats | float:
        if self.along is None:
            return self.floor
        distance = np.abs(x - domain.nearest(x))[self.along]
        return np.where(distance > 0, np.hypot(self.floor, self.rate * distance), 0.0)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The noise about a fit, and what it leaves uncertain, on the transformed target's scale.

    sigma: the standard deviation of a row of average weight.
    residual_freedom: the residual degrees of freedom, which are infinite if sigma is known.
    factor: L, (n_terms, k), lower triangular. The expansion's coefficients have covariance σ²·L·L'.
    profile: what stands for σ where the noise varies.
    bias: how far the curve was raised, so that it gives the mean once the target's transform is
    undone. A prediction band lies about the curve without that.
    """

    sigma: float
    residual_freedom: float
    factor: Floats
    profile: NoiseProfile | None = None
    forecast: ForecastError | None = None
    bias: float = 0.0

    @property
    def varies(self) -> bool:
        """Whether the width of the intervals follows the local size of the errors."""
        return self.profile is not None and len(self.profile.knots) > 1

    @np.errstate(over="ignore", invalid="ignore")
    def curve_variances(self, design: Design, x: Floats) -> Floats:
        """The variance of the curve at x, over σ². At a training row, that is its leverage."""
        variances = np.empty(x.shape[1])
        for rows, values in design.blocks(x):
            variances[rows] = np.square(self.factor.T @ values).sum(axis=0)
        return variances

    @np.errstate(over="ignore", invalid="ignore")
    def half_widths(
        self,
        curve: Expansion,
        x: Floats,
        level: float,
        noise: Floats | float,
        further: Floats | float = 0.0,
    ) -> Floats:
        """Student's t times the standard deviation of a new row at x about the curve.

        noise: the new row's variance over σ², which is 0 for the curve itself.
        further: another standard deviation for each row, independent of the rest.
        """
        from scipy.special import stdtrit

        quantile = -float(stdtrit(self.residual_freedom, (1 - level) / 2))
        sigma: Floats | float = self.sigma
        if self.profile is not None:
            tail = self.profile.tail(level) if np.any(noise) else 1.0
            sigma = self.profile.scale(x, curve(x)) * tail
        deviations = sigma * np.sqrt(self.curve_variances(curve.design, x) + noise)
        return np.asarray(quantile * np.hypot(deviations, further))
