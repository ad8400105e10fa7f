"""From y back to x, for a model of one feature."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from ..errors import DataError
from ..polynomial.series import Series
from ..selection.scores import Keyed
from ..support.arrays import Floats
from .fit_result import FitResult

# The band is searched on this many points in range, and as many on each side out to _FAR ranges.
_GRID = 4000
_FAR = 1e9


@dataclass(frozen=True)
class Root(Keyed):
    """An x that gives y, and the stretch around it where y lies within the prediction band.

    A limit is None if it is unbounded or was not asked for.
    """

    x: float
    lower: float | None = None
    upper: float | None = None


def invert(result: FitResult, y: float, level: float | None) -> list[Root]:
    """Every solution of f(x) = y in the training range, ascending."""
    if len(result.features) != 1 or result.features[0].kind == "text":
        names = ", ".join(repr(feature.name) for feature in result.features)
        raise DataError(
            f"Finding x from y takes a model of one feature, a number or a date, and this one has "
            f"{names}. Fit again with one such feature."
        )
    series = result.predictor.curve.series
    knots = _knots(series)
    gaps = series(knots[None]) - y
    gaps[np.abs(gaps) <= _rounding(series)] = 0
    if len(knots) > 1 and not gaps.any():
        raise DataError(
            f"The model is the constant {y:g}, so every x gives it. "
            "Fit again with a degree of 1 or more."
        )
    # The curve is monotonic between knots, so each stretch holds one root at most.
    roots = knots[gaps == 0].tolist()
    for left in np.flatnonzero(np.sign(gaps[:-1]) * np.sign(gaps[1:]) < 0):
        roots.append(_bisect(lambda x: series(x[None]) - y, knots[left], knots[left + 1]))
    if level is None or result.predictor.uncertainty is None:
        return [Root(x) for x in sorted(roots)]
    return [Root(x, *_limits(result, x, y, level)) for x in sorted(roots)]


def remarks(result: FitResult, y: float, roots: list[Root]) -> list[str]:
    """What a user must know beside the roots: that there are none or several, or that f turns."""
    feature, series = result.features[0], result.predictor.curve.series
    knots = _knots(series)
    span = f"{feature.written(knots[0])} to {feature.written(knots[-1])}"
    said = []
    if not roots:
        values = series(knots[None])
        said.append(
            f"No {feature.name} from {span} gives {y:g}: over that range the curve runs from "
            f"{values.min():.6g} to {values.max():.6g}."
        )
    elif len(roots) > 1:
        count = "Two" if len(roots) == 2 else len(roots)
        said.append(f"{count} values of {feature.name} give {y:g}.")
    if turn := turning_remark(result):
        said.append(turn)
    return said


def turning_remark(result: FitResult) -> str | None:
    feature, turns = result.features[0], _knots(result.predictor.curve.series)[1:-1]
    if not len(turns):
        return None
    within = result.predictor.curve.series.basis.domain.half[0] / 1e4
    places = ", ".join(feature.written(turn, within) for turn in turns[:5])
    return (
        f"The curve turns inside its range, at {feature.name} = {places}{', …' * (len(turns) > 5)}"
        f", so one value of {result.target} can come from several of {feature.name}."
    )


def _rounding(series: Series) -> float:
    return float(4 * np.finfo(np.float64).eps * np.abs(series.cheb_coef).sum())


def _knots(series: Series) -> Floats:
    """The ends of the range and, between them, the points where the curve turns."""
    domain = series.basis.domain
    slope = chebyshev.chebder(series.cheb_coef / (np.abs(series.cheb_coef).max() or 1))
    # Real parts of complex roots do no harm here, and keep a root that rounding made complex.
    u = chebyshev.chebroots(chebyshev.chebtrim(slope, 1e-15 * np.abs(slope).max())).real
    inner = np.clip(domain.centre + domain.half * u, domain.lower, domain.upper)
    points = np.unique(np.concatenate([domain.lower, inner, domain.upper]))
    rises = np.diff(series(points[None]))
    moving = np.flatnonzero(np.abs(rises) > _rounding(series))
    turns = moving[1:][np.diff(np.sign(rises[moving])) != 0]
    return np.unique([points[0], *points[turns], points[-1]])


def _bisect(function: Callable[[Floats], Floats], start: float, end: float) -> float:
    """Where the function first changes sign, from start to end, to float64's resolution."""
    # Each round keeps one of 256 parts, so ten rounds leave 2⁻⁸⁰ of the stretch.
    for _ in range(10):
        points = np.linspace(start, end, 257)
        values = function(points)
        past = max(1, int((np.sign(values) != np.sign(values[0])).argmax()))
        start, end = points[past - 1], points[past]
    return float(start if abs(values[past - 1]) < abs(values[past]) else end)


def _limits(result: FitResult, root: float, y: float, level: float) -> list[float | None]:
    """Walk out from the root each way until y leaves the band, extrapolating as the model does."""
    series, noise = result.predictor.curve.series, result.predictor.uncertainty
    assert noise is not None
    domain = series.basis.domain

    def beyond_band(x: Floats) -> Floats:
        half = noise.half_widths(result.predictor.curve, x[None], level, 1.0)
        with np.errstate(invalid="ignore"):
            return np.abs(series(x[None]) - y) - half - _rounding(series)

    limits: list[float | None] = []
    for edge, direction in (domain.lower[0], -1), (domain.upper[0], 1):
        path = np.linspace(root, edge, _GRID)
        if series.basis.extrapolation != "error":
            steps = direction * domain.half[0] * np.geomspace(1 / _GRID, _FAR, _GRID)
            path = np.concatenate([path, edge + steps])
        left = np.flatnonzero(beyond_band(path)[1:] > 0)
        limits.append(_bisect(beyond_band, *path[left[0] : left[0] + 2]) if len(left) else None)
    return limits
