"""Sobol indices against their definition, by exact quadrature, and against Ishigami's."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from polyridge.terms.polynomial.domain import Domain
from polyridge.terms.polynomial.series import Basis, Series
from polyridge.terms.polynomial.sobol import sobol_indices
from polyridge.terms.polynomial.terms import Shape


def by_definition(values, chances):
    """Var(E[f | x_j]) and E[Var(f | the others)] over Var(f), for f on a full grid."""
    joint = np.einsum("a,b,c,d->abcd", *chances)
    centred = values - (joint * values).sum()
    first, total = [], []
    for axis, own in enumerate(chances):
        others = tuple(set(range(4)) - {axis})
        first.append(((joint * centred).sum(axis=others) ** 2 / own).sum())
        mean = np.expand_dims(np.tensordot(centred, own, (axis, 0)), axis)
        total.append((joint * (centred - mean) ** 2).sum())
    return np.array([first, total]) / (joint * centred**2).sum()


@pytest.mark.parametrize("scale", [1.0, 1e200, 1e-200])
def test_numeric_and_text_features_match_the_definition(scale):
    shares = {1: (0.5, 0.3, 0.15, 0.05), 3: (0.8, 0.2)}
    shape = Shape((9, 1, 1, 1, 9, 1), frozenset({1, 2, 3, 5}), frozenset({(2, 5), (3, 5)}))
    domain = Domain(np.array([-3.0, 0, 0, 0, 10, 0]), np.array([5.0, 1, 1, 1, 11, 1]))
    basis = Basis(shape.terms(4), domain)
    coef = np.random.default_rng(0).normal(size=len(basis.terms))
    nodes, weights = np.polynomial.legendre.leggauss(5)
    grid = product(1 + 4 * nodes, range(4), 10.5 + nodes / 2, range(2))
    x = np.array([[a, b == 1, b == 2, b == 3, c, d] for a, b, c, d in grid]).T
    chances = [weights / 2, np.array(shares[1]), weights / 2, np.array(shares[3])]
    expected = by_definition(Series(basis, coef)(x).reshape(5, 4, 5, 2), chances)
    found = sobol_indices(Series(basis, coef * scale), [0, 1, 1, 1, 2, 3], shares)
    assert_allclose(found, expected, atol=1e-12)


def test_ishigami_has_its_analytic_indices():
    basis = Basis(Shape((11, 16, 4)).terms(16), Domain(np.full(3, -np.pi), np.full(3, np.pi)))
    x = np.pi * np.cos(np.random.default_rng(0).uniform(0, np.pi, (3, 2000)))
    y = np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2
    series = Series(basis, np.linalg.lstsq(basis.at(x).T, y)[0])
    first, total = sobol_indices(series, [0, 1, 2], {})
    assert_allclose(first, [0.3139, 0.4424, 0], atol=1e-4)
    assert_allclose(total, [0.5576, 0.4424, 0.2437], atol=1e-4)


def test_what_never_varies_has_no_share():
    basis = Basis(Shape((2, 2)).terms(2), Domain(np.array([0.0, 4]), np.array([1.0, 4])))
    # The last feature is text with one level, so it has no input.
    found = sobol_indices(Series(basis, np.ones(6)), [0, 1], {2: (1.0,)})
    assert_allclose(found, [[1, 0, 0], [1, 0, 0]])
    assert_allclose(sobol_indices(Series(basis, np.eye(6)[0]), [0, 1], {}), 0)
