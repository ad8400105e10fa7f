"""The learner's parts, against brute force and dense linear algebra."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polyridge.search.learned import term_sets
from polyridge.search.learned.blend import Blender
from polyridge.search.learned.design import Design, Training
from polyridge.search.learned.posterior import Posterior
from polyridge.search.learned.prior import Prior

from polyridge.sums.rows import Rows
from polyridge.terms.polynomial.series import Basis
from polyridge.terms.polynomial.sparse import change_of_basis, in_order_of_degree
from polyridge.terms.polynomial.terms import Shape, Terms


def skewed(n_rows=60, n_inputs=3, top=24):
    rng = np.random.default_rng(0)
    x = rng.exponential(size=(n_inputs, n_rows))
    rows = Rows(x, np.sin(x[0]) + 0.1 * rng.normal(size=n_rows), rng.uniform(0.5, 2, n_rows))
    return Training.of(rows, Shape((top,) * n_inputs), intercept=True)


@pytest.mark.parametrize("n_terms", [30, 200], ids=["primal", "dual"])
def test_the_posterior_is_the_gaussian_process_of_its_prior(n_terms):
    training = skewed()
    prior = Prior.initial(training.factors)
    # Built in two steps, so that the reuse of earlier columns is checked too.
    earlier = Design.of(training, prior.likeliest(n_terms)[::3])
    design = Design.of(training, prior.likeliest(n_terms), earlier)
    assert (design.gram is None) == (n_terms == 200)
    variances, y = np.exp(prior.log_variances(design.terms)), training.y
    found = Posterior.of(training, design, np.log(variances))

    columns = Design.of(training, design.terms).columns
    columns = columns[term_sets.places(design.terms, Design.of(training, design.terms).terms)]
    inverse = np.linalg.inv(np.eye(60) + (columns.T * variances) @ columns)
    assert_allclose(found.coef, variances * (columns @ inverse @ y), atol=1e-10)
    assert_allclose(found.freedom, variances * np.diag(columns @ inverse @ columns.T), atol=1e-10)
    assert_allclose(
        found.cost, 59 / 2 * np.log(y @ inverse @ y) - np.linalg.slogdet(inverse)[1] / 2
    )
    probes = found.probes(20_000, np.random.default_rng(0))
    # Each entry's sampling error is under 1/√20,000 = 0.007.
    assert_allclose(probes.T @ probes / len(probes), inverse, atol=0.035)


def test_the_jacobian_is_the_slope_of_the_log_variances():
    prior = Prior.initial(skewed().factors)
    terms = prior.likeliest(100)
    slopes, free = prior.jacobian(terms, np.array([0, 2]))
    step = np.random.default_rng(0).normal(size=len(free)) / 5
    moved = prior.moved(free, step).log_variances(terms)
    assert_allclose(moved - prior.log_variances(terms), slopes @ step, atol=1e-12)


def test_the_likeliest_terms_are_those_of_greatest_variance():
    prior = Prior.initial(skewed(n_inputs=4, top=5).factors)
    noise = np.random.default_rng(1).normal(size=len(prior.parameters)) / 10
    prior = replace(prior, parameters=prior.parameters + noise * (np.arange(len(noise)) > 1))
    codes = [[0, *range(first, first + 5)] for first in prior.factors.firsts]
    every = term_sets.in_order(np.pad(list(product(*codes))[1:], ((0, 0), (0, 2))))
    expected = np.sort(prior.log_variances(every))[::-1][:150]
    assert_allclose(prior.log_variances(prior.likeliest(150)), expected)


def test_the_closure_holds_each_divisor_once_and_keeps_to_a_limit():
    factors = skewed(n_inputs=4).factors
    terms = np.random.default_rng(0).permutation(Prior.initial(factors).likeliest(500))[:40]

    def divisors(some):
        rows = term_sets.exponents(factors, some)
        return {lower for row in rows for lower in product(*map(range, row + 1))}

    found = term_sets.exponents(factors, term_sets.closure(factors, terms)[0])
    assert sorted(map(tuple, found)) == sorted(divisors(terms))
    count = term_sets.affordable(factors, terms, 120)
    assert len(divisors(terms[:count])) <= 120 < len(divisors(terms[: count + 1]))


@pytest.mark.parametrize("extrapolation", ["linear", "continue", "constant"])
def test_terms_equal_their_chebyshev_form_inside_the_range_and_out(extrapolation):
    factors = skewed().factors
    terms = Prior.initial(factors).likeliest(80)[::2]
    closed = term_sets.exponents(factors, term_sets.closure(factors, terms)[0])
    powers = in_order_of_degree(closed)[0]
    change = change_of_basis(term_sets.exponents(factors, terms), powers, factors.tables())
    x = np.random.default_rng(0).uniform(-0.5, 6, (3, 200))
    expected = change.T @ Basis(Terms(powers), factors.domain, extrapolation).at(x)
    assert_allclose(factors.terms_at(terms, x, extrapolation), expected, rtol=1e-9, atol=1e-9)


def test_a_union_of_terms_is_in_the_order_of_a_full_degree():
    powers = Shape((4, 2, 4)).terms(4).powers
    union, places = in_order_of_degree(powers[::-1], powers[5:9])
    assert_array_equal(union, powers)
    assert_array_equal(places[1], [5, 6, 7, 8])


def test_blend_weights_are_inverse_to_independent_errors_variances():
    misses = np.random.default_rng(0).normal(size=(5, 40_000)) * [[1], [2**0.5], [30], [1], [1]]
    misses[3, 7] = np.inf
    weights = Blender(np.array([1.0, 1, 1, 1, 0]))(misses)
    assert_allclose(weights, [2 / 3, 1 / 3, 0, 0, 0], atol=0.01)
