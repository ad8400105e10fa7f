"""A model's derivatives and integrals, in the user's own units."""

from collections.abc import Sequence

import numpy as np

from ...errors import DataError
from ...features.columns import Feature, Values, missing
from ...features.transforms import restored, transformed
from ...support.arrays import Floats
from ...terms.design import products
from ...terms.expansion import Expansion
from ..predictor import Predictor
from .parts import STEP, Split, blocks_of, settled, stepped

# Gauss's rule with this many nodes is exact up to degree 127, above any that can be fitted.
_NODES = 64
# Under a transform, the stretches are cut further, into at least this many of one length in z.
_PANELS = 32
# Under a transform or bounds, a stretch is halved until that changes the whole by this share.
_AGREEMENT = 1e-13
# Float64 can tell no more halvings apart, and more stretches than this are chasing rounding.
_MOST_HALVINGS, _MOST_STRETCHES = 60, 1000


def derivatives(expansion: Expansion, x: Floats) -> Floats:
    """The derivative by each variable, shaped as x, by the product rule."""
    design, n_codes = expansion.design, expansion.design.firsts[-1]
    # A product for each function of each term, in which that function gives way to its slope.
    terms, places = np.nonzero(design.terms)
    codes, each = design.terms[terms], np.arange(len(terms))
    coef = np.zeros((len(x), len(terms)))
    coef[design.variables[codes[each, places]], each] = expansion.coef[terms]
    codes[each, places] += n_codes
    found = np.empty(x.shape)
    for rows in blocks_of(x.shape[1], len(terms) + 2 * n_codes):
        functions = stepped(design, x[:, rows])
        slopes = np.zeros_like(functions)
        for factor, first in zip(design.factors, design.firsts.tolist(), strict=False):
            nearest = factor.nearest(own := x[factor.variable, rows])
            # Past its range a function's value stays, and only its rise goes on.
            past = np.abs(own - nearest) > 0
            share = (
                np.where(past, 1j * STEP * factor.tangent, 1)
                if factor.tangent and past.any()
                else ~past
            )
            slopes[first : first + factor.size] = factor.slopes(nearest) * share
        found[:, rows] = settled(coef @ products(np.vstack([functions, slopes]), codes))
    return found


def numeric_places(predictor: Predictor) -> list[int]:
    """The places of the features that are numbers or dates."""
    return [place for place, feature in enumerate(predictor.features) if feature.kind != "text"]


@np.errstate(all="ignore")
def gradient(predictor: Predictor, columns: Sequence[Values]) -> Floats:
    """The derivative of the prediction by each numeric feature, (n_rows, n_numeric).

    It follows the extrapolation, is per day for a date, and at a break is the lower piece's.
    It is 0 where a bound holds the prediction.
    A feature also acts through the blanks that are filled from it. A blank's own is NaN.
    """
    encoder, places = predictor.encoder, numeric_places(predictor)
    x, predicted = encoder.encode(columns).x, predictor.predict(columns).values
    slopes = derivatives(predictor.expansion, x)[encoder.firsts[places]].T
    if np.isfinite(predictor.bounds).any():
        slopes[predictor.fitted(x) != predictor.expansion(x)] = 0
    through_fills = np.zeros((len(columns), len(predicted)))
    for column, place in zip(slopes.T, places, strict=True):
        feature, gaps = encoder.features[place], missing(columns[place])
        values = encoder.filled(place, columns, gaps)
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
    # The integrand is smooth between two edges, but for where it meets a bound.
    cuts = Split.of(predictor.expansion, 0).edges(min(first, last), max(first, last))
    if transform:
        cuts = restored(transform, np.append(cuts, np.linspace(first, last, _PANELS + 1)))
    cuts = np.union1d(cuts.clip(ends.min(), ends.max()), ends)
    lower, upper = cuts[:-1], cuts[1:]
    areas, total = _areas(predictor, lower, upper), 0.0
    for _ in range(
        _MOST_HALVINGS if encoder.transforms or np.isfinite(predictor.bounds).any() else 0
    ):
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
    return total if end >= start else -total


@np.errstate(all="ignore")
def _areas(predictor: Predictor, lower: Floats, upper: Floats) -> Floats:
    """Gauss's rule on each stretch of the feature. NaN where the prediction has a pole."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    halves, encoder = (upper - lower)[:, None] / 2, predictor.encoder
    # The ends have no weight, and are there to show a pole next to them.
    places = lower[:, None] + halves * np.concatenate([[0], 1 + nodes, [2]])
    x = np.zeros((len(encoder.owners), places.size))
    x[0] = transformed(predictor.features[0].transform, places.ravel())
    z = predictor.fitted(x).reshape(places.shape)
    terms = encoder.decode_target(z[:, 1:-1]) * halves * weights
    if encoder.target_transform and not encoder.target_transform.increasing:
        terms[(z.min(axis=1) <= 0) & (z.max(axis=1) >= 0)] = np.nan
    return np.asarray(terms.sum(axis=1))
