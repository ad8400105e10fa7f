"""Gradient descent against the exact solver, and its gradient against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import wavy

import polyridge
from polyridge.search.by_degree.grid import Grid
from polyridge.settings import Settings
from polyridge.solvers.descent import objective_of
from polyridge.sums.rows import Rows
from polyridge.sums.summary import SumPlan
from polyridge.sums.training_data import TrainingData
from polyridge.terms.polynomial.terms import Shape


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
def test_descent_reaches_the_exact_solution(penalty, intercept):
    X, y = wavy(30)
    options = {"degree": 8, "eta": 0.01, "penalty": penalty, "intercept": intercept}
    descent = polyridge.fit(X, y, solver="descent", **options)
    exact = polyridge.fit(X, y, **options)
    assert_allclose(descent.predict(X), exact.predict(X), rtol=0, atol=1e-8)
    assert not any("converged" in warning for warning in descent.warnings)
    costs = descent._result.exploration.trace.costs
    assert costs[0] > 1.5 * costs[-1] and (np.diff(costs) <= 1e-15).all()


def test_the_gradient_agrees_with_finite_differences_of_j_on_the_rows():
    X, y = wavy(30)
    rng = np.random.default_rng(0)
    weights, theta, eta = rng.uniform(1, 3, 30), rng.normal(size=5), 0.01
    settings = Settings(degree=4, etas=(eta,), penalty="raw", nested=False)
    data = TrainingData(Rows(X.T, y, weights), SumPlan(Shape.numeric(1), 4, settings))
    problem = Grid.of(data, settings).problem

    def cost(theta):
        misses = X ** np.arange(5) @ theta - y
        return np.average(misses**2, weights=weights) / 2 + eta * theta[1:] @ theta[1:]

    objective = objective_of(problem, 4, eta)
    slopes = [(cost(theta + step) - cost(theta - step)) / 2e-5 for step in 1e-5 * np.eye(5)]
    assert objective(theta) == pytest.approx(cost(theta))
    assert_allclose(objective.gradient(theta), slopes, rtol=1e-7)


def test_descent_says_when_it_has_not_converged():
    years = np.arange(1990, 2020)
    model = polyridge.fit(
        years, np.sin(years / 5), degree=3, eta=0, penalty="raw", solver="descent"
    )
    assert any("has not converged" in warning for warning in model.warnings)
    misses = model.predict(years) - np.sin(years / 5)
    assert model.train.rmse == pytest.approx(np.sqrt(np.mean(misses**2)))
