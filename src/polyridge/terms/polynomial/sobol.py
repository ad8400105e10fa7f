"""Sobol indices of a polynomial, from its coefficients.

Written in functions that are orthonormal under each feature's distribution, a polynomial's
variance is the sum of its squared coefficients, and each square belongs to the features that its
term holds. For a uniform feature those functions are Legendre's polynomials. For a text feature
they are its indicators, orthonormalised in order. Either change of basis only lowers terms to
ones that come earlier in the same feature, so it is applied one feature at a time.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.polynomial import chebyshev, legendre

from ...support.arrays import Floats
from .series import Series

# A term, as (feature, function) pairs in order of feature. Function 0, the constant, is left out.
_Term = tuple[tuple[int, int], ...]


def sobol_indices(
    series: Series,
    owners: Sequence[int],
    shares: Mapping[int, Sequence[float]],
    quadratures: Mapping[int, tuple[Floats, Floats]] | None = None,
) -> tuple[Floats, Floats]:
    """Each feature's first-order and total index, for independent features.

    `owners[i]` is the feature of input i. A numeric feature is uniform over its range. A text
    feature f takes its levels with the chances `shares[f]`, the baseline's first, and its inputs
    are the indicators of the later levels. A numeric feature of another distribution has its
    input's values and their weights in `quadratures`. A constant polynomial has indices of 0.
    """
    n_features = max([*owners, *shares], default=-1) + 1
    powers, domain = series.basis.terms.powers, series.basis.domain
    off_and_on = domain.mapped(np.tile([0.0, 1.0], (len(owners), 1)))
    inputs: dict[int, list[int]] = defaultdict(list)
    for place, feature in enumerate(owners):
        inputs[feature].append(place)

    # Scaled, so that the squares neither overflow nor underflow.
    scale = np.abs(series.cheb_coef[1:]).max(initial=0) or 1.0
    coef: dict[_Term, float] = {}
    for row, value in zip(powers[1:], (series.cheb_coef[1:] / scale).tolist(), strict=True):
        factors = [
            (owners[i], inputs[owners[i]].index(i) + 1 if owners[i] in shares else int(row[i]))
            for i in np.flatnonzero(row).tolist()
        ]
        coef[tuple(sorted(factors))] = value
    for feature, own in inputs.items():
        if feature in shares:
            is_on = np.eye(len(own) + 1, dtype=bool)[1:]
            values = np.where(is_on, off_and_on[own, 1:], off_and_on[own, :1])
            values = np.vstack([np.ones(len(own) + 1), values])
            table = _in_orthonormal(values, np.asarray(shares[feature]))
        else:
            at, degree = own[0], int(powers[:, own[0]].max())
            nodes, weights = legendre.leggauss(degree + 1)
            # The centre is rounded, so the range may not map to the whole of [−1, 1].
            ends = (
                np.array([domain.lower[at], domain.upper[at]]) - domain.centre[at]
            ) / domain.half[at]
            u = ends.mean() + nodes * (ends[1] - ends[0]) / 2
            if quadratures and feature in quadratures:
                x, weights = quadratures[feature]
                u = (x - domain.centre[at]) / domain.half[at]
            table = _in_orthonormal(chebyshev.chebvander(u, degree).T, weights)
            table[:, 1:] *= ends[1] > ends[0]
        coef = _change_basis(coef, feature, table)

    first, total, variance = np.zeros(n_features), np.zeros(n_features), 0.0
    for term, value in coef.items():
        variance += value**2 * bool(term)
        for feature, _ in term:
            total[feature] += value**2
            first[feature] += value**2 * (len(term) == 1)
    return first / (variance or 1.0), total / (variance or 1.0)


def _in_orthonormal(values: Floats, weights: Floats) -> Floats:
    """Entry (a, b) is the share of orthonormal function b in function a, whose values are given.

    Function 0 is the constant, before and after.
    """
    table = np.linalg.qr((values * np.sqrt(weights / weights.sum())).T).R.T
    return np.asarray(table * np.sign(table[0, 0]))


def _change_basis(coef: dict[_Term, float], feature: int, table: Floats) -> dict[_Term, float]:
    """Rewrite one feature's functions by `table`, whose row 0 keeps the constant as it is."""
    changed: dict[_Term, float] = defaultdict(float)
    # Terms that differ only in this feature form one vector.
    vectors: dict[_Term, Floats] = defaultdict(lambda: np.zeros(len(table)))
    for term, value in coef.items():
        if old := dict(term).get(feature, 0):
            vectors[tuple(pair for pair in term if pair[0] != feature)] += value * table[old]
        else:
            changed[term] += value
    for rest, vector in vectors.items():
        for new in np.flatnonzero(vector).tolist():
            changed[tuple(sorted([*rest, (feature, new)])) if new else rest] += vector[new]
    return changed
