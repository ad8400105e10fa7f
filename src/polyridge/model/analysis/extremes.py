"""Where a model is least and greatest, within the ranges of its features.

Along one input the answer is exact: it lies at an end, a break or a root of the slope. With several
features, many starting points each move to the exact optimum of one feature after another, which
lets them cross valleys, and the best are then polished along all inputs together.
"""

from typing import Any

import numpy as np

from ...errors import DataError
from ...features.columns import BLANK, Feature
from ...support.arrays import Floats
from ...terms.polynomial.series import Series
from ..predictor import Predictor
from .calculus import derivative, numeric_places
from .roots import Path

# Of this many random points, the best and as many others start. The best few are then polished.
_DRAWN, _STARTS, _POLISHED = 20_000, 100, 6
# By then each start is in the basin where it will stay.
_SWEEPS = 5
# Newton's method doubles the digits that the polish leaves, which are half of them.
_NEWTON_STEPS = 2


def extremes(predictor: Predictor) -> dict[str, dict[str, Any]]:
    """{"minimum": {"at": {feature: value}, "value": …}, "maximum": …}. A date is ISO text."""
    x = np.column_stack([_highest(predictor, -1), _highest(predictor, 1)])
    transform, z = predictor.encoder.target_transform, predictor.curve(x)
    if transform and not transform.increasing:
        if z[0] <= 0 <= z[1]:
            raise DataError(
                f"The fitted {transform.label(predictor.encoder.target)} passes through 0 within "
                "the ranges, so the prediction is unbounded. Fit again with another transform."
            )
        x = x[:, ::-1]
    return {
        name: {"at": _described(predictor, point), "value": float(value)}
        for name, point, value in zip(
            ("minimum", "maximum"), x.T, predictor.evaluate(x), strict=True
        )
    }


def _described(predictor: Predictor, point: Floats) -> dict[str, float | str]:
    at: dict[str, float | str] = {}
    for place, feature in enumerate(predictor.features):
        if feature.kind == "text":
            own = point[predictor.encoder.owners == place]
            at[feature.name] = feature.levels[int(np.append(0.5, own).argmax())]
        else:
            value = float(predictor.encoder.decode(place, point[:, None])[0])
            at[feature.name] = feature.written(value) if feature.kind == "date" else value
    return at


def _levels(feature: Feature) -> Floats:
    """The inputs of each level that can be set, (n_inputs, n_levels). A blank cannot."""
    named = [level != BLANK or len(feature.levels) == 1 for level in feature.levels]
    return np.eye(len(feature.levels))[1:, named]


def _highest(predictor: Predictor, sign: int) -> Floats:
    """The inputs at which sign times the curve is greatest."""
    encoder, curve, domain = predictor.encoder, predictor.curve, predictor.domain
    several = len(predictor.features) > 1
    moving = encoder.firsts[numeric_places(predictor)]
    texts = {place: _levels(f) for place, f in enumerate(predictor.features) if f.kind == "text"}
    random, count = np.random.default_rng(0), _DRAWN if several else 1
    x = np.zeros((len(encoder.inputs), count))
    # Polynomials have their extremes near the ends, so points crowd there, and some lie on them.
    u = (1.2 * np.cos(random.uniform(0, np.pi, (len(moving), count)))).clip(-1, 1)
    x[moving] = domain.centre[moving, None] + domain.half[moving, None] * u
    for place, levels in texts.items():
        x[encoder.owners == place] = levels[:, random.integers(levels.shape[1], size=count)]
    x = domain.nearest(x)
    x = np.hstack([x[:, np.argsort(-sign * curve(x))[:_STARTS]], x[:, 1:_STARTS]])

    for _ in range(_SWEEPS if several else 1):
        for at in moving.tolist():
            path = Path(curve, at, x)
            x[at] = np.take_along_axis(path.knots, (sign * path.heights).argmax(axis=0)[None], 0)
        for place, levels in texts.items():
            own, heights = encoder.owners == place, []
            for inputs in levels.T:
                x[own] = inputs[:, None]
                heights.append(sign * curve(x))
            x[own] = levels[:, np.argmax(heights, axis=0)]
    x = x[:, np.argsort(-sign * curve(x), kind="stable")]
    if len(moving) > 1:
        # Starts that have met are polished once.
        firsts = np.unique(domain.mapped(x).round(1), axis=1, return_index=True)[1]
        starts = x[:, np.sort(firsts)[:_POLISHED]].T
        x = np.column_stack([_polished(curve.series, sign, moving.tolist(), s) for s in starts])
    return np.asarray(x[:, (sign * curve(x)).argmax()])


def _polished(series: Series, sign: int, moving: list[int], start: Floats) -> Floats:
    """The nearest local optimum, by L-BFGS-B and then by Newton's method."""
    from scipy.optimize import minimize

    basis, domain = series.basis, series.basis.domain
    centre, half = domain.centre[moving], domain.half[moving]
    coef = np.append(0, series.cheb_coef[1:])
    falling = Series(basis, -sign * coef / (np.abs(coef).max() or 1))
    slopes = [derivative(falling, at) for at in moving]
    table = np.array([falling.cheb_coef, *(slope.cheb_coef for slope in slopes)])

    def point(u: Floats) -> Floats:
        x = start.copy()
        x[moving] = np.where(np.abs(u) < 1, centre + half * u, u * np.finfo(np.float64).max)
        return domain.nearest(x[:, None])

    def value_and_slopes(u: Floats) -> tuple[float, Floats]:
        found = table @ basis.at(point(u))[:, 0]
        return found[0], found[1:] * half

    u = minimize(
        value_and_slopes,
        ((start[moving] - centre) / half).clip(-1, 1),
        jac=True,
        bounds=[(-1, 1)] * len(moving),
        options={"ftol": 1e-15, "gtol": 1e-10, "maxfun": 200},
    ).x
    free = np.flatnonzero(np.abs(u) < 1)
    bends = [[derivative(slopes[i], moving[j]).cheb_coef for j in free] for i in free]
    for _ in range(_NEWTON_STEPS if len(free) else 0):
        hessian = np.array(bends) @ basis.at(point(u))[:, 0] * np.outer(half[free], half[free])
        step = np.linalg.lstsq(hessian, value_and_slopes(u)[1][free], rcond=1e-10)[0]
        # A long step means that the optimum is too flat for Newton's method to refine.
        if np.abs(step).max() < 1e-4:
            u[free] -= step
    return np.asarray(point(u)[:, 0])
