"""Each feature's share of the fitted function's variance: its Sobol indices."""

from dataclasses import dataclass

import numpy as np

from ...features.transforms import Transform
from ...support.arrays import Floats
from ..predictor import Predictor
from ..scores import Keyed

# Enough panels, and nodes in each, for the square of a polynomial of degree 100.
_PANELS, _NODES = 32, 24


@dataclass(frozen=True)
class Sensitivity(Keyed):
    """The share that the feature explains alone, and with all its interactions."""

    feature: str
    first: float
    total: float


def sensitivity_of(predictor: Predictor) -> tuple[Sensitivity, ...] | None:
    """For features that are uniform in their own units, and never blank.

    None for a transformed target, as the predictions are then no polynomial.
    """
    from ...terms.polynomial.sobol import sobol_indices

    encoder, features = predictor.encoder, predictor.encoder.features
    if encoder.target_transform is not None:
        return None
    if len(predictor.pieces) > 1:
        return (Sensitivity(features[0].name, 1.0, 1.0),)
    series, owners = predictor.curve.series, encoder.owners.tolist()
    shares = {at: own.shares for at, own in enumerate(features) if own.kind == "text"}
    quadratures, domain = {}, series.basis.domain
    for at, (feature, first) in enumerate(zip(features, encoder.firsts.tolist(), strict=True)):
        if feature.marks_blanks:
            # The blank's indicator becomes a further feature, which is always off.
            owners[first + 1] = len(features) + at
            shares[len(features) + at] = (1.0, 0.0)
        if feature.transform and domain.lower[first] < domain.upper[first]:
            if not feature.transform.increasing and domain.lower[first] < 0 < domain.upper[first]:
                return None  # The range holds the reciprocal's pole.
            quadratures[at] = _uniform_before(
                feature.transform, domain.lower[first], domain.upper[first]
            )
    indices = np.array(sobol_indices(series, owners, shares, quadratures))[:, : len(features)]
    if not np.isfinite(indices).all():
        return None
    return tuple(
        Sensitivity(feature.name, first, total)
        for feature, (first, total) in zip(features, indices.T.tolist(), strict=True)
    )


def _uniform_before(transform: Transform, lower: float, upper: float) -> tuple[Floats, Floats]:
    """Gauss's nodes and weights for a transformed feature that is uniform in its own units.

    Panels are evenly spaced on both scales, so that each is short on both.
    """
    edges = np.sort(transform.inverse(np.linspace(lower, upper, _PANELS + 1)))
    edges = np.union1d(edges, np.linspace(edges[0], edges[-1], _PANELS + 1))
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    halves = np.diff(edges)[:, None] / 2
    values = transform.forward((edges[:-1, None] + halves * (1 + nodes)).ravel())
    return values, (halves * weights).ravel()
