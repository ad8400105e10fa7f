"""A model's derivatives and integrals, in the user's own units."""

from collections.abc import Sequence

import numpy as np

from ...errors import DataError
from ...features.columns import Feature, Values, missing
from ...features.transforms import restored, transformed
from ...support.arrays import Floats
from ...terms.polynomial.series import Series
from ..predictor import Predictor

# Gauss's rule with this many nodes is exact up to degree 127, above any that can be fitted.
_NODES = 64
# Under a transform, a stretch is halved until that changes this share of the whole, or less.
_AGREEMENT = 1e-13
# Float64 can tell no more halvings apart, and more stretches than this are chasing rounding.
_MOST_HALVINGS, _MOST_STRETCHES = 60, 1000


def derivative(series: Series, at: int) -> Series:
    """∂f/∂x for one input, on the same basis.

    T_k' = 2k·(T_{k−1} + T_{k−3} + …), where T_0 counts half.
    """
    rows = [tuple(row) for row in series.basis.terms.powers.tolist()]
    index, coef = {row: place for place, row in enumerate(rows)}, np.zeros(len(rows))
    for row, value in zip(rows, series.cheb_coef.tolist(), strict=True):
        for order in range(row[at] - 1, -1, -2):
            coef[index[*row[:at], order, *row[at + 1 :]]] += value * row[at] * (1 + (order > 0))
    return Series(series.basis, coef / series.basis.domain.half[at])


def numeric_places(predictor: Predictor) -> list[int]:
    """The places of the features that are numbers or dates."""
    return [place for place, feature in enumerate(predictor.features) if feature.kind != "text"]


@np.errstate(all="ignore")
def gradient(predictor: Predictor, columns: Sequence[Values]) -> Floats:
    """The derivative of the prediction by each numeric feature, (n_rows, n_numeric).

    It follows the extrapolation, is per day for a date, and at a break is the lower piece's.
    A feature also acts through the blanks that are filled from it. A blank's own is NaN.
    """
    encoder, curve, domain = predictor.encoder, predictor.curve, predictor.domain
    x, predicted = encoder.encode(columns).x, predictor.predict(columns).values
    places, owners = numeric_places(predictor), curve.owners(x)
    slopes = np.empty((len(predicted), len(places)))
    through_fills = np.zeros((len(columns), len(predicted)))
    for column, place in zip(slopes.T, places, strict=True):
        at, feature, gaps = (
            int(encoder.firsts[place]),
            encoder.features[place],
            missing(columns[place]),
        )
        values = encoder.filled(place, columns, gaps)
        outside = (x[at] < domain.lower[at]) | (x[at] > domain.upper[at])
        # Past its own range, a tangent keeps the slope that it had at the nearest point.
        held = np.where(outside, domain.nearest(x), x) if curve.extrapolation == "linear" else x
        for own, piece in enumerate(curve.pieces):
            column[owners == own] = derivative(piece, at)(held[:, owners == own])
        if curve.extrapolation == "constant":
            column[outside] = 0
        if feature.transform:
            column *= feature.transform.slope(values)
        if gaps is not None:
            if feature.fill_range:
                moving = gaps & (feature.fill_range[0] < values) & (values < feature.fill_range[1])
                for other, slope in feature.fill_slopes:
                    through_fills[other, moving] += slope * column[moving]
            column[gaps] = np.nan
    slopes += through_fills[places].T
    slopes[np.isnan(predicted)] = np.nan
    if encoder.target_transform:
        slopes /= encoder.target_transform.slope(predicted)[:, None]
    return slopes


def only_feature(predictor: Predictor) -> Feature:
    """The feature that an integral runs over."""
    if len(predictor.features) != 1 or predictor.features[0].kind == "text":
        names = ", ".join(repr(feature.name) for feature in predictor.features)
        raise DataError(
            f"An integral takes a model of one feature, a number or a date, and this one has "
            f"{names}. Fit again with one such feature."
        )
    return predictor.features[0]


def integral(predictor: Predictor, start: float, end: float) -> float:
    """The integral of the prediction over the one feature, from `start` to `end`."""
    feature, encoder = only_feature(predictor), predictor.encoder
    ends, transform = np.array([start, end]), feature.transform
    predictor.predict([ends])  # This refuses to extrapolate if the model does.
    first, last = transformed(transform, ends)
    if transform and (np.isnan(first + last) or (not transform.increasing and first * last < 0)):
        raise DataError(
            f"The model uses {transform.label(feature.name)}, so {feature.name!r} must be "
            f"{transform.needs} all the way from {start:g} to {end:g}."
        )
    # The integrand is smooth between the breaks and the ends of the range.
    domain = predictor.domain
    cuts = np.concatenate([[first, last, domain.lower[0], domain.upper[0]], predictor.curve.breaks])
    cuts = np.unique(cuts.clip(min(first, last), max(first, last)))
    lower, upper = cuts[:-1], cuts[1:]
    areas, total = _areas(predictor, lower, upper), 0.0
    for _ in range(_MOST_HALVINGS if encoder.transforms else 0):
        middle = lower / 2 + upper / 2
        lower, upper = np.append(lower, middle), np.append(middle, upper)
        halves = _areas(predictor, lower, upper)
        change = np.abs(halves.reshape(2, -1).sum(axis=0) - areas)
        rough = np.tile(change > _AGREEMENT * (abs(total) + np.abs(halves).sum()), 2)
        total += float(halves[~rough].sum())
        lower, upper, areas = lower[rough], upper[rough], halves[rough]
        if not 0 < len(areas) <= _MOST_STRETCHES:
            break
    total += float(areas.sum())
    if not np.isfinite(total):
        raise DataError(
            f"The prediction is unbounded between {start:g} and {end:g}, so it has no integral "
            "there. Integrate over a shorter stretch."
        )
    return total if last >= first else -total


@np.errstate(all="ignore")
def _areas(predictor: Predictor, lower: Floats, upper: Floats) -> Floats:
    """Gauss's rule on each stretch of the first input. NaN where the prediction has a pole."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    halves, encoder = (upper - lower)[:, None] / 2, predictor.encoder
    # The ends have no weight, and are there to show a pole next to them.
    places = lower[:, None] + halves * np.concatenate([[0], 1 + nodes, [2]])
    x = np.zeros((len(encoder.inputs), places.size))
    x[0] = places.ravel()
    z = predictor.curve(x).reshape(places.shape)
    terms = encoder.decode_target(z[:, 1:-1]) * halves * weights
    if transform := predictor.features[0].transform:
        terms /= transform.slope(restored(transform, places[:, 1:-1]))
    if encoder.target_transform and not encoder.target_transform.increasing:
        terms[(z.min(axis=1) <= 0) & (z.max(axis=1) >= 0)] = np.nan
    return np.asarray(terms.sum(axis=1))
