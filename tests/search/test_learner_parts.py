"""The learner's parts, against brute force and dense linear algebra."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from polyridge.features.columns import Feature
from polyridge.features.encoder import Encoder
from polyridge.search.learned import term_sets
from polyridge.search.learned.learner import Learner, Stage
from polyridge.search.learned.posterior import Posterior
from polyridge.search.learned.prior import Prior
from polyridge.search.learned.refit import refitted, refitted_coef
from polyridge.search.learned.training import Columns, Training, gram_of
from polyridge.search.task import Task, sampling_plan
from polyridge.settings import Settings
from polyridge.solvers.linear import fit_design
from polyridge.sums.rows import Rows
from polyridge.sums.training_data import TrainingData
from polyridge.terms.design import products
from polyridge.terms.polynomial.terms import Shape


def skewed_task(n_inputs=3, groups=None, **given):
    rng = np.random.default_rng(0)
    x = rng.exponential(size=(n_inputs, 60))
    rows = Rows(x, np.sin(x[0]) + 0.1 * rng.normal(size=60), rng.uniform(0.5, 2, 60), groups)
    encoder = Encoder("y", tuple(Feature(f"x{at}", "number") for at in range(n_inputs)))
    settings = Settings.checked(penalty="adaptive", **given)
    data = TrainingData(rows, sampling_plan(encoder, settings))
    return Task(data, encoder, settings, Shape.numeric(n_inputs))


def skewed(**given):
    task = skewed_task(**given)
    return Training.of(task, task.data.sample)


def first_prior(training):
    return Prior.initial(training.dictionary, np.zeros(len(training.values)), splines=True)


@pytest.mark.parametrize("n_terms", [30, 200], ids=["primal", "dual"])
@pytest.mark.parametrize("step", [2, 3], ids=["in place", "anew"])
def test_the_posterior_is_the_gaussian_process_of_its_prior(n_terms, step):
    training = skewed()
    prior = first_prior(training)
    # Built in two steps, so that the reuse of earlier columns is checked too.
    earlier = Columns.of(training, prior.likeliest(2 * n_terms)[::step])
    design = Columns.of(training, prior.likeliest(n_terms), earlier)
    assert (design.gram is None) == (n_terms == 200)
    variances, y = np.exp(prior.log_variances(design.terms)), training.y
    found = Posterior.of(training, design, np.log(variances))

    columns = Columns.of(training, design.terms).columns
    columns = columns[term_sets.places(design.terms, Columns.of(training, design.terms).terms)]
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
    prior = first_prior(skewed())
    terms = prior.likeliest(100)
    slopes, free = prior.jacobian(terms, np.array([0, 2]))
    step = np.random.default_rng(0).normal(size=len(free)) / 5
    moved = prior.moved(free, step).log_variances(terms)
    assert_allclose(moved - prior.log_variances(terms), slopes @ step, atol=1e-12)


def test_the_likeliest_terms_are_those_of_greatest_variance():
    prior = first_prior(skewed(n_inputs=4))
    noise = np.random.default_rng(1).normal(size=len(prior.parameters)) / 10
    prior = replace(prior, parameters=prior.parameters + noise * (np.arange(len(noise)) > 1))
    codes = [[0, *range(first, first + 8)] for first in prior.dictionary.design.firsts[:-1]]
    every = term_sets.in_order(np.pad(list(product(*codes))[1:], ((0, 0), (0, 2))))
    expected = np.sort(prior.log_variances(every))[::-1][:150]
    assert_allclose(prior.log_variances(prior.likeliest(150)), expected)


@pytest.mark.parametrize(("group_size", "n_terms"), [(1, 40), (1, 300), (4, 40), (4, 300)])
def test_held_out_misses_are_those_of_a_plain_refit(group_size, n_terms):
    groups = (np.arange(60) // group_size).astype(np.uint64)
    training = skewed(groups=groups)
    member = Learner(training).advance(Stage((n_terms,), grows=False))
    columns = (products(training.values, member.terms) - member.offsets[:, None]) * training.roots
    design = np.column_stack([training.roots, columns.T])
    ridge = np.diag(np.append(0, member.deviations**-2))
    covariance = np.linalg.inv(design.T @ design + ridge)
    assert_allclose(member.factor() @ member.factor().T, covariance[1:, 1:], atol=1e-10)
    assert_allclose(member.freedom + 1, np.trace(design @ covariance @ design.T))
    for rows in np.split(training.places, 60 // group_size):
        kept, y = np.delete(design, rows, axis=0), np.delete(training.y, rows)
        coef = np.linalg.solve(kept.T @ kept + ridge, kept.T @ y)
        assert_allclose(member.misses[rows], training.y[rows] - design[rows] @ coef, atol=1e-8)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_refit_from_sums_is_the_one_by_orthogonal_factors(intercept):
    task = skewed_task(intercept=intercept)
    training = Training.of(task, task.data.sample)
    design = training.dictionary.narrowed(first_prior(training).likeliest(25))
    variances = np.geomspace(10, 0.01, 25)
    expected = fit_design(task.data, task.domain, design, variances, intercept)
    found = refitted(task.data, design, variances, expected)
    assert_allclose(found.expansion.coef, expected.expansion.coef, atol=1e-10)
    assert_allclose(found.factor @ found.factor.T, expected.factor @ expected.factor.T, atol=1e-9)
    assert_allclose([found.rmse, found.freedom], [expected.rmse, expected.freedom])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("n_terms", [25, 90], ids=["primal", "dual"])
def test_the_coefficients_alone_are_those_by_orthogonal_factors(intercept, n_terms):
    task = skewed_task(intercept=intercept)
    training = Training.of(task, task.data.sample)
    design = training.dictionary.narrowed(first_prior(training).likeliest(n_terms))
    variances = np.geomspace(10, 0.01, n_terms)
    expected = fit_design(task.data, task.domain, design, variances, intercept).expansion.coef
    assert_allclose(
        refitted_coef(task.data.sample, design, variances, intercept), expected, atol=1e-10
    )


@pytest.mark.parametrize("n_known", [0, 130, 700])
def test_a_gram_matrix_in_blocks(n_known):
    columns = np.random.default_rng(0).normal(size=(700, 1500))
    expected = columns @ columns.T
    assert_allclose(gram_of(columns, expected[:n_known, :n_known]), expected, atol=1e-10)
