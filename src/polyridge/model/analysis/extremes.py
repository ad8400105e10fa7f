"""Where a model is least and greatest, within the ranges of its features.

With one feature the answer is exact: it lies at an end, a break or a root of the slope. With
several, many starting points each move to the best place on a fine grid of one feature after
another, which lets them cross valleys. The best are then polished along all features together.
"""

from typing import Any

import numpy as np

from ...errors import DataError
from ...features.columns import BLANK
from ...support.arrays import Floats, Ints
from ...terms.expansion import Expansion
from ..predictor import Predictor
from .calculus import derivatives, numeric_places
from .inverse import own_path
from .parts import Split, terms_in
from .sections import EPSILON

# Of this many random points, the best and as many others start. The best few are then polished.
_DRAWN, _STARTS, _POLISHED = 20_000, 100, 6
# By then each start is in the basin where it will stay.
_SWEEPS = 5
# A grid has at most this many places, which only years of daily cycles come to.
_MOST_PLACES = 5000
# The far side of a jump is tried this share of half the range from it, or for a date a second.
_ASIDE, _SECOND = 1e-9, 1 / 86400
# Newton's method takes at most this many steps, each at the best of these lengths, and takes the
# curvature from slopes that are this share of half the range apart.
_NEWTON_STEPS, _LENGTHS, _NUDGE = 30, 0.5 ** np.arange(16), 1e-7


def extremes(predictor: Predictor) -> dict[str, dict[str, Any]]:
    """{"minimum": {"at": {feature: value}, "value": …}, "maximum": …}. A date is ISO text."""
    splits = [Split.of(terms_in(predictor.expansion, at), at) for at in predictor.encoder.firsts]
    grids = {split: _grid(predictor, split) for split in splits}
    x = np.column_stack([_highest(predictor, grids, sign) for sign in (-1, 1)])
    transform, z = predictor.encoder.target_transform, predictor.fitted(x)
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
            at[feature.name] = feature.levels[int(point[predictor.encoder.firsts[place]])]
        else:
            value = float(predictor.encoder.decode(place, point[:, None])[0])
            at[feature.name] = feature.written(value) if feature.kind == "date" else value
    return at


def _grid(predictor: Predictor, split: Split) -> Floats:
    """The values to try for one feature's variable. A blank cannot be set."""
    domain, feature = predictor.domain, predictor.features[predictor.encoder.owners[split.at]]
    if feature.kind == "text":
        return np.array(
            [c for c, level in enumerate(feature.levels) if level != BLANK] or [0], float
        )
    lower, upper = domain.lower[split.at], domain.upper[split.at]
    cuts = split.edges(lower, upper)[1:-1]
    if len(predictor.features) == 1:
        places = np.unique(own_path(predictor).knots)
    else:
        places, cuts = split.grid(lower, upper, _MOST_PLACES), cuts[:_MOST_PLACES]
    aside = _SECOND if feature.kind == "date" else _ASIDE * domain.half[split.at]
    return np.concatenate([places, cuts - aside, cuts + aside]).clip(lower, upper)


def _highest(predictor: Predictor, grids: dict[Split, Floats], sign: int) -> Floats:
    """The variables at which sign times the curve is greatest."""
    domain, design, several = predictor.domain, predictor.expansion.design, len(grids) > 1
    # The constant, which may be huge, would only hide differences.
    curve = Expansion(design, sign * predictor.expansion.coef * design.terms.any(axis=1))
    random, x = np.random.default_rng(0), np.zeros((len(domain.lower), _DRAWN if several else 1))
    for split, grid in grids.items():
        # A grid crowds near its ends, where polynomials have their extremes.
        x[split.at] = random.choice(grid, x.shape[1])
    x = np.hstack([x[:, np.argsort(-curve(x))[:_STARTS]], x[:, 1:_STARTS]])
    for _ in range(_SWEEPS if several else 1):
        for split, grid in grids.items():
            x[split.at] = grid[(sign * split.table(split.amounts(x), grid)).argmax(axis=0)]
    x = x[:, np.argsort(-curve(x), kind="stable")]
    if several:
        # Starts that have met are polished once.
        firsts = np.unique(domain.mapped(x).round(1), axis=1, return_index=True)[1]
        moving = predictor.encoder.firsts[numeric_places(predictor)]
        starts = x[:, np.sort(firsts)[:_POLISHED]].T
        x = np.column_stack([_polished(predictor, curve, moving, start) for start in starts])
    return np.asarray(x[:, curve(x).argmax()])


def _polished(predictor: Predictor, curve: Expansion, moving: Ints, point: Floats) -> Floats:
    """The nearest local maximum, by Newton's method with the curvatures made negative."""
    domain, rounding = predictor.domain, 4 * EPSILON * np.abs(curve.coef).sum()
    half, each = domain.half[moving], np.arange(len(moving))
    for _ in range(_NEWTON_STEPS):
        x = np.tile(point[:, None], 2 * len(moving))
        x[moving, each] -= _NUDGE * half
        x[moving, each + len(moving)] += _NUDGE * half
        x = np.column_stack([domain.nearest(x), point])
        slopes = derivatives(curve, x)[moving] * half[:, None]
        below, above, slope = slopes[:, each], slopes[:, each + len(moving)], slopes[:, -1]
        # A feature stays at an end that holds it back, and on a kink.
        held = point[moving] == np.where(slope > 0, domain.upper[moving], domain.lower[moving])
        held |= np.abs(above - below).diagonal() > _NUDGE**0.5 * np.abs(curve.coef).sum()
        if not len(free := np.flatnonzero(~held & (slope != 0))):
            break
        apart = (x[moving, each + len(moving)] - x[moving, each]) / half
        hessian = (above - below)[np.ix_(free, free)] / np.maximum(apart[free], EPSILON)
        curvatures, axes = np.linalg.eigh(hessian / 2 + hessian.T / 2)
        along = axes.T @ slope[free]
        # No step is longer than half the range.
        step = axes @ (along / np.maximum(np.abs(curvatures), np.abs(along) + rounding))
        x = np.tile(point[:, None], len(_LENGTHS) + 1)
        x[moving[free], :-1] += np.outer(step * half[free], _LENGTHS)
        x = domain.nearest(x)
        heights = curve(x)
        # Near the top, heights differ by rounding alone, and the whole step is the best.
        point = x[:, (heights >= heights.max() - rounding).argmax()]
        if heights.max() <= heights[-1] + rounding:
            break
    return np.asarray(point)
