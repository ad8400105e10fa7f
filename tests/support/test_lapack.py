"""The routines that are called without the GIL, against NumPy."""

import ctypes

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

from polyridge.support import lapack
from polyridge.support.lapack import cholesky, lower_inverse, lower_times


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("size", [0, 1, 7, 65, 301])
def test_factor_inverse_and_product(size, order):
    columns = np.random.default_rng(size).normal(size=(size, size + 3))
    matrix = columns @ columns.T + np.eye(size)
    expected = np.linalg.cholesky(matrix)
    lower = cholesky(matrix.copy(order))
    assert_allclose(lower, expected, atol=1e-12)
    assert_allclose(lower_inverse(expected.copy(order)), np.linalg.inv(expected), atol=1e-12)
    product = lower_times(expected.copy(order), columns.copy(order))
    assert_allclose(product, expected @ columns, atol=1e-12)


def test_an_indefinite_matrix_has_no_factor():
    assert cholesky(np.array([[1.0, 2.0], [2.0, 1.0]])) is None


def test_a_scipy_with_wide_integers_is_given_them(monkeypatch):
    def dpotrf(letter, size, matrix, step, status):
        assert (ctypes.sizeof(size._obj), size._obj.value) == (8, 2)
        ctypes.c_int64.from_address(status).value = 1 << 32

    built = {"Build Dependencies": {"blas": {"cython blas ilp64": True}}}
    monkeypatch.setattr(scipy, "show_config", lambda mode: built)
    monkeypatch.setattr(lapack, "_integer", lapack._integer.__wrapped__)
    monkeypatch.setattr(lapack, "_routine", lambda name, n_arguments: dpotrf)
    assert cholesky(np.eye(2)) is None
