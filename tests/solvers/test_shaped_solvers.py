"""Minimax against a linear programme, and constrained least squares against plain algebra."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.polynomial import chebyshev
from numpy.testing import assert_allclose
from scipy.optimize import linprog, minimize

from polyridge.solvers.constrained import CurvePath
from polyridge.solvers.curves import Curves, FixedPoints, piece_bases
from polyridge.solvers.least_distance import least_distance
from polyridge.solvers.minimax import Corridor, minimax


def points(*pairs):
    x, y = np.array(pairs, dtype=float).reshape(-1, 2).T
    return FixedPoints(x[None], y)


def corridor(x, y):
    ones = np.ones(len(x))
    return Corridor(x[None], y, y, ones, ones, ones > 0)


def sample(seed, n_rows=60):
    random = np.random.default_rng(seed)
    x = np.sort(np.append(random.uniform(-1, 1, n_rows - 2), [-1, 1]))
    return x, np.tanh(5 * x) + random.normal(0, 0.03, n_rows)


def path_of(curves, x, y):
    root = len(x) ** -0.5
    return CurvePath.of(curves, curves.columns(x[None]) * root, y * root)


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_the_least_distance_to_a_corner(scale):
    # x ≥ 1 and x + y ≥ 4 are nearest at (2, 2), and y ≤ 1 moves that to (3, 1).
    matrix, bounds = np.array([[1.0, 0], [1, 1], [0, -1]]), np.array([1.0, 4, -1]) * scale
    assert_allclose(least_distance(matrix[:2], bounds[:2]) / scale, [2, 2], rtol=1e-14)
    assert_allclose(least_distance(matrix, bounds) / scale, [3, 1], rtol=1e-14)


def test_inequalities_that_conflict_have_no_solution():
    assert least_distance(np.array([[1.0, 1], [-1, -1]]), np.array([1.0, 0])) is None


@pytest.mark.parametrize("degree", [1, 4, 11])
def test_the_best_approximation_of_a_power_is_chebyshevs(degree):
    x = np.cos(np.linspace(np.pi, 0, 10 * (degree + 1) + 1))
    curves = Curves(piece_bases([-1, 1], [degree]), points())
    assert minimax(curves, corridor(x, x ** (degree + 1))).share == pytest.approx(2.0**-degree)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("direction", [0, 1])
def test_minimax_pieces_through_a_point_equal_a_linear_programme(seed, direction):
    x, y = sample(seed)

    def truncated_powers(x):
        return np.column_stack([x[:, None] ** range(5), (x[:, None] - 0.2).clip(0) ** range(1, 5)])

    columns, ones, fine = truncated_powers(x), np.ones((len(x), 1)), np.linspace(-1, 1, 2001)
    falls = -direction * np.diff(truncated_powers(fine), axis=0) * 1000
    truth = linprog(
        np.eye(10)[-1],
        np.block([[columns, -ones], [-columns, -ones], [falls, np.zeros((2000, 1))]]),
        np.concatenate([y, -y, np.zeros(2000)]),
        np.append(truncated_powers(np.array([0.1])), 0)[None],
        [0.45],
        bounds=(None, None),
    )
    curves = Curves(piece_bases([-1, 0.2, 1], [4, 4]), points((0.1, 0.45)), direction)
    found = minimax(curves, corridor(x, y))
    # The programme holds the direction only on its grid.
    assert found.share == pytest.approx(truth.fun, rel=2e-3 if direction else 1e-5)
    assert np.abs(curves.curve(found.vector)(x[None]) - y).max() == pytest.approx(found.share)
    assert (direction * np.diff(curves.curve(found.vector)(fine[None]))).min() >= 0


@pytest.mark.parametrize("eta", [0, 1e-4])
def test_a_ridge_through_points_solves_the_lagrange_equations_in_fractions(eta):
    (x, y), given = sample(0, 12), [(-1, -1), (0.25, 0.75)]
    exact = np.vectorize(Fraction, otypes=[object])
    basis, fixed = exact(chebyshev.chebvander(x, 5)), exact(chebyshev.chebvander([-1, 0.25], 5))
    penalty = np.diag([2 * Fraction(eta) * 4**k * (k > 0) for k in range(6)])
    system = np.block([[basis.T @ basis / 12 + penalty, fixed.T], [fixed, exact(np.zeros((2, 2)))]])
    system = np.column_stack([system, [*(basis.T @ exact(y) / 12), *exact([-1, 0.75])]])
    for row in range(8):
        system[row] /= system[row, row]
        system -= np.outer(system[:, row] * (np.arange(8) != row), system[row])
    curves = Curves(piece_bases([-1, 1], [5]), points(*given))
    vector, _ = path_of(curves, x, y).solve(eta, 1)
    assert_allclose(curves.in_pieces(vector)[0], system[:6, -1].astype(float), atol=1e-13)


@pytest.mark.parametrize("seed", range(3))
def test_a_monotone_ridge_equals_a_general_optimizer(seed):
    (x, y), eta = sample(seed), 1e-7
    slopes = chebyshev.chebval(np.cos(np.linspace(0, np.pi, 600)), chebyshev.chebder(np.eye(8))).T

    def cost(coef):
        penalty = eta * np.square(coef * 2.0 ** np.arange(8))[1:].sum()
        return np.mean(np.square(chebyshev.chebval(x, coef) - y)) / 2 + penalty

    rising = {"type": "ineq", "fun": lambda coef: slopes @ coef, "jac": lambda _: slopes}
    truth = minimize(cost, np.eye(8)[1], constraints=rising, method="SLSQP", tol=1e-14)
    curves = Curves(piece_bases([-1, 1], [7]), points(), 1)
    vector, moved = path_of(curves, x, y).solve(eta, 1)
    assert moved > 0
    assert cost(curves.in_pieces(vector)[0]) == pytest.approx(truth.fun, rel=1e-3)
    assert np.diff(curves.curve(vector)(np.linspace(-1, 1, 100_001)[None])).min() > 0


def test_more_points_than_coefficients_are_met_only_if_they_agree():
    line = piece_bases([0, 3], [1])
    assert Curves(line, points((0, 1), (1, 3), (3, 7))).through is not None
    assert Curves(line, points((0, 1), (1, 3), (3, 7.001))).through is None
