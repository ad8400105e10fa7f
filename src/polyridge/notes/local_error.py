"""The size of the errors at a typical row, where one RMSE in the target's units would mislead."""

import numpy as np

from ..model.fit_result import FitResult
from ..support.arrays import Floats

# The share of normal errors that lie within one standard deviation.
_ONE_SIGMA = 0.683
# One RMSE describes a curve whose errors at its two ends are within this factor of each other.
_EVEN = 3
# Over less than this range of the target, a percentage says no more than an RMSE.
_DECADE = 10


@np.errstate(all="ignore")
def relative_error(result: FitResult) -> float | None:
    """A typical row's error as a share of its prediction, if errors are in proportion to that."""
    if (found := _at_typical_rows(result)) is None:
        return None
    transform, (z, deviations) = result.predictor.encoder.target_transform, found
    y = result.predictor.encoder.decode_target(z)
    errors = deviations / np.abs(transform.slope(y) if transform else 1)
    shares = errors / np.abs(y)
    logged = transform and transform.kind.startswith("log") and abs(transform.shift) < y[1] / 10
    weighting = result.predictor.weighting
    proportional = logged or (weighting and weighting.name == "1/y^2")
    if len(result.features) == 1 and y.max() > _DECADE * y.min() > 0:
        absolute, relative = (each.max() / each.min() for each in (errors, shares))
        proportional = proportional or absolute > max(_EVEN, relative**2)
    return float(shares[1]) if proportional and 0 < shares[1] < np.inf else None


@np.errstate(all="ignore")
def shortfall(result: FitResult) -> tuple[float, float] | None:
    """A typical prediction and the mean there, under a target's transform that the user named."""
    noise, transform = result.predictor.uncertainty, result.predictor.encoder.target_transform
    chosen = any(f"{result.target}=" in (choice.flag or "") for choice in result.choices)
    if not (noise and transform) or noise.bias or chosen:
        return None
    if (found := _at_typical_rows(result, with_curve=False)) is None:
        return None
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    values = transform.inverse(found[0][1] + found[1][1] * nodes)
    mean = float(np.average(values, weights=weights))
    return (float(values[2]), mean) if np.isfinite(mean) and values[2] != mean else None


def _at_typical_rows(result: FitResult, with_curve: bool = True) -> tuple[Floats, Floats] | None:
    """On the transformed scale, the fit and a new row's standard deviation, as the intervals have
    it, where every variable is at its 1% quantile, its median and its 99% quantile.
    """
    predictor, noise = result.predictor, result.predictor.uncertainty
    if noise is None or result.typical is None:
        return None
    x = np.ascontiguousarray(result.typical.T)
    z = predictor.fitted(x)
    sigma = (
        noise.profile.scale(x, z) * noise.profile.tail(_ONE_SIGMA) if noise.profile else noise.sigma
    )
    # The mean leverage stands for the curve's own variance, which is then in step with the noise.
    variances = predictor.noise_of(x, z, None) * (1 + with_curve * result.freedom / result.rows)
    return z, np.ones(3) * sigma * np.sqrt(variances)
