"""Each feature's share of the fitted function's variance: its Sobol indices."""

import math
from dataclasses import dataclass

import numpy as np

from ...features.transforms import Transform, restored, transformed
from ...support.arrays import Floats
from ..predictor import Predictor
from ..scores import Keyed
from .anova import Decomposition, Distribution, Parts
from .parts import Split, scattered

# Under a transform, this many panels are evenly spaced on each scale, so that each is short on
# both, and each has this many nodes more.
_PANELS, _MORE_NODES = 32, 12
# Years of daily cycles would need more nodes than this, and get an even sample of as many.
_MOST_NODES = 20_000


@dataclass(frozen=True)
class Sensitivity(Keyed):
    """The share that the feature explains alone, and with all its interactions."""

    feature: str
    first: float
    total: float


@np.errstate(all="ignore")
def sensitivity_of(predictor: Predictor) -> tuple[Sensitivity, ...] | None:
    """For independent features as `uniform` gives them, and the equation before its bounds.

    None for a transformed target, as the predictions are then no sum of products, and for a range
    that holds a reciprocal's pole. A constant has indices of 0.
    """
    features, domain, firsts = predictor.features, predictor.domain, predictor.encoder.firsts
    poles = [
        own.transform and not own.transform.increasing and domain.lower[at] < 0 < domain.upper[at]
        for own, at in zip(features, firsts, strict=True)
    ]
    if predictor.encoder.target_transform is not None or any(poles):
        return None
    parts, distributions = (
        Parts.of(predictor),
        [uniform(predictor, p) for p in range(len(features))],
    )
    deviations = Decomposition.of(parts, parts.means(distributions)).deviations(distributions)
    whole, indices = math.hypot(*deviations.values()) or 1.0, np.zeros((len(features), 2))
    for places, deviation in deviations.items():
        indices[list(places)] += (deviation / whole) ** 2 * np.array([len(places) == 1, 1])
    if not np.isfinite(indices).all():
        return None
    return tuple(
        Sensitivity(f.name, *own) for f, own in zip(features, indices.tolist(), strict=True)
    )


def uniform(predictor: Predictor, place: int) -> Distribution:
    """Text at its training shares, or Gauss's rule for a number that is uniform over its range in
    its own units, and never blank.
    """
    feature, at = predictor.features[place], int(predictor.encoder.firsts[place])
    lower, upper = predictor.domain.lower[at], predictor.domain.upper[at]
    if feature.kind == "text":
        values, chances = np.arange(len(feature.shares), dtype=float), np.array(feature.shares)
    elif lower == upper:
        values, chances = np.array([lower]), np.ones(1)
    else:
        values, chances = _quadrature(
            Split.of(predictor.expansion, at), feature.transform, lower, upper
        )
    x = np.zeros((at + 1 + feature.marks_blanks, len(values)))
    x[at] = values
    return x, chances / chances.sum()


def _quadrature(
    split: Split, transform: Transform | None, lower: float, upper: float
) -> tuple[Floats, Floats]:
    """Values of the variable, and their weights."""
    nodes, weights = np.polynomial.legendre.leggauss(
        split.order + 1 + _MORE_NODES * bool(transform)
    )
    sampled = split.count_edges(lower, upper) * len(nodes) > _MOST_NODES
    edges = np.array([lower, upper]) if sampled else split.edges(lower, upper)
    if transform:
        edges = restored(transform, np.append(edges, np.linspace(lower, upper, _PANELS + 1)))
        edges = edges[np.isfinite(edges)]
        edges = np.union1d(edges, np.linspace(edges.min(), edges.max(), _PANELS + 1))
    if sampled:
        shares = scattered(_MOST_NODES**2, _MOST_NODES) / _MOST_NODES**2
        return transformed(transform, edges[0] + np.ptp(edges) * shares), np.ones(len(shares))
    halves = np.diff(edges)[:, None] / 2
    values = (edges[:-1, None] + halves * (1 + nodes)).ravel()
    return transformed(transform, values), (halves * weights).ravel()
