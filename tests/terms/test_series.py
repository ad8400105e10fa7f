"""A series against NumPy's own, in plain and in compiled code."""

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander
from numpy.testing import assert_allclose, assert_array_equal

from polyridge.terms.polynomial.domain import Domain
from polyridge.terms.polynomial.series import Basis, Series
from polyridge.terms.polynomial.terms import Shape


@pytest.mark.parametrize("extrapolation", ["linear", "constant", "continue"])
def test_many_rows_at_once_give_the_bits_of_a_few(extrapolation):
    rng, terms = np.random.default_rng(0), Shape.numeric(4).terms(9)
    basis = Basis(terms, Domain(np.zeros(4), np.full(4, 2.0)), extrapolation)
    series, x = Series(basis, rng.normal(size=len(terms))), rng.uniform(-0.1, 2.1, (4, 30_001))
    x[2, 5] = np.nan
    together, some = series(x), np.r_[:300, -50:0]
    assert_array_equal(together[some], series(x[:, some]))

    inside = some[((x[:, some] >= 0) & (x[:, some] <= 2)).all(axis=0)]
    table = chebvander(x[:, inside] - 1, 9)
    right = np.prod([table[at][:, terms.powers[:, at]] for at in range(4)], axis=0)
    assert_allclose(together[inside], right @ series.cheb_coef, atol=1e-11)
